import type { Filter } from '../core/api/filter.ts';
import type { KubeObject } from '../core/api/object.ts';
import type { Index, IndexedMap } from './indexed-map.ts';

/** A namespace with no more objects than this is gone through, since the other indexes cost memory. */
const FEW = 100;

const byNamespace: Index<KubeObject> = ({ metadata }) => [metadata.namespace ?? ''];
const byName: Index<KubeObject> = ({ metadata }) => [metadata.name];
const byLabel: Index<KubeObject> = ({ metadata }) =>
  Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`);

/** The objects that may pass a filter, found through an index unless it asks for no namespace, name or label value. */
export function candidatesFor(
  { namespace, name, selector = {} }: Filter,
  objects: Pick<IndexedMap<KubeObject>, 'values' | 'lookup'>,
): Iterable<KubeObject> {
  const neighbours = namespace ? objects.lookup(byNamespace, namespace) : undefined;
  if (neighbours && neighbours.size <= FEW) return neighbours;
  if (name) return objects.lookup(byName, name);
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const choices = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, values: [value] })),
    ...matchExpressions.filter(({ operator }) => operator === 'In'),
  ].map(({ key, values = [] }) => values.map((value) => objects.lookup(byLabel, `${key}=${value}`)));
  const sizeOf = (sets: ReadonlySet<KubeObject>[]): number => sets.reduce((sum, { size }) => sum + size, 0);
  const [fewest] = choices.sort((a, b) => sizeOf(a) - sizeOf(b));
  if (neighbours && (!fewest || sizeOf(fewest) >= neighbours.size)) return neighbours;
  return fewest?.flatMap((set) => [...set]) ?? objects.values();
}

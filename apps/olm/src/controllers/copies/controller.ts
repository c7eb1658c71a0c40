import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  keyOf,
  type KubeObject,
  type ObjectRef,
  watch,
} from '@ballast/framework';
import { ClusterServiceVersion, OLMConfig, OperatorGroup } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { copiesOf, sourceOf } from '../../model/copies.ts';
import { COPIES, CsvCopy, NamespaceMetadata, ORIGINALS, refsOf, watchCsvs } from '../../model/kinds.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { copyNamespacesOf, copyOf } from './copy.ts';
import { type GoodVersions, untouchedCopies } from './inspect.ts';
import { isOutdated, syncCopy } from './write.ts';

/** Each phase costs a write in every namespace, so a passing phase is copied only once it has lasted this long. */
const TRANSIENT_PHASE_MS = 10_000;
/** Likewise for Succeeded and Failed, which a chain of upgrades passes through. Times in status are whole seconds. */
const FINAL_PHASE_MS = 2000;
const WRITES_AT_ONCE = 2;

const everywhere = (_: KubeObject, cache: CacheReader): ObjectRef[] => refsOf(csvsIn(cache));
const byName = ({ metadata }: KubeObject): string[] => [metadata.name];
/** Two CSVs of one name cannot both have a copy in a namespace. When one's goes, the other may take its place. */
const sameName = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] =>
  refsOf(cache.lookup(ClusterServiceVersion, byName, metadata.name));

/** Copies each CSV into the namespaces that it serves, so that their users can see it. */
export function copyController(): Controller {
  /** For each CSV. A copy at any other version has been written by someone else, and is read to see what changed. */
  const goodVersions = new Map<string, GoodVersions>();
  return defineController({
    for: ClusterServiceVersion,
    name: 'csv-copies',
    observeGeneration: false,
    filter: ORIGINALS,
    watches: [
      watch(NamespaceMetadata, everywhere, { when: () => false }),
      watch(OperatorGroup, ({ metadata }, cache) => refsOf(csvsIn(cache, metadata.namespace))),
      watch(OLMConfig, everywhere),
      watch(CsvCopy, sameName, { filter: COPIES }),
      watchCsvs(sameName, () => false),
    ],
    rights: [
      allow(ClusterServiceVersion, ['create', 'update', 'delete']),
      allow(ClusterServiceVersion, ['update'], { subresource: 'status' }),
    ],
    async reconcile(csv, { cache, client, requeueAfter }) {
      const namespaces = copyNamespacesOf(csv, cache);
      const { phase, reason, lastTransitionTime = '' } = csv.status ?? {};
      if (!namespaces || !phase || reason === 'Copied') return;
      const existing = new Map(copiesOf(csv.metadata, cache).map((copy) => [copy.metadata.namespace ?? '', copy]));
      for (const [namespace, { metadata }] of existing)
        if (!namespaces.has(namespace)) await client.delete(CsvCopy, metadata);
      const waitMs = phase === 'Succeeded' || phase === 'Failed' ? FINAL_PHASE_MS : TRANSIENT_PHASE_MS;
      const leftMs = Date.parse(lastTransitionTime) + waitMs - Date.now();
      if (leftMs > 0) {
        requeueAfter(leftMs);
        return;
      }

      const key = keyOf(csv.metadata);
      const good =
        goodVersions.get(key) ??
        (existing.size > 0 ? await untouchedCopies(csv.metadata, client) : new Map<string, string[]>());
      goodVersions.set(key, good);
      for (const namespace of good.keys()) if (!namespaces.has(namespace)) good.delete(namespace);
      const copy = copyOf(csv);
      const { name } = csv.metadata;
      const isDue = (namespace: string): boolean => {
        const metadata = existing.get(namespace)?.metadata;
        if (!metadata)
          return !cache.get(CsvCopy, { namespace, name }) && !cache.get(ClusterServiceVersion, { namespace, name });
        return isOutdated(metadata, copy) || !good.get(namespace)?.includes(metadata.resourceVersion);
      };

      // Stop a long round of writes when the phase changes. The next reconcile starts again.
      const isCurrent = (): boolean => cache.get(ClusterServiceVersion, csv.metadata)?.status?.phase === phase;
      const write = async (namespace: string): Promise<void> => {
        if (isCurrent()) good.set(namespace, await syncCopy(copy, namespace, existing.get(namespace), client));
      };
      await mapConcurrent([...namespaces].filter(isDue), write, WRITES_AT_ONCE);
    },
    forget: (ref) => void goodVersions.delete(keyOf(ref)),
  });
}

/** Deletes the copies whose source has gone, or is going. */
export const copyCollector = defineController({
  for: CsvCopy,
  name: 'csv-copy-collector',
  filter: COPIES,
  when: () => false,
  watches: [
    watchCsvs(
      (csv, cache) => refsOf(copiesOf(csv.metadata, cache)),
      (old, csv) => old.metadata.deletionTimestamp !== csv.metadata.deletionTimestamp,
    ),
  ],
  async reconcile(copy, { cache, client }) {
    const source = cache.get(ClusterServiceVersion, sourceOf(copy));
    if (!source || source.metadata.deletionTimestamp) await client.delete(CsvCopy, copy.metadata);
  },
});

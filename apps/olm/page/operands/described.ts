// Pairs descriptors with an object's values. A descriptor of one item of a list, such as `pools[0].size`, is for all.
import { fieldsOf, itemsOf } from '@ballast/framework/json';
import type { Api, Descriptor, Operand } from '../../src/packages/contract.ts';
import { hintsOf, labelOf } from '../form/descriptors.ts';
import { type FieldPath, parsePath, valueAt } from '../form/values.ts';

interface Cell {
  descriptor: Descriptor;
  value: unknown;
}

interface ItemTable {
  path: string;
  columns: Descriptor[];
  rows: Cell[][];
}

/** The page shows these in its own way. */
const SHOWN_ELSEWHERE = ['conditions', 'observedGeneration', 'message'];

const firstIndexIn = (path: FieldPath): number => path.findIndex((step) => typeof step === 'number');

/** With a further list on the way, the values of all its items. */
function valuesAt(value: unknown, path: FieldPath): unknown {
  const at = firstIndexIn(path);
  if (at < 0) return valueAt(value, path);
  const all = itemsOf(valueAt(value, path.slice(0, at))).map((item) => valuesAt(item, path.slice(at + 1)) ?? null);
  return all.length > 0 ? all : undefined;
}

export function describedValues(
  descriptors: readonly Descriptor[],
  values: unknown,
  onlySet = false,
): { fields: Cell[]; lists: ItemTable[] } {
  const shown = descriptors.filter(
    (one) => !hintsOf(one).some((hint) => hint === 'hidden' || hint === 'io.kubernetes.conditions'),
  );
  const fields: Cell[] = [];
  const lists = new Map<string, Map<string, Cell[]>>();
  for (const descriptor of shown) {
    const path = parsePath(descriptor.path);
    const at = firstIndexIn(path);
    if (at < 0) {
      fields.push({ descriptor, value: valueAt(values, path) });
      continue;
    }
    const [list, rest] = [path.slice(0, at), path.slice(at + 1)];
    const column = itemsOf(valueAt(values, list)).map((item) => ({ descriptor, value: valuesAt(item, rest) }));
    if (column.every(({ value }) => value === undefined)) continue;
    const columns = lists.get(list.join('.')) ?? new Map<string, Cell[]>();
    const key = rest.filter((step) => typeof step === 'string').join('.');
    lists.set(list.join('.'), columns.set(key, columns.get(key) ?? column));
  }
  return {
    fields: fields.filter(({ value }) => !onlySet || value !== undefined),
    lists: [...lists].map(([path, columns]) => tableOf(path, [...columns.values()])),
  };
}

function tableOf(path: string, columns: Cell[][]): ItemTable {
  return {
    path,
    columns: columns.flatMap(([first]) => first?.descriptor ?? []),
    rows: (columns[0] ?? []).map((_, index) => columns.flatMap((column) => column[index] ?? [])),
  };
}

/** The CSV's, and one for each other message in the status. If the CSV has none, one for each plain value. */
export function statusDescriptorsOf({ status }: Operand, { statusDescriptors }: Api): Descriptor[] {
  const known = [...SHOWN_ELSEWHERE, ...statusDescriptors.map(({ path }) => path)];
  const others = Object.entries(fieldsOf(status))
    .filter(([name, value]) => typeof value !== 'object' && !known.includes(name) && /^[a-z]\w*$/i.test(name))
    .filter(([name]) => statusDescriptors.length === 0 || /message|error|reason|warning/i.test(name))
    .map(([path]) => ({ path, displayName: labelOf(path), description: '', 'x-descriptors': [] }));
  return [...statusDescriptors, ...others];
}

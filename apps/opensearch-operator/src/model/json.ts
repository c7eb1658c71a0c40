import { isList, isRecord } from '@ballast/framework';

type Entry = [key: string, value: unknown];

/** A copy in which `change` has rewritten the entries of every object, at any depth. */
export function mapEntries(record: object, change: (entries: Entry[]) => Entry[]): Record<string, unknown> {
  const deep = (value: unknown): unknown =>
    isList(value) ? value.map(deep) : isRecord(value) ? mapEntries(value, change) : value;
  return Object.fromEntries(change(Object.entries(record)).map(([key, value]) => [key, deep(value)]));
}

export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Field names as OpenSearch spells them. Never use it on keys that users chose: it would rename those too. */
export function snakeCased(record: object): Record<string, unknown> {
  return mapEntries(record, (entries) => entries.map(([key, value]) => [snakeCase(key), value]));
}

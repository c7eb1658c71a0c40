// Reading and replacing one value deep in an object. Everything else in it stays as it is.
import { fieldsOf, isRecord, itemsOf, memberOf } from '@ballast/framework/json';

export type Fields = Record<string, unknown>;
export type FieldPath = readonly (string | number)[];

/** Limits list indexes, which come from a catalog's descriptors. */
const MAX_INDEX = 999;

export const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint' ? String(value) : '';

/** From `pools[0].size`, or `pools.0.size`. */
export function parsePath(path: string): FieldPath {
  return path
    .split(/[.[\]]+/)
    .filter(Boolean)
    .map((step) => (/^\d+$/.test(step) ? Math.min(Number(step), MAX_INDEX) : step));
}

export function valueAt(value: unknown, [step, ...rest]: FieldPath): unknown {
  if (step === undefined) return value;
  const isItem = typeof step === 'number' && Array.isArray(value);
  return valueAt(isItem ? itemsOf(value)[step] : memberOf(fieldsOf(value), String(step)), rest);
}

/** `undefined` removes the field or the item. */
export function withValue(holder: unknown, [step, ...rest]: FieldPath, value: unknown): unknown {
  if (step === undefined) return value;
  const inner = withValue(valueAt(holder, [step]), rest, value);
  // In a map, a number is a key like any other.
  if (typeof step === 'number' && !isRecord(holder))
    return itemsOf(holder).toSpliced(step, 1, ...(inner === undefined ? [] : [inner]));
  const entries = Object.entries({ ...fieldsOf(holder), [step]: inner });
  return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
}

export const startsWith = (path: FieldPath, start: FieldPath): boolean =>
  start.every((step, index) => path[index] === step);

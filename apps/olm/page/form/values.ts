// Reading and replacing one value deep in an object. Everything else in it stays as it is.
import { fieldsOf, itemsOf } from '@ballast/framework/json';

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
  if (typeof step === 'number') return valueAt(itemsOf(value)[step], rest);
  return valueAt(Object.hasOwn(fieldsOf(value), step) ? fieldsOf(value)[step] : undefined, rest);
}

/** `undefined` removes the value, and with it the objects that held nothing else, unless `initial` had those. */
export function withValue(holder: unknown, [step, ...rest]: FieldPath, value: unknown, initial?: unknown): unknown {
  if (step === undefined) return value;
  const inner = withValue(valueAt(holder, [step]), rest, value, valueAt(initial, [step]));
  if (typeof step === 'number')
    return itemsOf(holder).toSpliced(step, 1, ...(rest.length === 0 && inner === undefined ? [] : [inner ?? {}]));
  const entries = Object.entries({ ...fieldsOf(holder), [step]: inner }).filter(([, member]) => member !== undefined);
  return entries.length === 0 && initial === undefined ? undefined : Object.fromEntries(entries);
}

import { isList, isRecord } from '../values/json.ts';

type ReadOnly = 'This list is read-only. Change a copy, such as [...list].';

/** A list that cannot be changed. Unlike `readonly T[]`, it can be put in a draft, or given to a function of `T[]`. */
export interface FrozenList<T> extends Array<T> {
  readonly [index: number]: T;
  readonly length: number;
  push(this: ReadOnly, ...items: T[]): number;
  pop(this: ReadOnly): T | undefined;
  shift(this: ReadOnly): T | undefined;
  unshift(this: ReadOnly, ...items: T[]): number;
  splice(this: ReadOnly, start: number, count?: number, ...items: T[]): T[];
  sort(this: ReadOnly, compare?: (a: T, b: T) => number): this;
  reverse(this: ReadOnly): T[];
  fill(this: ReadOnly, value: T, start?: number, end?: number): this;
  copyWithin(this: ReadOnly, target: number, start: number, end?: number): this;
}

type DeepReadonly<T> = T extends (infer Item)[]
  ? number extends T['length']
    ? FrozenList<DeepReadonly<Item>>
    : T
  : T extends object
    ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> }
    : T;

/**
 * A value that is read-only at every depth, as all that comes from the cache is: changing it throws. It can stand
 * wherever a `T` can, in generic code too.
 */
export type Frozen<T> = DeepReadonly<T> extends infer Locked extends T ? Locked : T;

/** Freezes a JSON value in place, at every depth. */
export function freeze<T>(value: T): Frozen<T>;
export function freeze(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  if (isList(value)) for (const item of value) freeze(item);
  else if (isRecord(value)) for (const key in value) freeze(value[key]);
  return Object.freeze(value);
}

/** The reverse of {@link Frozen}. */
type Editable<T> =
  T extends FrozenList<infer Item>
    ? Editable<Item>[]
    : T extends object
      ? { -readonly [Key in keyof T]: Editable<T[Key]> }
      : T;

/** A copy that can be changed at every depth. `structuredClone` makes one too, but keeps the read-only type. */
export function editable<T>(object: T): Editable<T>;
export function editable(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (isList(value)) return value.map(editable);
  const copy: Record<string, unknown> = { ...value };
  for (const key of Object.keys(copy)) copy[key] = editable(copy[key]);
  return copy;
}

import { isList, isRecord } from './json.ts';

/**
 * Names a field, as in `spec.template.spec.containers.env`. A step into a list goes into each of its entries.
 * Give the steps as a list if one has a dot in it.
 */
export type FieldPath = string | readonly string[];

/** The steps of a path. */
export function stepsOf(path: FieldPath): readonly string[] {
  return typeof path === 'string' ? path.split('.') : path;
}

/** The value at the end of a path through objects. */
export function fieldOf(value: unknown, steps: readonly string[]): unknown {
  return steps.reduce((parent, step) => (isRecord(parent) ? parent[step] : undefined), value);
}

/** A copy that lacks a field, or lacks it wherever its value passes `when`. */
export function without<T extends object>(
  object: T,
  [step = '', ...rest]: readonly string[],
  when: (value: unknown) => boolean = () => true,
): T {
  const value = fieldOf(object, [step]);
  if (value === undefined) return object;
  if (rest.length === 0) return when(value) ? { ...object, [step]: undefined } : object;
  const inside = (item: unknown): unknown => (isRecord(item) ? without(item, rest, when) : item);
  return { ...object, [step]: isList(value) ? value.map(inside) : inside(value) };
}

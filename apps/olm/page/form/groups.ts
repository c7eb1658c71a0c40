// What setting a field does to the groups and lists around it: they come with their first value, and go with their last.
import { isRecord, memberOf } from '@ballast/framework/json';
import { canonical } from '../../src/console/edit-identity.ts';
import type { FieldSchema } from '../../src/packages/contract.ts';
import { type FieldPath, valueAt, withValue } from './values.ts';

interface Field {
  schema: FieldSchema;
  /** Its value as the form opened. */
  initial: unknown;
  /** It stays when it is empty. */
  isKept?: boolean;
}

/** An empty `emptyDir` still chooses the kind of volume. */
const KEPT_EMPTY: FieldPath = ['spec', 'emptyDir'];
const EMPTY_VALUES = ['""', 'null', '[]', '{}'];

export const schemaOf = (holder: FieldSchema, step: string | number): FieldSchema =>
  (typeof step === 'number' ? holder.items : memberOf(holder.properties, step)) ?? {};

/** Adds the required values that no control could give by being left alone: an empty list or group, a switch that is off. */
export function withRequired(value: unknown, schema: FieldSchema): unknown {
  if (Array.isArray(value)) return value.map((item) => withRequired(item, schema.items ?? {}));
  if (!isRecord(value)) return value;
  const blanks: Record<string, unknown> = { array: [], object: {}, boolean: false };
  const missing = (schema.required ?? []).flatMap((name): [string, unknown][] => {
    const { type = '', default: given } = schemaOf(schema, name);
    return Object.hasOwn(value, name) || given !== undefined || !(type in blanks) ? [] : [[name, blanks[type]]];
  });
  const members = [...Object.entries(value), ...missing];
  return Object.fromEntries(members.map(([name, member]) => [name, withRequired(member, schemaOf(schema, name))]));
}

/** `undefined` clears the field, or removes the item. */
export function withField(holder: unknown, [step, ...rest]: FieldPath, value: unknown, field: Field): unknown {
  if (step === undefined) return value === undefined ? cleared(field) : value;
  const isItem = typeof step === 'number';
  const inner: Field = {
    schema: schemaOf(field.schema, step),
    initial: valueAt(field.initial, [step]),
    isKept: isItem || KEPT_EMPTY.includes(step) || field.schema.required?.includes(step),
  };
  const blank = isItem ? [] : withRequired({}, field.schema);
  const member = isItem && rest.length === 0 ? value : withField(valueAt(holder, [step]), rest, value, inner);
  const changed = withValue(holder ?? blank, [step], member);
  if (value !== undefined || field.isKept) return changed;
  // An empty group is not the same as none: the API server fills it with defaults, such as a reference's `name: ""`.
  const isEmpty =
    EMPTY_VALUES.includes(canonical(changed)) ||
    (field.initial === undefined && canonical(changed) === canonical(blank));
  // An absent list would get its default items back.
  return isEmpty && !(isItem && field.schema.default) ? cleared(field) : changed;
}

function cleared({ schema, initial, isKept }: Field): unknown {
  if (EMPTY_VALUES.includes(canonical(initial))) return initial;
  if (isKept && schema.type === 'array') return [];
  return isKept && schema.type === 'object' ? {} : undefined;
}

import * as z from 'zod';
import { fieldsOf, itemsOf } from '../values/json.ts';

/** The key under which a CRD's schema holds its CEL rules. */
export const VALIDATIONS = 'x-kubernetes-validations';

type FieldPath<T> = unknown extends T ? string : T extends object ? `.${keyof T & string}${'' | `.${string}`}` : never;

/** A rule that the API server enforces on a value of type `T`. */
export interface CelRule<T = unknown> {
  /** A CEL expression over `self`. One that also names `oldSelf` is a transition rule, and applies only to updates. */
  rule: string;
  /** What the user reads when the rule is false. */
  message: string;
  /** A CEL expression that gives the message. `message` is used if it fails. */
  messageExpression?: string;
  /** The field to blame, such as `.replicas`. Default: the one that has the rule. */
  fieldPath?: FieldPath<T>;
  /** Default: `FieldValueInvalid`. */
  reason?: 'FieldValueInvalid' | 'FieldValueForbidden' | 'FieldValueRequired' | 'FieldValueDuplicate';
  /** Applies a transition rule when there is no old value too. `oldSelf` is then a CEL optional. */
  optionalOldSelf?: boolean;
}

/** The rules that `withRules` gave a schema, or the one that it was made from. */
export function rulesOf(schema: z.core.$ZodType): readonly unknown[] {
  return itemsOf(fieldsOf(schema._zod.def)[VALIDATIONS]);
}

/**
 * A copy of a schema with more CEL rules. Only the API server runs them: `parse` does not.
 *
 * Rules outlast `.extend()`, `.pick()` and `.partial()`, so guard a field that may be missing with `has()`. They are
 * not taken along by `.shape`, or from the argument of `.merge()`. To lower a rule's cost, bound a record with
 * `.meta({ maxProperties })`.
 */
export function withRules<Schema extends z.ZodType>(schema: Schema, ...rules: CelRule<z.output<Schema>>[]): Schema {
  // `.extend()`, `.pick()` and the like copy a schema's definition, and drop its metadata.
  const merge: <Def extends object>(def: Def, more: object) => Def = z.core.util.mergeDefs;
  const added = { [VALIDATIONS]: [...rulesOf(schema), ...rules] };
  return schema.clone(merge(schema._zod.def, added), { parent: true });
}

/** A copy of a schema whose value cannot be changed. If the field is optional, it can still be added and removed. */
export function immutable<Schema extends z.ZodType>(schema: Schema, message = 'cannot be changed'): Schema {
  return withRules(schema, { rule: 'self == oldSelf', message });
}

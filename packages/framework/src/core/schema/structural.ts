import * as z from 'zod';
import { fieldsOf, isList } from '../values/json.ts';
import { VALIDATIONS } from './rules.ts';

/** An OpenAPI schema as a CRD holds it. */
type StructuralSchema = Record<string, unknown>;

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
/** The keys of `.meta()` that mean something in a CRD, beside those starting `x-kubernetes-`. */
const META_KEYS = new Set(['description', 'title', 'format', 'type', 'example']);
const CARRIED_CHECKS = /^(min_length|max_length|length_equals|greater_than|less_than|multiple_of|\w+_format)$/;

/**
 * Converts a zod schema to a structural one. zod's own JSON Schema output is not structural, and silently drops
 * refinements; this throws, naming `path`, for anything that the API server could not enforce.
 */
export function toStructural(schema: z.core.$ZodType, path: string): StructuralSchema {
  const lost = schema._zod.def.checks?.find(({ _zod }) => !CARRIED_CHECKS.test(_zod.def.check));
  if (lost) throw unsupported(path, 'a refinement or a rewrite', 'state the rule in CEL, with withRules()');
  const meta = Object.entries(z.globalRegistry.get(schema) ?? {});
  const inner = convert(schema, path);
  const own = Object.fromEntries(meta.filter(([key]) => META_KEYS.has(key) || key.startsWith('x-kubernetes-')));
  const structural = { ...inner, ...own };
  // A wrapper such as `.optional()` adds to the rules of what it wraps.
  const rules = [inner[VALIDATIONS], own[VALIDATIONS]].filter(isList).flat();
  if (rules.length > 0) structural[VALIDATIONS] = rules;
  return Object.fromEntries(Object.entries(structural).filter(([, value]) => value !== undefined));
}

function convert(schema: z.core.$ZodType, path: string): StructuralSchema {
  const { core } = z;
  if (schema instanceof core.$ZodOptional || schema instanceof core.$ZodReadonly) {
    return toStructural(schema._zod.def.innerType, path);
  }
  if (schema instanceof core.$ZodNullable) return { ...toStructural(schema._zod.def.innerType, path), nullable: true };
  if (schema instanceof core.$ZodDefault || schema instanceof core.$ZodPrefault) {
    return { ...toStructural(schema._zod.def.innerType, path), default: schema._zod.def.defaultValue };
  }
  if (schema instanceof core.$ZodObject) return objectSchema(schema, path);
  if (schema instanceof core.$ZodRecord) return mapSchema(schema._zod.def.valueType, path);
  if (schema instanceof core.$ZodArray) {
    const { minItems, maxItems } = constraintsOf(schema);
    return { type: 'array', items: toStructural(schema._zod.def.element, `${path}[]`), minItems, maxItems };
  }
  if (schema instanceof core.$ZodUnknown) return { [PRESERVE]: true };
  if (schema instanceof core.$ZodCustom && isDescribed(schema)) return {};
  return scalarSchema(schema, path);
}

/** `opaque()` and `int64()` state their schema themselves. */
function isDescribed(schema: z.core.$ZodType): boolean {
  const meta = z.globalRegistry.get(schema);
  return Boolean(meta?.[PRESERVE]) || meta?.format === 'int64';
}

function scalarSchema(schema: z.core.$ZodType, path: string): StructuralSchema {
  const { core } = z;
  const values = [...(schema._zod.values ?? [])];
  if (values.length > 0 && new Set(values.map((value) => typeof value)).size === 1) {
    return { type: values.every(Number.isInteger) ? 'integer' : typeof values[0], enum: values };
  }
  if (schema instanceof core.$ZodBoolean) return { type: 'boolean' };
  if (schema instanceof core.$ZodString) return stringSchema(schema, path);
  if (schema instanceof core.$ZodNumber) {
    const { type, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = constraintsOf(schema);
    // Every zod integer has these bounds, and they say nothing.
    const stated = (bound: unknown): unknown =>
      Math.abs(Number(bound)) === Number.MAX_SAFE_INTEGER ? undefined : bound;
    return { type, minimum: stated(minimum), maximum: stated(maximum), exclusiveMinimum, exclusiveMaximum, multipleOf };
  }
  if (schema instanceof core.$ZodUnion) {
    const types = schema._zod.def.options.map((option) => toStructural(option, path).type);
    if (types.sort().join() === 'integer,string') return { 'x-kubernetes-int-or-string': true };
    throw unsupported(path, 'a union', 'use intOrString(), an enum, or one object with optional fields');
  }
  if (schema instanceof core.$ZodBigInt) throw unsupported(path, 'a zod bigint', 'use int64()');
  throw unsupported(path, `a zod ${schema._zod.def.type}`, 'use a type that JSON has, or opaque()');
}

function stringSchema(schema: z.core.$ZodString, path: string): StructuralSchema {
  const { minLength, maxLength, pattern, format, allOf } = constraintsOf(schema);
  if (allOf) throw unsupported(path, 'several patterns', 'join them into one');
  const flagged = schema._zod.def.checks?.some(
    ({ _zod: { def } }) => 'pattern' in def && def.pattern instanceof RegExp && /[ims]/.test(def.pattern.flags),
  );
  if (flagged || (typeof pattern === 'string' && /\(\?<?[=!]|\\[1-9]/.test(pattern))) {
    throw unsupported(path, 'a pattern with flags, lookaround or a back-reference', 'rewrite it for RE2');
  }
  return { type: 'string', minLength, maxLength, pattern, format };
}

function objectSchema({ _zod: { def } }: z.core.$ZodObject, path: string): StructuralSchema {
  const fields = Object.entries(def.shape);
  const required = fields.filter(([, field]) => field._zod.optin === undefined).map(([name]) => name);
  const rest = def.catchall instanceof z.core.$ZodNever ? undefined : def.catchall;
  if (rest && !(rest instanceof z.core.$ZodUnknown)) throw unsupported(path, 'a typed catchall', 'use z.record()');
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(([name, field]) => [name, toStructural(field, `${path}.${name}`)])),
    required: required.length > 0 ? required : undefined,
    [PRESERVE]: rest ? true : undefined,
  };
}

function mapSchema(value: z.core.$ZodType, path: string): StructuralSchema {
  if (value instanceof z.core.$ZodUnknown) return { type: 'object', [PRESERVE]: true };
  return { type: 'object', additionalProperties: toStructural(value, `${path}{}`) };
}

/** zod's own reading of a schema's bounds and patterns. */
function constraintsOf(schema: z.core.$ZodType): Record<string, unknown> {
  const converted: unknown = z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input', unrepresentable: 'any' });
  return fieldsOf(converted);
}

function unsupported(path: string, what: string, remedy: string): Error {
  return new Error(`${path} uses ${what}, which a CRD cannot express: ${remedy}`);
}

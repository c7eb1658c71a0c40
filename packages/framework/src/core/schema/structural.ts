import * as z from 'zod';
import { isList, jsonEqual } from '../values/json.ts';
import { PRESERVE, type StructuralSchema, structures, unsupported } from './keywords.ts';
import { rulesOf, VALIDATIONS } from './rules.ts';
import { constraintsOf, enumSchema, numberSchema, stringSchema } from './scalars.ts';
import { discriminatedUnion, plainUnion } from './unions.ts';

/** The keys of `.meta()` that mean something in a CRD, beside those starting `x-kubernetes-`. */
const META_KEYS = new Set(['description', 'title', 'format', 'type', 'example', 'minProperties', 'maxProperties']);
const CONSTRAINT_KEYS =
  /^((min|max)(imum|Length|Items)|exclusiveM..imum|multipleOf|pattern|enum|uniqueItems|(all|any|one)Of|not)$/;
/** The checks that a CRD can hold, by zod's name for the type that has them. */
const CARRIED_CHECKS: Partial<Record<string, RegExp>> = {
  string: /^(min_length|max_length|length_equals|string_format)$/,
  array: /^(min_length|max_length|length_equals)$/,
  number: /^(greater_than|less_than|multiple_of|number_format)$/,
};

/**
 * Converts a zod schema to a structural one. zod's own JSON Schema output is not structural, and silently drops
 * refinements; this throws, naming `path`, for anything that the API server could not enforce.
 */
export function toStructural(schema: z.core.$ZodType, path: string): StructuralSchema {
  const { type, checks = [] } = schema._zod.def;
  const inner = convert(schema, path);
  if (checks.some(({ _zod }) => !CARRIED_CHECKS[type]?.test(_zod.def.check))) {
    throw unsupported(path, 'a refinement or a rewrite', 'state the rule in CEL, with withRules()');
  }
  const meta = Object.entries(z.globalRegistry.get(schema) ?? {});
  const [stray] = meta.find(([key]) => CONSTRAINT_KEYS.test(key)) ?? [];
  if (stray) throw unsupported(path, `${stray} in .meta()`, "use zod's own check, or withRules()");
  const own = Object.fromEntries(meta.filter(([key]) => META_KEYS.has(key) || key.startsWith('x-kubernetes-')));
  const structural = { ...inner, ...own };
  // A wrapper such as `.optional()` adds to the rules of what it wraps.
  const rules = [inner[VALIDATIONS], own[VALIDATIONS], rulesOf(schema)].filter(isList).flat();
  if (rules.length > 0) structural[VALIDATIONS] = rules;
  return Object.fromEntries(Object.entries(structural).filter(([, value]) => value !== undefined));
}

function convert(schema: z.core.$ZodType, path: string): StructuralSchema {
  const { core } = z;
  if (
    schema instanceof core.$ZodOptional ||
    schema instanceof core.$ZodNonOptional ||
    schema instanceof core.$ZodReadonly
  ) {
    return toStructural(schema._zod.def.innerType, path);
  }
  if (schema instanceof core.$ZodNullable) {
    const inner = toStructural(schema._zod.def.innerType, path);
    // The server checks a null against the enum too, and refuses it.
    if (inner.enum) throw unsupported(path, 'a nullable enum', 'use .optional()');
    return { ...inner, nullable: true };
  }
  if (schema instanceof core.$ZodDefault || schema instanceof core.$ZodPrefault) {
    const { def } = schema._zod;
    // Each read calls the function, if the default is one.
    const [value, again] = [def.defaultValue, def.defaultValue];
    if (!jsonEqual(value, again)) throw unsupported(path, 'a default that varies', 'choose the value in reconcile');
    return { ...toStructural(def.innerType, path), default: value };
  }
  if (schema instanceof core.$ZodObject) return objectSchema(schema, path);
  if (schema instanceof core.$ZodRecord) return mapSchema(schema, path);
  if (schema instanceof core.$ZodArray) {
    const items = toStructural(schema._zod.def.element, `${path}[]`);
    const { minItems, maxItems } = constraintsOf(schema);
    return { type: 'array', items, minItems, maxItems };
  }
  if (schema instanceof core.$ZodUnion) return unionSchema(schema, path);
  return leafSchema(schema, path);
}

function leafSchema(schema: z.core.$ZodType, path: string): StructuralSchema {
  const { core } = z;
  if (schema instanceof core.$ZodEnum) return enumSchema(core.util.getEnumValues(schema._zod.def.entries), path);
  if (schema instanceof core.$ZodLiteral) return enumSchema(schema._zod.def.values, path);
  if (schema instanceof core.$ZodBoolean) return { type: 'boolean' };
  if (schema instanceof core.$ZodString) return stringSchema(schema, path);
  if (schema instanceof core.$ZodNumber) return numberSchema(schema, path);
  if (schema instanceof core.$ZodUnknown) return { [PRESERVE]: true };
  if (schema instanceof core.$ZodCustom) {
    // Kubernetes' types, `opaque()` and `int64()` state their schema themselves.
    const [structure, meta] = [structures.get(schema)?.structure, z.globalRegistry.get(schema)];
    if (structure || meta?.[PRESERVE] || meta?.format === 'int64') return structure?.() ?? {};
  }
  if (schema instanceof core.$ZodBigInt) throw unsupported(path, 'a zod bigint', 'use int64()');
  throw unsupported(path, `a zod ${schema._zod.def.type}`, 'use a type that JSON has, or opaque()');
}

function unionSchema(schema: z.core.$ZodUnion, path: string): StructuralSchema {
  const options = schema._zod.def.options.map((option) => toStructural(option, path));
  return schema instanceof z.core.$ZodDiscriminatedUnion
    ? discriminatedUnion(options, schema._zod.def.discriminator, path)
    : plainUnion(options, path);
}

function objectSchema({ _zod: { def } }: z.core.$ZodObject, path: string): StructuralSchema {
  const fields = Object.entries(def.shape);
  const required = fields.filter(([, field]) => field._zod.optin === undefined).map(([name]) => name);
  const rest = def.catchall instanceof z.core.$ZodNever ? undefined : def.catchall;
  if (rest && !isAnything(rest, path)) throw unsupported(path, 'a typed catchall', 'use z.record()');
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(([name, field]) => [name, toStructural(field, `${path}.${name}`)])),
    required: required.length > 0 ? required : undefined,
    [PRESERVE]: rest ? true : undefined,
  };
}

function mapSchema({ _zod: { def } }: z.core.$ZodRecord, path: string): StructuralSchema {
  const { description, title, example, ...key } = toStructural(def.keyType, `${path}{key}`);
  if (!jsonEqual(key, { type: 'string' })) {
    const remedy =
      "use z.object() for known keys, or z.string() and withRules(), as in self.all(key, key.matches('^a'))";
    throw unsupported(path, "a constraint on a record's keys", remedy);
  }
  if (isAnything(def.valueType, `${path}{}`)) return { type: 'object', [PRESERVE]: true };
  return { type: 'object', additionalProperties: toStructural(def.valueType, `${path}{}`) };
}

function isAnything(schema: z.core.$ZodType, path: string): boolean {
  return schema instanceof z.core.$ZodUnknown && !toStructural(schema, path)[VALIDATIONS];
}

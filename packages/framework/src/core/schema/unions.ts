// A CRD's field has one type, so only three sorts of union fit. Each function takes the options' own schemas.
import { fieldsOf, isRecord, itemsOf, jsonEqual } from '../values/json.ts';
import { formatJson } from '../values/json-text.ts';
import { PRESERVE, type StructuralSchema, unsupported } from './keywords.ts';
import { type CelRule, VALIDATIONS } from './rules.ts';
import { enumSchema } from './scalars.ts';

const INT_OR_STRING = 'x-kubernetes-int-or-string';
const NOTES = ['description', 'title', 'example'];
const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];
const TEXT_BOUNDS = ['minLength', 'maxLength', 'pattern'];
const CEL_WORDS =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const CEL_ESCAPES: Record<string, string> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };

const hasOnly = (schema: StructuralSchema | undefined, keys: readonly string[]): schema is StructuralSchema =>
  schema !== undefined && Object.keys(schema).every((key) => ['type', ...NOTES, ...keys].includes(key));

/** A union of literals, or of an integer and a string. */
export function plainUnion(options: readonly StructuralSchema[], path: string): StructuralSchema {
  const ofType = (type: string): StructuralSchema[] => options.filter((option) => option.type === type);
  const valuesOf = (some: readonly StructuralSchema[]): unknown[] | undefined =>
    some.length > 0 && some.every((one) => one.enum && hasOnly(one, ['enum']))
      ? some.flatMap((one) => itemsOf(one.enum))
      : undefined;
  const values = valuesOf(options);
  if (values) return enumSchema(values, path);

  const [[integer], strings] = [ofType('integer'), ofType('string')];
  const words = valuesOf(strings)?.map((word) => String(word).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const text = words ? { pattern: `^(${words.join('|')})$` } : strings.length === 1 ? strings[0] : undefined;
  if (options.length !== strings.length + 1 || !hasOnly(integer, BOUNDS) || !hasOnly(text, TEXT_BOUNDS)) {
    throw unsupported(path, 'a union', 'use intOrString(), an enum, or z.discriminatedUnion()');
  }
  // Each bound applies only to values of its own type.
  return { ...integer, ...text, type: undefined, [INT_OR_STRING]: true };
}

/** One object with the fields of every option. Rules say which fields each value of `tag` needs, and which it may have. */
export function discriminatedUnion(options: readonly StructuralSchema[], tag: string, path: string): StructuralSchema {
  const fieldOf = (option: StructuralSchema, name: string): StructuralSchema =>
    fieldsOf(fieldsOf(option.properties)[name]);
  const tagsOf = (some: readonly StructuralSchema[]): unknown[] =>
    some.flatMap((option) => itemsOf(fieldOf(option, tag).enum));
  const requiring = (name: string): StructuralSchema[] =>
    options.filter((option) => itemsOf(option.required).includes(name));
  if (!options.every((option) => hasOnly(option, ['properties', 'required']))) {
    throw unsupported(path, 'an option that is not a plain z.object()', 'put rules on the union itself');
  }
  if (requiring(tag).length < options.length || !options.every((option) => hasOnly(fieldOf(option, tag), ['enum']))) {
    throw unsupported(`${path}.${tag}`, 'a discriminator that may be missing', 'make it a literal in every option');
  }

  const description = options.map((option) => fieldOf(option, tag).description).find(Boolean);
  const properties = {
    [tag]: { ...enumSchema(tagsOf(options), `${path}.${tag}`), ...(description ? { description } : {}) },
  };
  const [required, rules]: [string[], CelRule[]] = [[tag], []];
  for (const name of new Set(options.flatMap((option) => Object.keys(fieldsOf(option.properties))))) {
    if (name === tag) continue;
    const [having, needing] = [options.filter((one) => Object.hasOwn(fieldsOf(one.properties), name)), requiring(name)];
    const schemas = having.map((option) => fieldOf(option, name));
    const field = sharedField(schemas, having.length === options.length, `${path}.${name}`);
    properties[name] = field;
    const rule = (some: readonly StructuralSchema[], isNeeded: boolean): CelRule =>
      presenceRule({ name, field, tag, values: tagsOf(some), isNeeded }, path);
    if (needing.length === options.length) required.push(name);
    else if (needing.length > 0) rules.push(rule(needing, true));
    if (having.length < options.length) rules.push(rule(having, false));
  }
  return { type: 'object', properties, required, [VALIDATIONS]: rules.length > 0 ? rules : undefined };
}

/** The server would put a default into every option. So one that not all of them share is left to `parse`. */
function sharedField(schemas: readonly StructuralSchema[], isInAll: boolean, path: string): StructuralSchema {
  const [first = {}] = schemas;
  const bare = ({ default: _, description, ...rest }: StructuralSchema): StructuralSchema => rest;
  if (!schemas.every((schema) => jsonEqual(bare(schema), bare(first)))) {
    throw unsupported(path, 'a different schema in each option', 'give the fields different names');
  }
  const { default: value, ...rest } = first;
  return isInAll && schemas.every((schema) => jsonEqual(schema.default, value)) ? first : rest;
}

interface Presence {
  name: string;
  field: StructuralSchema;
  tag: string;
  values: readonly unknown[];
  /** Whether these values need the field. Otherwise they are the only ones that may have it. */
  isNeeded: boolean;
}

function presenceRule({ name, field, tag, values, isNeeded }: Presence, path: string): CelRule {
  if (field.nullable || !isTyped(field)) {
    throw unsupported(`${path}.${name}`, 'a nullable or untyped field in one option', 'put it inside an object');
  }
  const has = `has(${celField(name, path)})`;
  const chosen = values.map((value) => `${celField(tag, path)} == ${formatJson(value)}`).join(' || ');
  const when = `when ${tag} is ${values.map(String).join(' or ')}`;
  const fieldPath = /^\w+$/.test(name) ? `.${name}` : `['${name}']`;
  return isNeeded
    ? { rule: `${has} || !(${chosen})`, message: `is required ${when}`, fieldPath, reason: 'FieldValueRequired' }
    : { rule: `!${has} || ${chosen}`, message: `may be set only ${when}`, fieldPath, reason: 'FieldValueForbidden' };
}

/** CEL does not see a field that has no type, nor a list or a map of such. */
function isTyped(schema: StructuralSchema): boolean {
  const inner = schema.items ?? schema.additionalProperties;
  return isRecord(inner) ? isTyped(inner) : schema.type !== undefined || !schema[PRESERVE];
}

function celField(name: string, path: string): string {
  if (!/^[a-z_./-][\w./-]*$/i.test(name)) throw unsupported(`${path}.${name}`, 'a name that CEL lacks', 'rename it');
  const escaped = name.replace(/__|[./-]/g, (part) => `__${CEL_ESCAPES[part] ?? ''}__`);
  return `self.${CEL_WORDS.test(name) ? `__${name}__` : escaped}`;
}

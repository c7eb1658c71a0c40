import { fieldsOf, formatJson, isList, isRecord, itemsOf } from '@ballast/framework';
import type { Schema } from './crd.ts';
import { docComment, type Documentation, pascalCase, propertyName, quoted, WIDTH } from './syntax.ts';

/** A type, as the members of its union. */
type Union = string[];

/** One property of an interface. */
export interface Field {
  name: string;
  lines: string[];
}

/** The member that lets an object hold fields that its schema does not describe. */
export const OTHER_FIELDS = '[field: string]: unknown';

const SCALARS = new Map([
  ['string', 'string'],
  ['integer', 'number'],
  ['number', 'number'],
  ['boolean', 'boolean'],
]);

/** Past this, a nested type's name keeps only its ends, so that deep schemas do not make the output grow squarely. */
const MAX_NAME = 160;

/** Hands out each name of a module once. */
export class Names {
  readonly #taken = new Set<string>();
  readonly #attempts = new Map<string, number>();

  /** Returns `wanted`, with a number after it if that is taken. */
  claim(wanted: string): string {
    let name = wanted;
    while (this.#taken.has(name)) {
      const attempt = (this.#attempts.get(wanted) ?? 1) + 1;
      this.#attempts.set(wanted, attempt);
      name = `${wanted}${attempt}`;
    }
    this.#taken.add(name);
    return name;
  }
}

/** Turns one kind's schemas into types. Each object with fields becomes an interface that is named after its path. */
export class TypeWriter {
  /** The interfaces so far, each before those that it uses. */
  readonly declarations: string[] = [];
  readonly #names: Names;
  readonly #prunes: boolean;

  constructor(names: Names, prunes: boolean) {
    this.#names = names;
    this.#prunes = prunes;
  }

  /** The fields of an object's schema, for the interface called `owner`. */
  fields(schema: Schema, owner: string): Field[] {
    const required = new Set(itemsOf(schema.required));
    return Object.entries(propertiesOf(schema)).map(([name, value]) => {
      const field = fieldsOf(value);
      // The API server fills in a default before it checks what is required.
      const mark = required.has(name) && !hasDefault(field) ? '' : '?';
      const start = `  ${propertyName(name)}${mark}:`;
      const union = this.#typeOf(field, owner + (pascalCase(name) || 'Field'));
      const line = `${start} ${union.join(' | ')};`;
      const fits = line.length <= WIDTH || union.length === 1;
      const lines = fits ? [line] : [`${[start, ...union].join('\n    | ')};`];
      return { name, lines: [...docComment(documentationOf(field), '  '), ...lines] };
    });
  }

  #typeOf(schema: Schema, name: string): Union {
    const union = literalsOf(schema) ?? this.#shapeOf(schema, name);
    if (union.includes('unknown')) return ['unknown'];
    return [...new Set(schema.nullable === true ? [...union, 'null'] : union)];
  }

  #shapeOf(schema: Schema, name: string): Union {
    if (schema['x-kubernetes-int-or-string'] === true || schema.format === 'int-or-string') return ['number', 'string'];
    // It has no type of its own, so that it can be a fraction.
    if (schema.title === 'Kubernetes Quantity') return ['number', 'string'];
    const type = typeNameOf(schema);
    if (type === 'object') return [this.#objectOf(schema, name)];
    if (type === 'array') {
      const items = this.#typeOf(fieldsOf(schema.items), name);
      return [items.length > 1 ? `(${items.join(' | ')})[]` : `${items.join('')}[]`];
    }
    // Beside a type, these only constrain values.
    const branches = schema.anyOf ?? schema.oneOf;
    if (type === undefined && isList(branches) && branches.length > 0) {
      return branches.flatMap((branch) => this.#typeOf(fieldsOf(branch), name));
    }
    return [SCALARS.get(type ?? '') ?? 'unknown'];
  }

  #objectOf(schema: Schema, wanted: string): string {
    const embedded = schema['x-kubernetes-embedded-resource'] === true;
    if (!embedded && Object.keys(propertiesOf(schema)).length === 0) {
      const { additionalProperties: values } = schema;
      if (isRecord(values)) return `{ [key: string]: ${this.#typeOf(values, wanted).join(' | ')} }`;
      return isOpen(schema) || !this.#prunes ? `{ ${OTHER_FIELDS} }` : '{ [field: string]: never }';
    }
    const short = wanted.length > MAX_NAME ? wanted.slice(0, MAX_NAME / 2) + wanted.slice(-MAX_NAME / 2) : wanted;
    const name = this.#names.claim(short);
    const place = this.declarations.push('') - 1;
    const members = this.fields(embedded ? withoutHeader(schema) : schema, name).flatMap(({ lines }) => lines);
    if (embedded)
      members.unshift(
        '  apiVersion: string;',
        '  kind: string;',
        '  metadata?: { [Key in keyof ballast.DraftMeta]?: ballast.DraftMeta[Key] };',
      );
    if (isOpen(schema)) members.push(`  ${OTHER_FIELDS};`);
    this.declarations[place] = interfaceOf(name, { text: descriptionOf(schema) }, members);
    return name;
  }
}

/** An exported interface. `heading` is its name, and whatever it extends. */
export function interfaceOf(heading: string, documentation: Documentation, members: readonly string[]): string {
  const body = members.length > 0 ? `{\n${members.join('\n')}\n}` : '{}';
  return [...docComment(documentation), `export interface ${heading} ${body}`].join('\n');
}

/** A resource's schema without the fields that every resource has. */
export function withoutHeader(schema: Schema): Schema {
  const { apiVersion, kind, metadata, ...properties } = propertiesOf(schema);
  return { ...schema, properties };
}

/** Whether the schema allows fields beside those that it lists. */
export function isOpen(schema: Schema): boolean {
  return schema['x-kubernetes-preserve-unknown-fields'] === true || Boolean(schema.additionalProperties);
}

/** The schemas of an object's fields. */
export function propertiesOf({ properties }: Schema): Record<string, unknown> {
  return fieldsOf(properties);
}

/** A schema's description, which may be empty. */
export function descriptionOf({ description }: Schema): string {
  return typeof description === 'string' ? description : '';
}

function hasDefault(schema: Schema): boolean {
  return schema.default !== undefined && schema.default !== null;
}

function documentationOf(schema: Schema): Documentation {
  const tags = { default: hasDefault(schema) ? formatJson(schema.default) : undefined };
  return { text: descriptionOf(schema), tags };
}

/** v1beta1 let a schema leave its type out. */
function typeNameOf({ type, properties, additionalProperties, items }: Schema): string | undefined {
  if (typeof type === 'string') return type;
  if (properties ?? additionalProperties) return 'object';
  return items ? 'array' : undefined;
}

function literalsOf({ enum: values, type }: Schema): Union | undefined {
  if (!isList(values) || values.length === 0 || type === 'array' || type === 'object') return undefined;
  const literals = values.map((value) => {
    if (typeof value === 'string') return quoted(value);
    const isScalar = value === null || typeof value === 'boolean' || Number.isFinite(value);
    return isScalar ? JSON.stringify(value) : undefined;
  });
  return literals.every((literal) => literal !== undefined) ? literals : undefined;
}

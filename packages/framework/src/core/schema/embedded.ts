import * as z from 'zod';
import type { Wire } from '../api/wire.ts';
import { isRecord, itemsOf } from '../values/json.ts';
import { type StructuralSchema, type Structure, structures } from './keywords.ts';

/** Makes a field that holds one of Kubernetes' own types. */
export type Embedded<Model> = (options?: {
  /** For a field that was `opaque()`: stored objects keep their nulls, which the API server would now prune. */
  keepNulls?: boolean;
}) => z.ZodCustom<Wire<Model>, Wire<Model>>;

/**
 * The API server checks the fields, and `parse` hands the value on as it is. Otherwise an object that was stored under
 * a looser CRD would stop being reconciled, or would get a new pod template.
 */
export function embedded<Model>(name: string, structure: Structure): Embedded<Model> {
  return ({ keepNulls } = {}) => {
    const schema = z.custom<Wire<Model>>(isRecord, 'expected an object').meta({ title: `Kubernetes ${name}` });
    structures.add(schema, { structure: keepNulls ? () => withNulls(structure()) : structure });
    return schema;
  };
}

/** Lets every optional field and every value of a map be null, at any depth. */
function withNulls(schema: StructuralSchema): StructuralSchema {
  const { properties, required, items, additionalProperties: values } = schema;
  const inner = (field: unknown, nullable: boolean): unknown =>
    isRecord(field) ? { ...withNulls(field), ...(nullable && { nullable }) } : field;
  if (items) return { ...schema, items: inner(items, false) };
  if (values) return { ...schema, additionalProperties: inner(values, true) };
  if (!isRecord(properties)) return schema;
  const fields = Object.entries(properties).map(([name, field]) => [
    name,
    inner(field, !itemsOf(required).includes(name)),
  ]);
  return { ...schema, properties: Object.fromEntries(fields) };
}

import * as z from 'zod';
import type { Wire } from '../api/wire.ts';
import { fieldsOf, isRecord } from '../values/json.ts';
import { PRESERVE, type StructuralSchema, type Structure, structures } from './keywords.ts';

/**
 * Makes a field that holds one of Kubernetes' own types. The API server checks names, types and required fields, and
 * adds no defaults. A quantity may be a number, and CEL rules cannot read it.
 */
export type Embedded<Model> = (options?: {
  /** For a field that was `opaque()`: the API server checks only names, so stored objects keep every value. */
  wasOpaque?: boolean;
}) => z.ZodCustom<Wire<Model>, Wire<Model>>;

/**
 * The API server checks the fields, and `parse` hands the value on as it is. Otherwise an object that was stored under
 * a looser CRD would stop being reconciled, or would get a new pod template.
 */
export function embedded<Model>(name: string, structure: Structure): Embedded<Model> {
  return ({ wasOpaque } = {}) => {
    const schema = z.custom<Wire<Model>>(isRecord, 'expected an object').meta({ title: `Kubernetes ${name}` });
    structures.add(schema, { structure: wasOpaque ? () => namesOnly(structure()) : structure });
    return schema;
  };
}

/**
 * Only the names of fields, and the objects and lists that lead to them. Any other check could refuse what is stored: a
 * wrong type makes the API server drop the object's managed fields, and a pruned null may widen a selector.
 */
function namesOnly(schema: StructuralSchema): StructuralSchema {
  const { type, properties, items } = schema;
  const inner = (field: unknown): StructuralSchema => ({ ...namesOnly(fieldsOf(field)), nullable: true });
  if (fieldsOf(items).properties) return { type, items: inner(items) };
  if (!isRecord(properties)) return { [PRESERVE]: true };
  const fields = Object.entries(properties).map(([name, field]) => [name, inner(field)]);
  return { type, properties: Object.fromEntries(fields) };
}

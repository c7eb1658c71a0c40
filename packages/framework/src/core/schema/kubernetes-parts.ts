// What the generated schemas are made of. Each is a function, so that nothing is built until a CRD is.
import { PRESERVE, type StructuralSchema, type Structure } from './keywords.ts';

export const string: Structure = () => ({ type: 'string' });
export const boolean: Structure = () => ({ type: 'boolean' });
export const int32: Structure = () => ({ type: 'integer', format: 'int32' });
export const int64: Structure = () => ({ type: 'integer', format: 'int64' });
/** Go writes an unset time as null, so generated templates have `creationTimestamp: null`. */
export const time: Structure = () => ({ type: 'string', format: 'date-time', nullable: true });
export const intOrString: Structure = () => ({ 'x-kubernetes-int-or-string': true });
export const anyObject: Structure = () => ({ type: 'object', [PRESERVE]: true });

/** It has no type, since "integer or string" would refuse `cpu: 0.5`, which a pod may have. */
export const quantity: Structure = () => ({
  title: 'Kubernetes Quantity',
  [PRESERVE]: true,
  pattern: '^[+-]?(\\d+(\\.\\d*)?|\\.\\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\\d+)?$',
  maxProperties: 0,
  maxItems: 0,
});

export function map(value: Structure): Structure {
  return () => ({ type: 'object', additionalProperties: value() });
}

/** With `keys`, no two items may share them, and server-side apply merges by them. */
export function list(item: Structure, ...keys: string[]): Structure {
  const keyed = keys.length > 0 && { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys };
  return () => ({ type: 'array', items: item(), ...keyed });
}

export function object(fields: Record<string, Structure>, ...required: string[]): StructuralSchema {
  const properties = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field()]));
  return { type: 'object', properties, ...(required.length > 0 && { required }) };
}

/** An object that server-side apply replaces whole. */
export function atomic(fields: Record<string, Structure>, ...required: string[]): StructuralSchema {
  return { ...object(fields, ...required), 'x-kubernetes-map-type': 'atomic' };
}

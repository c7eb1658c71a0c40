import * as z from 'zod';
import { isRecord } from '../values/json.ts';

/**
 * An object that the CRD keeps whole without describing it, such as one of Kubernetes' own types:
 * `opaque<Affinity>()`. Only its being an object is checked; the API server checks the rest where it is used.
 */
export function opaque<T extends object = Record<string, unknown>>(): z.ZodCustom<T, T> {
  return z
    .custom<T>(isRecord, 'expected an object')
    .meta({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true });
}

/** An integer or a string, as for a port, a percentage or a quantity. */
export function intOrString(): z.ZodUnion<[z.ZodInt, z.ZodString]> {
  return z.union([z.int(), z.string()]);
}

/**
 * An integer of up to 64 bits. One that a number would round is a `bigint`; `z.int()` refuses those. The API server
 * rounds a schema's `minimum`, `maximum` and `multipleOf`.
 */
export function int64(): z.ZodCustom<number | bigint, number | bigint> {
  return z
    .custom<number | bigint>(isInt64, 'expected an integer of up to 64 bits')
    .meta({ type: 'integer', format: 'int64' });
}

function isInt64(value: unknown): boolean {
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value;
  return Number.isInteger(value) && Math.abs(Number(value)) < 2 ** 63;
}

/** Strings by name, as for labels. */
export function stringMap(): z.ZodRecord<z.ZodString, z.ZodString> {
  return z.record(z.string(), z.string());
}

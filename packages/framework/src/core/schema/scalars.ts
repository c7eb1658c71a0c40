// Strings, numbers and enums as a CRD holds them.
import * as z from 'zod';
import { fieldsOf } from '../values/json.ts';
import { type StructuralSchema, unsupported } from './keywords.ts';

/** The API server has other formats too, but means something else by them: its `duration` is Go's, and zod's is ISO's. */
const SHARED_FORMATS = new Set(['date', 'date-time', 'email', 'ipv4', 'ipv6', 'uri', 'uuid']);
/** zod has a pattern for these, but decides by code. */
const CODED_FORMATS = new Set(['cidrv6', 'credit_card', 'iban']);
/** Lookaround, back-references, and the escapes and classes that only JavaScript has. */
const NOT_RE2 = /\(\?<?[=!]|\\[1-9cku]|\\[pP]\{\w{3}|\[\^?\]/;

export function enumSchema(values: readonly unknown[], path: string): StructuralSchema {
  const [type, ...others] = new Set(values.map((value) => typeof value));
  if (others.length > 0 || (type !== 'string' && type !== 'number' && type !== 'boolean')) {
    throw unsupported(path, 'values of mixed or unusual types', 'list only strings, only numbers or only booleans');
  }
  return { type: values.every(Number.isInteger) ? 'integer' : type, enum: [...new Set(values)] };
}

export function numberSchema(schema: z.core.$ZodNumber, path: string): StructuralSchema {
  const { type, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, allOf } = constraintsOf(schema);
  if (allOf) throw unsupported(path, 'several multiples', 'join them into one');
  // Every zod integer has these bounds, and they say nothing.
  const stated = (bound: unknown): unknown => (Math.abs(Number(bound)) === Number.MAX_SAFE_INTEGER ? undefined : bound);
  // For an integer, the API server cuts a fraction off, and would take 0 under a minimum of 0.5.
  const isCut = (value: unknown): value is number => type === 'integer' && typeof value === 'number' && value % 1 !== 0;
  if (isCut(multipleOf)) throw unsupported(path, 'an integer that is a multiple of a fraction', 'use a whole number');
  return {
    type,
    ...(isCut(minimum) ? { minimum: Math.ceil(minimum) } : { minimum: stated(minimum), exclusiveMinimum }),
    ...(isCut(maximum) ? { maximum: Math.floor(maximum) } : { maximum: stated(maximum), exclusiveMaximum }),
    multipleOf,
  };
}

export function stringSchema(schema: z.core.$ZodString, path: string): StructuralSchema {
  const { def } = schema._zod;
  const formats = [def, ...(def.checks ?? []).map(({ _zod }) => _zod.def)].map(fieldsOf).filter((one) => one.format);
  for (const format of formats) checkFormat(format, path);
  const { minLength, maxLength, pattern, format, allOf } = constraintsOf(schema);
  const lengths = { type: 'string', minLength, maxLength };
  const named = formats.find((one) => one.format === 'url' || one.format === 'ipv6')?.format;
  if (allOf || (named && formats.length > 1)) throw unsupported(path, 'several patterns', 'join them into one');
  // The server's `uri` alone would take a bare path, and zod's pattern for IPv6 refuses addresses that zod takes.
  if (named) return { ...lengths, pattern: named === 'url' ? '^[a-zA-Z][a-zA-Z0-9+.-]*:' : undefined, format };
  return { ...lengths, pattern, format: SHARED_FORMATS.has(String(format)) ? format : undefined };
}

function checkFormat({ format, pattern, hostname, protocol, normalize }: Record<string, unknown>, path: string): void {
  if (format === 'url' && !(hostname ?? protocol ?? normalize)) return;
  if (!(pattern instanceof RegExp) || CODED_FORMATS.has(String(format))) {
    throw unsupported(path, `zod's own check of ${String(format)}`, 'use .regex(), or CEL with withRules()');
  }
  if (/[imsvy]/.test(pattern.flags) || NOT_RE2.test(pattern.source.replaceAll(/\\[\\([]/g, '_'))) {
    throw unsupported(path, 'a pattern with flags, lookaround, a back-reference or a \\u escape', 'rewrite it for RE2');
  }
}

/** zod's own reading of a schema's bounds and patterns. */
export function constraintsOf(schema: z.core.$ZodType): Record<string, unknown> {
  const converted: unknown = z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input', unrepresentable: 'any' });
  return fieldsOf(converted);
}

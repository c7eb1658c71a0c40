import { expect, test } from 'vitest';
import * as z from 'zod';
import { intOrString, opaque } from './fields.ts';
import { toStructural } from './structural.ts';

const PRESERVE = { 'x-kubernetes-preserve-unknown-fields': true };

test.each([
  [z.int(), { type: 'integer' }],
  [z.int().min(1).max(9), { type: 'integer', minimum: 1, maximum: 9 }],
  [z.number().positive(), { type: 'number', minimum: 0, exclusiveMinimum: true }],
  [
    z.string().min(1).regex(/^a/).describe('Text'),
    { type: 'string', minLength: 1, pattern: '^a', description: 'Text' },
  ],
  [z.enum(['a', 'b']).default('a'), { type: 'string', enum: ['a', 'b'], default: 'a' }],
  [z.boolean().nullable(), { type: 'boolean', nullable: true }],
  [z.array(z.string()).max(3), { type: 'array', items: { type: 'string' }, maxItems: 3 }],
  [z.record(z.string(), z.int()), { type: 'object', additionalProperties: { type: 'integer' } }],
  [intOrString(), { 'x-kubernetes-int-or-string': true }],
  [opaque(), { type: 'object', ...PRESERVE }],
  [z.looseObject({}), { type: 'object', properties: {}, ...PRESERVE }],
])('converts schema %#', (schema, expected) => {
  expect(toStructural(schema, 'spec')).toEqual(expected);
});

test('only fields with no default that are not optional are required', () => {
  const schema = z.strictObject({ a: z.string(), b: z.string().optional(), c: z.string().default('') });
  expect(toStructural(schema, 'spec')).toMatchObject({ required: ['a'] });
  expect(toStructural(schema, 'spec')).not.toHaveProperty('additionalProperties');
});

test.each([
  ['a refinement', z.string().refine(Boolean)],
  ['a union', z.union([z.boolean(), z.string()])],
  ['a zod date', z.date()],
  ['a zod pipe', z.string().transform(Number)],
  ['a pattern with flags', z.string().regex(/a/i)],
])('refuses %s, naming the field', (what, field) => {
  expect(() => toStructural(z.object({ list: z.array(z.object({ field })) }), 'spec')).toThrow(
    `spec.list[].field uses ${what}`,
  );
});

import { expect, test } from 'vitest';
import * as z from 'zod';
import { toleration } from '../../schemas.ts';
import { int64, intOrString, opaque } from './fields.ts';
import { withRules } from './rules.ts';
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

const variants = (a, b) =>
  z.discriminatedUnion('type', [z.object({ type: z.literal('a'), ...a }), z.object({ type: z.literal('b'), ...b })]);
const RULE = { rule: 'true', message: 'never' };

test.each([
  ["a constraint on a record's keys", z.record(z.string().regex(/^a/), z.string())],
  ["a constraint on a record's keys", z.record(z.string().max(3), z.unknown())],
  ["a constraint on a record's keys", z.record(z.enum(['a']), z.string())],
  ["a constraint on a record's keys", z.partialRecord(z.enum(['a']), z.string())],
  ["a constraint on a record's keys", z.record(z.number(), z.string())],
  ['a refinement', z.record(z.string().refine(Boolean), z.string())],
  ['a refinement', z.record(z.string(), z.unknown().refine(Boolean))],
  ['a refinement', z.object({}).catchall(z.unknown().refine(Boolean))],
  ['a refinement', z.union([z.literal('a').refine(Boolean), z.literal('b')])],
  ['a refinement', z.string().optional().check(z.minLength(3))],
  ['a refinement', z.enum(['a', 'bb']).check(z.minLength(2))],
  ['a refinement', z.string().trim()],
  ['a refinement', opaque().refine(Boolean)],
  ['a refinement', toleration().refine(Boolean)],
  ['a union', z.union([z.literal(1), z.string()])],
  ['a union', z.union([z.int(), z.string().max(1), z.string().min(5)])],
  ['a union', z.union([z.int(), withRules(z.string(), RULE)])],
  ['a union', z.union([z.int(), z.email()])],
  ['a union', z.union([z.object({ a: z.int() }), z.object({ b: z.int() })])],
  ['values of mixed', z.union([z.literal('a'), z.literal(1)])],
  ['values of mixed', z.literal(null)],
  ['values of mixed', z.literal(1n)],
  ['a nullable enum', z.enum(['a']).nullable()],
  ['a zod null', z.null()],
  ['a zod pipe', z.enum(['1']).transform(Number)],
  ['a zod catch', z.enum(['a']).catch('a')],
  ['a zod tuple', z.tuple([z.int()])],
  ['a zod intersection', z.intersection(z.object({}), z.object({}))],
  ['a zod lazy', z.lazy(() => z.int())],
  ['a zod template_literal', z.templateLiteral(['a', z.int()])],
  ['a zod custom', z.custom(Boolean)],
  ["zod's own check of jwt", z.jwt()],
  ["zod's own check of cidrv6", z.cidrv6()],
  ["zod's own check of url", z.httpUrl()],
  ["zod's own check of url", z.url({ hostname: /^a$/ })],
  ["zod's own check of even", z.stringFormat('even', (text) => text.length % 2 === 0)],
  ['several patterns', z.url().startsWith('https')],
  ['several patterns', z.string().startsWith('a').endsWith('b')],
  ['several multiples', z.int().multipleOf(2).multipleOf(3)],
  ['a pattern with', z.string().regex(/a/y)],
  ['a pattern with', z.string().regex(/\u00e9/)],
  ['a pattern with', z.string().regex(/\\(?=a)/)],
  ['a pattern with', z.emoji()],
  ['a default that varies', z.number().default(Math.random)],
  ['minimum in .meta()', int64().meta({ minimum: 1 })],
  ['a different schema in each option', variants({ size: z.int() }, { size: z.int().min(1) })],
  ['a nullable or untyped field', variants({ extra: z.array(z.unknown()) }, {})],
  ['a nullable or untyped field', variants({ extra: z.int().nullable() }, {})],
  ['a name that CEL lacks', variants({ 'a b': z.int() }, {})],
  ['a discriminator that may be missing', variants({ type: z.literal('a').default('a') }, {})],
  ['an option that is not a plain', z.discriminatedUnion('type', [z.looseObject({ type: z.literal('a') })])],
  ['an option that is not a plain', z.discriminatedUnion('type', [withRules(z.object({ type: z.literal(1) }), RULE)])],
])('drops nothing silently: %s (%#)', (what, field) => {
  expect(() => toStructural(z.object({ field }), 'spec')).toThrow(/^spec\.field/);
  expect(() => toStructural(field, 'spec')).toThrow(` uses ${what}`);
});

test('a default that only one option has stays out of the CRD', () => {
  const shared = z.int().default(1);
  const { properties } = toStructural(variants({ shared, own: z.int().default(2) }, { shared }), 'spec');
  expect(properties).toMatchObject({ shared: { default: 1 } });
  expect(properties.own).toEqual({ type: 'integer' });
});

test("Kubernetes' types keep their fields when wrapped, and parse to the very value given", () => {
  const field = withRules(toleration().describe('Mine'), RULE).optional();
  expect(toStructural(field, 'spec')).toMatchObject({ description: 'Mine', properties: { key: { type: 'string' } } });
  const stored = { kye: 'a', value: null, tolerationSeconds: '5' };
  expect(field.parse(stored)).toBe(stored);
});

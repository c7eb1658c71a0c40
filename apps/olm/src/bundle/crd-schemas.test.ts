import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { crdWith, kindOf } from '../testing/samples.fixture.ts';
import { prunedFields, riskOf } from './crd-schemas.ts';

const cluster = useControlPlane();

const text = { type: 'string' };
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const object = (properties, more) => ({ type: 'object', properties, ...more });
const map = (values) => ({ type: 'object', additionalProperties: values });
const list = (items) => ({ type: 'array', items });

test.each([
  ['a new field', object({ a: text }), object({ a: text, b: text }), ''],
  ['a new field in a list', list(object({})), list(object({ b: text })), ''],
  ['a description', text, { ...text, description: 'New' }, ''],
  ['a wider enum', { ...text, enum: ['a'] }, { ...text, enum: ['a', 'b'] }, ''],
  ['a rule that goes', { ...text, maxLength: 1 }, text, ''],
  ['a required field with a default', object({}), object({ a: { ...text, default: 'x' } }, { required: ['a'] }), ''],
  ['a field that goes where all are kept', object({ a: text }), object({}, OPEN), ''],
  ['a field that goes', map(object({ a: text })), map(object({})), 'mayPrune'],
  ['an end to unknown fields', object({}, OPEN), object({}), 'mayPrune'],
  ['a map that becomes a struct', map(text), object({ a: text }), 'mayPrune'],
  ['a new field where all were kept', object({}, OPEN), object({ a: object({}) }, OPEN), 'mayPrune mayRefuse'],
  ['a required field', object({ a: text }), object({ a: text }, { required: ['a'] }), 'mayRefuse'],
  ['a narrower enum', { ...text, enum: ['a', 'b'] }, { ...text, enum: ['a'] }, 'mayRefuse'],
  ['an end to an embedded resource', object({}, { 'x-kubernetes-embedded-resource': true }), object({}), 'mayPrune'],
  ['an end to null', { ...text, nullable: true }, text, 'mayPrune mayRefuse'],
  [
    'a default under a limit',
    object({}, { maxProperties: 1 }),
    object({ a: { ...text, default: 'x' } }, { maxProperties: 1 }),
    'mayRefuse',
  ],
  ['another type', list(text), list({ type: 'integer' }), 'mayRefuse'],
])('the risk of %s', (_, old, next, expected) => {
  const risks = Object.entries(riskOf(old, next)).flatMap(([name, holds]) => (holds ? name : []));
  expect(risks.join(' ')).toBe(expected);
});

test('the fields that are said to be pruned are those that the API server drops', async () => {
  const leaf = object({ a: text });
  const shapes = {
    closed: object({ a: text, inner: leaf }),
    open: object({ inner: leaf }, OPEN),
    map: map(leaf),
    list: list(object({ inner: leaf })),
    openItems: list(object({ inner: leaf }, OPEN)),
    openList: { ...list(object({ inner: leaf })), ...OPEN },
    any: OPEN,
  };
  const crd = crdWith('Shape', undefined, shapes);
  await cluster.apply(crd);
  const inner = fc.record({ a: fc.constantFrom('x', null), b: fc.constant('x') }, { requiredKeys: [] });
  const outer = fc.record({ inner, other: inner }, { requiredKeys: [] });
  const values = Object.fromEntries(
    [...Object.keys(shapes), 'unknown'].map((name) => [
      name,
      shapes[name]?.items ? fc.array(outer, { maxLength: 2 }) : outer,
    ]),
  );
  const missing = (sent, stored, path) =>
    typeof sent !== 'object' || sent === null
      ? []
      : Object.entries(sent).flatMap(([key, value]) => {
          const place = Array.isArray(sent) ? `${path}[]` : `${path}.${key}`;
          return key in stored ? missing(value, stored[key], place) : [place];
        });
  const schema = (await cluster.client.get(CustomResourceDefinition, crd.metadata)).spec.versions[0].schema
    .openAPIV3Schema;
  const samples = await fc.sample(fc.record(values, { requiredKeys: [] }), { seed: 1, numRuns: 60 });
  await Promise.all(
    samples.map(async (spec) => {
      const body = { metadata: { namespace: 'default', name: 'one' }, spec };
      const stored = await cluster.client.create(kindOf('Shape'), body, { dryRun: true });
      expect(prunedFields(body, schema)).toEqual([...new Set(missing(spec, stored.spec, 'spec'))].sort());
    }),
  );
});

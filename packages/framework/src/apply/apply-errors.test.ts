import { expect, test } from 'vitest';
import { ApiError } from '../client/api-error.ts';
import * as kinds from '../core/api/kinds.ts';
import { holdsData, immutableFieldsOf, staysHeadless } from './apply-errors.ts';

test.each([
  ['PersistentVolume', true],
  ['PersistentVolumeClaim', true],
  ['Namespace', true],
  ['CustomResourceDefinition', true],
  ['Deployment', false],
])('deleting a %s destroys data: %s', (name, expected) => expect(holdsData(kinds[name])).toBe(expected));

test.each([
  ['Invalid value: {}: field is immutable', true],
  ['Invalid value: {}: cannot change roleRef', true],
  ['Invalid value: []: may not change once set', true],
  ["Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden", true],
  ['Unsupported value: "immutable"', false],
  ['Required value', false],
])('"%s" allows a recreate: %s', (message, expected) => {
  const error = new ApiError(422, { details: { causes: [{ field: 'spec', message }] } });
  expect(immutableFieldsOf(error)).toEqual(expected ? ['spec'] : []);
});

test.each([
  ['None', {}, true],
  ['None', { clusterIP: 'None' }, false],
  ['None', { type: 'ExternalName' }, false],
  ['10.0.0.1', {}, false],
])('a Service at %s, given %j, wrongly stays headless: %s', (clusterIP, spec, expected) => {
  expect(staysHeadless(kinds.Service, { spec: { clusterIP } }, { spec })).toBe(expected);
});

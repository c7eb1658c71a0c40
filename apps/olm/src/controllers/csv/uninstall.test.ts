import { expect, test } from 'vitest';
import { hasOtherWriter } from './uninstall.ts';

const content = { 'f:spec': {} };
const everything = { ...content, 'f:metadata': { 'f:labels': { 'f:olm.managed': {} } } };

test.each([
  ['Service', { manager: 'kubectl-edit', fieldsV1: content }, true],
  ['Service', { manager: 'kubectl-label', fieldsV1: { 'f:metadata': {} } }, false],
  ['Service', { manager: 'balancer', subresource: 'status', fieldsV1: { 'f:status': {} } }, false],
  ['Service', { manager: 'catalog', fieldsV1: content }, false],
  ['Service', { manager: 'velero', fieldsV1: everything }, false],
  ['ServiceAccount', { manager: 'kube-controller-manager', fieldsV1: content }, false],
  ['Secret', { manager: 'velero', fieldsV1: everything }, true],
  ['ConfigMap', { manager: 'some-controller', fieldsV1: content }, true],
])('a %s with the writer %j outlives its operator: %s', (kind, entry, expected) => {
  expect(hasOtherWriter(kind, [entry])).toBe(expected);
});

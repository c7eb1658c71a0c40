import { expect, test } from 'vitest';
import { contains } from './contains.ts';

test.each([
  ['added defaults', { spec: { a: 1, b: 2 } }, { spec: { a: 1 } }],
  ['a quantity', { limits: { cpu: '500m', memory: '1Gi' } }, { limits: { cpu: 0.5, memory: '1024Mi' } }],
  ['vanished empty values', { spec: {} }, { spec: { args: [], workingDir: '', labels: {}, readOnly: false } }],
  ["an autoscaler's target", { target: { value: '500m' } }, { target: { value: '0.5' } }],
  ["a LimitRange's default", { limits: [{ default: { cpu: '1' } }] }, { limits: [{ default: { cpu: '1000m' } }] }],
  ['a null', { metadata: {} }, { metadata: { creationTimestamp: null } }],
  ["another writer's container", { containers: [{ name: 'theirs' }, { name: 'a' }] }, { containers: [{ name: 'a' }] }],
])('the same despite %s', (_, live, desired) => {
  expect(contains(live, desired, { builtIn: true })).toBe(true);
});

test.each([
  ['a changed value', { a: 1 }, { a: 2 }],
  ['text that only looks like a quantity', { data: { size: '1000m' } }, { data: { size: '1' } }],
  ['a removed false that is not the default', {}, { allowPrivilegeEscalation: false }],
  ['a removed empty ConfigMap value', { data: { b: 'x' } }, { data: { a: '', b: 'x' } }],
  ['a replaced volume source', { hostPath: { path: '/' } }, { emptyDir: {} }],
  ['an added argument', { args: ['a', 'b'] }, { args: ['a'] }],
  ['reordered arguments', { args: ['b', 'a'] }, { args: ['a', 'b'] }],
  ['a narrowed selector', { selector: { a: '1', b: '2' } }, { selector: { a: '1' } }],
  ['a policy that no longer covers all pods', { podSelector: { matchLabels: { a: '1' } } }, { podSelector: {} }],
  ["a schema's default", { default: { size: '1000m' } }, { default: { size: '1' } }],
  ['a widened rule', { rules: [{ verbs: ['get'], nonResourceURLs: ['*'] }] }, { rules: [{ verbs: ['get'] }] }],
])('different after %s', (_, live, desired) => {
  expect(contains(live, desired, { builtIn: true })).toBe(false);
});

test('nothing is normalised in a custom resource', () => {
  expect(contains({}, { args: [] }, { builtIn: false })).toBe(false);
  expect(contains({ limits: { cpu: '500m' } }, { limits: { cpu: '0.5' } }, { builtIn: false })).toBe(false);
});

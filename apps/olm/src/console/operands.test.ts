import { expect, test } from 'vitest';
import { findKind } from './operands.ts';

const KINDS = ['serving.knative.dev', ''].map((group) => ({ group, kind: 'Service', plural: 'services' }));

test.each([
  ['Service', ''],
  ['services', ''],
  ['serving.knative.dev:v1:Service', 'serving.knative.dev'],
  ['Route', undefined],
])('%s is of the group %j', (name, group) => {
  expect(findKind(KINDS, name)?.group).toBe(group);
});

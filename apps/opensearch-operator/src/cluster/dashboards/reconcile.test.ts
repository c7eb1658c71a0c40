import { expect, test } from 'vitest';
import { contextFixture, memberFixture, podFixture } from '../../context/cluster-context.fixture.ts';
import { areNodesBehind } from './reconcile.ts';

test.each([
  [false, 'every node runs the version', {}],
  [true, 'a pod is older', { pods: [podFixture(0, { fields: { general: { version: '2.18.0' } } })] }],
  [true, 'the last node has not joined', { observation: { members: [memberFixture(0), memberFixture(1)] } }],
  [true, 'nothing answers', { observation: null }],
])('keeping the old image is %s when %s', (expected, _, fields) => {
  expect(areNodesBehind(contextFixture(fields))).toBe(expected);
});

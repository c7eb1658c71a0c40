import { expect, test } from 'vitest';
import { specFixture } from '../../model/spec.fixture.ts';
import { isStaleClaim } from './reconcile.ts';

const edited = { annotations: { 'ballast.dev/bootstrap-spec': 'of an earlier spec' }, creationTimestamp: '2026-03-01' };
const leftOver = { metadata: { creationTimestamp: '2026-01-01' } };

test.each([
  [true, 'was never bound, and has been corrected', { metadata: edited, status: { phase: 'Pending' } }, {}],
  [false, 'is bound, though the spec has changed', { metadata: edited, status: { phase: 'Bound' } }, {}],
  [true, 'outlived a resource and its volumes', leftOver, {}],
  [false, 'outlived a resource, with its volumes', leftOver, { hasData: true }],
  [false, 'may belong with a host folder', leftOver, { pool: { persistence: { hostPath: { path: '/a' } } } }],
])('stale is %s for a bootstrap claim that %s', (expected, _, claim, { hasData = false, pool }) => {
  const resource = { metadata: { creationTimestamp: '2026-02-01' } };
  expect(isStaleClaim(claim, hasData, { resource, cluster: specFixture({ pool }) })).toBe(expected);
});

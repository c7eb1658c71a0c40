import { expect, test } from 'vitest';
import { isLeaseFree } from './leader-election.ts';

test.each([
  ['', 0, true],
  ['us', 0, true],
  ['them', 15_000, false],
  ['them', 15_001, true],
])('a 15 s lease held by %j, and unchanged for %d ms, may be taken: %s', (holderIdentity, unchangedMs, expected) => {
  const spec = { holderIdentity, leaseDurationSeconds: 15, renewTime: '2000-01-01T00:00:00.000000Z' };
  expect(isLeaseFree({ spec }, 'us', unchangedMs)).toBe(expected);
});

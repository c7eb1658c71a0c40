import { expect, test } from 'vitest';
import { isNewer } from './version-order.ts';

test.each([
  ['1.10.0', '1.9.0', true],
  ['1.0.0', '1.0.0', false],
  ['1.0.0', '1.0.0-rc1', true],
  ['1.0.0+2', '1.0.0+1', true],
  ['latest', '1.0.0', false],
  ['1.0.0', '', false],
])('%s is newer than %j: %s', (version, other, expected) => {
  expect(isNewer(version, other)).toBe(expected);
});

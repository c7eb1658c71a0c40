import { expect, test } from 'vitest';
import { ApiError } from '../client/api-error.ts';
import { createLogger } from '../observability/logger.ts';
import { Failures } from './failures.ts';

function after(count) {
  const failures = new Failures(createLogger('silent'));
  for (let index = 0; index < count; index++) failures.add('a', new Error('oops'));
  return failures;
}

test.each([
  ['Conflict', 0, true],
  ['Conflict', 4, true],
  ['Conflict', 5, false],
  ['AlreadyExists', 0, false],
])('%s after %d failures goes unreported: %s', (reason, count, expected) => {
  expect(after(count).isTransientConflict('a', new ApiError(409, { reason }))).toBe(expected);
});

test.each([
  [1, 1000],
  [2, 2000],
  [20, 30_000],
])('after %d failures, a taken name is checked again in %d ms', (count, ms) => {
  expect(after(count).recheckMs('a')).toBe(ms);
});

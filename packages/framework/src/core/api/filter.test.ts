import { expect, test } from 'vitest';
import { checkFilter, matchesFilter } from './filter.ts';
import { Secret } from './kinds.ts';

test.each([
  { namespace: '' },
  { name: undefined },
  { selector: undefined },
  { selector: { app: 'a' } },
  { selector: { matchLabels: undefined } },
  { selector: { matchLabels: { app: undefined } } },
])('%o would match too much, and is refused', (filter) => {
  expect(() => checkFilter(Secret, filter)).toThrow('A filter for Secret has');
});

test.each([
  [{}, true],
  [{ namespace: 'a', name: 'x', selector: { matchLabels: { app: '1' } } }, true],
  [{ namespace: 'b' }, false],
  [{ name: 'y' }, false],
  [{ selector: { matchLabels: { app: '2' } } }, false],
])('%j matches a/x: %s', (filter, matches) => {
  expect(matchesFilter(filter, { metadata: { namespace: 'a', name: 'x', labels: { app: '1' } } })).toBe(matches);
});

import { expect, test } from 'vitest';
import { formatSelector, matchesSelector } from './selector.ts';

const selector = {
  matchLabels: { a: '' },
  matchExpressions: [
    { key: 'b', operator: 'In', values: ['1', '2'] },
    { key: 'c', operator: 'NotIn', values: ['1'] },
    { key: 'constructor', operator: 'DoesNotExist' },
  ],
};

test.each([
  [{ a: '', b: '2' }, true],
  [{ b: '2' }, false],
  [{ a: '', b: '3' }, false],
  [{ a: '', b: '1', c: '1' }, false],
])('labels %j match: %s', (labels, matches) => expect(matchesSelector(selector, labels)).toBe(matches));

test('a selector is written as the API server reads it', () => {
  expect(formatSelector(selector)).toBe('a=,b in (1,2),c notin (1),!constructor');
  expect(() => formatSelector({ matchLabels: { a: '1,b=2' } })).toThrow('A label has only');
});

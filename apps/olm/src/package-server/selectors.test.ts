import { expect, test } from 'vitest';
import { parseSelector } from './selectors.ts';

test.each([
  ['', []],
  ['a', [['a', 'Exists']]],
  ['!a', [['a', 'DoesNotExist']]],
  [
    'a=1, b!=2',
    [
      ['a', 'In', ['1']],
      ['b', 'NotIn', ['2']],
    ],
  ],
  ['a==', [['a', 'In', ['']]]],
  [
    'a in (1, 2),b notin (3)',
    [
      ['a', 'In', ['1', '2']],
      ['b', 'NotIn', ['3']],
    ],
  ],
])('reads %j', (text, terms) => {
  expect(parseSelector(text).matchExpressions).toEqual(
    terms.map(([key, operator, values]) => ({ key, operator, values })),
  );
});

test.each(['a=1=2', 'a in 1', '=1'])('refuses %j', (text) => {
  expect(() => parseSelector(text)).toThrow('is not a selector');
});

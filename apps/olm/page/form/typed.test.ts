import { expect, test } from 'vitest';
import { Invalid } from './invalid.ts';
import { readIntOrString, readNumber, readQuantity, readYamlField, withLineEnds } from './typed.ts';

const REFUSED = expect.any(Invalid);

test.each([
  ['', undefined, undefined],
  [' 8080 ', 8080, 8080],
  ['-5', -5, -5],
  ['+5', 5, 5],
  ['0', 0, 0],
  ['9007199254740993', 9007199254740993n, 9007199254740993n],
  ['9223372036854775807', 2n ** 63n - 1n, 2n ** 63n - 1n],
  ['-9223372036854775808', -(2n ** 63n), -(2n ** 63n)],
  ['1.5', REFUSED, 1.5],
  ['-.5', REFUSED, -0.5],
  ['1e3', REFUSED, 1000],
  ['10.50', REFUSED, 10.5],
  ['0.0', REFUSED, 0],
  ['9007199254740993.0', REFUSED, REFUSED],
  ['1E-7', REFUSED, 1e-7],
  ...[
    '9223372036854775808',
    '080',
    '000',
    '-',
    '1,5',
    '1 2',
    '0x10',
    '1_000',
    '1e',
    '1e999',
    '1e-999',
    'NaN',
    '５',
  ].map((text) => [text, REFUSED, REFUSED]),
])('%j as an integer and as a number', (text, integer, number) => {
  expect([readNumber(text, { isInteger: true }), readNumber(text, { isInteger: false })]).toEqual([integer, number]);
});

test('an int32 and a count have their limits', () => {
  const read = (text) => readNumber(text, { isInteger: true, bits: 32, isCount: true });
  expect(['2147483647', '2147483648', '-1'].map(read)).toEqual([2147483647, REFUSED, REFUSED]);
});

test.each([
  ['80', 'http', 80],
  ['81', '80', '81'],
  ['25%', 1, '25%'],
  ['0.5', 1, '0.5'],
  ['007', 1, '007'],
  ['-0', 1, '-0'],
  ['9007199254740993', 1, 9007199254740993n],
])('%j in an int-or-string that held %j', (text, before, value) => {
  expect(readIntOrString(text, before)).toBe(value);
});

test('a YAML field does not join pasted lines', () => {
  const texts = ['a\nb', '|\n a\n b', 'a\n', 'a: 1\nb: 2', 'a: 1\n---\nb: 2'];
  expect(texts.map(readYamlField)).toEqual([REFUSED, 'a\nb\n', 'a', { a: 1, b: 2 }, REFUSED]);
});

test('a quantity stays text', () => {
  expect(['0.5', '2Gi ', '1e3', '2GB', '1 Gi'].map(readQuantity)).toEqual(['0.5', '2Gi', '1e3', REFUSED, REFUSED]);
});

test.each([
  ['a\r\nb\r\n', 'a\nbc\n', 'a\r\nbc\r\n'],
  ['a\r\nb', 'a\nx\nb', 'a\r\nx\r\nb'],
  ['a\r\nb', 'ab', 'ab'],
  ['a\nb\r\nc\rd', 'xa\nb\nc\nd', 'xa\nb\r\nc\rd'],
])('%j, edited to %j, keeps its line ends', (before, edited, value) => {
  expect(withLineEnds(edited, before)).toBe(value);
});

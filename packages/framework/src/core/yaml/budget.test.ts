import { expect, test } from 'vitest';
import { ReadBudget } from './budget.ts';
import { parseJsonWithin } from './json-stream.ts';
import { parseDocuments } from './read.ts';
import { formatDocuments } from './write.ts';

const LIMITS = { bytes: 2 ** 20, depth: 10, values: 1000 };
const parse = (text, budget = new ReadBudget(LIMITS)) => parseDocuments(text, 'f', budget);
const nested = (levels) => (levels === 1 ? {} : { a: nested(levels - 1) });

// Each ends in a syntax error, which the parser would report if it got that far.
test.each([
  ['a wide JSON list', `{"a":[${'0,'.repeat(2000)}}`, '1000 values'],
  ['many JSON objects', `${'{}'.repeat(2000)}{`, '1000 values'],
  ['deep JSON', '{"a":'.repeat(20), '10 levels'],
  ['a wide YAML list', `a: [${'{},'.repeat(2000)}}`, '1000 values'],
  ['many YAML keys', `a: {${'k: v, '.repeat(2000)}]`, '1000 values'],
  ['deep YAML', '['.repeat(20), '10 levels'],
  ['a text of many lines', `a: "${' b\n'.repeat(2000)}`, '1000 lines and escapes'],
  ['a text of many escapes', `a: "${'\\n'.repeat(2000)}`, '1000 lines and escapes'],
])('%s is refused before it is parsed to its end', (_, text, limit) => {
  expect(() => parse(text)).toThrow(new RegExp(`^f: .* the limit of ${limit}`));
});

test.each([
  ['a value', `a: &a ${'x'.repeat(10_000)}\nb: [${'*a,'.repeat(200)}]`],
  ['a key', `a: &a ${'x'.repeat(10_000)}\nb: [${'{*a : 1},'.repeat(200)}]`],
  ['control characters', `a: &a "${'\\e'.repeat(900)}"\nb: [${'*a,'.repeat(200)}]`],
])('the text of %s counts each time that an alias repeats it', (_, text) => {
  expect(() => parse(text)).toThrow('f: it expands to text that is larger than the limit of 1 MiB');
});

test.each([
  ['JSON', JSON.stringify],
  ['YAML', (value) => formatDocuments([value])],
])('%s that is just within the limits is read', (_, format) => {
  const keys = Object.fromEntries(Array.from({ length: 999 }, (_, index) => [`k${index}`, 'a, [b]']));
  for (const value of [keys, { list: Array(499).fill({ a: 1 }) }, nested(9)])
    expect(parse(format(value))).toEqual([value]);
  expect(() => parse(format({ ...keys, more: 1 }))).toThrow('1000 values');
});

test('files that share a budget count together', () => {
  const [budget, text] = [new ReadBudget(LIMITS), `[${'0,'.repeat(600)}0]`];
  parseJsonWithin(text, budget);
  expect(() => parse(text, budget)).toThrow('f: with what was read before, it expands to more than');
});

test.each([
  ['// mine\n{"a": 1}\n{"b": 2}\n', 'Line 1 is a comment'],
  ['/* mine */ {"a": 1}', 'Line 1 is a comment'],
  ['{"a": 1,\n  // old\n  "b": 2}', 'Line 2 is a comment'],
  ['{"a": "//", // old\n "b": 2}', 'Line 1 has a comment'],
  ['# mine\n{"a": 1}\n{"b": 2}\n', 'Line 1 is a comment that JSON does not allow'],
  ['{"a": 1}\n# mine\n{"b": 2}\n', 'Line 2 is a comment that JSON does not allow'],
])('a comment in JSON is named, and never read as text: %j', (text, message) => {
  expect(() => parse(text)).toThrow(`f. ${message}`);
});

test.each([
  ['# mine\n{"a": 1}', { a: 1 }],
  ['{"a": http://b/*}', { a: 'http://b/*' }],
  ['{"a": "\\\\", "b": "\\" // c"}', { a: '\\', b: '" // c' }],
  ['/*', '/*'],
])('%j has no such comment', (text, value) => {
  expect(parse(text)).toEqual([value]);
});

import { expect, test } from 'vitest';
import { replacesPath, successorsIn } from './channel.ts';

const entry = (name, replaces, more) => ({ name, replaces, ...more });

test.each([
  ['a chain in any order', [entry('b', 'a'), entry('c', 'b'), entry('a')], 'cba'],
  ['an absent predecessor', [entry('b', 'a')], 'b'],
  ['a skipped branch', [entry('a'), entry('b', 'a'), entry('c', 'a', { skips: ['b'] })], 'ca'],
  ['a skipped predecessor', [entry('a'), entry('b', 'a'), entry('c', 'b', { skips: ['b'] })], 'cba'],
])('the path of %s', (_, entries, path) => {
  expect(replacesPath(entries).map(({ name }) => name)).toEqual([...path]);
});

test.each([
  [[], 'it has no entries'],
  [[entry('a', 'b'), entry('b', 'a')], 'it has no head'],
  [[entry('a'), entry('b', null, { skipRange: '<2.0.0' })], '(a skipRange does not count): a and b'],
  [[entry('c', 'b'), entry('b', 'a'), entry('a', 'b')], 'cycle at b'],
])('refuses %j', (entries, message) => {
  expect(() => replacesPath(entries)).toThrow(message);
});

const PATH = [
  entry('v4', 'v3', { skipRange: '>=2.5.0 <=4.0.0' }),
  entry('v3', 'v2', { skips: ['withdrawn'] }),
  entry('v2', 'v1', { skipRange: '>=0.5.0 <9.0.0' }),
];

test.each([
  ['v1', '0.1.0', 'v2'],
  ['v2', '2.0.0', 'v3'],
  ['withdrawn', '2.1.0', 'v3'],
  ['withdrawn', '2.6.0', 'v4'],
  ['unlisted', '0.6.0', 'v2'],
  ['unlisted', '0.1.0', undefined],
  ['v4', '4.0.0', undefined],
  ['of another channel', '8.0.0', undefined],
])('the successor of %s at %s is %s', (name, version, successor) => {
  expect(successorsIn(PATH, { name, version }, (entry) => `${entry.slice(1)}.0.0`)[0]?.name).toBe(successor);
});

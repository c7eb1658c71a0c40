import { expect, test } from 'vitest';
import { jsonEqual } from './json.ts';
import { jsonHash } from './json-hash.ts';
import { formatJson, parseJson } from './json-text.ts';

test.each([
  ['9007199254740993', 9007199254740993n],
  ['-9223372036854775808', -(2n ** 63n)],
  ['9223372036854775807', 2n ** 63n - 1n],
  ['9007199254740992', 2 ** 53],
  ['1000000000000000000', 1e18],
  ['9223372036854776000', 2 ** 63],
  ['1234567890123456.5', 1234567890123456.5],
  ['"a:9007199254740993"', 'a:9007199254740993'],
])('%s is read, and written back the same', (text, value) => {
  expect(parseJson(text)).toBe(value);
  expect(parseJson(`{"a": [\n ${text}]}`)).toEqual({ a: [value] });
  expect(formatJson({ a: [value], b: undefined })).toBe(`{"a":[${text}]}`);
});

test('equality and hashes go by the digits', () => {
  expect([jsonEqual([5n], [5]), jsonEqual(5, 5n), jsonHash([5n]) === jsonHash([5])]).toEqual([true, true, true]);
  const [odd, even] = [9007199254740993n, 2 ** 53];
  expect([jsonEqual(odd, even), jsonEqual(5n, '5'), jsonHash(odd) === jsonHash(even)]).toEqual([false, false, false]);
});

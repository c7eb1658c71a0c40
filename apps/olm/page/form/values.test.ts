import { expect, test } from 'vitest';
import { parsePath, withValue } from './values.ts';

test.each(
  [
    [{ a: 1, other: 2 }, 'a', 3, { a: 3, other: 2 }],
    [{}, 'a.b', 1, { a: { b: 1 } }],
    [{ list: [{ a: 1, b: 2 }] }, 'list[0].a', 3, { list: [{ a: 3, b: 2 }] }],
    [{ list: [1, 2] }, 'list.0', undefined, { list: [2] }],
    [{ ports: { 80: 'a', 81: 'b' } }, 'ports.80', 'c', { ports: { 80: 'c', 81: 'b' } }],
    [{ a: { b: 1 } }, 'a.b', undefined, { a: {} }],
  ].map(([object, path, value, result]) => ({ object, path, value, result })),
)('setting $path of $object to $value changes nothing else', ({ object, path, value, result }) => {
  expect(withValue(object, parsePath(path), value)).toEqual(result);
});

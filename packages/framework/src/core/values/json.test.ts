import { expect, test } from 'vitest';
import { jsonEqual, mergePatch } from './json.ts';
import { jsonHash } from './json-hash.ts';

test.each([
  ['key order and undefined members', { x: 1, y: [{ z: null }], w: undefined }, { y: [{ z: null }], x: 1 }, true],
  ['a bigint and its number', [5n], [5], true],
  ['an added member', { x: 1 }, { x: 1, v: 0 }, false],
  ['list order', [1, 2], [2, 1], false],
])('equality and hashes agree on %s', (_, a, b, isEqual) => {
  expect([jsonEqual(a, b), jsonHash(a) === jsonHash(b)]).toEqual([isEqual, isEqual]);
});

test('a merge patch holds only what differs', () => {
  const patch = mergePatch(
    { same: 1, gone: 1, deep: { a: 1, b: 1 }, list: [1] },
    { same: 1, deep: { a: 2, b: 1 }, list: [1, 2] },
  );
  expect(patch).toEqual({ gone: null, deep: { a: 2 }, list: [1, 2] });
});

test.each(['constructor', 'toString', '__proto__'])('a key named %s is a key like any other', (key) => {
  for (const value of ['x', {}]) {
    const labels = { [key]: value };
    expect([jsonEqual({}, labels), jsonEqual(labels, {}), jsonEqual(labels, labels)]).toEqual([false, false, true]);
    expect(Object.entries(mergePatch({}, labels))).toEqual([[key, value]]);
    expect(Object.entries(mergePatch(labels, {}))).toEqual([[key, null]]);
  }
});

import { expect, test } from 'vitest';
import { parseBindAddress } from '../../http/listen.ts';
import { parseQuantity } from '../api/quantity.ts';
import { formatSelector, matchesSelector } from '../api/selector.ts';
import { jsonEqual, mergePatch } from './json.ts';
import { jsonHash } from './json-hash.ts';
import { parseDuration } from './time.ts';

test('quantities', () => {
  const texts = ['100m', '.5', '1Gi', '1G', '1e3', '1E', 2, '1GB', ''];
  expect(texts.map((text) => parseQuantity(text))).toEqual([
    0.1,
    0.5,
    2 ** 30,
    1e9,
    1000,
    1e18,
    2,
    undefined,
    undefined,
  ]);
});

test('durations', () => {
  const texts = ['1h30m', '1.5s', '250ms', '0', '10', '1d', '5m later', ''];
  expect(texts.map(parseDuration)).toEqual([5_400_000, 1500, 250, 0, undefined, undefined, undefined, undefined]);
});

test('bind addresses', () => {
  expect([':8080', 'localhost:1', '[::1]:2', '0'].map(parseBindAddress)).toEqual([
    { host: undefined, port: 8080 },
    { host: 'localhost', port: 1 },
    { host: '::1', port: 2 },
    undefined,
  ]);
  expect(() => parseBindAddress('8080')).toThrow('Write HOST:PORT');
});

test('selectors', () => {
  const matchExpressions = [
    { key: 'b', operator: 'In', values: ['1', '2'] },
    { key: 'c', operator: 'NotIn', values: ['1'] },
    { key: 'constructor', operator: 'DoesNotExist' },
  ];
  const selector = { matchLabels: { a: '' }, matchExpressions };
  expect(formatSelector(selector)).toBe('a=,b in (1,2),c notin (1),!constructor');
  const labels = [{ a: '', b: '2' }, { b: '2' }, { a: '', b: '3' }, { a: '', b: '1', c: '1' }];
  expect(labels.map((set) => matchesSelector(selector, set))).toEqual([true, false, false, false]);
});

test('equality and hashes ignore key order and undefined members', () => {
  const [a, b] = [
    { x: 1, y: [{ z: null }], w: undefined },
    { y: [{ z: null }], x: 1 },
  ];
  expect([jsonEqual(a, b), jsonEqual(b, { ...b, v: 0 }), jsonHash(a) === jsonHash(b)]).toEqual([true, false, true]);
});

test('a merge patch holds only what differs', () => {
  const patch = mergePatch(
    { same: 1, gone: 1, deep: { a: 1, b: 1 }, list: [1] },
    { same: 1, deep: { a: 2, b: 1 }, list: [1, 2] },
  );
  expect(patch).toEqual({ gone: null, deep: { a: 2 }, list: [1, 2] });
});

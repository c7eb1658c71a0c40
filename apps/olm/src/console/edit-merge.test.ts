import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { merge } from './edit-merge.ts';

const pool = (component, replicas = 3, more = {}) => ({ component, replicas, ...more });
const [nodes, hot, warm] = [pool('nodes'), pool('hot'), pool('warm')];
const hot1 = pool('hot', 1);
const SET = { 'x-kubernetes-list-type': 'set' };
const PORTS = {
  'x-kubernetes-list-map-keys': ['port', 'protocol'],
  items: { properties: { protocol: { default: 'TCP' } } },
};
const port = (protocol, name) => ({ port: 53, ...(protocol && { protocol }), name });
const mount = (mountPath, more) => ({ name: 'data', mountPath, ...more });
const withEnv = (...env) => [pool('hot', 3, { env: env.map(([name, value]) => ({ name, value })) })];
const proto = (value) => JSON.parse(`{"__proto__":${value}}`);

function run([base, mine, theirs, schema = {}], side) {
  const versions = { base: { f: base }, mine: { f: mine }, theirs: { f: theirs } };
  const { conflicts } = merge(versions, { properties: { f: schema } });
  return { conflicts, value: merge(versions, { properties: { f: schema } }, { sideOf: () => side }).value.f };
}

// prettier-ignore
test.each([
  ['other fields', [{ a: 1, b: 1, c: 1 }, { a: 2, b: 1 }, { a: 1, b: 2, c: 1, d: 1 }], { a: 2, b: 2, d: 1 }],
  ['the same change', [1, 2, 2], 2],
  ['an edit and an append', [[nodes, hot], [nodes, hot1], [nodes, hot, warm]], [nodes, hot1, warm]],
  ['an edit and an insert', [[nodes, hot], [nodes, hot1], [warm, nodes, hot]], [warm, nodes, hot1]],
  ['an edit and a reorder', [[nodes, hot], [nodes, hot1], [hot, nodes]], [hot1, nodes]],
  ['a reorder and an edit', [[nodes, hot], [hot, nodes], [nodes, hot1, warm]], [hot1, nodes, warm]],
  ['an edit and the removal of another item', [[nodes, hot], [nodes, hot1], [hot]], [hot1]],
  ['two fields of one item', [[hot], [hot1], [pool('hot', 3, { disk: 1 })]], [pool('hot', 1, { disk: 1 })]],
  ['two appends', [[nodes], [nodes, hot], [nodes, warm]], [nodes, warm, hot]],
  ['an insert and an append', [[nodes], [hot, nodes], [nodes, warm]], [hot, nodes, warm]],
  ['the removal of the last item and an append', [[hot], undefined, [hot, warm]], [warm]],
  ['nested lists', [withEnv(['A', 1]), withEnv(['A', 2]), withEnv(['B', 1], ['A', 1])], withEnv(['B', 1], ['A', 2])],
  ['declared keys', [[port('TCP', 'a'), port('UDP', 'a')], [port('TCP', 'b'), port('UDP', 'a')], [port('UDP', 'c'), port('TCP', 'a')], PORTS], [port('UDP', 'c'), port('TCP', 'b')]],
  ['a key that has a default', [[port('TCP', 'a')], [port('', 'b')], [port('UDP', 'a'), port('TCP', 'a')], PORTS], [port('UDP', 'a'), port('', 'b')]],
  ['a name that is used twice', [[mount('/a'), mount('/b')], [mount('/a', { x: 1 }), mount('/b')], [mount('/b'), mount('/a')]], [mount('/b'), mount('/a', { x: 1 })]],
  ['a set', [['a', 'b', 'c'], ['b', 'c', 'd'], ['a', 'c', 'e'], SET], ['c', 'e', 'd']],
  ['a set of a number and its text', [[1], [1, '1'], [1, 2], SET], [1, 2, '1']],
  ['arguments and an append', [['-a', '1'], ['-a', '2'], ['-a', '1', '-b', '1']], ['-a', '2', '-b', '1']],
  ['nameless items and a prepend', [[{ a: 1 }], [{ a: 2 }], [{ b: 1 }, { a: 1 }]], [{ b: 1 }, { a: 2 }]],
  ['the last key of a map and a new one', [{ a: 1 }, undefined, { a: 1, b: 1 }, { additionalProperties: {} }], { b: 1 }],
  ['keys that every object seems to have', [{}, { constructor: 'a' }, proto('{}')], { constructor: 'a', ...proto('{}') }],
  ['null', [{ a: null, b: 1 }, { a: null, b: null }, { a: null, b: 1, c: null }], { a: null, b: null, c: null }],
  ['integers that a number would confuse', [{ a: 2 ** 53 }, { a: 2n ** 53n + 1n }, { a: 2 ** 53, b: 1 }], { a: 2n ** 53n + 1n, b: 1 }],
])('%s: both changes hold', (_, versions, merged) => {
  const { value, conflicts } = run(versions);
  expect(conflicts).toEqual([]);
  expect(value).toEqual(merged);
});

// prettier-ignore
test.each([
  ['one field', [{ a: 1, b: 1 }, { a: 2, b: 2 }, { a: 3, b: 1 }], 'f.a', { a: 2, b: 2 }, { a: 3, b: 2 }],
  ['a replaced item', [[nodes, hot], [nodes, hot1], [nodes, warm]], 'f[component=hot]', [nodes, hot1], [nodes, warm]],
  ['a renamed item that they changed', [[hot, nodes], [nodes, warm], [hot1, nodes]], 'f[component=hot]', [nodes, warm], [nodes, hot1]],
  ['a renamed and changed item that they changed', [[hot], [pool('warm', 5)], [hot1]], 'f[component=hot]', [pool('warm', 5)], [hot1]],
  ['a removed item that they changed, and a new one elsewhere', [[hot, nodes], [nodes, pool('warm', 5)], [hot1, nodes]], 'f[component=hot]', [nodes, pool('warm', 5)], [hot1, nodes, pool('warm', 5)]],
  ['a removed item that they changed', [[nodes, hot], [nodes], [nodes, hot1]], 'f[component=hot]', [nodes], [nodes, hot1]],
  ['a field of a moved item', [[nodes, hot], [nodes, hot1], [pool('hot', 5), nodes]], 'f[component=hot].replicas', [hot1, nodes], [pool('hot', 5), nodes]],
  ['an item that both added', [[], [hot1], [pool('hot', 1, { disk: 1 })]], 'f[component=hot]', [hot1], [pool('hot', 1, { disk: 1 })]],
  ['a renamed item that they removed', [[nodes, hot], [nodes, warm], [nodes]], 'f', [nodes, warm], [nodes]],
  ['two orders', [[nodes, hot, warm], [hot1, nodes, warm], [warm, nodes, hot]], 'the order of f', [hot1, nodes, warm], [warm, nodes, hot1]],
  ['a name in another namespace', [[{ name: 'a', namespace: 'x' }], [{ name: 'a', namespace: 'x', n: 1 }], [{ name: 'a', namespace: 'y' }]], 'f[name=a,namespace=x]', [{ name: 'a', namespace: 'x', n: 1 }], [{ name: 'a', namespace: 'y' }]],
  ['a key with dots', [{}, { 'a.b/c': 1 }, { 'a.b/c': 2 }], 'f["a.b/c"]', { 'a.b/c': 1 }, { 'a.b/c': 2 }],
  ['__proto__', [{}, proto(1), proto(2)], 'f.__proto__', proto(1), proto(2)],
])('%s: it is a conflict, and either side can be chosen', (...[, versions, field, ifMine, ifTheirs]) => {
  expect(run(versions).conflicts.map((conflict) => conflict.field)).toEqual([field]);
  expect([run(versions, 'mine').value, run(versions, 'theirs').value]).toEqual([ifMine, ifTheirs]);
});

// prettier-ignore
test.each([
  ['nameless items', [{ a: 1, b: 1 }], [{ a: 2, b: 1 }], [{ a: 1, b: 2 }]],
  ['items with one name', [hot, hot], [hot1, hot], [hot]],
  ['arguments', ['-a', '1', '-b', '1'], ['-a', '2', '-b', '1'], ['-b', '1', '-a', '1']],
  ['an argument that both added', ['a'], ['a', 'b'], ['a', 'b', 'c']],
  ['two new commands', undefined, ['sh'], ['bash']],
  ['a set whose member both replaced', ['a'], ['b'], ['c'], SET],
  ['an atomic reference', { name: 'a', key: 'a' }, { name: 'a', key: 'b' }, { name: 'b', key: 'a' }, { 'x-kubernetes-map-type': 'atomic' }],
  ['a removed group', { a: 1 }, undefined, { a: 1, b: 1 }],
  ['a number and its text', 1, 80, '80'],
  ['null and nothing', 1, null, undefined],
  ['a list and a map', [1], [2], { 0: 1 }],
])('%s: the whole value is in conflict', (_, ...versions) => {
  expect(run(versions).conflicts).toMatchObject([{ field: 'f', path: ['f'], mine: versions[1], theirs: versions[2] }]);
});

test("a conflict's path leads to the item in the user's version", () => {
  const { conflicts } = run([[hot], [warm, hot1], [nodes, pool('cold'), pool('hot', 5)]]);
  expect(conflicts).toMatchObject([{ path: ['f', 1, 'replicas'], mine: 1, theirs: 5 }]);
});

// prettier-ignore
test.each([
  ['a value', [hot], [hot1], 'f[component=hot].replicas'],
  ['an item', [nodes, hot], [nodes], 'f[component=hot]'],
  ['a name', [hot], [warm], 'f[component=hot]'],
  ['an order', [nodes, hot], [hot, nodes], 'the order of f'],
  ['an argument', ['-a', '1'], ['-a', '2'], 'f'],
])('%s that a manifest states and that they changed is a conflict', (...[, base, theirs, field]) => {
  const versions = { base: { f: base }, mine: { f: base }, theirs: { f: theirs } };
  const { value, conflicts } = merge(versions, {}, { stated: { f: base }, sideOf: () => 'mine' });
  expect([value, conflicts]).toMatchObject([{ f: base }, [{ field }]]);
});

const SEEDED = { seed: 23, numRuns: 200 };
const small = fc.constantFrom(0, 1);
const named = fc.uniqueArray(fc.record({ name: fc.constantFrom(...'abcd'), x: small, y: small }), {
  selector: ({ name }) => name,
});
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, '', 'a', 2n ** 63n - 1n),
    named,
    fc.array(tie('json'), { maxLength: 3 }),
    fc
      .array(fc.tuple(fc.constantFrom('a', 'a.b', '__proto__', 'toString'), tie('json')), { maxLength: 3 })
      .map(Object.fromEntries),
  ),
}));

test('an unchanged side yields to the other', async () => {
  const property = fc.property(json, json, (base, a) => {
    for (const versions of [
      [base, a, base],
      [base, base, a],
      [base, a, a],
    ])
      expect(run(versions)).toEqual({ value: a, conflicts: [] });
  });
  await fc.assert(property, SEEDED);
});

test('with no conflict, each field of each named item has the value of the side that changed it', async () => {
  let merged = 0;
  const property = fc.property(named, named, named, (before, ours, others) => {
    const versions = [before, ours, others];
    const { value, conflicts } = run(versions);
    if (conflicts.length > 0) return;
    merged++;
    expect(new Set(value.map(({ name }) => name)).size).toBe(value.length);
    for (const name of 'abcd')
      for (const field of 'xy') {
        const [base, mine, theirs, result] = [...versions, value].map(
          (list) => list.find((one) => one.name === name)?.[field],
        );
        if (mine !== base) expect(result).toBe(mine);
        if (theirs !== base || mine === base) expect(result).toBe(theirs);
      }
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
  expect(merged).toBeGreaterThan(100);
});

test('an edit to one item never conflicts with an append, whether or not items have names', async () => {
  const lists = fc.oneof(named, fc.array(json)).filter((list) => list.length > 0);
  const property = fc.property(lists, fc.nat(), (base, at) => {
    const index = at % base.length;
    const mine = base.with(index, { name: base[index]?.name, edited: true });
    const added = { name: 'new' };
    const { value, conflicts } = run([base, mine, [...base, added]]);
    expect([value, conflicts]).toEqual([[...mine, added], []]);
  });
  await fc.assert(property, SEEDED);
});

import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Cache, createLogger, editable, trim } from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { testSignal } from './gadget.fixture.ts';

const cluster = useControlPlane();

async function cached(filter, trims) {
  const [namespace, signal, logs] = [await cluster.namespace(), testSignal(), []];
  const cache = new Cache(createLogger('info', { write: (line) => logs.push(JSON.parse(line)) }), [namespace], trims);
  for (const kind of [ConfigMap, Secret]) cache.include(kind, filter);
  void cache.run(cluster.client, signal);
  await cache.synced(signal);
  const ref = (name) => ({ namespace, name });
  async function create(name, data, kind = ConfigMap) {
    await cluster.client.create(kind, { metadata: ref(name), data });
    await expect.poll(() => cache.get(kind, ref(name))).toBeDefined();
  }
  return { cache, logs, ref, create };
}
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();

test("cached objects are frozen, while a write's reply and an editable copy can be changed", async () => {
  const { cache, ref, create } = await cached();
  await create('watched', { key: 'a' });
  const writer = cluster.client.scoped({ afterWrite: cache.observe });
  const reply = await writer.create(ConfigMap, { metadata: ref('written'), data: { key: 'a' } });
  reply.data.key = 'b';
  for (const name of ['watched', 'written']) {
    const object = cache.get(ConfigMap, ref(name));
    expect(() => (object.data.key = 'c')).toThrow(TypeError);
    editable(object).data.key = 'd';
    expect(object.data.key).toBe('a');
  }
});

test('an index that throws for one object loses it nowhere else, and the log names it', async () => {
  const { cache, logs, ref, create } = await cached();
  const byTeam = ({ data }) => [data.team];
  await create('good', { team: 'a' });
  for (let use = 0; use < 2; use++) expect(namesOf(cache.lookup(ConfigMap, byTeam, 'a'))).toEqual(['good']);
  await create('bad');
  await create('later', { team: 'a' });
  expect(namesOf(cache.lookup(ConfigMap, byTeam, 'a'))).toEqual(['good', 'later']);
  expect(logs).toMatchObject([{ index: 'byTeam', kind: 'ConfigMap', object: expect.stringMatching(/\/bad$/) }]);
  await cluster.client.patch(ConfigMap, ref('bad'), { data: { team: 'a' } });
  await expect.poll(() => namesOf(cache.lookup(ConfigMap, byTeam, 'a'))).toEqual(['bad', 'good', 'later']);
});

test('one index serves several kinds', async () => {
  const { cache, create } = await cached();
  const byName = ({ metadata }) => [metadata.name];
  for (const kind of [ConfigMap, Secret]) await create('one', {}, kind);
  for (const kind of [ConfigMap, Secret])
    expect(cache.lookup(kind, byName, 'one')).toMatchObject([{ kind: kind.kind }]);
});

test('an inline index gives the right objects, and is not kept', async () => {
  const { cache, create } = await cached();
  await create('one');
  function lookUp(times) {
    const index = ({ metadata }) => [metadata.name];
    for (let use = 0; use < times; use++) expect(cache.lookup(ConfigMap, index, 'one')).toHaveLength(1);
    return new WeakRef(index);
  }
  const indexes = [lookUp(1), lookUp(3)];
  setFlagsFromString('--expose-gc');
  const remaining = () => (runInNewContext('gc')(), indexes.filter((index) => index.deref()).length);
  await expect.poll(remaining).toBe(0);
});

test('a read outside what is watched throws, where a miss would pass for absence', async () => {
  const { cache, ref } = await cached({ name: 'one' });
  const elsewhere = { namespace: 'default', name: 'one' };
  expect(cache.get(ConfigMap, ref('one'))).toBeUndefined();
  expect(() => cache.get(ConfigMap, { name: 'one' })).toThrow('ConfigMap one needs a namespace');
  expect(() => cache.get(ConfigMap, elsewhere)).toThrow('ConfigMap default/one is outside what is watched');
  expect(() => cache.get(ConfigMap, ref('two'))).toThrow('outside what is watched');
  expect(() => cache.list(ConfigMap, { namespace: 'default' })).toThrow('outside what is watched');
  expect(cache.peek(ConfigMap, elsewhere)).toBeUndefined();
});

test('a list by name or label, and a lookup with a limit, read only what they give', async () => {
  const { cache, ref, create } = await cached();
  for (const name of ['a', 'b', 'c', 'd']) await create(name);
  const writer = cluster.client.scoped({ afterWrite: cache.observe });
  for (const name of ['a', 'b', 'c'])
    await writer.patch(ConfigMap, ref(name), { metadata: { labels: { tier: 'web', team: name } } });
  const all = () => ['all'];
  const teams = { key: 'team', operator: 'In', values: ['a', 'b'] };
  for (const [read, count] of [
    [() => cache.list(ConfigMap, { name: 'd' }), 1],
    [() => cache.list(ConfigMap, { selector: { matchLabels: { tier: 'web', team: 'b' } } }), 1],
    [() => cache.list(ConfigMap, { selector: { matchLabels: { tier: 'web' }, matchExpressions: [teams] } }), 2],
    [() => cache.lookup(ConfigMap, all, 'all', 3), 3],
  ]) {
    for (let use = 0; use < 2; use++) expect(read()).toHaveLength(count);
    const before = cache.objectsRead().get('ConfigMap');
    expect([read().length, cache.objectsRead().get('ConfigMap') - before]).toEqual([count, count]);
  }
  const notA = { matchExpressions: [{ key: 'team', operator: 'NotIn', values: ['a'] }] };
  expect(namesOf(cache.list(ConfigMap, { selector: notA }))).toEqual(expect.arrayContaining(['b', 'c', 'd']));
});

test('a trim decides what is cached of events and replies, and an object that it throws for is cached whole', async () => {
  const keep = (map) => ({ ...map, data: { size: map.data.size.trim() } });
  const { cache, logs, ref, create } = await cached(undefined, [trim(ConfigMap, keep)]);
  await create('watched', { size: '1', rest: 'long' });
  await create('odd', { rest: 'long' });
  const writer = cluster.client.scoped({ afterWrite: cache.observe });
  const reply = await writer.create(ConfigMap, { metadata: ref('written'), data: { size: '2', rest: 'long' } });
  const data = ['watched', 'odd', 'written'].map((name) => cache.get(ConfigMap, ref(name)).data);
  expect(data).toEqual([{ size: '1' }, { rest: 'long' }, { size: '2' }]);
  expect(reply.data.rest).toBe('long');
  expect(logs).toContainEqual(expect.objectContaining({ object: expect.stringMatching(/\/odd$/) }));
});

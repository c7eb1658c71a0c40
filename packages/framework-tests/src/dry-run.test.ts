import { defineController, defineOperator, dryRun, metadataOnly, objectPath, WriteRecorder } from '@ballast/framework';
import { ConfigMap, Event, Pod, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { Gadget } from './gadget.fixture.ts';

const cluster = useControlPlane();
beforeAll(() => cluster.install(Gadget));

const operatorOf = (reconcile) =>
  defineOperator({
    name: 'dry',
    controllers: [defineController({ for: Gadget, owns: [ConfigMap, Secret], reconcile })],
  });
const parts = operatorOf(async ({ spec }, { apply, prune, status, event, dryRun: dry }) => {
  for (let index = 0; index < spec.size; index++)
    await apply(ConfigMap, { metadata: { name: `part-${index}` }, data: { colour: spec.colour } });
  await prune();
  status.set({ note: `${spec.size} parts` });
  if (dry) event('Normal', 'Built', 'It is built');
  dry?.record('POST /inventory');
});
const summary = ({ before, after }) => [(before ?? after).metadata.name, before?.data, after?.data];

async function gadget(size) {
  const ref = { namespace: await cluster.namespace(), name: 'one' };
  await cluster.client.create(Gadget, { metadata: ref, spec: { size } });
  const everything = () =>
    Promise.all(
      [Gadget, ConfigMap, Secret, Event].map((kind) => cluster.client.list(kind, { namespace: ref.namespace })),
    );
  await expect.poll(() => cluster.client.get(ConfigMap, { ...ref, name: 'kube-root-ca.crt' })).toBeDefined();
  return {
    ref,
    everything,
    plan: (operator, edit) => dryRun(operator, { client: cluster.client, kind: Gadget, ref, edit }),
  };
}

test('shows what an edit would create, change and delete, and stores none of it', async () => {
  const { ref, everything, plan } = await gadget(2);
  const running = await cluster.run(parts, { namespaces: [ref.namespace] });
  await expect.poll(async () => (await cluster.client.get(Gadget, ref)).status?.note).toBe('2 parts');
  await running.stop();
  const before = await everything();
  const [grey, red] = [{ colour: 'grey' }, { colour: 'red' }];

  expect((await plan(parts)).changes).toEqual([]);
  const smaller = await plan(parts, (stored) => ({ ...stored, spec: { size: 1, colour: 'red' } }));
  expect(smaller.changes.map(summary)).toEqual([
    ['part-0', grey, red],
    ['part-1', grey, undefined],
  ]);
  expect(smaller).toMatchObject({
    object: { status: { note: '1 parts' } },
    calls: ['POST /inventory'],
    events: [{ reason: 'Built' }],
  });
  const larger = await plan(parts, (stored) => ({ ...stored, spec: { size: 3 } }));
  expect(larger.changes.map(summary)).toEqual([['part-2', undefined, grey]]);
  expect(await everything()).toEqual(before);
});

test('follows work that takes several reconciles, such as replacing an immutable object', async () => {
  const { ref, everything, plan } = await gadget(1);
  await cluster.client.create(Secret, { metadata: ref, immutable: true, data: { a: btoa('old') } });
  const before = await everything();
  const { changes } = await plan(
    operatorOf(async (_, { apply, client }) => {
      const found = await client.get(Secret, ref);
      if (found?.immutable) await client.delete(Secret, found.metadata);
      else await apply(Secret, { metadata: ref, data: { a: btoa('new') } });
    }),
  );
  expect(changes.map(summary)).toEqual([['one', { a: btoa('old') }, { a: btoa('new') }]]);
  expect(changes[0].after.metadata.uid).not.toBe(changes[0].before.metadata.uid);
  expect(await everything()).toEqual(before);
});

test('fails as the real write would', async () => {
  const { plan } = await gadget(1);
  await expect(plan(parts, (stored) => ({ ...stored, spec: { size: 0 } }))).rejects.toThrow('spec.size');
  const careless = operatorOf((_, { apply }) => apply(ConfigMap, { metadata: { name: 'Not A Name' } }));
  await expect(plan(careless)).rejects.toThrow('metadata.name');
});

test('a recording client stores no write of any kind, and reads its own', async () => {
  const metadata = { namespace: await cluster.namespace(), name: 'one' };
  const pod = await cluster.client.create(Pod, { metadata, spec: { containers: [{ name: 'a', image: 'a' }] } });
  const recorder = new WriteRecorder();
  const client = cluster.client.scoped({ intercept: recorder.intercept });
  await client.create(ConfigMap, { metadata, data: { a: '1', b: '2' } });
  await client.patch(ConfigMap, metadata, { data: { a: null, c: '3' } });
  await client.request({ method: 'POST', path: objectPath(Pod, metadata, 'eviction'), body: { metadata } });
  expect(await client.delete(Pod, pod.metadata)).toBe(true);

  expect((await client.get(ConfigMap, metadata)).data).toEqual({ b: '2', c: '3' });
  expect(await client.get(Pod, metadata)).toBeUndefined();
  expect(recorder.unsent).toEqual([`POST ${objectPath(Pod, metadata, 'eviction')}`]);
  expect(await cluster.client.get(ConfigMap, metadata)).toBeUndefined();
  expect((await cluster.client.get(Pod, metadata)).metadata.deletionTimestamp).toBeUndefined();
});

test('a write through metadata keeps the rest, and lists and deleteAll see it', async () => {
  const namespace = await cluster.namespace();
  const data = { precious: '1' };
  for (const [name, state] of Object.entries({ kept: 'old', swept: 'new' }))
    await cluster.client.create(ConfigMap, { metadata: { namespace, name, labels: { state } }, data });
  const recorder = new WriteRecorder();
  const client = cluster.client.scoped({ intercept: recorder.intercept });
  for (const [name, state] of Object.entries({ kept: 'new', swept: 'old' }))
    await client.patch(metadataOnly(ConfigMap), { namespace, name }, { metadata: { labels: { state } } });
  const having = (state) => ({ selector: { matchLabels: { state } } });
  expect(await client.deleteAll(ConfigMap, { namespace, ...having('old') })).toBe(1);
  expect(recorder.changes.map(summary)).toEqual([
    ['kept', data, data],
    ['swept', data, undefined],
  ]);
  expect(await client.list(ConfigMap, having('new'))).toMatchObject([{ metadata: { name: 'kept' }, data }]);
  expect(await client.list(ConfigMap, { namespace: 'default', ...having('new') })).toEqual([]);
});

test("a replacement has the server's defaults, so that only what differs is shown", async () => {
  const { ref, plan } = await gadget(1);
  const pod = (image) => ({ metadata: ref, spec: { nodeName: 'none', containers: [{ name: 'a', image }] } });
  await cluster.client.create(Pod, pod('a:1'));
  const { lines } = await plan(
    operatorOf(async (_, { client }) => {
      await client.delete(Pod, ref);
      await client.create(Pod, pod('a:2'));
    }),
  );
  expect(lines).toEqual(['replace  Pod one', '    ~ spec.containers[a].image: "a:1" -> "a:2"', 'restart  Pod one']);
});

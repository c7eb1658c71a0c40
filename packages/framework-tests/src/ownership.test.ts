import { applyObject, defineController, defineOperator, ownerReference } from '@ballast/framework';
import { ClusterRole, ConfigMap, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { Gadget, runGadgets } from './gadget.fixture.ts';

const cluster = useControlPlane();

const text = (part) => expect.stringContaining(part);
const get = (kind, ref) => cluster.client.get(kind, ref);
const secretOf = (options) => ({
  owns: [Secret],
  async reconcile({ metadata: { name }, spec }, { apply, prune }) {
    if (spec.size === 1) await apply(Secret, { metadata: { name }, stringData: { key: 'ours' } }, options);
    await prune();
  },
});
const plant = (ref, fields) =>
  cluster.client.create(Secret, { metadata: ref, stringData: { key: 'theirs' }, ...fields });

describe("a user's object that has a child's name", () => {
  test.each([
    ['that is not cached', secretOf()],
    ['that is cached', { ...secretOf(), reads: [Secret] }],
    ['under options that move fields', secretOf({ exact: ['data'], takeOverFrom: ['other'], recreate: true })],
  ])('%s is refused, and is neither written nor pruned', async (_, controller) => {
    const { ref, create, read, condition, warnings } = await runGadgets(cluster, controller);
    const theirs = await plant(ref);
    await create();
    const refusal = { reason: 'ResourceExists', message: text(`Secret ${ref.namespace}/one exists`) };
    await condition('ReconcileError').toMatchObject(refusal);
    await expect.poll(warnings).toMatchObject([refusal]);
    await cluster.client.patch(Gadget, ref, { spec: { size: 2 } });
    await expect.poll(() => read()).toMatchObject({ status: { observedGeneration: 2, conditions: [] } });
    expect(await get(Secret, ref)).toEqual(theirs);
  });

  test('gives way once it is deleted', async () => {
    const { ref, create, condition } = await runGadgets(cluster, secretOf());
    await plant(ref);
    await create();
    await condition('ReconcileError').toBeDefined();
    await cluster.client.delete(Secret, ref);
    await condition('ReconcileError').toBeUndefined();
    expect((await get(Secret, ref)).data).toEqual({ key: btoa('ours') });
  });

  test('is taken when the author asks to adopt it', async () => {
    const { ref, create } = await runGadgets(cluster, secretOf({ adopt: true }));
    const { metadata } = await plant(ref);
    await create();
    await expect
      .poll(() => get(Secret, ref))
      .toMatchObject({ metadata: { uid: metadata.uid }, data: { key: btoa('ours') } });
  });

  test('is safe when it has replaced ours and the cache is late', async () => {
    const proxy = await cluster.proxy();
    const edits = [{ key: 'first' }, { key: 'second' }];
    let isPruning = false;
    const reconcile = ({ metadata: { name } }, { apply, prune }) =>
      isPruning ? prune() : apply(Secret, { metadata: { name }, stringData: edits[0] });
    const { ref, create, running, condition } = await runGadgets(
      cluster,
      { owns: [Secret], reconcile },
      { via: proxy },
    );
    await create();
    await expect.poll(() => get(Secret, ref)).toBeDefined();
    await running.expectIdle();
    proxy.silenceWatches();
    await cluster.client.delete(Secret, ref);
    const theirs = await plant(ref);
    edits.shift();
    running.manager.wakeAll();
    await condition('ReconcileError').toMatchObject({ reason: 'ResourceExists' });
    isPruning = true;
    await condition('ReconcileError').toBeUndefined();
    expect(await get(Secret, ref)).toEqual(theirs);
  });

  test('survives a copy, though it is immutable', async () => {
    const { namespace, ref, create, condition } = await runGadgets(cluster, {
      owns: [Secret],
      reconcile: ({ metadata: { name } }, { copy }) => copy(Secret, { from: { name: 'source' }, to: { name } }),
    });
    await plant({ namespace, name: 'source' }, { stringData: { key: 'new' } });
    const theirs = await plant(ref, { immutable: true });
    await create();
    await condition('ReconcileError').toMatchObject({ reason: 'ResourceExists' });
    expect(await get(Secret, ref)).toEqual(theirs);
  });

  test('is refused by applyObject too, also after a patch of ours', async () => {
    const metadata = { namespace: await cluster.namespace(), name: 'one' };
    await plant(metadata);
    await cluster.client.patch(Secret, metadata, { metadata: { labels: { seen: 'yes' } } }, { fieldManager: 'ours' });
    const apply = (options) =>
      applyObject({ client: cluster.client, fieldManager: 'ours' }, Secret, { metadata }, options);
    await expect(apply()).rejects.toMatchObject({ name: 'OwnershipError', reason: 'ResourceExists' });
    expect(await apply({ adopt: true })).toMatchObject({ changed: true });
  });
});

test("a Go operator's child is known by its controller", async () => {
  const { ref, running, start, create } = await runGadgets(cluster, secretOf());
  await running.stop();
  const { metadata } = await plant({ ...ref, ownerReferences: [ownerReference(await create())] });
  await start();
  await expect
    .poll(() => get(Secret, ref))
    .toMatchObject({ metadata: { uid: metadata.uid }, data: { key: btoa('ours') } });
});

test('an adopt function can take an object from another controller', async () => {
  const { ref, create } = await runGadgets(cluster, secretOf({ adopt: ({ metadata }) => metadata.name === 'one' }));
  await plant({ ...ref, ownerReferences: [ownerReference(await cluster.client.create(ConfigMap, { metadata: ref }))] });
  const gadget = await create();
  await expect.poll(async () => (await get(Secret, ref)).metadata.ownerReferences).toEqual([ownerReference(gadget)]);
});

test.each([ConfigMap, ClusterRole])(
  'the second parent of one $kind is refused, until the first has gone',
  async (kind) => {
    const { namespace, ref, create, read, condition, running } = await runGadgets(cluster, {
      owns: [kind],
      reconcile: ({ metadata: { namespace, name } }, { apply }) =>
        apply(kind, { metadata: { name: namespace, labels: { parent: name } } }, { adopt: true }),
    });
    const child = () => get(kind, { namespace, name: namespace });
    await create('one');
    await expect.poll(() => read('one')).toHaveProperty('status');
    const first = await child();
    await create('two');
    await condition('ReconcileError', 'two').toMatchObject({ reason: 'AlreadyOwned', message: text('one') });
    await running.expectIdle();
    expect(await child()).toEqual(first);
    await cluster.client.delete(Gadget, ref);
    await expect.poll(child).toMatchObject({ metadata: { labels: { parent: 'two' } } });
  },
);

test.each([true, false])('two controllers keep their own keys in one ConfigMap (owned: %s)', async (owned) => {
  const namespace = await cluster.namespace();
  const ref = { namespace, name: 'one' };
  const controllerOf = (key, size) =>
    defineController({
      for: Gadget,
      name: key,
      owns: [ConfigMap],
      async reconcile({ spec }, { apply, prune }) {
        const data = { [key]: 'set', ...(spec.size === 1 && { [`${key}-extra`]: 'set' }) };
        if (spec.size < size) await apply(ConfigMap, { metadata: ref, data }, { owned });
        await prune();
      },
    });
  const operator = defineOperator({ name: 'sharing', controllers: [controllerOf('a', 3), controllerOf('b', 4)] });
  const keys = () => expect.poll(async () => Object.keys((await get(ConfigMap, ref))?.data ?? {}));
  const resize = (size) => cluster.client.patch(Gadget, ref, { spec: { size } });
  const running = await cluster.run(operator, { namespaces: [namespace] });
  await cluster.client.create(Gadget, { metadata: ref, spec: { size: 1 } });
  await keys().toEqual(['a', 'a-extra', 'b', 'b-extra']);
  await running.expectIdle();
  await running.stop();
  await (await cluster.run(operator, { namespaces: [namespace] })).expectNoWrites();
  await resize(2);
  await keys().toEqual(['a', 'b']);
  if (!owned) return;
  const { uid } = (await get(ConfigMap, ref)).metadata;
  await resize(3);
  await keys().toEqual(['b']);
  expect((await get(ConfigMap, ref)).metadata.uid).toBe(uid);
  await resize(4);
  await expect.poll(() => get(ConfigMap, ref)).toBeUndefined();
});

test.each([
  [(ref, { apply }) => apply(Secret, { metadata: ref, data: { pin: 424242 } }, { adopt: true }), 'must be base64 text'],
  [(ref, { client }) => client.patch(Secret, ref, { data: { host: 'not.base64' } }), 'must be base64 text'],
  [(ref, { apply }) => apply(Secret, { metadata: ref, stringData: { pin: undefined } }), 'stringData.pin is not'],
])('a Secret that is refused is not quoted: %#', async (write, message) => {
  const reconcile = ({ metadata: { namespace, name } }, context) => write({ namespace, name }, context);
  const { ref, create, condition, running } = await runGadgets(cluster, { owns: [Secret], reconcile });
  await plant(ref);
  await create();
  await condition('ReconcileError').toMatchObject({ message: text(message) });
  expect(running.logs.join()).not.toMatch(new RegExp(`424242|${btoa('theirs')}`));
});

describe('a prune', () => {
  const saved = ({ metadata: { namespace, name, labels, annotations, ownerReferences }, data }, changes) => ({
    metadata: { namespace, name, labels, annotations, ownerReferences, ...changes },
    data,
  });

  test("spares a user's saved copy of a child", async () => {
    const { ref, create, running } = await runGadgets(cluster, secretOf());
    await create();
    await expect.poll(() => get(Secret, ref)).toBeDefined();
    const backup = await cluster.client.create(Secret, saved(await get(Secret, ref), { name: 'backup' }));
    await running.expectIdle();
    expect(await get(Secret, backup.metadata)).toEqual(backup);
  });

  test('spares a copy that is still being made', async () => {
    const { namespace, create, read, running } = await runGadgets(cluster, {
      owns: [Secret],
      reconcile: (_, { copy, prune }) =>
        Promise.all([copy(Secret, { from: { name: 'a' }, to: { name: 'b' } }), prune()]),
    });
    await plant({ namespace, name: 'a' });
    await create();
    await expect.poll(() => read()).toHaveProperty('status');
    await running.expectIdle();
  });

  test('that comes before its apply is reported, and deletes only once', async () => {
    const { create, read, running, warnings } = await runGadgets(cluster, {
      owns: [Secret],
      reconcile: (_, { apply, prune }) => prune().then(() => apply(Secret, { metadata: { name: 'child' } })),
    });
    await create();
    await expect.poll(() => read()).toHaveProperty('status');
    running.manager.wakeAll();
    await expect.poll(warnings).toMatchObject([{ reason: 'PrunedTooEarly' }]);
    await running.expectIdle();
  });

  test('of orphans spares a child that is restored before its parent', async () => {
    const {
      namespace: name,
      ref,
      create,
      running,
    } = await runGadgets(cluster, {
      owns: [ClusterRole],
      reconcile: ({ metadata }, { apply }) => apply(ClusterRole, { metadata: { name: metadata.namespace } }),
    });
    await create();
    await expect.poll(() => get(ClusterRole, { name })).toBeDefined();
    const backup = saved(await get(ClusterRole, { name }));
    await cluster.client.delete(Gadget, ref);
    await expect.poll(() => get(ClusterRole, { name })).toBeUndefined();
    const restored = await cluster.client.create(ClusterRole, backup);
    await expect.poll(() => running.metric('controller_runtime_reconcile_total', { result: 'requeue_after' })).toBe(1);
    expect(await get(ClusterRole, { name })).toEqual(restored);
  });
});

test("a user's object that one parent has added fields to does not become another's child", async () => {
  const { namespace, create, read, condition } = await runGadgets(cluster, {
    owns: [Secret],
    reconcile: ({ metadata: { name } }, { apply }) =>
      apply(Secret, { metadata: { name: 'theirs' } }, name === 'one' ? { adopt: true, owned: false } : {}),
  });
  await plant({ namespace, name: 'theirs' });
  await create('one');
  await expect.poll(() => read()).toHaveProperty('status');
  await create('two');
  await condition('ReconcileError', 'two').toMatchObject({ reason: 'ResourceExists' });
});

test('a child that has lost its label is not taken for absent', async () => {
  let made = 0;
  const { ref, create, running } = await runGadgets(cluster, {
    owns: [Secret],
    async reconcile({ metadata: { namespace, name } }, { apply, cache }) {
      const data = cache.get(Secret, { namespace, name })?.data ?? { key: btoa(`password ${++made}`) };
      await apply(Secret, { metadata: { name }, data });
    },
  });
  await create();
  await expect.poll(() => get(Secret, ref)).toBeDefined();
  await cluster.client.patch(Secret, ref, { metadata: { labels: null } });
  await expect.poll(async () => (await get(Secret, ref)).metadata.labels).toBeDefined();
  await running.expectIdle();
  expect((await get(Secret, ref)).data).toEqual({ key: btoa('password 1') });
});

test("a restored child still loses the fields that its controller drops, and keeps a user's", async () => {
  const { ref, create } = await runGadgets(cluster, {
    owns: [ConfigMap],
    reconcile: ({ metadata: { name }, spec }, { apply }) =>
      apply(ConfigMap, { metadata: { name }, data: { [`size${spec.size}`]: 'x' } }),
  });
  await create();
  await expect.poll(() => get(ConfigMap, ref)).toBeDefined();
  const { metadata, data } = await get(ConfigMap, ref);
  await cluster.client.delete(Gadget, ref);
  await expect.poll(() => get(ConfigMap, ref)).toBeUndefined();
  const { labels, annotations } = metadata;
  await cluster.client.create(ConfigMap, { metadata: { ...ref, labels, annotations }, data: { ...data, mine: 'x' } });
  await create();
  await expect.poll(async () => (await get(ConfigMap, ref)).metadata.ownerReferences).toHaveLength(1);
  await cluster.client.patch(Gadget, ref, { spec: { size: 2 } });
  await expect.poll(async () => (await get(ConfigMap, ref)).data).toEqual({ size2: 'x', mine: 'x' });
});

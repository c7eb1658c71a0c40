import {
  allow,
  createLogger,
  defineController,
  defineOperator,
  findCondition,
  MANAGED_BY,
  TerminalError,
  untilAborted,
  watch,
} from '@ballast/framework';
import { ClusterRole, ConfigMap, Event, PersistentVolumeClaim, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { Gadget, runGadgets } from './gadget.fixture.ts';

const cluster = useControlPlane();

const get = (kind, ref) => cluster.client.get(kind, ref);
const edit = (ref, spec) => cluster.client.patch(Gadget, ref, { spec });
const eventsIn = async (namespace) =>
  (await cluster.client.list(Event, { namespace })).filter(({ involvedObject }) => involvedObject.kind === Gadget.kind);
const reasonsIn = async (namespace) => (await eventsIn(namespace)).map(({ reason }) => reason).sort();
const conditionOf = (read, type) => expect.poll(async () => findCondition(await read(), type));
const handled = (read, generation) =>
  expect.poll(async () => (await read()).status?.observedGeneration).toBe(generation);

test('with no opt-in, an object costs one apply and one status write, and its deletion nothing', async () => {
  const requests = [];
  const onResponse = (method, _, path) => /\/one\b|events/.test(path) && requests.push(method);
  const reconcile = ({ metadata }, { apply }) => apply(ConfigMap, { metadata: { name: metadata.name } });
  const gadgets = await runGadgets(cluster, { owns: [ConfigMap], reconcile }, { transport: { onResponse } });
  await gadgets.create();
  await handled(gadgets.read, 1);
  await cluster.client.delete(Gadget, gadgets.ref);
  await expect.poll(() => get(ConfigMap, gadgets.ref)).toBeUndefined();
  await gadgets.running.expectIdle();
  expect(requests).toEqual(['PATCH', 'PATCH']);
});

test("a status write is not refused for the reconciler's own patch of its object", async () => {
  const codes = [];
  const onResponse = (_, code, path) => path.endsWith('/one/status') && codes.push(code);
  const reconcile = ({ metadata }, { client }) =>
    client.patch(Gadget, metadata, { metadata: { labels: { seen: '' } } });
  const rights = [allow(Gadget, ['patch'])];
  const gadgets = await runGadgets(cluster, { rights, reconcile }, { transport: { onResponse } });
  await gadgets.create();
  await handled(gadgets.read, 1);
  await gadgets.running.settled();
  expect(codes).toEqual(['200']);
});

describe('prune', () => {
  test("deletes the children that are no longer applied, and nobody else's", async () => {
    const { namespace, ref, create, read, running } = await runGadgets(cluster, {
      owns: [ConfigMap, ClusterRole],
      async reconcile({ metadata: { name, namespace }, spec }, { apply, prune }) {
        for (let index = 0; index < spec.size; index++) {
          await apply(ConfigMap, { metadata: { name: `${name}-${index}` } });
          await apply(ConfigMap, { metadata: { name: `${name}-free-${index}` } }, { owned: false });
          await apply(ClusterRole, { metadata: { name: `${namespace}-${name}-${index}` } });
        }
        await prune();
      },
    });
    await Promise.all(['one', 'two'].map((name) => create(name, { size: 2 })));
    for (const name of ['one', 'two']) await handled(() => read(name), 1);
    const { ownerReferences } = (await get(ConfigMap, { namespace, name: 'one-0' })).metadata;
    await cluster.client.create(ConfigMap, { metadata: { namespace, name: 'theirs', ownerReferences } });
    await edit(ref, { size: 1 });
    await handled(read, 2);
    const found = async (kind, names) =>
      Promise.all(names.map(async (name) => (await get(kind, { namespace, name })) !== undefined));
    expect(await found(ConfigMap, ['one-1', 'one-0', 'one-free-1', 'two-1', 'theirs'])).toEqual([
      false,
      true,
      true,
      true,
      true,
    ]);
    expect(
      await found(
        ClusterRole,
        ['one-1', 'one-0', 'two-1'].map((name) => `${namespace}-${name}`),
      ),
    ).toEqual([false, true, true]);
    await running.expectIdle();
  });

  test('spares a child whose update failed, and claims unless it is given that kind', async () => {
    const { ref, create, read } = await runGadgets(cluster, {
      owns: [ConfigMap, PersistentVolumeClaim],
      async reconcile({ metadata: { name }, spec }, { apply, prune }) {
        const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
        if (spec.size === 1) await apply(PersistentVolumeClaim, { metadata: { name }, spec: claim });
        await apply(ConfigMap, { metadata: { name }, immutable: true, data: { a: `${spec.size}` } }).catch(() => {});
        await prune(spec.size === 3 ? [PersistentVolumeClaim] : undefined);
      },
    });
    await create();
    await handled(read, 1);
    await edit(ref, { size: 2 });
    await handled(read, 2);
    expect((await get(ConfigMap, ref)).data).toEqual({ a: '1' });
    expect((await get(PersistentVolumeClaim, ref)).metadata.deletionTimestamp).toBeUndefined();
    await edit(ref, { size: 3 });
    await expect.poll(() => get(PersistentVolumeClaim, ref)).toBeUndefined();
  });
});

describe('children that garbage collection cannot reach', () => {
  const roleOf = ({ namespace, name }) => ({ name: `${namespace}-${name}` });
  const roles = {
    owns: [ClusterRole],
    reconcile: ({ metadata }, { apply }) => apply(ClusterRole, { metadata: roleOf(metadata) }),
  };

  test('go with their owner, even if it was deleted while the operator was down', async () => {
    const [home, far] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const controller = {
      owns: [ClusterRole, ConfigMap],
      async reconcile(gadget, context) {
        await roles.reconcile(gadget, context);
        await context.apply(ConfigMap, { metadata: { namespace: far, name: gadget.metadata.name } });
      },
    };
    const { running, start } = await runGadgets(cluster, controller, { namespaces: [home, far] });
    const [one, two, three] = ['one', 'two', 'three'].map((name) => ({ namespace: home, name }));
    const children = async (ref) =>
      [await get(ClusterRole, roleOf(ref)), await get(ConfigMap, { ...ref, namespace: far })].filter(Boolean).length;
    for (const metadata of [one, two, three]) {
      await cluster.client.create(Gadget, { metadata, spec: { size: 1 } });
      await expect.poll(() => children(metadata)).toBe(2);
    }
    await cluster.client.delete(Gadget, one);
    await expect.poll(() => children(one)).toBe(0);
    await running.stop();
    await cluster.client.delete(Gadget, two);
    await start();
    await expect.poll(() => children(two)).toBe(0);
    expect(await children(three)).toBe(2);
  });

  test('go even if a stale reconcile makes them after the owner has gone', async () => {
    const made = Promise.withResolvers();
    const { ref, create } = await runGadgets(cluster, {
      ...roles,
      async reconcile(gadget, context) {
        await cluster.client.delete(Gadget, gadget.metadata);
        made.resolve(await roles.reconcile(gadget, context));
      },
    });
    await create();
    await made.promise;
    await expect.poll(() => get(ClusterRole, roleOf(ref))).toBeUndefined();
  });

  test('stay if their owner is in a namespace that this process may not read', async () => {
    const controllers = [defineController({ for: Gadget, ...roles })];
    const annotations = { 'ballast.dev/owner': `Gadget.${Gadget.group}:elsewhere/one` };
    const metadata = { name: 'elsewhere-one', labels: { [MANAGED_BY]: 'narrow' }, annotations };
    await cluster.client.create(ClusterRole, { metadata });
    const running = await cluster.run(defineOperator({ name: 'narrow', controllers, packaging: { watches: 'own' } }));
    await expect.poll(() => running.metric('controller_runtime_reconcile_total')).toBeGreaterThan(0);
    await running.expectNoWrites();
    expect(await running.metric('controller_runtime_reconcile_errors_total')).toBe(0);
  });

  test('stay while their owner exists, though it is filtered out', async () => {
    const filter = { selector: { matchExpressions: [{ key: 'ignored', operator: 'DoesNotExist' }] } };
    const gone = Promise.withResolvers();
    const { ref, create, read, running } = await runGadgets(cluster, { ...roles, filter, forget: gone.resolve });
    await create();
    await handled(read, 1);
    await cluster.client.patch(Gadget, ref, { metadata: { labels: { ignored: 'yes' } } });
    await gone.promise;
    await running.settled();
    expect(await get(ClusterRole, roleOf(ref))).toBeDefined();
  });
});

describe('copy', () => {
  async function copying(kind, keys) {
    const [home, far] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const [from, to] = [
      { namespace: far, name: 'source' },
      { namespace: home, name: 'one' },
    ];
    const controller = {
      owns: [kind],
      watches: [watch(kind, () => [to], { filter: from })],
      reconcile: (_, { copy }) => copy(kind, { from, to: { name: to.name }, keys }),
    };
    const { running } = await runGadgets(cluster, controller, { namespaces: [home] });
    const create = () => cluster.client.create(Gadget, { metadata: to, spec: { size: 1 } });
    return { from, to, running, create, data: () => expect.poll(async () => (await get(kind, to))?.data) };
  }

  test('follows a ConfigMap exactly, and goes with it', async () => {
    const { from, to, running, create, data } = await copying(ConfigMap);
    const binaryData = { b: btoa('b') };
    await cluster.client.create(ConfigMap, { metadata: from, data: { a: '1' }, binaryData });
    await create();
    await expect.poll(() => get(ConfigMap, to)).toMatchObject({ data: { a: '1' }, binaryData });
    await cluster.client.patch(ConfigMap, from, { data: { a: null, c: '2' } });
    await data().toEqual({ c: '2' });
    await cluster.client.patch(ConfigMap, to, { data: { added: '1' } });
    await data().toEqual({ c: '2' });
    await running.expectIdle();
    await cluster.client.delete(ConfigMap, from);
    await expect.poll(() => get(ConfigMap, to)).toBeUndefined();
  });

  test("takes a Secret's chosen keys, and goes with the last of them", async () => {
    const { from, to, create, data } = await copying(Secret, ['ca.crt', 'absent']);
    const stringData = { 'tls.crt': 'a', 'tls.key': 'b', 'ca.crt': 'c' };
    await cluster.client.create(Secret, { metadata: from, type: 'kubernetes.io/tls', stringData });
    await create();
    await data().toEqual({ 'ca.crt': btoa('c') });
    await cluster.client.patch(Secret, from, { data: { 'ca.crt': null } });
    await expect.poll(() => get(Secret, to)).toBeUndefined();
  });

  test("follows a Secret's type, and never deletes what is not a copy", async () => {
    const { from, to, create } = await copying(Secret);
    await cluster.client.create(Secret, { metadata: to });
    await create();
    await handled(() => get(Gadget, to), 1);
    expect((await get(Secret, to)).metadata.labels?.[MANAGED_BY]).toBeUndefined();
    await cluster.client.delete(Secret, to);
    await cluster.client.create(Secret, { metadata: from });
    await expect.poll(async () => (await get(Secret, to))?.type).toBe('Opaque');
    await cluster.client.delete(Secret, from);
    await cluster.client.create(Secret, { metadata: from, type: 'example.com/other' });
    await expect.poll(async () => (await get(Secret, to))?.type).toBe('example.com/other');
  });
});

describe('events', () => {
  test('tell of each write and each failure, and of nothing at rest', async () => {
    const { namespace, ref, create, read, running } = await runGadgets(cluster, {
      owns: [ConfigMap, Secret],
      writeEvents: true,
      async reconcile({ metadata: { name }, spec }, { apply, prune }) {
        if (spec.size < 3) await apply(ConfigMap, { metadata: { name }, data: { size: String(spec.size) } });
        await prune();
        if (spec.size === 4) await apply(Secret, { metadata: { name }, data: { pin: 12345 } }).catch(() => {});
      },
    });
    await create();
    for (const size of [2, 3, 4]) {
      await handled(read, size - 1);
      await running.expectIdle();
      await edit(ref, { size });
    }
    await expect
      .poll(() => reasonsIn(namespace))
      .toEqual(['ConfigMapCreated', 'ConfigMapDeleted', 'ConfigMapUpdated', 'SecretCreateFailed']);
    const [warning] = (await eventsIn(namespace)).filter(({ type }) => type === 'Warning');
    expect(warning.message.replace(namespace, '')).toMatch(/^Failed to create Secret \/one: [A-Za-z]+$/);
  });

  test('are limited for each object, and chatter does not silence a Warning', async () => {
    const { namespace, create } = await runGadgets(cluster, {
      reconcile(_, { event }) {
        for (let index = 0; index < 200; index++) event('Normal', 'Chatter', `number ${index}`);
        event('Warning', 'Last', 'heard');
      },
    });
    await create();
    await expect.poll(() => reasonsIn(namespace)).toContain('Last');
    // A stall of the process can add one for each second.
    expect((await reasonsIn(namespace)).length).toBeGreaterThanOrEqual(61);
    expect((await reasonsIn(namespace)).length).toBeLessThan(70);
  });
});

describe('degradedOnError', () => {
  test('reports an error, a terminal error and a timeout, but not a requeue', async () => {
    const { ref, create, read } = await runGadgets(cluster, {
      degradedOnError: 'SyncDegraded',
      timeoutMs: 2000,
      async reconcile({ spec }, { requeueAfter, signal }) {
        if (spec.size === 1) throw new Error('it broke');
        if (spec.size === 2) requeueAfter(60_000);
        if (spec.size === 3) throw new TerminalError('TooBig', 'shrink it');
        if (spec.size === 4) await untilAborted(signal);
        signal.throwIfAborted();
      },
    });
    await create();
    for (const [index, expected] of [
      { status: 'True', reason: 'SyncError', message: 'it broke' },
      { status: 'False', reason: 'AsExpected', message: '' },
      { status: 'True', reason: 'TooBig', message: 'shrink it' },
      { status: 'True', reason: 'SyncError', message: expect.stringContaining('2000 ms') },
    ].entries()) {
      await edit(ref, { size: index + 1 });
      await conditionOf(read, 'SyncDegraded').toMatchObject(expected);
    }
  });

  test('keeps its time when a run clears the condition and then fails', async () => {
    const { ref, create, read } = await runGadgets(cluster, {
      degradedOnError: 'Degraded',
      reconcile({ spec }, { status }) {
        status.condition({ type: 'Degraded', status: false, reason: 'Fine' });
        throw new TerminalError('Broken', `size ${spec.size}`);
      },
    });
    await create();
    await conditionOf(read, 'Degraded').toMatchObject({ status: 'True' });
    const old = { type: 'Degraded', status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z' };
    await cluster.client.patch(Gadget, ref, { status: { conditions: [old] } }, { subresource: 'status' });
    await conditionOf(read, 'Degraded').toMatchObject({ ...old, reason: 'Broken' });
  });
});

test("unions cover other writers' conditions, and inertia runs out without a further change", async () => {
  const { ref, create, read, running } = await runGadgets(cluster, {
    degradedOnError: 'SyncDegraded',
    unions: [{ type: 'Degraded', inertiaMs: 3000 }, 'Available', 'Upgradeable'],
    reconcile({ spec }, { status }) {
      status.condition({ type: 'PodsAvailable', status: spec.size === 1, reason: 'Counted' });
    },
  });
  await create();
  await conditionOf(read, 'Degraded').toMatchObject({ status: 'False', message: 'All is well' });
  await conditionOf(read, 'Upgradeable').toMatchObject({ status: 'Unknown', reason: 'NoData' });
  await edit(ref, { size: 2 });
  await conditionOf(read, 'Available').toMatchObject({ status: 'False', reason: 'Pods_Counted' });

  const since = Date.now();
  const theirs = {
    type: 'DiskDegraded',
    status: 'True',
    reason: 'Full',
    lastTransitionTime: new Date(since).toISOString(),
  };
  const conditions = [...(await read()).status.conditions, theirs];
  await cluster.client.patch(Gadget, ref, { status: { conditions } }, { subresource: 'status' });
  await conditionOf(read, 'Degraded').toMatchObject({ status: 'True', reason: 'Disk_Full' });
  expect(Date.now() - since).toBeGreaterThanOrEqual(3000);
  await running.expectIdle();
});

test('a resync reconciles again and again without writing, and a fast one draws a warning', async () => {
  let runs = 0;
  const { create, running } = await runGadgets(cluster, { resyncMs: 20, reconcile: () => void runs++ });
  await create();
  await expect.poll(() => runs).toBeGreaterThan(5);
  expect(await running.writes()).toBe(1);
  expect(running.logs.join('')).toContain('FastControllerResync');
});

test('the log level follows the object, in loggers that were made before', async () => {
  const log = createLogger('info', { write() {} });
  let first;
  const controller = {
    logLevel: ({ spec }) => spec.colour,
    reconcile: (_, context) => void (first ??= context.log.child({ part: 'old' })),
  };
  const { namespace, ref, create, read, running } = await runGadgets(cluster, controller, { log });
  await create('one', { size: 1, colour: '' });
  await handled(read, 1);
  await running.expectIdle();
  expect(await reasonsIn(namespace)).toEqual([]);

  for (const [colour, level] of Object.entries({ Debug: 'debug', Loud: 'info', TraceAll: 'trace' })) {
    await edit(ref, { colour });
    await expect.poll(() => first.level).toBe(level);
    expect(first.isLevelEnabled('debug')).toBe(level !== 'info');
  }
  await running.expectIdle();
  expect(await reasonsIn(namespace)).toEqual([...Array(3).fill('OperatorLogLevelChange'), 'OperatorLogLevelInvalid']);
  await cluster.client.delete(Gadget, ref);
  await running.expectIdle();
  expect(log.level).toBe('trace');
});

describe('debounceMs', () => {
  const toOne = ({ metadata }) => [{ namespace: metadata.namespace, name: 'one' }];
  const filter = { name: 'noise' };
  const addNoise = (namespace) => cluster.client.create(ConfigMap, { metadata: { namespace, name: 'noise' } });

  test("a watch's events wait in the queue, until an edit of the object takes them along", async () => {
    const watches = [watch(ConfigMap, toOne, { filter, debounceMs: 3_600_000 })];
    const { namespace, ref, create, read, running } = await runGadgets(cluster, { watches, reconcile() {} });
    await create();
    await handled(read, 1);
    await running.settled();
    await addNoise(namespace);
    await expect.poll(() => running.metric('workqueue_depth')).toBe(1);
    expect(await running.metric('controller_runtime_active_workers')).toBe(0);
    await edit(ref, { size: 2 });
    await handled(read, 2);
    await running.settled();
    expect(await running.metric('controller_runtime_reconcile_total')).toBe(2);
  });

  test("a watch with 0 overrides the controller's", async () => {
    const watches = [watch(ConfigMap, toOne, { filter, debounceMs: 0 })];
    const gadgets = await runGadgets(cluster, { watches, debounceMs: 3_600_000, reconcile() {} });
    await gadgets.create();
    await expect.poll(() => gadgets.running.metric('workqueue_depth')).toBe(1);
    await addNoise(gadgets.namespace);
    await handled(gadgets.read, 1);
  });

  test.each([-1, NaN, Infinity])('%d is refused', (debounceMs) => {
    expect(() => defineController({ for: Gadget, debounceMs, reconcile() {} })).toThrow('debounceMs must be');
  });
});

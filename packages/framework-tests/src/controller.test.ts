import {
  crdOf,
  defineResource,
  findCondition,
  generationChanged,
  TerminalError,
  untilAborted,
  watch,
  z,
} from '@ballast/framework';
import { ClusterRole, ConfigMap, Event, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test, vi } from 'vitest';
import { Gadget, runGadgets } from './gadget.fixture.ts';

const cluster = useControlPlane();

const mirror = {
  owns: [ConfigMap],
  async reconcile({ metadata, spec }, { apply, status }) {
    await apply(ConfigMap, {
      metadata: { name: metadata.name },
      data: { size: String(spec.size), colour: spec.colour },
    });
    status.condition({ type: 'Ready', status: true, reason: 'Mirrored' });
  },
};

test('a child is made, follows edits, is repaired, and is collected with its owner', async () => {
  const { ref, create, read } = await runGadgets(cluster, mirror);
  const data = async () => (await cluster.client.get(ConfigMap, ref))?.data;
  await create();
  await expect.poll(data).toEqual({ size: '1', colour: 'grey' });
  await cluster.client.patch(Gadget, ref, { spec: { size: 2 } });
  await expect
    .poll(() => read())
    .toMatchObject({ status: { observedGeneration: 2, conditions: [{ status: 'True', observedGeneration: 2 }] } });

  await cluster.client.patch(ConfigMap, ref, { metadata: { labels: null }, data: { size: 'edited' } });
  await expect.poll(data).toMatchObject({ size: '2' });
  await cluster.client.delete(ConfigMap, ref);
  await expect.poll(data).toMatchObject({ size: '2' });
  await cluster.client.delete(Gadget, ref);
  await expect.poll(data).toBeUndefined();
});

test('a restart writes nothing, except to repair what drifted meanwhile', async () => {
  const { ref, running, start, create, read } = await runGadgets(cluster, mirror);
  await Promise.all([create('one'), create('two')]);
  for (const name of ['one', 'two']) await expect.poll(() => read(name)).toHaveProperty('status');
  await running.stop();
  await cluster.client.patch(ConfigMap, ref, { data: { size: 'edited' } });

  const restarted = await start();
  await restarted.settled();
  expect(await restarted.writes()).toBe(1);
  expect((await cluster.client.get(ConfigMap, ref)).data.size).toBe('1');
});

test('a cluster-scoped child wakes its namespaced owner', async () => {
  const { namespace: name, create } = await runGadgets(cluster, {
    owns: [ClusterRole],
    reconcile: ({ metadata }, { apply }) => apply(ClusterRole, { metadata: { name: metadata.namespace } }),
  });
  await create();
  await expect.poll(() => cluster.client.delete(ClusterRole, { name })).toBe(true);
  await expect.poll(() => cluster.client.get(ClusterRole, { name })).toBeDefined();
});

test('a failure is retried, and its status is written all the same', async () => {
  let attempts = 0;
  const { running, create, read } = await runGadgets(cluster, {
    reconcile(_, { status }) {
      status.set({ note: `attempt ${++attempts}` });
      if (attempts < 4) throw new Error('not yet');
    },
  });
  await create();
  await expect.poll(() => read()).toMatchObject({ status: { note: 'attempt 4', observedGeneration: 1 } });
  expect(await running.metric('controller_runtime_reconcile_errors_total')).toBe(3);
  await running.settled();
  expect(await running.metric('rest_client_requests_total', { method: 'PATCH' })).toBe(attempts);
});

test('a terminal error is not retried, and becomes a Warning', async () => {
  const reconcile = vi.fn(() => {
    throw new TerminalError('TooBig', 'spec.size: choose less');
  });
  const { namespace, running, create } = await runGadgets(cluster, { reconcile });
  await create();
  await expect
    .poll(() => cluster.client.list(Event, { namespace }))
    .toMatchObject([{ type: 'Warning', reason: 'TooBig' }]);
  expect(await running.metric('workqueue_retries_total')).toBe(0);
  expect(reconcile).toHaveBeenCalledOnce();
});

test('a reconcile that outlasts its timeout is aborted, and holds up no other object', async () => {
  const reasons = [];
  const { create, read } = await runGadgets(cluster, {
    timeoutMs: 500,
    async reconcile({ metadata }, { signal }) {
      if (metadata.name !== 'slow') return;
      await untilAborted(signal);
      reasons.push(signal.reason.message);
    },
  });
  await Promise.all([create('slow'), create('one')]);
  await expect.poll(() => read()).toHaveProperty('status');
  await expect.poll(() => reasons).toContain('The reconcile took more than 500 ms');
});

test("a status write that conflicts is made again, and keeps the other writer's fields", async () => {
  const { ref, create, read } = await runGadgets(cluster, {
    when: generationChanged,
    async reconcile(_, { status }) {
      const theirs = { theirs: 'kept', conditions: [{ type: 'Theirs' }] };
      await cluster.client.patch(Gadget, ref, { status: theirs }, { subresource: 'status' });
      status.set({ note: 'ours' });
      status.condition({ type: 'Ours', status: false, reason: 'Because' });
    },
  });
  await create();
  await expect
    .poll(() => read())
    .toMatchObject({ status: { theirs: 'kept', note: 'ours', conditions: [{ type: 'Theirs' }, { type: 'Ours' }] } });
});

test('a finalizer holds the deletion until clean-up succeeds, and leaves other finalizers', async () => {
  const cleanUp = vi.fn().mockRejectedValue(new Error('not yet'));
  const { ref, create, read } = await runGadgets(cluster, {
    reconcile() {},
    finalizer: { name: 'example.com/ours', cleanUp },
  });
  const finalizers = async () => (await read()).metadata.finalizers;
  await create();
  await expect.poll(finalizers).toEqual(['example.com/ours']);
  await cluster.client.patch(Gadget, ref, { metadata: { finalizers: ['example.com/ours', 'example.com/theirs'] } });
  await cluster.client.delete(Gadget, ref);
  await expect.poll(() => cleanUp.mock.calls.length).toBeGreaterThan(2);
  expect(await finalizers()).toContain('example.com/ours');
  cleanUp.mockResolvedValue(undefined);
  await expect.poll(finalizers).toEqual(['example.com/theirs']);
});

test('a mapped watch wakes the objects that it names, and a deletion is told to forget', async () => {
  const forget = vi.fn();
  const { ref, create, read } = await runGadgets(cluster, {
    forget,
    watches: [watch(Secret, ({ metadata }) => [metadata])],
    reconcile: ({ metadata }, { cache, status }) =>
      status.set({ note: cache.get(Secret, metadata) ? 'found' : 'missing' }),
  });
  await create();
  await expect.poll(() => read()).toMatchObject({ status: { note: 'missing' } });
  await cluster.client.create(Secret, { metadata: ref });
  await expect.poll(() => read()).toMatchObject({ status: { note: 'found' } });
  await cluster.client.delete(Gadget, ref);
  await expect
    .poll(() => forget)
    .toHaveBeenCalledWith(
      ref,
      expect.objectContaining({ settings: expect.any(Function), metric: expect.any(Function) }),
    );
});

test('identical events raise the count of one Event', async () => {
  let left = 3;
  const { namespace, create } = await runGadgets(cluster, {
    when: generationChanged,
    reconcile(_, { event, requeueAfter }) {
      event('Normal', 'Seen', 'again');
      if (--left > 0) requeueAfter(1);
    },
  });
  await create();
  await expect
    .poll(() => cluster.client.list(Event, { namespace }))
    .toMatchObject([{ count: 3, involvedObject: { name: 'one' } }]);
});

test('the API server enforces the schema', async () => {
  const { create } = await runGadgets(cluster, mirror);
  await expect(create('one', { size: 0 })).rejects.toThrow('spec.size in body should be greater than or equal to 1');
});

test('an object that a looser CRD let in gets a condition, and disturbs no other', async () => {
  const { ref, create, read } = await runGadgets(cluster, mirror);
  await cluster.apply(crdOf(defineResource({ ...Gadget.definition, spec: z.looseObject({}) })));
  await expect.poll(() => create('one', { size: 'large' })).toBeDefined();
  await create('two');
  const invalid = async () => findCondition(await read(), 'InvalidSpec');
  await expect
    .poll(invalid)
    .toMatchObject({ status: 'True', message: expect.stringContaining('spec.size: expected number') });
  await expect.poll(() => read('two')).toMatchObject({ status: { observedGeneration: 1 } });
  await cluster.client.patch(Gadget, ref, { spec: { size: 1 } });
  await expect.poll(invalid).toBeUndefined();
});

test('after a restart, an edit and a new object that were missed go before the backlog', async () => {
  const order = [];
  const reconcile = ({ metadata }) => void order.push(metadata.name);
  const { namespace, running, start, create, read } = await runGadgets(cluster, { workers: 1, reconcile });
  for (const name of ['a', 'b', 'c']) await create(name);
  await expect.poll(() => read('c')).toHaveProperty('status');
  await running.stop();
  await cluster.client.patch(Gadget, { namespace, name: 'c' }, { spec: { size: 2 } });
  await create('d');
  order.length = 0;
  await start();
  await expect.poll(() => order).toEqual(['c', 'd', 'a', 'b']);
});

import {
  defineController,
  defineOperator,
  defineResource,
  conditionsSchema,
  findCondition,
  TerminalError,
  watch,
  z,
} from '@ballast/framework';
import { ConfigMap, Event, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test, vi } from 'vitest';
import { Gadget, logsOf, runGadgets } from './gadget.fixture.ts';
import { Mirror, mirrorOperator } from './mirror.fixture.ts';

const cluster = useControlPlane();

const READY = { type: 'Ready', status: true, reason: 'Done' };
const text = (part) => expect.stringContaining(part);

describe('a reconcile that throws', () => {
  test('withdraws Ready, and has a condition, an Event, a stack and its cause, until it succeeds', async () => {
    let failure;
    const { ref, create, condition, warnings, running } = await runGadgets(cluster, {
      reconcile({ spec }, { status }) {
        if (failure) throw failure;
        if (spec.size === 1) status.condition(READY);
      },
    });
    await create();
    await condition('Ready').toMatchObject({ status: 'True' });
    const cause = Object.assign(new Error('refused'), { headers: { authorization: 'hunter2' } });
    failure = new Error('fetch failed', { cause });
    await cluster.client.patch(Gadget, ref, { spec: { size: 2 } });
    await condition('Ready').toMatchObject({ status: 'False', message: 'fetch failed: refused' });
    await condition('ReconcileError').toMatchObject({ status: 'True' });
    await expect.poll(warnings).toMatchObject([{ reason: 'ReconcileError', message: 'fetch failed: refused' }]);
    expect(logsOf(running, 'error')[0]).toMatchObject({
      controller: 'gadget',
      object: `${ref.namespace}/one`,
      stack: text('mistakes.test.ts'),
      cause: text('Error: refused'),
    });
    expect(running.logs.join()).not.toContain('hunter2');

    failure = undefined;
    await condition('ReconcileError').toBeUndefined();
    await condition('Ready').toMatchObject({ status: 'True', observedGeneration: 1 });
  });

  test('is logged for AlreadyExists', async () => {
    const { ref, create, running } = await runGadgets(cluster, {
      owns: [ConfigMap],
      reconcile: (_, { client }) => client.create(ConfigMap, { metadata: ref }),
    });
    await cluster.client.create(ConfigMap, { metadata: ref });
    await create();
    await expect.poll(() => logsOf(running, 'error')[0]).toMatchObject({ error: text('already exists') });
  });

  test("is not erased again and again by another operator's success", async () => {
    const reconcile = () => Promise.reject(new TerminalError('Broken', 'no'));
    const { namespace, create, condition, running } = await runGadgets(cluster, { reconcile });
    const healthy = await runGadgets(cluster, { reconcile() {} }, { namespaces: [namespace] });
    await create();
    await condition('ReconcileError').toBeDefined();
    await healthy.running.expectIdle();
    await condition('ReconcileError').toMatchObject({ reason: 'Broken' });
    expect(await running.metric('controller_runtime_reconcile_errors_total')).toBeLessThan(6);
  });

  test("is not hidden by another controller's success", async () => {
    const namespace = await cluster.namespace();
    const controllers = [
      defineController({ for: Gadget, reconcile: (_, { status }) => status.condition(READY) }),
      defineController({ for: Gadget, name: 'off-site', reconcile: () => Promise.reject(new Error('no')) }),
    ];
    await cluster.run(defineOperator({ name: 'pair', controllers }), { namespaces: [namespace] });
    const { metadata } = await cluster.client.create(Gadget, {
      metadata: { namespace, name: 'one' },
      spec: { size: 1 },
    });
    const types = async () => (await cluster.client.get(Gadget, metadata)).status?.conditions.map(({ type }) => type);
    await expect.poll(async () => (await types())?.sort()).toEqual(['OffSiteReconcileError', 'Ready']);
  });
});

describe('requeueAfter', () => {
  test.each([-5000, 0])('with %d neither blocks nor spins', async (ms) => {
    const reconcile = vi.fn((_, { requeueAfter }) => requeueAfter(ms));
    const { create, running } = await runGadgets(cluster, { reconcile });
    await create();
    await expect.poll(() => logsOf(running, 'warn')).toMatchObject([{ msg: text('a time that has passed') }]);
    expect(reconcile.mock.calls.length).toBeLessThan(30);
  });

  test('with NaN fails the reconcile', async () => {
    const { create, condition } = await runGadgets(cluster, { reconcile: (_, { requeueAfter }) => requeueAfter(NaN) });
    await create();
    await condition('ReconcileError').toMatchObject({ message: text('was given NaN') });
  });
});

describe('timeouts', () => {
  test('Infinity sets no limit, and what is not a time is refused', async () => {
    const reconcile = async (_, { client, status }) => {
      for (let read = 0; read < 5; read++) await client.list(Gadget);
      status.condition(READY);
    };
    const { create, condition, running } = await runGadgets(cluster, { timeoutMs: Infinity, reconcile });
    await create();
    await condition('Ready').toMatchObject({ status: 'True' });
    expect(logsOf(running, 'error')).toEqual([]);
    for (const option of [{ timeoutMs: NaN }, { timeoutMs: 0 }, { workers: 0 }])
      expect(() => defineController({ for: Gadget, reconcile, ...option })).toThrow('Controller gadget: ');
  });

  test('a reconcile that ignores its signal is reported, frees its worker, and is not run twice at once', async () => {
    const hung = Promise.withResolvers();
    const reconcile = vi.fn(({ metadata }, { status }) =>
      metadata.name === 'one' ? hung.promise : status.condition(READY),
    );
    const { create, read, condition, running } = await runGadgets(cluster, { workers: 1, timeoutMs: 500, reconcile });
    await create('one');
    await create('two');
    await condition('ReconcileError').toMatchObject({ message: 'The reconcile took more than 500 ms' });
    await expect.poll(async () => findCondition(await read('two'), 'Ready')).toBeDefined();
    expect(logsOf(running, 'error')[0]).toMatchObject({
      object: text('/one'),
      msg: text('ignores its aborted signal'),
    });
    expect(reconcile).toHaveBeenCalledTimes(2);
    hung.resolve();
    await condition('ReconcileError').toBeUndefined();
  });

  test('a shutdown names the reconcile that holds it up', async () => {
    const reconcile = vi.fn(() => new Promise(() => {}));
    const { create, running } = await runGadgets(cluster, { reconcile }, { shutdownGraceMs: 50 });
    await create();
    await expect.poll(() => reconcile).toHaveBeenCalled();
    await running.stop();
    expect(logsOf(running, 'error')).toMatchObject([{ object: text('/one'), msg: text('ignores its aborted') }]);
  });
});

describe('a call that is not awaited', () => {
  const invalid = { metadata: { name: 'Not Valid' } };

  test('fails its reconcile, while one whose failure is caught does not', async () => {
    const { create, read, condition } = await runGadgets(cluster, {
      owns: [ConfigMap],
      async reconcile({ metadata }, { apply }) {
        if (metadata.name === 'one') void apply(ConfigMap, invalid);
        else await apply(ConfigMap, invalid).catch(() => {});
      },
    });
    await Promise.all([create('one'), create('two')]);
    await condition('ReconcileError').toMatchObject({ message: expect.stringMatching(/did not await.*Not Valid/) });
    expect((await read()).status.observedGeneration).toBeUndefined();
    await expect.poll(async () => (await read('two')).status).toEqual({ observedGeneration: 1 });
  });

  test('inside forEach, or through the client, fails its reconcile, and the process goes on', async () => {
    const namespace = await cluster.namespace();
    const { context } = await cluster.authorize(mirrorOperator());
    const script = `${import.meta.dirname}/unawaited-process.fixture.ts`;
    const child = await cluster.spawn([script, namespace], context);
    const create = (name) => cluster.client.create(Mirror, { metadata: { namespace, name }, spec: { size: 1 } });
    await create('careless');
    await expect.poll(() => child.logs.join()).toMatch(/careless.*did not await.*Not Valid/);
    await create('hasty');
    await expect.poll(() => child.logs.join()).toMatch(/hasty.*did not await.*forbidden/);
    expect((await cluster.client.get(Mirror, { namespace, name: 'hasty' })).status?.observedGeneration).toBeUndefined();
    const { metadata } = await create('fine');
    await expect.poll(() => cluster.client.get(Mirror, metadata)).toMatchObject({ status: { size: 1 } });
    expect(
      (await cluster.client.get(Mirror, { namespace, name: 'careless' })).status?.observedGeneration,
    ).toBeUndefined();
  });
});

test.each(['when', 'map'])('a %s that throws loses no event', async (part) => {
  const fail = () => {
    throw new Error('oops');
  };
  const source = part === 'map' ? watch(Secret, fail) : watch(Secret, ({ metadata }) => [metadata], { when: fail });
  const { ref, create, read, running } = await runGadgets(cluster, {
    watches: [source],
    reconcile: (_, { cache, status }) => status.set({ note: cache.get(Secret, ref)?.metadata.labels.note }),
  });
  await cluster.client.create(Secret, { metadata: { ...ref, labels: { note: 'first' } } });
  await create();
  await expect.poll(() => read()).toMatchObject({ status: { note: 'first' } });
  await cluster.client.patch(Secret, ref, { metadata: { labels: { note: 'second' } } });
  await expect.poll(() => read()).toMatchObject({ status: { note: 'second' } });
  expect(logsOf(running, 'error')[0]).toMatchObject({ controller: 'gadget', kind: 'Secret', msg: text(part) });
});

describe('status', () => {
  test('a bad field or condition loses nothing else, and is named', async () => {
    let runs = 0;
    const { create, read, condition } = await runGadgets(cluster, {
      reconcile(_, { status }) {
        runs++;
        status.set({ note: 5, theirs: 'kept' });
        status.condition({ ...READY, type: 'Good' });
        status.condition({ ...READY, type: 'Bad', lastTransitionTime: 'yesterday' });
      },
    });
    await create();
    await condition('ReconcileError').toMatchObject({ message: text('note: Invalid value') });
    const [stored, runsSoFar] = [await read(), runs];
    expect(stored.status).toEqual({
      theirs: 'kept',
      conditions: ['Good', 'ReconcileError'].map((type) => expect.objectContaining({ type })),
    });
    await expect.poll(() => runs).toBeGreaterThan(runsSoFar + 1);
    expect(await read()).toEqual(stored);
  });

  test('a refusal reads the same each time, though the server lists its causes in any order', async () => {
    await cluster.install(Gadget);
    const metadata = { namespace: await cluster.namespace(), name: 'one' };
    await cluster.client.create(Gadget, { metadata, spec: { size: 1 } });
    const status = { note: 5, theirs: 6, observedGeneration: 'x' };
    const refusal = () => cluster.client.patch(Gadget, metadata, { status }, { subresource: 'status' }).catch((e) => e);
    const errors = await Promise.all(Array.from({ length: 30 }, refusal));
    expect([...new Set(errors.map(({ message }) => message))]).toEqual([
      expect.stringMatching(/"one" is invalid: \[(status\.|)note: .*, \1observedGeneration: .*, \1theirs: .*\]$/),
    ]);
    expect(new Set(errors.map((error) => JSON.stringify(error.details))).size).toBe(1);
  });

  test('an unknown field draws one warning', async () => {
    const { create, read, running } = await runGadgets(cluster, {
      reconcile: (_, { status }) => status.set({ ntoe: 'x' }),
    });
    await Promise.all([create('one'), create('two')]);
    for (const name of ['one', 'two']) await expect.poll(() => read(name)).toHaveProperty('status');
    await running.settled();
    expect(logsOf(running, 'warn')).toMatchObject([{ controller: 'gadget', msg: text('unknown field "status.ntoe"') }]);
  });

  test('changing a cached list throws, and the generation is not observed', async () => {
    const Diary = defineResource({
      ...Gadget.definition,
      kind: 'Diary',
      status: z.object({ seen: z.array(z.int()), observedGeneration: z.int(), conditions: conditionsSchema }).partial(),
    });
    const { ref, create, read, condition } = await runGadgets(cluster, {
      for: Diary,
      reconcile(diary, { status }) {
        const seen = diary.status?.seen ?? [];
        seen.push(diary.spec.size);
        status.set({ seen });
      },
    });
    await create();
    await expect.poll(() => read()).toMatchObject({ status: { seen: [1] } });
    await cluster.client.patch(Diary, ref, { spec: { size: 2 } });
    await condition('ReconcileError').toMatchObject({ message: text('read-only: change a copy') });
    expect((await read()).status).toMatchObject({ seen: [1], observedGeneration: 1 });
  });
});

test("a miss in an owned kind's cache stops the reconcile if the object exists, and not if it does not", async () => {
  const { namespace, create, read, condition } = await runGadgets(cluster, {
    owns: [Secret, ConfigMap],
    async reconcile({ metadata: { namespace, name } }, { cache, apply, status }) {
      status.set({ note: cache.get(Secret, { namespace, name }) ? 'found' : 'missing' });
      await apply(ConfigMap, { metadata: { name } });
    },
  });
  await cluster.client.create(Secret, { metadata: { namespace, name: 'one' } });
  await Promise.all([create('one'), create('two')]);
  await condition('ReconcileError').toMatchObject({ message: text("Add Secret to the controller's reads") });
  expect((await read()).status.note).toBeUndefined();
  expect(await cluster.client.get(ConfigMap, { namespace, name: 'one' })).toBeUndefined();
  await expect.poll(() => read('two')).toMatchObject({ status: { note: 'missing', observedGeneration: 1 } });
});

test('a miss is no mistake where the controller also reads that kind by its fields', async () => {
  const { ref, create, read } = await runGadgets(cluster, {
    owns: [Secret],
    reads: [{ kind: Secret, filter: { fields: { type: 'kubernetes.io/tls' } } }],
    reconcile: ({ metadata }, { cache, status }) => status.set({ note: cache.get(Secret, metadata)?.type ?? 'none' }),
  });
  await cluster.client.create(Secret, { metadata: ref });
  await create();
  await expect.poll(() => read()).toMatchObject({ status: { note: 'none', observedGeneration: 1 } });
});

test('a secret setting that an error quotes reaches neither status, an Event nor the log', async () => {
  const namespace = await cluster.namespace();
  const controllers = [defineController({ for: Gadget, reconcile() {} })];
  const { context } = await cluster.authorize(defineOperator({ name: 'leaky', controllers }));
  const script = `${import.meta.dirname}/leaky-process.fixture.ts`;
  const child = await cluster.spawn([script, `--watch-namespace=${namespace}`], context);
  const { metadata } = await cluster.client.create(Gadget, { metadata: { namespace, name: 'one' }, spec: { size: 1 } });
  const shown = [
    () => cluster.client.get(Gadget, metadata).then(JSON.stringify),
    () => cluster.client.list(Event, { namespace }).then(JSON.stringify),
    () => child.logs.join(),
  ];
  await expect.poll(shown[1]).toContain('with (hidden)');
  for (const read of shown) {
    await expect.poll(read).toContain('refused: GET /?key=(hidden)');
    expect(await read()).not.toContain('hunter2');
  }
});

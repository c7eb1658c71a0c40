import { crdOf, defineResource, generationChanged, jsonEqual, metadataOnly, watch, z } from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test, vi } from 'vitest';
import { Gadget, runGadgets } from './gadget.fixture.ts';

const cluster = useControlPlane();

const FINALIZER = 'example.com/ours';
const text = (part) => expect.stringContaining(part);

/** A controller with a finalizer, and an object that it holds. */
async function held(controller, cleanUp = vi.fn()) {
  const gadgets = await runGadgets(cluster, { reconcile() {}, finalizer: { name: FINALIZER, cleanUp }, ...controller });
  const finalizers = (name) => expect.poll(async () => (await gadgets.read(name)).metadata.finalizers);
  await gadgets.create('one', { size: 1 }, { shard: 'a' });
  await finalizers().toEqual([FINALIZER]);
  const relabel = (shard) => cluster.client.patch(Gadget, gadgets.ref, { metadata: { labels: { shard } } });
  const gone = () => expect.poll(() => gadgets.read()).toBeUndefined();
  return { ...gadgets, cleanUp, finalizers, relabel, gone };
}

test('a when that compares specs hides neither the deletion nor the loss of the finalizer', async () => {
  const { ref, finalizers, gone, cleanUp } = await held({ when: (old, now) => !jsonEqual(old.spec, now.spec) });
  await cluster.client.patch(Gadget, ref, { metadata: { finalizers: null } });
  await finalizers().toEqual([FINALIZER]);
  await cluster.client.delete(Gadget, ref);
  await gone();
  expect(cleanUp).toHaveBeenCalledOnce();
});

test.each([ConfigMap, metadataOnly(Secret)])('generationChanged sees new data in a $kind', async (kind) => {
  const { ref, create, read } = await runGadgets(cluster, {
    watches: [watch(kind, ({ metadata }) => [metadata], { when: generationChanged })],
    reconcile: (_, { cache, status }) => status.set({ note: cache.get(kind, ref)?.metadata.resourceVersion }),
  });
  const seen = ({ metadata }) => expect.poll(async () => (await read()).status?.note).toBe(metadata.resourceVersion);
  await create();
  await seen(await cluster.client.create(kind, { metadata: ref, data: { key: 'YQ==' } }));
  await seen(await cluster.client.patch(kind, ref, { data: { key: 'Yg==' } }));
});

describe('an object that leaves the selector', () => {
  const shard = (name) => ({ filter: { selector: { matchLabels: { shard: name } } } });

  test.each(['running', 'down'])('while the operator is %s is let go, with no clean-up', async (state) => {
    const { running, start, relabel, finalizers, cleanUp } = await held(shard('a'));
    if (state === 'down') await running.stop();
    await relabel(null);
    if (state === 'down') await start();
    await finalizers().toBeUndefined();
    expect(cleanUp).not.toHaveBeenCalled();
  });

  test('and is deleted while the operator is down is cleaned up', async () => {
    const { ref, running, start, relabel, gone, cleanUp } = await held(shard('a'));
    await running.stop();
    await relabel(null);
    await cluster.client.delete(Gadget, ref);
    await start();
    await gone();
    expect(cleanUp).toHaveBeenCalledOnce();
  });

  test('with a finalizer of unknown origin is let go only if it has no value of the label', async () => {
    const { namespace, running, start, finalizers } = await held(shard('a'));
    await running.stop();
    for (const [name, labels] of Object.entries({ plain: {}, other: { shard: 'b' } })) {
      const metadata = { namespace, name, labels, finalizers: [FINALIZER] };
      await cluster.client.create(Gadget, { metadata, spec: { size: 1 } });
    }
    const restarted = await start();
    await finalizers('plain').toBeUndefined();
    await expect.poll(() => restarted.logs.join()).toMatch(/other.*is left to the controller/);
    await finalizers('other').toEqual([FINALIZER]);
  });

  test('is let go after the selector has been widened', async () => {
    const { namespace, running, relabel, finalizers } = await held(shard('a'));
    await running.stop();
    const filter = { selector: { matchExpressions: [{ key: 'shard', operator: 'In', values: ['a', 'b'] }] } };
    const controller = { filter, reconcile() {}, finalizer: { name: FINALIZER, cleanUp() {} } };
    await runGadgets(cluster, controller, { namespaces: [namespace] });
    await relabel('c');
    await finalizers().toBeUndefined();
  });

  test("is not another selector's object, whose finalizer has the same name", async () => {
    const { namespace, running, finalizers } = await held(shard('a'));
    await running.stop();
    const controller = { ...shard('b'), reconcile() {}, finalizer: { name: FINALIZER, cleanUp() {} } };
    const other = await runGadgets(cluster, controller, { namespaces: [namespace] });
    await expect.poll(() => other.running.logs.join()).toContain('left to the controller whose selector covers');
    await finalizers().toEqual([FINALIZER]);
  });
});

test('a clean-up that throws has a condition and an Event', async () => {
  const { ref, condition, warnings } = await held({}, () => Promise.reject(new Error('the bucket is not empty')));
  await cluster.client.delete(Gadget, ref);
  await condition('ReconcileError').toMatchObject({ status: 'True', message: 'the bucket is not empty' });
  await expect.poll(warnings).toMatchObject([{ message: 'the bucket is not empty' }]);
});

describe('under a looser CRD', () => {
  async function loosely(cleanUp, spec) {
    const gadgets = await held({}, cleanUp);
    await cluster.apply(crdOf(defineResource({ ...Gadget.definition, spec: z.looseObject({}) })));
    const edit = (fields) => cluster.client.patch(Gadget, gadgets.ref, { spec: fields });
    await expect.poll(async () => (await edit({ colour: null, ...spec })).spec).toEqual(spec);
    await cluster.client.delete(Gadget, gadgets.ref);
    return { ...gadgets, edit };
  }

  test('a clean-up waits for a valid spec, and gets its defaults', async () => {
    const specs = [];
    const { condition, edit, gone } = await loosely(({ spec }) => void specs.push(spec), { size: 'large' });
    await condition('InvalidSpec').toMatchObject({ message: text('cannot be cleaned up until') });
    await edit({ size: 2 });
    await gone();
    expect(specs).toEqual([{ size: 2, colour: 'grey' }]);
  });

  test('one that needs no spec finishes, and an object that was never valid is not held', async () => {
    const { gone, create, condition, read } = await loosely(() => {}, { size: 'large' });
    await gone();
    await create('two', { size: 'large' });
    await condition('InvalidSpec', 'two').toBeDefined();
    expect((await read('two')).metadata.finalizers).toBeUndefined();
  });
});

describe('a retired finalizer', () => {
  const [OLD, THEIRS] = ['example.com/old', 'example.com/theirs'];

  /** Starts a controller on objects that an earlier version left. Those named `going` are being deleted. */
  async function upgraded(controller, objects) {
    const gadgets = await runGadgets(cluster, { reconcile() {}, retiredFinalizers: [OLD], ...controller });
    await gadgets.running.stop();
    const { namespace } = gadgets;
    for (const [name, finalizers, labels] of objects) {
      await cluster.client.create(Gadget, { metadata: { namespace, name, finalizers, labels }, spec: { size: 1 } });
      if (name.startsWith('going')) await cluster.client.delete(Gadget, { namespace, name });
    }
    const finalizers = async () =>
      Object.fromEntries(
        (await cluster.client.list(Gadget, { namespace })).map(({ metadata }) => [metadata.name, metadata.finalizers]),
      );
    return { running: await gadgets.start(), finalizers };
  }

  test('holds a deletion until the clean-up succeeds, and goes together with the new name', async () => {
    const cleanUp = vi.fn(() => Promise.reject(new Error('not yet')));
    const { finalizers } = await upgraded({ finalizer: { name: FINALIZER, cleanUp } }, [
      ['going-old', [OLD]],
      ['going-both', [OLD, THEIRS, FINALIZER]],
      ['both', [FINALIZER, OLD]],
    ]);
    await expect.poll(() => cleanUp.mock.calls.length).toBeGreaterThan(4);
    expect(await finalizers()).toMatchObject({ 'going-old': [OLD], 'going-both': [OLD, THEIRS, FINALIZER] });
    cleanUp.mockResolvedValue(undefined);
    await expect.poll(finalizers).toEqual({ 'going-both': [THEIRS], both: [FINALIZER] });
  });

  test('is only removed by a controller that has none', async () => {
    const forget = vi.fn();
    const { running, finalizers } = await upgraded({ forget }, [
      ['going-old', [OLD]],
      ['going-shared', [OLD, THEIRS]],
      ['kept', [THEIRS, OLD]],
    ]);
    await expect.poll(finalizers).toEqual({ 'going-shared': [THEIRS], kept: [THEIRS] });
    await running.expectIdle();
    expect(forget.mock.calls.map(([{ name }]) => name)).toContain('going-old');
  });

  test("is settled on objects that have left the selector, but not on another shard's", async () => {
    const cleanUp = vi.fn();
    const filter = { selector: { matchLabels: { shard: 'a' } } };
    const { running, finalizers } = await upgraded({ filter, finalizer: { name: FINALIZER, cleanUp } }, [
      ['going-left', [OLD]],
      ['left', [OLD, THEIRS]],
      ['elsewhere', [OLD], { shard: 'b' }],
    ]);
    await expect.poll(finalizers).toEqual({ left: [THEIRS], elsewhere: [OLD] });
    await running.settled();
    expect((await finalizers()).elsewhere).toEqual([OLD]);
    expect(cleanUp.mock.calls.map(([{ metadata }]) => metadata.name)).toEqual(['going-left']);
  });
});

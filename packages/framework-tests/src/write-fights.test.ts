import { ConfigMap } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { Gadget, logsOf, runGadgets, testSignal } from './gadget.fixture.ts';

const cluster = useControlPlane();

const mirror = {
  owns: [ConfigMap],
  async reconcile({ metadata: { name }, spec }, { apply, status }) {
    await apply(ConfigMap, { metadata: { name }, data: { size: String(spec.size) } });
    status.set({ note: 'ours' });
  },
};

/** Answers each change to an object at once, as a rival controller would. */
async function rival(kind, ref, answer) {
  const client = cluster.client.scoped({ signal: testSignal() });
  const onEvent = ({ type, object }) => {
    if (type === 'ADDED' || type === 'MODIFIED') answer(client, object)?.catch(() => {});
  };
  const { resourceVersion } = await client.snapshot(kind, ref);
  client.watch(kind, { ...ref, resourceVersion }, onEvent).catch(() => {});
}

test.each([
  ['a field', ConfigMap, (client, { metadata }) => client.patch(ConfigMap, metadata, { data: { size: 'theirs' } })],
  ['existence', ConfigMap, (client, { metadata }) => client.delete(ConfigMap, metadata)],
  [
    'status',
    Gadget,
    (client, { metadata }) => client.patch(Gadget, metadata, { status: { note: 'theirs' } }, { subresource: 'status' }),
  ],
])('a fight over %s is reported once and slowed, and an edit does not wait for it', async (_, kind, answer) => {
  const { ref, create, read, running, warnings } = await runGadgets(cluster, mirror);
  await rival(kind, ref, answer);
  await create();
  const message = expect.stringContaining(`keep changing ${kind.kind} ${ref.namespace}/one`);
  await expect.poll(warnings).toMatchObject([{ reason: 'WriteFight', message }]);
  // A fight at full speed never comes to rest.
  await running.settled();
  await cluster.client.patch(Gadget, ref, { spec: { size: 2 } });
  await expect.poll(async () => (await read()).status.observedGeneration).toBe(2);
  expect(await running.writes()).toBeLessThan(40);
  expect(logsOf(running, 'warn')).toMatchObject([{ controller: 'gadget', msg: message }]);
});

test('many edits in a row are no fight', async () => {
  const { ref, create, read, running } = await runGadgets(cluster, mirror);
  await create();
  for (let size = 2; size < 30; size++) {
    await cluster.client.patch(Gadget, ref, { spec: { size } });
    await expect.poll(async () => (await read()).status?.observedGeneration).toBe(size);
  }
  expect(logsOf(running, 'warn')).toEqual([]);
});

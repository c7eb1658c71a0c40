import { join } from 'node:path';
import { defineResource, Discovery, z } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import { program, run, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { Daemon, daemonOperator } from './kubernetes-types.ts';
import { Worker, workerOperator } from './scale.ts';
import { Notice, noticeOperator } from './union.ts';

const cluster = useControlPlane();
const metadata = { name: 'one', namespace: 'default' };
const get = (kind) => cluster.client.get(kind, metadata);
async function kubectl(...args) {
  const { kubeconfig, folder } = cluster.started;
  return run([await program('kubectl'), '--kubeconfig', kubeconfig, '--cache-dir', join(folder, 'kubectl'), ...args]);
}

beforeAll(() => cluster.install(Worker, Daemon, Notice));

test('kubectl scales a Worker, and an autoscaler sees its replicas and selector', async () => {
  await cluster.run(workerOperator);
  await cluster.client.create(Worker, { metadata, spec: { image: 'worker' } });
  await kubectl('scale', 'worker/one', '--replicas=3');
  await expect
    .poll(() =>
      cluster.client.request({
        method: 'GET',
        path: `/apis/${Worker.apiVersion}/namespaces/default/workers/one/scale`,
      }),
    )
    .toMatchObject({ spec: { replicas: 3 }, status: { replicas: 3, selector: 'topics.example.com/worker=one' } });
});

test("a Daemon's resources reach its pods, and a misspelt field is refused", async () => {
  await cluster.run(daemonOperator);
  const ref = { ...metadata, name: 'daemon' };
  const applied = (resources) =>
    cluster.client.apply(Daemon, { metadata: ref, spec: { image: 'daemon', resources } }, { fieldManager: 'test' });
  await expect(applied({ limts: { cpu: 0.5 } })).rejects.toThrow('.spec.resources.limts');
  await applied({ limits: { cpu: 0.5 } });
  await expect
    .poll(async () => (await cluster.client.get(Deployment, ref))?.spec.template.spec.containers[0].resources)
    .toEqual({ limits: { cpu: '500m' } });
});

test('a Notice has the fields of its type', async () => {
  await cluster.run(noticeOperator);
  const create = (name, spec) => cluster.client.create(Notice, { metadata: { ...metadata, name }, spec });
  await expect(create('bad', { type: 'Mail' })).rejects.toThrow('spec.address: Required value');
  await create('one', { type: 'Chat' });
  await create('two', { type: 'Mail', address: 'a@example.com' });
  await expect.poll(async () => (await get(Notice)).status).toEqual({ target: '#general' });
});

test('kubectl selects by a selectable field from Kubernetes 1.31, and an older server refuses', async () => {
  const Letter = defineResource({
    group: 'topics.example.com',
    version: 'v1',
    kind: 'Letter',
    spec: z.discriminatedUnion('type', [z.object({ type: z.literal('Mail') }), z.object({ type: z.literal('Chat') })]),
    selectableFields: ['.spec.type'],
  });
  async function select() {
    await cluster.install(Letter);
    for (const type of ['Mail', 'Chat'])
      await cluster.client.create(Letter, { metadata: { ...metadata, name: type.toLowerCase() }, spec: { type } });
    return (await kubectl('get', 'letters', '--field-selector=spec.type=Mail', '--output=name')).trim();
  }
  if (/^v1\.(29|30)\./.test(await new Discovery(cluster.client).serverVersion()))
    await expect(select()).rejects.toThrow(/selectableFields|field label not supported/);
  else expect(await select()).toBe('letter.topics.example.com/mail');
});

import { join } from 'node:path';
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

test('a Notice has the fields of its type, and can be selected by that', async () => {
  await cluster.run(noticeOperator);
  const create = (name, spec) => cluster.client.create(Notice, { metadata: { ...metadata, name }, spec });
  await expect(create('bad', { type: 'Mail' })).rejects.toThrow('spec.address: Required value');
  await create('one', { type: 'Chat' });
  await create('two', { type: 'Mail', address: 'a@example.com' });
  await expect.poll(async () => (await get(Notice)).status).toEqual({ target: '#general' });
  const selected = await kubectl('get', 'notices', '--field-selector=spec.type=Mail', '--output=name');
  expect(selected.trim()).toBe('notice.topics.example.com/two');
});

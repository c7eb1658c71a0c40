import { ConfigMap, Deployment, Pod, PodDisruptionBudget } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { Preview, previewOperator } from './delete-by-selector.ts';
import { Drain, drainOperator } from './eviction.ts';
import { Census, censusOperator } from './field-selector.ts';
import { Tuning, tuningOperator } from './patches.ts';

const cluster = useControlPlane();
const containers = [{ name: 'main', image: 'app' }];
const labels = { app: 'a' };
const read = (kind) => expect.poll(() => cluster.client.get(kind, metadata));
let metadata;

beforeAll(() => cluster.install(Census, Drain, Preview, Tuning));
beforeEach(async () => {
  metadata = { namespace: await cluster.namespace(), name: 'one' };
});

test('a Census counts a pod only while it runs', async () => {
  await cluster.run(censusOperator);
  await cluster.client.create(Census, { metadata });
  await cluster.client.create(Pod, { metadata, spec: { containers } });
  await read(Census).toMatchObject({ status: { running: 1 } });
  await cluster.client.patch(Pod, metadata, { status: { phase: 'Failed' } }, { subresource: 'status' });
  await read(Census).toMatchObject({ status: { running: 0 } });
});

test('a Drain waits for a disruption budget', async () => {
  const { client } = cluster;
  await cluster.run(drainOperator);
  await client.create(Pod, { metadata: { ...metadata, labels }, spec: { containers, nodeName: 'a' } });
  await client.create(PodDisruptionBudget, { metadata, spec: { minAvailable: 1, selector: { matchLabels: labels } } });
  await read(PodDisruptionBudget).toMatchObject({ status: { currentHealthy: 1 } });
  await client.create(Drain, { metadata, spec: { node: 'a' } });
  await read(Drain).toMatchObject({ status: { blockedBy: expect.stringContaining('budget one needs 1 healthy') } });
  await client.delete(PodDisruptionBudget, metadata);
  await read(Pod).toBeUndefined();
});

test('a Preview takes along only what is labelled for it', async () => {
  const { client } = cluster;
  await cluster.run(previewOperator);
  const preview = await client.create(Preview, { metadata });
  const labelled = (name, uid) => ({ metadata: { ...metadata, name, labels: { 'topics.example.com/preview': uid } } });
  await client.create(ConfigMap, labelled('one', preview.metadata.uid));
  const other = await client.create(ConfigMap, labelled('other', 'another'));
  await read(Preview).toMatchObject({ metadata: { finalizers: [expect.any(String)] } });
  await client.delete(Preview, metadata);
  await read(Preview).toBeUndefined();
  expect([await client.get(ConfigMap, metadata), await client.get(ConfigMap, other.metadata)]).toEqual([
    undefined,
    other,
  ]);
});

test('a Tuning edits one container and keeps the other', async () => {
  await cluster.run(tuningOperator);
  const side = { name: 'side', image: 'side' };
  const template = { metadata: { labels }, spec: { containers: [...containers, side] } };
  await cluster.client.create(Deployment, {
    metadata,
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  });
  await cluster.client.create(Tuning, { metadata, spec: { image: 'app:2', arg: '-v' } });
  const tuned = (args) => ({ spec: { template: { spec: { containers: [{ image: 'app:2', args }, side] } } } });
  await read(Deployment).toMatchObject(tuned(['-v']));
  await cluster.client.patch(Tuning, metadata, { spec: { arg: '-x' } });
  await read(Deployment).toMatchObject(tuned(['-v', '-x']));
});

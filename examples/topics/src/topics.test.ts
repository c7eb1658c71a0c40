import { crdOf, defineResource, opaque } from '@ballast/framework';
import { ConfigMap, CustomResourceDefinition, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { Bucket, bucketOperator } from './finalizer.ts';
import { Banner, bannerOperator } from './mapped-watch.ts';
import { Keyring, keyringOperator, SecretMetadata } from './metadata-only.ts';
import { Exporter, exporterOperator, ServiceMonitor } from './optional-kind.ts';

const cluster = useControlPlane();
const statusOf = (kind, ref) => expect.poll(async () => (await cluster.client.get(kind, ref)).status ?? {});
let namespace;

beforeAll(async () => {
  await cluster.install(Bucket, Banner, Exporter, Keyring);
  namespace = await cluster.namespace();
});

test('a Bucket stays until its storage has been removed', async () => {
  const quotas = new Map();
  const provider = { isDown: true, refusals: 0 };
  await cluster.run(
    bucketOperator({
      async ensure(id, quota) {
        quotas.set(id, quota);
      },
      async remove(id) {
        if (provider.isDown) throw new Error(`refusal ${++provider.refusals}`);
        quotas.delete(id);
      },
    }),
  );
  const { metadata } = await cluster.client.create(Bucket, {
    metadata: { name: 'photos', namespace },
    spec: { quotaGiB: 5 },
  });
  await statusOf(Bucket, metadata).toEqual({ id: `${namespace}/photos` });
  expect([...quotas]).toEqual([[`${namespace}/photos`, 5]]);

  await cluster.client.delete(Bucket, { name: 'photos', namespace });
  await expect.poll(() => provider.refusals).toBeGreaterThan(1);
  expect(await cluster.client.get(Bucket, metadata)).toBeDefined();

  provider.isDown = false;
  await expect.poll(() => cluster.client.get(Bucket, metadata)).toBeUndefined();
  expect(quotas.size).toBe(0);
});

test('a ConfigMap wakes the Banners that name it when it comes, changes and goes', async () => {
  await cluster.run(bannerOperator);
  const [front, back, news] = ['front', 'back', 'news'].map((name) => ({ name, namespace }));
  for (const metadata of [front, back]) await cluster.client.create(Banner, { metadata, spec: { configMap: 'news' } });

  for (const text of ['Open', 'Closed']) {
    await cluster.client.apply(ConfigMap, { metadata: news, data: { text } }, { fieldManager: 'test' });
    for (const banner of [front, back]) await statusOf(Banner, banner).toEqual({ text });
  }
  await cluster.client.delete(ConfigMap, news);
  await statusOf(Banner, front).toEqual({});
});

test('an Exporter is monitored while the CRD is there', async () => {
  await cluster.run(exporterOperator);
  const metadata = { name: 'shop', namespace };
  await cluster.client.create(Exporter, { metadata, spec: { port: 'metrics' } });
  await statusOf(Exporter, metadata).toEqual({ monitored: false });

  const crd = crdOf(defineResource({ ...ServiceMonitor, spec: opaque() }));
  await cluster.apply(crd);
  await statusOf(Exporter, metadata).toEqual({ monitored: true });
  expect(await cluster.client.get(ServiceMonitor, metadata)).toMatchObject({
    spec: { endpoints: [{ port: 'metrics' }] },
  });

  await cluster.client.delete(CustomResourceDefinition, crd.metadata);
  await statusOf(Exporter, metadata).toEqual({ monitored: false });
});

test('a Keyring follows its Secret, whose data is not cached', async () => {
  let cache;
  const peek = { run: async (context) => void (cache = context.cache) };
  await cluster.run({ ...keyringOperator, tasks: [peek] });
  const metadata = { name: 'logins', namespace };
  await cluster.client.create(Keyring, { metadata });

  for (const key of ['first', 'second']) {
    await cluster.client.apply(Secret, { metadata, data: { [key]: btoa('hunter2') } }, { fieldManager: 'test' });
    await statusOf(Keyring, metadata).toMatchObject({ keys: [key] });
  }
  expect(Object.keys(cache.get(SecretMetadata, metadata)).toSorted()).toEqual(['apiVersion', 'kind', 'metadata']);
  await cluster.client.delete(Secret, metadata);
  await statusOf(Keyring, metadata).toEqual({});
});

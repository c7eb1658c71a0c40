import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  applyObject,
  APPLIED_HASH,
  Cache,
  Client,
  connectionTo,
  createLogger,
  defineOperator,
  Discovery,
  Transport,
} from '@ballast/framework';
import { ConfigMap, Deployment, NetworkPolicy, Secret, Service } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeEach, describe, expect, test } from 'vitest';
import { Gadget, testSignal } from './gadget.fixture.ts';

const cluster = useControlPlane();
let namespace;
let metadata;
beforeEach(async () => {
  namespace = await cluster.namespace();
  metadata = { namespace, name: 'one' };
});

describe('client', () => {
  test('errors are typed, and absence is not an error', async () => {
    const { client } = cluster;
    const created = await client.create(ConfigMap, { metadata });
    await expect(client.create(ConfigMap, { metadata })).rejects.toMatchObject({
      status: 409,
      reason: 'AlreadyExists',
    });
    await client.patch(ConfigMap, metadata, { data: { a: '1' } });
    await expect(client.update(ConfigMap, { ...created, data: {} })).rejects.toMatchObject({ reason: 'Conflict' });
    expect(await client.delete(ConfigMap, { ...metadata, uid: 'another' })).toBe(false);
    expect(await client.delete(ConfigMap, created.metadata)).toBe(true);
    expect(await client.delete(ConfigMap, metadata)).toBe(false);
    expect(await client.get(ConfigMap, metadata)).toBeUndefined();
  });

  test('a name cannot change what a path points at', async () => {
    for (const name of ['..', 'a/b', ''])
      await expect(cluster.client.get(ConfigMap, { namespace, name })).rejects.toThrow('not a valid name');
    expect(await cluster.client.get(ConfigMap, { namespace, name: 'a?watch=1' })).toBeUndefined();
  });

  test('no field is renamed or lost', async () => {
    const ingress = [{ from: [{ podSelector: { matchLabels: { a: 'b' } } }] }];
    await cluster.client.create(NetworkPolicy, { metadata, spec: { podSelector: {}, ingress } });
    expect(await cluster.client.list(NetworkPolicy, { namespace })).toMatchObject([
      { kind: 'NetworkPolicy', spec: { ingress } },
    ]);
  });

  test('a list is read over several pages', async () => {
    const names = Array.from({ length: 520 }, (_, index) => `secret-${index}`);
    for (let at = 0; at < names.length; at += 20) {
      await Promise.all(
        names.slice(at, at + 20).map((name) => cluster.client.create(Secret, { metadata: { namespace, name } })),
      );
    }
    expect((await cluster.client.list(Secret, { namespace })).map((secret) => secret.metadata.name).sort()).toEqual(
      names.sort(),
    );
  });

  test('discovery finds a kind that arrives later', async () => {
    const discovery = new Discovery(cluster.client);
    expect(await discovery.find(Deployment)).toMatchObject({ plural: 'deployments', namespaced: true });
    expect(await discovery.find(Gadget)).toBeUndefined();
    await cluster.install(Gadget);
    await expect.poll(() => discovery.find(Gadget)).toMatchObject({ plural: 'gadgets' });
  });

  test('a rotated token is picked up on the first 401', async () => {
    const { context } = await cluster.authorize(defineOperator({ name: 'rotating', controllers: [] }));
    const tokenFile = join(cluster.started.folder, 'token');
    writeFileSync(tokenFile, 'expired');
    const discovery = new Discovery(new Client(new Transport(connectionTo({ ...context, user: { tokenFile } }))));
    await expect(discovery.find(Deployment)).rejects.toMatchObject({ status: 401 });
    writeFileSync(tokenFile, context.user.token);
    expect(await discovery.find(Deployment)).toBeDefined();
  });
});

describe('cache', () => {
  async function startCache(kind, filter) {
    const signal = testSignal();
    const cache = new Cache(createLogger('silent'), [namespace]);
    cache.include(kind, filter);
    void cache.run(cluster.client, signal);
    await cache.synced(signal);
    return { cache, client: cluster.client.scoped({ afterWrite: cache.observe }) };
  }

  test('every read sees the write before it', async () => {
    const { cache, client } = await startCache(ConfigMap, { selector: { matchLabels: { ours: 'yes' } } });
    for (let round = 0; round < 20; round++) {
      const created = await client.create(ConfigMap, { metadata: { ...metadata, labels: { ours: 'yes' } } });
      expect(cache.get(ConfigMap, metadata)).toEqual(created);
      await client.patch(ConfigMap, metadata, { metadata: { labels: { ours: 'no' } } });
      expect(cache.list(ConfigMap)).toEqual([]);
      const back = await client.patch(ConfigMap, metadata, {
        metadata: { labels: { ours: 'yes' }, finalizers: round % 2 ? ['a.b/c'] : [] },
      });
      expect(cache.list(ConfigMap, { namespace })).toEqual([back]);
      await client.delete(ConfigMap, metadata);
      if (round % 2) {
        expect(cache.get(ConfigMap, metadata).metadata.deletionTimestamp).toBeDefined();
        await client.patch(ConfigMap, metadata, { metadata: { finalizers: [] } });
      }
      expect(cache.get(ConfigMap, metadata)).toBeUndefined();
    }
  });

  test('subscribers share one informer, a late one hears of what is cached, and one that throws harms no other', async () => {
    await cluster.client.create(Secret, { metadata });
    const { cache } = await startCache(Secret);
    expect(cache.include(Secret)).toHaveLength(1);
    expect(cache.include(Secret)[0]).toBe(cache.include(Secret, {})[0]);
    const heard = [];
    cache.subscribe(Secret, {}, () => expect.fail('a faulty handler'));
    cache.subscribe(Secret, {}, ({ previous, current }) => heard.push([Boolean(previous), Boolean(current)]));
    await cluster.client.patch(Secret, metadata, { metadata: { labels: { a: 'b' } } });
    await cluster.client.delete(Secret, metadata);
    await expect
      .poll(() => heard)
      .toEqual([
        [false, true],
        [true, true],
        [true, false],
      ]);
  });

  test('reading a kind that is not cached says what to do', async () => {
    const { cache } = await startCache(Secret);
    expect(() => cache.list(Service)).toThrow(
      "Service is not cached. Add it to a controller's owns, watches or reads.",
    );
  });
});

describe('apply', () => {
  let writes;
  const apply = (kind, draft, options) => {
    const client = cluster.client.scoped({ beforeWrite: () => writes++ });
    return applyObject({ client, fieldManager: 'ours' }, kind, { metadata, ...draft }, options);
  };
  const deployment = (container = {}) => ({
    spec: {
      replicas: 0,
      selector: { matchLabels: { a: 'b' } },
      template: {
        metadata: { labels: { a: 'b' }, annotations: {} },
        spec: { containers: [{ name: 'main', image: 'one', ...container }] },
      },
    },
  });
  beforeEach(() => {
    writes = 0;
  });

  test('sends nothing the second time, whatever the server normalised', async () => {
    const draft = deployment({
      args: [],
      workingDir: '',
      env: [{ name: 'A', value: '' }],
      resources: { limits: { cpu: '0.5', memory: '1024Mi' } },
    });
    expect((await apply(Deployment, draft)).changed).toBe(true);
    expect((await apply(Deployment, draft)).changed).toBe(false);
    expect(writes).toBe(1);
  });

  test("restores our fields, removes those that we dropped, and keeps others'", async () => {
    await apply(ConfigMap, { data: { kept: '1', dropped: '1' } });
    await cluster.client.patch(ConfigMap, metadata, { metadata: { labels: { theirs: '1' } }, data: { theirs: '1' } });
    expect((await apply(ConfigMap, { data: { kept: '1', dropped: '1' } })).changed).toBe(false);
    expect((await apply(ConfigMap, { data: { kept: '1' } })).object.data).toEqual({ kept: '1', theirs: '1' });
    await cluster.client.patch(ConfigMap, metadata, { data: { kept: 'edited' } });
    const { object } = await apply(ConfigMap, { data: { kept: '1' } });
    expect(object).toMatchObject({ metadata: { labels: { theirs: '1' } }, data: { kept: '1', theirs: '1' } });
    expect(writes).toBe(3);
  });

  test('keeps what the server assigned', async () => {
    const { object } = await apply(Service, { spec: { type: 'NodePort', ports: [{ port: 80 }] } });
    const after = await apply(Service, { spec: { type: 'NodePort', ports: [{ port: 80 }], selector: { a: 'b' } } });
    expect(after.object.spec).toMatchObject({ clusterIP: object.spec.clusterIP, ports: object.spec.ports });
  });

  test('a generation other than the recorded one causes a write', async () => {
    await apply(Deployment, deployment());
    const settled = async () => (await cluster.client.get(Deployment, metadata)).status.observedGeneration;
    await expect.poll(settled).toBe(1);
    await apply(Deployment, deployment(), { lastGeneration: 1 });
    expect(writes).toBe(1);
    await apply(Deployment, deployment(), { lastGeneration: -1 });
    expect(writes).toBe(2);
  });

  test("a Secret's values reach data, and leave no trace in its metadata", async () => {
    const first = await apply(Secret, { stringData: { password: 'one', dropped: 'x' } });
    const second = await apply(Secret, { stringData: { password: 'two', dropped: 'x' } });
    expect(second.object.data.password).toBe(btoa('two'));
    expect(second.object.metadata.annotations[APPLIED_HASH]).toBe(first.object.metadata.annotations[APPLIED_HASH]);
    expect((await apply(Secret, { stringData: { password: 'two' } })).object.data).toEqual({ password: btoa('two') });
    await apply(Secret, { stringData: { password: 'two' } });
    expect(writes).toBe(3);
    await expect(apply(Secret, { data: { a: btoa('1') }, stringData: { a: '2' } })).rejects.toThrow(
      'disagree about "a"',
    );
  });
});

test('a delete with a resource version spares an object that has changed since', async () => {
  const read = (await cluster.client.create(ConfigMap, { metadata })).metadata;
  const latest = (await cluster.client.patch(ConfigMap, metadata, { data: { a: 'b' } })).metadata;
  const deleteAt = ({ resourceVersion }) => cluster.client.delete(ConfigMap, read, { resourceVersion });
  await expect(deleteAt(read)).rejects.toMatchObject({ status: 409 });
  expect(await deleteAt(latest)).toBe(true);
});

import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import {
  Client,
  connectionTo,
  crdOf,
  createLogger,
  defineController,
  defineOperator,
  defineResource,
  Discovery,
  listen,
  metadataOnly,
  optional,
  Transport,
  watch,
  z,
} from '@ballast/framework';
import * as builtIn from '@ballast/framework/kinds';
import { ConfigMap, CustomResourceDefinition, Namespace, Secret } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { Gadget, runGadgets } from './gadget.fixture.ts';

const cluster = useControlPlane();

const resource = (kind) => defineResource({ group: 'late.example.com', version: 'v1', kind, spec: z.object({}) });
const clientWith = (change, options) => {
  const { context } = cluster.client.connection;
  const client = new Client(
    new Transport(connectionTo({ ...context, cluster: { ...context.cluster, ...change } }), options),
  );
  onTestFinished(() => client.close());
  return client;
};

test('the built-in kinds are those that the API server serves', async () => {
  const discovery = new Discovery(cluster.client);
  const minor = Number((await discovery.serverVersion()).split('.')[1]);
  const later = [
    [30, /^ValidatingAdmissionPolicy/],
    [33, /^(IPAddress|ServiceCIDR)$/],
    [34, /^(DeviceClass|ResourceClaim|ResourceSlice|VolumeAttributesClass)/],
  ];
  const isDue = ({ kind }) => !later.some(([since, names]) => minor < since && names.test(kind));
  const facts = (kinds) => kinds.map((one) => [one.apiVersion, one.kind, one.plural, one.namespaced].join()).sort();
  const served = (await discovery.allKinds()).filter(({ group }) => !group.endsWith('example.com'));
  expect(facts(Object.values(builtIn).filter((kind) => !kind.optional && isDue(kind)))).toEqual(facts(served));
  expect([builtIn.Event.group, builtIn.EventsV1Event.group]).toEqual(['', 'events.k8s.io']);
});

test('a child of an optional kind is made when its CRD comes, and again after it has gone and come back', async () => {
  const Route = resource('Route');
  const { ref, create, read } = await runGadgets(cluster, {
    owns: [optional(Route)],
    async reconcile({ metadata: { name } }, { apply, cache, status }) {
      if (cache.serves(Route)) await apply(Route, { metadata: { name }, spec: {} });
      status.set({ note: `${cache.list(Route).length} routes` });
    },
  });
  await create();
  for (let round = 0; round < 2; round++) {
    await expect.poll(() => read()).toMatchObject({ status: { note: '0 routes' } });
    await cluster.install(Route);
    await expect.poll(() => cluster.client.get(Route, ref)).toBeDefined();
    await expect.poll(() => read()).toMatchObject({ status: { note: '1 routes' } });
    await cluster.client.delete(CustomResourceDefinition, { name: 'routes.late.example.com' });
    await expect
      .poll(() => cluster.client.get(CustomResourceDefinition, { name: 'routes.late.example.com' }))
      .toBeUndefined();
  }
});

test('a kind that is needed and missing is named in the log, and fails the start in the end', async () => {
  const controllers = [defineController({ for: Gadget, reads: [resource('Absent')], reconcile() {} })];
  const operator = defineOperator({ name: 'needy', controllers });
  const logs = [];
  const log = createLogger('warn', { write: (line) => logs.push(line) });
  await expect(cluster.run(operator, { log, syncTimeoutMs: 2000 })).rejects.toThrow('did not fill in time');
  expect(logs.join()).toMatch(/"kind":"Absent".*install its CRD/);
});

test('a metadata-only cache holds no data, from a list, a watch or our own write', async () => {
  const Names = metadataOnly(Secret);
  const secret = (namespace, name) => ({
    metadata: {
      namespace,
      name,
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2', kept: 'yes' },
    },
    stringData: { password: 'hunter2' },
  });
  let cached = [];
  const { namespace, running, start, create } = await runGadgets(cluster, {
    owns: [Names],
    watches: [watch(Names, ({ metadata }) => [{ ...metadata, name: 'one' }])],
    async reconcile({ metadata }, { apply, cache }) {
      await apply(Secret, secret(metadata.namespace, 'written'));
      expect(cache.get(Names, { ...metadata, name: 'written' })).toBeDefined();
      cached = cache.list(Names);
    },
  });
  await running.stop();
  await cluster.client.create(Secret, secret(namespace, 'listed'));
  const restarted = await start();
  await create();
  await cluster.client.create(Secret, secret(namespace, 'watched'));

  await expect.poll(() => cached.map(({ metadata }) => metadata.name).sort()).toEqual(['listed', 'watched', 'written']);
  expect(cached).toMatchObject(Array(3).fill({ kind: 'Secret', metadata: { annotations: { kept: 'yes' } } }));
  expect(JSON.stringify(cached)).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));
  expect(await restarted.metric('controller_runtime_reconcile_errors_total')).toBe(0);
  await expect(cluster.client.update(Names, cached[0])).rejects.toThrow('would erase the rest');
});

test('a fresh edit passes the backlog of a start', async () => {
  const order = [];
  const gate = { open: Promise.resolve() };
  const { namespace, running, start, create } = await runGadgets(cluster, {
    workers: 1,
    reconcile: ({ metadata }) => gate.open.then(() => order.push(metadata.name)),
  });
  for (let index = 10; index < 40; index++) await create(`old-${index}`);
  await expect.poll(() => new Set(order).size).toBe(30);
  await running.settled();
  await running.stop();
  order.length = 0;
  const { promise, resolve } = Promise.withResolvers();
  gate.open = promise;
  const restarted = await start();
  await cluster.client.patch(Gadget, { namespace, name: 'old-39' }, { spec: { size: 2 } });
  await expect.poll(() => restarted.metric('workqueue_adds_total')).toBe(31);
  resolve();
  await restarted.settled();
  expect(order).toHaveLength(30);
  expect(order.indexOf('old-39')).toBe(1);
});

test('a rate limit holds requests back once its burst is used', async () => {
  let sent = 0;
  const client = clientWith({}, { rateLimit: { perSecond: 0.001, burst: 2 }, onResponse: () => sent++ });
  const giveUp = new AbortController();
  const calls = [1, 2, 3].map(() => client.scoped({ signal: giveUp.signal }).list(ConfigMap));
  await Promise.all([calls[0], calls[1], cluster.client.list(ConfigMap)]);
  giveUp.abort(new Error('still waiting'));
  await expect(calls[2]).rejects.toThrow('still waiting');
  expect(sent).toBe(2);
});

test("a kubeconfig's proxy is used, and the server's certificate is still checked", async () => {
  const logins = [];
  const { port } = new URL(cluster.client.connection.context.cluster.server);
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    logins.push([url, headers['proxy-authorization']]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {});
  });
  onTestFinished(() => proxy.close());
  const through = { 'proxy-url': `http://me:p%40ss@127.0.0.1:${await listen(proxy, { host: '127.0.0.1', port: 0 })}` };
  expect(await clientWith(through).get(Namespace, { name: 'default' })).toBeDefined();
  expect(logins).toEqual([[`127.0.0.1:${port}`, `Basic ${btoa('me:p@ss')}`]]);
  await expect(clientWith({ ...through, 'tls-server-name': 'other.test' }).list(Namespace)).rejects.toThrow('altnames');
  await expect(clientWith({ 'certificate-authority-data': undefined }).list(Namespace)).rejects.toThrow(/certificate/);
});

test("discovery lists a kind that its group's preferred version lacks, and each kind once", async () => {
  const group = 'versions.example.com';
  const crd = (kind, ...versions) => {
    const { metadata, spec, ...type } = crdOf(defineResource({ group, version: 'v1', kind, spec: z.object({}) }));
    const all = versions.map((name, index) => ({ ...spec.versions[0], name, storage: index === 0 }));
    return { ...type, metadata, spec: { ...spec, versions: all } };
  };
  await cluster.apply(crd('Both', 'v1alpha1', 'v1'), crd('Early', 'v1alpha1'));
  const served = async () => (await new Discovery(cluster.client).allKinds()).filter((one) => one.group === group);
  await expect
    .poll(async () => (await served()).map(({ kind, version }) => `${kind} ${version}`))
    .toEqual(['Both v1', 'Early v1alpha1']);
});

import {
  allow,
  applyObject,
  Cache,
  Client,
  connectionTo,
  createLogger,
  defineController,
  defineKind,
  defineOperator,
  defineResource,
  getManaged,
  metadataOnly,
  optional,
  Transport,
  WriteRecorder,
  z,
} from '@ballast/framework';
import * as kinds from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { Gadget, runGadgets, testSignal } from './gadget.fixture.ts';

const { ConfigMap, CronJob, Event, Job, Node, Pod, PodDisruptionBudget, Secret, ServiceAccount } = kinds;
const cluster = useControlPlane();
const Mouse = defineResource({ group: Gadget.group, version: 'v1', kind: 'Mouse', plural: 'mice', spec: z.object({}) });
const containers = [{ name: 'main', image: 'app' }];
const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();
let namespace;
let metadata;

beforeAll(() => cluster.install(Gadget, Mouse));
beforeEach(async () => {
  namespace = await cluster.namespace();
  metadata = { namespace, name: 'one' };
});

function clientOf(connection) {
  const client = new Client(new Transport(connection));
  onTestFinished(() => client.close());
  return client;
}

let accounts = 0;
/** A client with the RBAC that an operator with these rights ships with. */
async function clientWith(...rights) {
  const controllers = [defineController({ for: Gadget, rights, reconcile() {} })];
  const client = clientOf(await cluster.authorize(defineOperator({ name: `caller-${++accounts}`, controllers })));
  await expect.poll(() => client.list(Gadget)).toBeDefined();
  return client;
}

async function proxied(...rights) {
  const proxy = await cluster.proxy();
  return { proxy, client: clientOf(connectionTo(proxy.route((await clientWith(...rights)).connection.context))) };
}

function startCache(kind, filter) {
  const logs = [];
  const cache = new Cache(createLogger('warn', { write: (line) => logs.push(JSON.parse(line)) }));
  const [signal, stop] = [testSignal(), new AbortController()];
  cache.include(kind, filter);
  void cache.run(cluster.client, AbortSignal.any([signal, stop.signal]));
  return { cache, logs, signal, stop };
}

/** A cache whose watch has stopped, so that it shows only what it is told of. */
async function frozenCache(kind, filter, client = cluster.client) {
  const { cache, signal, stop } = startCache(kind, filter);
  await cache.synced(signal);
  stop.abort();
  return { cache, client: client.scoped({ afterWrite: cache.observe }) };
}

describe('a kind that is described wrongly', () => {
  const like = ({ group, version, kind, plural, namespaced }, change) =>
    defineKind({ group, version, kind, plural, namespaced, ...change });

  test.each([
    ["plural: 'configmaps'", like(ConfigMap, { plural: 'configmap' })],
    ["plural: 'mice'", like(Mouse, { plural: 'mouses' })],
    ["plural: 'mice'", optional(like(Mouse, { plural: 'mouses' }))],
    ["plural: 'mice'", optional(like(Mouse, { plural: 'mouses', version: 'v2' }))],
    ["version: 'v1'", like(Mouse, { version: 'v2' })],
    ["version: 'v1'", like(CronJob, { version: 'v1beta1' })],
    ["group: 'batch'", like(CronJob, { group: 'apps' })],
    ['namespaced: false', like(Node, { namespaced: true })],
    ['namespaced: true', like(ServiceAccount, { namespaced: false })],
    ['namespaced: true', like(Mouse, { namespaced: false })],
  ])('is told to use %s on every path (%#)', async (remedy, kind) => {
    const { client } = cluster;
    await client.create(Mouse, { metadata, spec: {} });
    const calls = [
      client.get(kind, metadata),
      getManaged(client, kind, metadata),
      client.list(kind, { namespace }),
      client.patch(kind, metadata, {}),
      client.apply(kind, { metadata }, { fieldManager: 'test' }),
      client.delete(kind, metadata),
      client.scoped({ intercept: new WriteRecorder().intercept }).delete(kind, metadata),
    ];
    const refusal = { reason: { reason: 'WrongKind', message: expect.stringContaining(remedy) } };
    expect(await Promise.allSettled(calls)).toMatchObject(calls.map(() => refusal));
    const { logs } = startCache(kind, { namespace });
    await expect.poll(() => logs[0]).toMatchObject({ level: 'error', msg: expect.stringContaining(remedy) });
  });

  test.each([
    ['a group that is not installed', like(Mouse, { group: 'absent.example.com' })],
    ["another group's kind of a built-in name", like(ConfigMap, { group: 'absent.example.com' })],
    ['a CRD that its group lacks', like(Mouse, { kind: 'Rat', plural: 'rats' })],
    ['an optional version', optional(like(Mouse, { version: 'v2' }))],
  ])('is not %s', async (_, kind) => {
    expect(await cluster.client.get(kind, metadata)).toBeUndefined();
    expect(await cluster.client.delete(kind, metadata)).toBe(false);
    const { cache, logs, signal } = startCache(optional(kind));
    await cache.synced(signal);
    expect([cache.serves(kind), logs]).toEqual([false, []]);
  });

  test('costs an ordinary miss nothing, and is not ruled out while discovery fails', async () => {
    const Mouses = like(Mouse, { plural: 'mouses' });
    const { proxy, client } = await proxied(...[ConfigMap, Mouse, Secret, Mouses].map((kind) => allow(kind, ['get'])));
    const discovery = proxy.inject({ type: 'status', code: 400 }, { when: ({ path }) => !path.includes(namespace) });
    for (const kind of [ConfigMap, Mouse, metadataOnly(Secret)])
      expect(await client.get(kind, metadata)).toBeUndefined();
    expect(discovery.hits).toEqual([]);
    await expect(client.get(Mouses, metadata)).rejects.toThrow('injected');
  });
});

describe('fields', () => {
  test("a cache and the server select the same objects, and users' text stays text", async () => {
    const { client } = cluster;
    const reasons = ['a', 'a,reason!=b', 'a=b', 'a\\', '!a', '=a', ' é&'];
    for (const [index, reason] of reasons.entries()) {
      const from = index % 2 ? { source: { component: 'x' } } : { reportingComponent: 'x' };
      await client.create(Event, {
        metadata: { namespace, name: `e${index}` },
        involvedObject: metadata,
        reason,
        ...from,
      });
    }
    await client.create(Pod, { metadata, spec: { containers, nodeName: 'a' } });
    await client.create(Job, {
      metadata,
      spec: { suspend: true, template: { spec: { containers, restartPolicy: 'Never' } } },
    });
    const cases = [
      ...reasons.map((reason) => [Event, { reason }, 1]),
      [Event, { source: 'x', reason: { not: reasons.slice(2) } }, 2],
      [Event, { source: 'x', type: '' }, reasons.length],
      [Pod, { 'spec.nodeName': 'a', 'spec.hostNetwork': 'false', 'status.nominatedNodeName': '' }, 1],
      [Pod, { 'spec.nodeName': '' }, 0],
      [Job, { 'status.successful': '0' }, 1],
    ];
    for (const [kind, fields, count] of cases) {
      const { cache } = await frozenCache(kind, { namespace });
      const listed = names(await client.list(kind, { namespace, fields }));
      expect([fields, listed.length, listed]).toEqual([fields, count, names(cache.list(kind, { fields }))]);
    }
    expect(await client.list(Event, { namespace, name: 'e1', fields: { reason: 'a' } })).toEqual([]);
  });

  test('a controller with a finalizer cannot filter by them', () => {
    const [filter, finalizer] = [{ fields: { 'spec.nodeName': 'a' } }, { name: 'example.com/a', cleanUp() {} }];
    expect(() => defineController({ for: Pod, filter, finalizer, reconcile() {} })).toThrow('keep for ever');
  });

  test('a cache sees our own writes enter and leave its selector', async () => {
    const { cache, client } = await frozenCache(Event, { namespace, fields: { reason: 'In' } });
    await client.create(Event, { metadata, involvedObject: metadata, reason: 'Out' });
    expect(cache.list(Event)).toEqual([]);
    await client.patch(Event, metadata, { reason: 'In' });
    expect(names(cache.list(Event))).toEqual(['one']);
    await client.patch(Event, metadata, { reason: 'Out' });
    expect(cache.get(Event, metadata)).toBeUndefined();
    expect(() => cache.include(metadataOnly(Pod), { fields: { 'spec.nodeName': 'a' } })).toThrow('whole objects');
  });
});

describe('patches', () => {
  const append = [{ op: 'add', path: '/secrets/-', value: { name: 'b' } }];
  const createAccount = () => cluster.client.create(ServiceAccount, { metadata, secrets: [{ name: 'a' }] });
  const secretsOf = ({ secrets }) => secrets.map(({ name }) => name).sort();

  test('a JSON patch is conditional on its tests, and the cache sees it', async () => {
    await createAccount();
    const { cache, client } = await frozenCache(ServiceAccount, { namespace });
    const ifFirst = (value) => [{ op: 'test', path: '/secrets/0/name', value }, ...append];
    await expect(client.patch(ServiceAccount, metadata, ifFirst('z'))).rejects.toThrow(/one, a test may have failed/);
    await client.patch(ServiceAccount, metadata, ifFirst('a'));
    expect(secretsOf(cache.get(ServiceAccount, metadata))).toEqual(['a', 'b']);
  });

  test('a JSON patch is not sent again after a lost reply', async () => {
    await createAccount();
    const { proxy, client } = await proxied(allow(ServiceAccount, ['get', 'patch']));
    proxy.inject({ type: 'lose-reply' }, { times: 1 });
    await expect(client.patch(ServiceAccount, metadata, append)).rejects.toMatchObject({ name: 'ConnectionError' });
    expect(secretsOf(await client.get(ServiceAccount, metadata))).toEqual(['a', 'b']);
  });

  test('a strategic patch merges lists by key, and only for built-in kinds', async () => {
    const { client } = cluster;
    await createAccount();
    const patched = await client.patch(ServiceAccount, metadata, { secrets: [{ name: 'b' }] }, { strategic: true });
    expect(secretsOf(patched)).toEqual(['a', 'b']);
    await client.create(Mouse, { metadata, spec: {} });
    await expect(client.patch(Mouse, metadata, {}, { strategic: true })).rejects.toThrow(
      'one takes no strategic patch',
    );
  });

  test('a dry run records them, and says which it could not work out', async () => {
    const before = await createAccount();
    const recorder = new WriteRecorder();
    const client = cluster.client.scoped({ intercept: recorder.intercept });
    await client.patch(ServiceAccount, metadata, append);
    await client.patch(ServiceAccount, metadata, { secrets: [{ name: 'c' }] }, { strategic: true });
    expect(recorder.changes.map(({ after }) => secretsOf(after))).toEqual([['a', 'b']]);
    expect(recorder.unsent).toEqual([`PATCH /api/v1/namespaces/${namespace}/serviceaccounts/one`]);
    expect(await cluster.client.get(ServiceAccount, metadata)).toEqual(before);
  });
});

describe('deleteAll', () => {
  const selector = { matchLabels: { old: 'yes' } };
  const create = (name, labels, more) =>
    cluster.client.create(Secret, { metadata: { namespace, name, labels, ...more } });
  const left = async () => names(await cluster.client.list(Secret, { namespace }));

  test('deletes what matches, with its own right, and the cache sees it', async () => {
    await Promise.all([create('a', { old: 'yes' }), create('b', { old: 'no' })]);
    await create('held', { old: 'yes' }, { finalizers: ['example.com/hold'] });
    const filter = { namespace, selector };
    await expect((await clientWith()).deleteAll(Secret, filter)).rejects.toThrow("Add allow(Secret, 'deleteAll')");
    const recorder = new WriteRecorder();
    await (
      await clientWith(allow(Secret, 'deleteAll'))
    )
      .scoped({ intercept: recorder.intercept })
      .deleteAll(Secret, filter);
    expect([recorder.changes.length, await left()]).toEqual([2, ['a', 'b', 'held']]);

    const { cache, client } = await frozenCache(Secret, { namespace }, await clientWith(allow(Secret, 'deleteAll')));
    expect(await client.deleteAll(Secret, filter)).toBe(2);
    expect(names(cache.list(Secret))).toEqual(['b', 'held']);
    expect(cache.get(Secret, { namespace, name: 'held' }).metadata.deletionTimestamp).toBeDefined();
    expect(await client.deleteAll(Secret, filter)).toBe(0);
  });

  test('refuses a filter that has lost a part', async () => {
    await create('a', { old: 'yes' });
    const parts = [
      {},
      { selector: undefined },
      { selector: {} },
      { selector: { matchLabels: {}, matchExpressions: [] } },
      { selector: { matchLabels: { old: undefined } } },
      { selector: { old: 'yes' } },
      { selector: 'old=yes' },
      { fields: {} },
      { fields: undefined },
      { fields: { type: undefined } },
      { fields: { type: { not: [] } } },
      { selector: {}, fields: { type: 'Opaque' } },
      { selector, fields: {} },
      { selector, namespace: undefined },
      { selector, namespace: '' },
    ];
    for (const part of parts)
      await expect(cluster.client.deleteAll(Secret, { namespace, ...part })).rejects.toThrow(TypeError);
    expect(await left()).toEqual(['a']);
  });

  test('counts a delete whose reply was lost', async () => {
    await Promise.all([create('a', { old: 'yes' }), create('held', { old: 'yes' }, { finalizers: ['a.org/hold'] })]);
    const intercept = async (request, send) => (request.method === 'DELETE' && (await send(request)), send(request));
    expect(await cluster.client.scoped({ intercept }).deleteAll(Secret, { namespace, selector })).toBe(2);
  });

  test('spares an object that stops matching after the list', async () => {
    await Promise.all([create('edited', { old: 'yes' }), create('relabelled', { old: 'yes' })]);
    const label = (name, labels) => cluster.client.patch(Secret, { namespace, name }, { metadata: { labels } });
    const prepareWrite = () => Promise.allSettled([label('edited', { x: 'y' }), label('relabelled', { old: 'no' })]);
    expect(await cluster.client.scoped({ prepareWrite }).deleteAll(Secret, { namespace, selector })).toBe(1);
    expect(await left()).toEqual(['relabelled']);
  });
});

describe('a patch', () => {
  const { Deployment } = kinds;
  const labels = { app: 'a' };
  const spec = {
    replicas: 0,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  };

  test('of the scale returns it, and the cache sees it', async () => {
    await cluster.client.create(Deployment, { metadata, spec });
    const { cache, client } = await frozenCache(Deployment, { namespace });
    const scale = (one, replicas) => one.patch(Deployment, metadata, { spec: { replicas } }, { subresource: 'scale' });
    const recorder = new WriteRecorder();
    const dry = cluster.client.scoped({ intercept: recorder.intercept });
    for (const replicas of [2, 3]) expect((await scale(dry, replicas)).spec).toEqual({ replicas });
    expect(recorder.changes).toMatchObject([{ before: { spec: { replicas: 0 } }, after: { spec: { replicas: 3 } } }]);
    expect((await cluster.client.get(Deployment, metadata)).spec.replicas).toBe(0);
    expect(await scale(client, 1)).toMatchObject({ kind: 'Scale', spec: { replicas: 1 } });
    expect(cache.get(Deployment, metadata).spec.replicas).toBe(1);
  });

  test('needs no more rights in a dry run', async () => {
    await cluster.client.create(ConfigMap, { metadata, data: { a: '1' } });
    await cluster.client.create(Secret, { metadata });
    const recorder = new WriteRecorder();
    const limited = await clientWith(allow(ConfigMap, ['patch']), allow(Secret, ['delete']));
    const client = limited.scoped({ intercept: recorder.intercept });
    await client.patch(ConfigMap, metadata, [{ op: 'add', path: '/data/a', value: '2' }]);
    await client.delete(Secret, metadata);
    expect(recorder.changes).toMatchObject([{ before: { data: { a: '1' } }, after: { data: { a: '2' } } }]);
    expect(recorder.unsent).toEqual([`DELETE /api/v1/namespaces/${namespace}/secrets/one`]);
    expect(await cluster.client.get(Secret, metadata)).toBeDefined();
  });

  test('that is refused does not have the whole object quoted', async () => {
    await cluster.client.create(ConfigMap, { metadata, data: { a: 'say "private"' } });
    const error = await cluster.client.patch(ConfigMap, metadata, { data: { b: 1 } }).catch((one) => one);
    expect(error.message).toMatch(/^The patch is invalid: .*cannot unmarshal number/);
    expect(error.message).not.toContain('private');
  });
});

describe('evict', () => {
  const labels = { app: 'a' };
  async function readyPod() {
    const draft = { metadata: { ...metadata, labels, finalizers: ['example.com/hold'] }, spec: { containers } };
    const pod = await cluster.client.create(Pod, draft);
    await expect.poll(() => cluster.client.get(Pod, metadata)).toMatchObject({ status: { phase: 'Running' } });
    return pod.metadata;
  }

  test('takes only that incarnation, with its own right, and the cache sees it', async () => {
    const pod = await readyPod();
    await expect((await clientWith()).evict(pod)).rejects.toThrow("Add allow(Pod, 'evict')");
    const bare = (await clientWith(allow(Pod, 'evict'))).scoped({ afterWrite() {} });
    expect(await bare.evict({ ...pod, uid: 'another' })).toEqual({ outcome: 'gone' });
    expect(await bare.evict({ ...pod, name: 'absent' })).toEqual({ outcome: 'gone' });
    await expect(bare.evict(metadata)).rejects.toThrow('needs its uid');
    const recorder = new WriteRecorder();
    await bare.scoped({ intercept: recorder.intercept }).evict(pod);
    expect(recorder.unsent).toEqual([`POST /api/v1/namespaces/${namespace}/pods/one/eviction`]);

    const { cache, client } = await frozenCache(Pod, { namespace });
    expect(cache.get(Pod, pod).metadata.deletionTimestamp).toBeUndefined();
    expect(await client.evict(pod)).toEqual({ outcome: 'evicted' });
    expect(cache.get(Pod, pod).metadata.deletionTimestamp).toBeDefined();
    expect(await bare.evict(pod)).toEqual({ outcome: 'evicted' });
  });

  test("a budget's refusal is an answer, and a busy server's is tried again", async () => {
    const pod = await readyPod();
    const spec = { minAvailable: 1, selector: { matchLabels: labels } };
    await cluster.client.create(PodDisruptionBudget, { metadata, spec });
    const { proxy, client } = await proxied(allow(Pod, 'evict'));
    const busy = proxy.inject({ type: 'status', code: 429 }, { times: 1 });
    let attempts = 0;
    const answer = await client.scoped({ beforeWrite: () => attempts++ }).evict(pod);
    expect(answer).toEqual({ outcome: 'blocked', message: expect.stringContaining('budget one') });
    expect([busy.hits.length, attempts]).toEqual([1, 2]);
  });
});

test('children of other built-in kinds are applied once, and pruned with their pods', async () => {
  const resources = { requests: { cpu: 0.5, memory: '1024Mi' } };
  const template = { spec: { restartPolicy: 'Never', containers: [{ ...containers[0], resources, args: [] }] } };
  const labelled = { metadata: { labels: { app: 'a' } }, spec: { containers } };
  const backend = { service: { name: 'a', port: { number: 80 } } };
  const target = { type: 'AverageValue', averageValue: '1024Mi' };
  const children = {
    CronJob: { spec: { schedule: '0 0 1 1 *', suspend: false, jobTemplate: { spec: { backoffLimit: 0, template } } } },
    Job: { spec: { template } },
    ReplicaSet: { spec: { selector: { matchLabels: { app: 'a' } }, template: labelled } },
    HorizontalPodAutoscaler: {
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' },
        maxReplicas: 2,
        metrics: [
          { type: 'Resource', resource: { name: 'memory', target } },
          { type: 'External', external: { metric: { name: 'a' }, target: { type: 'Value', value: '0.5' } } },
        ],
      },
    },
    ResourceQuota: { spec: { hard: { 'requests.storage': '1024Mi', services: 1000 } } },
    LimitRange: {
      spec: {
        limits: [
          {
            type: 'Container',
            min: { cpu: '0.1' },
            max: { cpu: 2 },
            default: { cpu: '1000m' },
            defaultRequest: { cpu: 0.5 },
          },
        ],
      },
    },
    NetworkPolicy: {
      spec: { podSelector: {}, ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 80 }] }, {}], egress: [] },
    },
    Ingress: { spec: { rules: [{ host: '', http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }] } },
    EndpointSlice: { addressType: 'IPv4', endpoints: [], ports: [{ port: 80 }] },
  };
  const owns = Object.keys(children).map((name) => kinds[name]);
  const proxy = await cluster.proxy();
  const controller = {
    owns,
    async reconcile({ spec }, { apply, prune }) {
      for (const kind of spec.size === 1 ? owns : [])
        await apply(kind, { metadata: { name: 'one' }, ...children[kind.kind] });
      await prune();
    },
  };
  const { ref, create, running, start } = await runGadgets(cluster, controller, { via: proxy });
  const count = async (kind) => (await cluster.client.list(kind, { namespace: ref.namespace })).length;
  const counts = () => Promise.all([...owns, Pod].map(count));
  await create();
  await expect.poll(counts).toEqual([...owns.map(() => 1), 2]);
  await running.settled();
  await running.stop();

  const writes = proxy.inject({ type: 'delay', ms: 0 }, { when: ({ type }) => type === 'write' });
  await (await start()).settled();
  expect(writes.hits.map(({ path }) => path)).toEqual([]);
  await cluster.client.patch(Gadget, ref, { spec: { size: 2 } });
  await expect.poll(counts).toEqual([...owns.map(() => 0), 0]);
});

test("a CronJob's service account can be taken off", async () => {
  const applyWith = async (serviceAccountName) => {
    const template = { spec: { restartPolicy: 'Never', containers, serviceAccountName } };
    const draft = { metadata, spec: { schedule: '0 0 1 1 *', jobTemplate: { spec: { template } } } };
    const { object } = await applyObject({ client: cluster.client, fieldManager: 'test' }, CronJob, draft);
    return object.spec.jobTemplate.spec.template.spec.serviceAccountName;
  };
  expect([await applyWith('admin'), await applyWith(undefined)]).toEqual(['admin', undefined]);
});

import { APPLIED_HASH, applyObject, crdOf, defineKind, objectPath } from '@ballast/framework';
import {
  ClusterRole,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Job,
  PersistentVolumeClaim,
  RoleBinding,
  Secret,
  Service,
  StatefulSet,
  StorageClass,
} from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Gadget } from './gadget.fixture.ts';

const cluster = useControlPlane();
let namespace, metadata, writes;
let tests = 0;

beforeAll(async () => {
  namespace = await cluster.namespace();
});
beforeEach(() => {
  metadata = { namespace, name: `object-${++tests}` };
  writes = 0;
});

function apply(kind, draft, options, scope) {
  const client = cluster.client.scoped({ beforeWrite: () => writes++, ...scope });
  const placed = { ...metadata, namespace: kind.namespaced ? namespace : undefined, ...draft.metadata };
  return applyObject({ client, fieldManager: 'ours' }, kind, { ...draft, metadata: placed }, options);
}
async function expectSilent(kind, draft, options) {
  writes = 0;
  expect((await apply(kind, draft, options)).changed).toBe(false);
  expect(writes).toBe(0);
}
const get = (kind) => cluster.client.get(kind, metadata);
const edit = (kind, body) => cluster.client.patch(kind, metadata, body);
const MAIN = { name: 'main', image: 'localhost/one' };
const workload = ({ app = metadata.name, containers = [MAIN], ...spec } = {}) => ({
  spec: {
    replicas: 0,
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec: { containers } },
    ...spec,
  },
});
const containersOf = ({ object }) => object.spec.template.spec.containers;
const editContainers = (containers) => edit(Deployment, { spec: { template: { spec: { containers } } } });

describe('an immutable field', () => {
  const binding = (name) => ({ roleRef: { apiGroup: RoleBinding.group, kind: 'Role', name } });
  const job = (image) => ({
    spec: { suspend: true, template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } } },
  });
  const service = (clusterIP) => ({ spec: { clusterIP, ports: [{ port: 80 }] } });

  test.each([
    ['spec.selector', Deployment, workload({ app: 'a' }), workload({ app: 'b' })],
    ['spec', StatefulSet, workload({ app: 'c', serviceName: 'a' }), workload({ app: 'c', serviceName: 'b' })],
    ['roleRef', RoleBinding, binding('a'), binding('b')],
    ['type', Secret, { type: 'a/a' }, { type: 'b/b' }],
    ['data', ConfigMap, { immutable: true, data: { a: '1' } }, { immutable: true, data: { a: '2' } }],
    ['spec.template', Job, job('localhost/one'), job('localhost/two')],
    ['spec.clusterIP', Service, service(), service('None')],
    ['spec.clusterIP', Service, service('None'), service()],
    ['parameters', StorageClass, { provisioner: 'a/a' }, { provisioner: 'a/a', parameters: { a: 'b' } }],
  ])('is named in an error, or recreated on request: %s (%#)', async (field, kind, first, second) => {
    const { uid } = (await apply(kind, first)).object.metadata;
    await expect(apply(kind, second)).rejects.toMatchObject({
      status: 422,
      reason: 'ImmutableField',
      message: expect.stringMatching(`${metadata.name}: the change to ${field}.* delete the ${kind.kind}`),
    });
    expect((await get(kind)).metadata.uid).toBe(uid);
    expect((await apply(kind, second, { recreate: true })).object.metadata.uid).not.toBe(uid);
    await expectSilent(kind, second, { recreate: true });
  });

  test('never has a claim or a CRD recreated', async () => {
    const claim = (mode) => ({ spec: { accessModes: [mode], resources: { requests: { storage: '1Mi' } } } });
    const crd = crdOf(Gadget);
    for (const [kind, first, second] of [
      [PersistentVolumeClaim, claim('ReadWriteOnce'), claim('ReadWriteMany')],
      [CustomResourceDefinition, crd, { ...crd, spec: { ...crd.spec, scope: 'Cluster' } }],
    ]) {
      const { object } = await apply(kind, first);
      if (kind === CustomResourceDefinition) await cluster.install(Gadget);
      await expect(apply(kind, second, { recreate: true })).rejects.toThrow('never recreated');
      const after = (await cluster.client.get(kind, object.metadata)).metadata;
      expect([after.uid, after.deletionTimestamp]).toEqual([object.metadata.uid, undefined]);
    }
  });

  test('has a StatefulSet whose claims would go with it recreated only as an orphan', async () => {
    const set = (serviceName) => {
      const { spec } = workload({ app: 'd', serviceName });
      return { spec: { ...spec, persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } } };
    };
    const { uid } = (await apply(StatefulSet, set('a'))).object.metadata;
    for (const recreate of [false, true])
      await expect(apply(StatefulSet, set('b'), { recreate })).rejects.toThrow('takes its claims along');
    expect((await get(StatefulSet)).metadata).toMatchObject({ uid, generation: 1 });
    await expect.poll(() => apply(StatefulSet, set('b'), { recreate: 'orphan' })).toMatchObject({ changed: true });
  });

  test('deletes nothing if the replacement would be refused', async () => {
    const { uid } = (await apply(Secret, { stringData: { a: 'b' } })).object.metadata;
    await expect(apply(Secret, { type: 'kubernetes.io/tls' }, { recreate: true })).rejects.toThrow('tls.crt');
    expect((await get(Secret)).metadata.uid).toBe(uid);
  });

  test('does not delete an object that replaced the one which it read', async () => {
    const { object: stale } = await apply(RoleBinding, binding('a'));
    await cluster.client.delete(RoleBinding, metadata);
    const { uid } = (await cluster.client.create(RoleBinding, { metadata, ...binding('theirs') })).metadata;
    const applier = { client: cluster.client, fieldManager: 'ours', cache: { holds: () => true, peek: () => stale } };
    await expect(applyObject(applier, RoleBinding, { metadata, ...binding('b') }, { recreate: true })).rejects.toThrow(
      "is not this operator's",
    );
    expect((await get(RoleBinding)).metadata.uid).toBe(uid);
  });

  test("waits for others' finalizers", async () => {
    await apply(RoleBinding, binding('a'));
    await edit(RoleBinding, { metadata: { finalizers: ['example.com/hold'] } });
    await expect(apply(RoleBinding, binding('b'), { recreate: true })).rejects.toThrow('waits for example.com/hold');
    await edit(RoleBinding, { metadata: { finalizers: null } });
    expect((await apply(RoleBinding, binding('b'), { recreate: true })).object.roleRef.name).toBe('b');
  });

  test('can keep the dependents', async () => {
    const { uid, name } = (await apply(RoleBinding, binding('a'))).object.metadata;
    const ownerReferences = [{ apiVersion: RoleBinding.apiVersion, kind: RoleBinding.kind, name, uid }];
    await cluster.client.create(ConfigMap, { metadata: { ...metadata, ownerReferences } });
    await expect.poll(() => apply(RoleBinding, binding('b'), { recreate: 'orphan' })).toMatchObject({ changed: true });
    expect((await get(ConfigMap)).metadata.ownerReferences).toBeUndefined();
  });
});

test('beforeWrite can stop a create and an update, and is not called when nothing is sent', async () => {
  const options = { beforeWrite: (live) => Promise.reject(new Error(`stopped at ${live?.data.a}`)) };
  await expect(apply(ConfigMap, { data: { a: '1' } }, options)).rejects.toThrow('stopped at undefined');
  await apply(ConfigMap, { data: { a: '1' } });
  await expectSilent(ConfigMap, { data: { a: '1' } }, options);
  await expect(apply(ConfigMap, { data: { a: '2' } }, options)).rejects.toThrow('stopped at 1');
  expect((await get(ConfigMap)).data).toEqual({ a: '1' });
});

describe('exact', () => {
  test('removes added containers and variables, and nothing outside its paths', async () => {
    const options = { exact: ['spec.template.spec.containers'] };
    await apply(Deployment, workload(), options);
    await editContainers([
      { ...MAIN, env: [{ name: 'THEIRS', value: '1' }] },
      { name: 'theirs', image: 'localhost/two' },
    ]);
    await edit(Deployment, { spec: { minReadySeconds: 3 } });
    const applied = await apply(Deployment, workload(), options);
    expect(containersOf(applied).map(({ name, env }) => [name, env])).toEqual([['main', undefined]]);
    expect(applied.object.spec.minReadySeconds).toBe(3);
    await expectSilent(Deployment, workload(), options);
  });

  test('finishes a removal that was cut short', async () => {
    const [draft, options] = [{ data: { ours: '1' } }, { exact: ['data'] }];
    await apply(ConfigMap, draft, options);
    await edit(ConfigMap, { data: { theirs: '1' } });
    const afterWrite = () => Promise.reject(new Error('killed'));
    await expect(apply(ConfigMap, draft, options, { afterWrite })).rejects.toThrow('killed');
    expect((await get(ConfigMap)).data.theirs).toBe('1');
    expect((await apply(ConfigMap, draft, options)).object.data).toEqual({ ours: '1' });
  });
});

test.each([
  [Deployment, 'strategy', 'Recreate'],
  [StatefulSet, 'updateStrategy', 'OnDelete'],
])('a workload stops rolling, although the server filled in how to roll: %#', async (kind, field, type) => {
  const labels = { app: 'a' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'localhost/a' }] } };
  const spec = { replicas: 0, selector: { matchLabels: labels }, template };
  await apply(kind, { spec });
  const draft = { spec: { ...spec, [field]: { type } } };
  expect((await apply(kind, draft)).object.spec[field]).toEqual({ type });
  await expectSilent(kind, draft);
});

describe('a renumbered port', () => {
  test.each([
    ['a named one', [{ name: 'a', port: 80 }], [{ name: 'a', port: 81 }]],
    ['an unnamed one', [{ port: 80 }], [{ port: 81 }]],
    ['one with another protocol', [{ name: 'a', port: 80 }], [{ name: 'a', port: 80, protocol: 'UDP' }]],
  ])('is restored in a Service: %s', async (_, ports, edited) => {
    const { clusterIP } = (await apply(Service, { spec: { ports } })).object.spec;
    await edit(Service, { spec: { ports: edited } });
    const { spec } = (await apply(Service, { spec: { ports } })).object;
    expect(spec).toMatchObject({ clusterIP, ports: [{ port: 80, protocol: 'TCP' }] });
    await expectSilent(Service, { spec: { ports } });
  });

  test("keeps its node port, and others' ports stay", async () => {
    const draft = { spec: { type: 'NodePort', ports: [{ name: 'a', port: 80 }] } };
    const [port] = (await apply(Service, draft)).object.spec.ports;
    await edit(Service, {
      spec: {
        ports: [
          { ...port, port: 81 },
          { name: 'theirs', port: 90 },
        ],
      },
    });
    const { ports } = (await apply(Service, draft)).object.spec;
    expect(ports.map(({ port }) => port).sort()).toEqual([80, 90]);
    expect(ports).toContainEqual(port);
  });

  test('is restored in a container', async () => {
    const containers = (containerPort) => [{ ...MAIN, ports: [{ name: 'http', containerPort }] }];
    await apply(Deployment, workload({ containers: containers(80) }));
    await editContainers(containers(81));
    expect(containersOf(await apply(Deployment, workload({ containers: containers(80) })))).toMatchObject(
      containers(80),
    );
  });

  test("is told from a mistake in the draft's own ports", async () => {
    await apply(Service, { spec: { ports: [{ port: 80 }] } });
    await expect(apply(Service, { spec: { ports: [{ port: 80 }, { port: 81 }] } })).rejects.toThrow('Required value');
  });
});

describe('handOver', () => {
  const options = { handOver: ['spec.replicas'] };
  const scale = (replicas) =>
    cluster.client.request({
      method: 'PATCH',
      path: objectPath(Deployment, metadata, 'scale'),
      contentType: 'application/merge-patch+json',
      body: { spec: { replicas } },
    });

  test('keeps the replicas that we had set, and then those of the autoscaler', async () => {
    await apply(Deployment, workload({ replicas: 3 }));
    expect((await apply(Deployment, workload({ replicas: undefined }), options)).object.spec.replicas).toBe(3);
    await scale(2);
    await expectSilent(Deployment, workload({ replicas: undefined }), options);
    const edited = await apply(Deployment, workload({ replicas: 9, paused: true }), { ...options, exact: ['spec'] });
    expect(edited.object.spec).toMatchObject({ replicas: 2, paused: true });
    expect((await apply(Deployment, workload({ replicas: 0 }))).object.spec.replicas).toBe(0);
  });

  test("creates with the draft's value, which outlasts the next change", async () => {
    await apply(Deployment, workload({ replicas: 2 }), options);
    await expectSilent(Deployment, workload({ replicas: 2 }), options);
    expect((await apply(Deployment, workload({ replicas: 5, paused: true }), options)).object.spec.replicas).toBe(2);
  });
});

describe('what others fill in', () => {
  test.each([
    ['ca-bundle.crt', { labels: { 'config.openshift.io/inject-trusted-cabundle': 'true' } }],
    ['service-ca.crt', { annotations: { 'service.beta.openshift.io/inject-cabundle': 'true' } }],
  ])('%s outlasts a placeholder, exactness and other writes', async (key, marks) => {
    const [draft, options] = [(data) => ({ metadata: marks, data }), { exact: ['data'] }];
    await apply(ConfigMap, draft({ [key]: '' }), options);
    await edit(ConfigMap, { data: { [key]: 'injected', theirs: '1' } });
    for (const data of [{ [key]: '' }, { a: '1' }, undefined]) {
      expect((await apply(ConfigMap, draft(data), options)).object.data).toEqual({ ...data, [key]: 'injected' });
      await expectSilent(ConfigMap, draft(data), options);
    }
    expect((await apply(ConfigMap, draft({ [key]: 'ours' }), options)).object.data).toEqual({ [key]: 'ours' });
  });

  test("a webhook's caBundle stays", async () => {
    const names = { group: 'admissionregistration.k8s.io', version: 'v1', namespaced: false };
    const kind = defineKind({ ...names, kind: 'ValidatingWebhookConfiguration' });
    // It has no rules, so it is never called.
    const hook = { name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'] };
    const draft = (caBundle, timeoutSeconds) => ({
      webhooks: [{ ...hook, timeoutSeconds, clientConfig: { url: 'https://127.0.0.1/', caBundle } }],
    });
    await apply(kind, draft('', 1));
    await edit(kind, draft(btoa('injected'), 1));
    await expectSilent(kind, draft('', 1));
    const { object } = await apply(kind, draft('', 2), { exact: ['webhooks'] });
    expect(object).toMatchObject(draft(btoa('injected'), 2));
  });

  test("an aggregated role's rules stay", async () => {
    const labels = { part: metadata.name };
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
    await cluster.client.create(ClusterRole, { metadata: { name: `${metadata.name}-part`, labels }, rules });
    const draft = { aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] }, rules: [] };
    await apply(ClusterRole, draft);
    await expect.poll(async () => (await get(ClusterRole)).rules).toEqual(rules);
    await expectSilent(ClusterRole, draft);
  });

  test("a token Secret's keys stay", async () => {
    const annotations = { 'kubernetes.io/service-account.name': 'default' };
    const draft = { metadata: { annotations }, type: 'kubernetes.io/service-account-token' };
    await apply(Secret, draft, { exact: ['data'] });
    await expect.poll(async () => Object.keys((await get(Secret)).data ?? {})).toContain('namespace');
    expect((await apply(Secret, draft, { exact: ['data'] })).object.data).toHaveProperty('namespace');
  });

  test('an empty type or cluster IP causes no second write', async () => {
    for (const [kind, draft] of [
      [Secret, { type: '' }],
      [Service, { spec: { type: '', clusterIP: '', ports: [{ port: 80 }] } }],
    ]) {
      await apply(kind, draft);
      await expectSilent(kind, draft);
    }
  });
});

describe('takeOverFrom', () => {
  const options = { takeOverFrom: ['go-operator'] };
  const createAsGo = (draft) =>
    cluster.client.request({
      method: 'POST',
      path: `/apis/apps/v1/namespaces/${namespace}/deployments`,
      query: { fieldManager: 'go-operator' },
      body: { ...draft, metadata: { ...metadata, annotations: { 'operator.openshift.io/spec-hash': 'x' } } },
    });
  const old = [{ ...MAIN, env: [{ name: 'OLD', value: '1' }] }];

  test("removes that manager's leftovers, and keeps other writers' fields", async () => {
    await createAsGo(workload({ containers: old, replicas: 2 }));
    await edit(Deployment, { metadata: { labels: { theirs: '1' } } });
    const all = { ...options, handOver: ['spec.replicas'] };
    const applied = await apply(Deployment, workload(), all);
    expect(containersOf(applied)[0].env).toBeUndefined();
    expect(applied.object).toMatchObject({ metadata: { labels: { theirs: '1' } }, spec: { replicas: 2 } });
    expect(applied.object.metadata.annotations).toHaveProperty([APPLIED_HASH]);
    expect(applied.object.metadata.annotations).not.toHaveProperty(['operator.openshift.io/spec-hash']);
    const raw = await cluster.client.request({ method: 'GET', path: objectPath(Deployment, metadata) });
    expect(raw.metadata.managedFields.map(({ manager }) => manager)).not.toContain('go-operator');
    await expectSilent(Deployment, workload(), all);
  });

  test('works on an object that was first applied without it', async () => {
    await createAsGo(workload({ containers: old }));
    expect(containersOf(await apply(Deployment, workload(), { adopt: true }))[0].env).toHaveLength(1);
    expect(containersOf(await apply(Deployment, workload(), options))[0].env).toBeUndefined();
  });
});

test.each([Deployment, StatefulSet])('a $kind loses a service account that the draft no longer names', async (kind) => {
  const named = workload();
  named.spec.template.spec.serviceAccountName = 'mistyped';
  await apply(kind, named);
  await expectSilent(kind, named);
  const { object } = await apply(kind, workload());
  expect(object.spec.template.spec).not.toHaveProperty('serviceAccountName');
});

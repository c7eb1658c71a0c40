// Pods are simulated here, so OpenSearch never answers and bootstrap stays at its first steps.
import { findCondition } from '@ballast/framework';
import { ConfigMap, Event, PersistentVolumeClaim, Pod, Secret, Service, StatefulSet } from '@ballast/framework/kinds';
import { expect, it } from 'vitest';
import { CLUSTER_KINDS, OpenSearchCluster, PAUSED } from '../api/cluster.ts';
import { OpensearchRestore } from '../api/snapshots.ts';
import { OPEN, poolFixture, specFixture } from '../model/spec.fixture.ts';
import { createOpenSearchOperator } from '../operator.ts';
import { useSimulatedCluster, volume } from './simulated.fixture.ts';

const fixture = useSimulatedCluster();
const { cluster, get, list, namesOf, ready, declare, declareAndSettle } = fixture;

it("makes the original's objects, the bootstrap claim first, with pods that are restricted", async () => {
  await declareAndSettle();
  expect(await namesOf(StatefulSet)).toEqual(['logs-nodes']);
  expect(await namesOf(Service)).toEqual(['logs-discovery', 'search', 'search-nodes']);
  expect(await namesOf(ConfigMap)).toEqual(['logs-config']);
  expect(await namesOf(Pod)).toEqual(['logs-bootstrap-0', 'logs-nodes-0', 'logs-nodes-1', 'logs-nodes-2']);
  expect(await namesOf(PersistentVolumeClaim)).toEqual([
    ...[0, 1, 2].map((ordinal) => `data-logs-nodes-${ordinal}`),
    'logs-bootstrap-data',
  ]);
  expect((await get(PersistentVolumeClaim, 'data-logs-nodes-0')).metadata.ownerReferences).toBeUndefined();
  expect((await get(StatefulSet, 'logs-nodes')).spec.selector.matchLabels).toEqual({
    'opensearch.org/opensearch-cluster': 'logs',
    'opensearch.org/opensearch-nodepool': 'nodes',
  });
  expect(await ready()).toMatchObject({ status: 'False', reason: 'Bootstrapping' });
});

it('makes no pool while the bootstrap claim cannot be made', async () => {
  await declare({ pool: { persistence: { pvc: { storageClass: 'Not A Class' } } } });
  await expect
    .poll(ready)
    .toMatchObject({ reason: 'ObjectRefused', message: expect.stringContaining('bootstrap-data') });
  expect(await namesOf(StatefulSet)).toEqual([]);
});

it.each([
  [
    'an old data claim',
    async () => {
      await cluster.client.create(PersistentVolumeClaim, {
        metadata: { namespace: fixture.namespace, name: 'data-logs-nodes-1' },
        spec: volume,
      });
      await declare();
    },
  ],
  [
    'a status that says initialized',
    async () => {
      await fixture.operator.stop();
      await declare();
      await cluster.client.request({
        method: 'PUT',
        path: `/apis/opensearch.org/v1/namespaces/${fixture.namespace}/opensearchclusters/logs/status`,
        body: { ...(await get(OpenSearchCluster, 'logs')), status: { initialized: true } },
      });
      await fixture.start();
    },
  ],
])('does not bootstrap over %s', async (_, arrange) => {
  await arrange();
  await expect.poll(async () => (await ready())?.message).toContain('from their volumes');
  await expect.poll(() => namesOf(Pod)).toEqual(['logs-nodes-0', 'logs-nodes-1', 'logs-nodes-2']);
  expect(await namesOf(PersistentVolumeClaim)).not.toContain('logs-bootstrap-data');
});

it('holds an edit that was refused for a field which the CRD has pruned since, until the next edit', async () => {
  const limited = (memory) => ({ pool: { resources: { limits: { memory } } } });
  const resources = async () => (await get(StatefulSet, 'logs-nodes')).spec.template.spec.containers[0].resources;
  await declareAndSettle(limited('8Gi'));
  await fixture.operator.stop();
  const pruned = await declare({ pool: { resources: {} } });
  const refused = {
    ...findCondition(pruned, 'Degraded'),
    status: 'True',
    reason: 'StatefulSetsFailed',
    observedGeneration: pruned.metadata.generation,
    message:
      'failed to create typed patch object (a/logs-nodes; apps/v1, Kind=StatefulSet): .spec.template.spec.containers[name="opensearch"].resources.limts: field not declared in schema',
  };
  await cluster.client.request({
    method: 'PUT',
    path: `/apis/opensearch.org/v1/namespaces/${fixture.namespace}/opensearchclusters/logs/status`,
    body: { ...pruned, status: { ...pruned.status, conditions: [refused] } },
  });
  const pause = (value) =>
    cluster.client.patch(OpenSearchCluster, pruned.metadata, { metadata: { annotations: { [PAUSED]: value } } });
  await pause('true');
  await fixture.start();
  await expect.poll(ready).toMatchObject({ reason: 'Paused' });
  await fixture.operator.stop();
  await pause(null);
  await fixture.start();
  await expect
    .poll(ready)
    .toMatchObject({ reason: 'SpecRefused', message: expect.stringContaining('resources.limts') });
  expect(await resources()).toEqual({ limits: { memory: '8Gi' } });

  await declare(limited('16Gi'));
  await expect.poll(resources).toEqual({ limits: { memory: '16Gi' } });
  await expect.poll(() => fixture.condition('EditHeld')).toBeUndefined();
});

it('changes nothing for a refused spec, says why, and goes on when it is corrected', async () => {
  await declareAndSettle();
  const specs = async () =>
    (await Promise.all([StatefulSet, Service, ConfigMap, Pod].map(list))).flat().map(({ spec, data }) => spec ?? data);
  const before = await specs();
  for (const [fields, words] of [
    [{ security: OPEN }, 'spec.security'],
    [{ pool: { diskSize: '1Gi' } }, 'a volume cannot shrink'],
    [{ pool: { roles: ['cluster_manager'] } }, 'cannot start without a data role'],
    [{ pool: { roles: ['cluster_manager', 'data_hot'] } }, 'data_hot is none'],
    [{ pool: { roles: ['cluster_manager', 'search'] } }, 'cannot start without a data role'],
    [{ pool: { sidecarContainers: 'one' } }, 'write a list of containers'],
    [{ pool: { additionalConfig: { 'path.data': '/elsewhere' } } }, 'set path.data back'],
    [{ general: { opensearchHome: '/opt' } }, 'opensearchHome: the nodes have their data'],
    [{ general: { version: '2.18.0' } }, 'cannot go back'],
    [{ pool: { persistence: { emptyDir: {} } } }, 'the data is on pvc'],
    [{ pool: { persistence: { pvc: { storageClass: 'other' } } } }, 'class and access modes cannot change'],
    [{ general: { serviceName: 'other' } }, 'set it back to search'],
  ]) {
    await declare({ ...fields, general: { ...fields.general, additionalConfig: { a: 'b' } } });
    await expect
      .poll(ready)
      .toMatchObject({ reason: expect.stringMatching(/Refused$/), message: expect.stringContaining(words) });
    expect(await specs()).toEqual(before);
  }
  await declare({ general: { additionalConfig: { a: 'b' } } });
  await expect.poll(async () => (await get(ConfigMap, 'logs-config')).data['opensearch.yml']).toContain('a: b');
});

it('changes nothing while it is paused', async () => {
  await declareAndSettle();
  const pause = (value) =>
    cluster.client.patch(
      OpenSearchCluster,
      { namespace: fixture.namespace, name: 'logs' },
      { metadata: { annotations: { [PAUSED]: value } } },
    );
  await pause('true');
  await declare({ pool: { replicas: 4 } });
  await expect
    .poll(async () => findCondition(await get(OpenSearchCluster, 'logs'), 'Progressing'))
    .toMatchObject({ reason: 'Paused', observedGeneration: 2 });
  await fixture.operator.expectIdle();
  expect((await get(StatefulSet, 'logs-nodes')).spec.replicas).toBe(3);
  await pause(null);
  await expect.poll(() => namesOf(Pod)).toContain('logs-nodes-3');
});

it('never lowers a replica count without proof of a drain', async () => {
  await declareAndSettle();
  await declare({ pool: { replicas: 1 } });
  await expect.poll(async () => (await ready()).observedGeneration).toBe(2);
  await fixture.operator.expectIdle();
  expect((await get(StatefulSet, 'logs-nodes')).spec.replicas).toBe(3);
});

it('says which fields have no effect, and warns that security is off', async () => {
  await declare({ pool: { roles: ['master', 'dta'] }, security: OPEN });
  const conditions = async () => (await get(OpenSearchCluster, 'logs')).status?.conditions;
  await expect
    .poll(conditions)
    .toContainEqual(expect.objectContaining({ type: 'FieldsIgnored', message: expect.stringContaining('roles: dta') }));
  await expect
    .poll(() => list(Event))
    .toContainEqual(expect.objectContaining({ type: 'Warning', reason: 'SecurityOff' }));
});

it.each([
  ['two pools share', { nodePools: [poolFixture(), poolFixture()] }],
  ['role cluster_manager', { pool: { roles: ['data'] } }],
  ['three numbers', { general: { version: 'latest' } }],
  ['exactly one of', { pool: { pdb: { enable: true } } }],
  ['generate: true', { security: { tls: { http: { enabled: true } } } }],
])('is refused at admission with "%s"', async (words, fields) => {
  await expect(declare(fields)).rejects.toThrow(words);
});

it('acts on the old group, until the current one has an object of that name', async () => {
  const [, Old] = CLUSTER_KINDS;
  const { general, nodePools } = specFixture();
  await cluster.client.create(Old, {
    metadata: { namespace: fixture.namespace, name: 'logs', finalizers: ['Opster'] },
    spec: { general, nodePools },
  });
  const owners = async () =>
    (await get(StatefulSet, 'logs-nodes'))?.metadata.ownerReferences.map(({ apiVersion }) => apiVersion);
  await expect.poll(owners).toEqual(['opensearch.opster.io/v1']);
  const { uid } = (await get(StatefulSet, 'logs-nodes')).metadata;
  await declare();
  await expect.poll(owners).toEqual(['opensearch.org/v1']);
  await expect.poll(async () => findCondition(await get(Old, 'logs'), 'Ready').reason).toBe('Superseded');
  await cluster.client.delete(Old, { namespace: fixture.namespace, name: 'logs' });
  await expect.poll(() => get(Old, 'logs')).toBeUndefined();
  await fixture.operator.expectIdle();
  expect((await get(StatefulSet, 'logs-nodes')).metadata.uid).toBe(uid);
});

it('runs on Roles alone, and leaves other namespaces alone', async () => {
  await fixture.operator.stop();
  const definition = { ...createOpenSearchOperator(), name: 'confined' };
  fixture.operator = await cluster.run(definition, {
    namespaces: [fixture.namespace],
    connection: await cluster.authorize(definition, [fixture.namespace]),
  });
  const elsewhere = await cluster.namespace();
  const { general, nodePools } = specFixture();
  await cluster.client.create(OpenSearchCluster, {
    metadata: { namespace: elsewhere, name: 'logs' },
    spec: { general, nodePools },
  });
  await declareAndSettle({ security: { tls: { http: { generate: true } } } });
  expect(await cluster.client.list(StatefulSet, { namespace: elsewhere })).toEqual([]);
  expect(fixture.operator.logs.filter((line) => /forbidden/i.test(line))).toEqual([]);
});

it.each([
  ['search', Service, { spec: { ports: [{ port: 80 }] } }],
  ['logs-config', ConfigMap, { data: { a: 'b' } }],
  ['logs-http-cert', Secret, { stringData: { 'tls.crt': 'theirs', 'tls.key': 'theirs' } }],
  ['logs-bootstrap-data', PersistentVolumeClaim, { spec: volume }],
])("does not take someone else's %s", async (name, kind, body) => {
  await cluster.client.create(kind, { metadata: { namespace: fixture.namespace, name }, ...body });
  await declare();
  await expect.poll(async () => (await ready())?.message).toContain(`${kind.kind} ${name} exists`);
  expect((await get(kind, name)).metadata.ownerReferences).toBeUndefined();
  expect(await namesOf(StatefulSet)).toEqual([]);
});

it('writes nothing at rest, or after a restart', async () => {
  const pvc = { accessModes: [], labels: { b: '1', a: '2' } };
  await declareAndSettle({ pool: { resources: { requests: { cpu: 0.5, memory: '1024Mi' } }, persistence: { pvc } } });
  await fixture.operator.expectIdle();

  await fixture.operator.stop();
  await fixture.start();
  await fixture.operator.expectNoWrites();
  expect((await ready()).reason).toBe('Bootstrapping');
});

it('repairs drift that was made while it was down', async () => {
  await declareAndSettle();
  const state = async () => ({
    config: (await get(ConfigMap, 'logs-config')).data,
    ports: (await get(Service, 'search'))?.spec.ports,
  });
  const wanted = await state();
  await fixture.operator.stop();
  const { client } = cluster;
  await client.patch(
    ConfigMap,
    { namespace: fixture.namespace, name: 'logs-config' },
    { data: { 'opensearch.yml': 'drift: true' } },
  );
  await client.delete(Service, { namespace: fixture.namespace, name: 'search' });

  await fixture.start();
  await expect.poll(state).toEqual(wanted);
  await fixture.operator.expectIdle();
});

it('keeps a restore waiting for its cluster, and lets nobody edit it or name several snapshots', async () => {
  const spec = { opensearchCluster: { name: 'logs' }, repository: 'backups', snapshot: 'first' };
  const { metadata } = await fixture.create(OpensearchRestore, 'back', { spec });
  await expect
    .poll(async () => (await get(OpensearchRestore, 'back')).status)
    .toMatchObject({ phase: 'Pending', conditions: [{ status: 'False', message: 'Cluster logs does not exist' }] });
  const edit = cluster.client.patch(OpensearchRestore, metadata, { spec: { snapshot: 'second' } });
  await expect(edit).rejects.toThrow('cannot be changed');
  const overwrite = fixture.create(OpensearchRestore, 'bad', { spec: { ...spec, overwrite: true } });
  await expect(overwrite).rejects.toThrow('status.clusterUUID');
  for (const bad of [
    { snapshot: '*' },
    { snapshot: '_all' },
    { repository: 'a,b' },
    { indices: [] },
    { rename: { from: '*', to: 'one' } },
  ])
    await expect(fixture.create(OpensearchRestore, 'bad', { spec: { ...spec, ...bad } })).rejects.toThrow('invalid');
});

// Status, budgets and `plan` against what a fake for OpenSearch says.
import {
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  StatefulSet,
} from '@ballast/framework/kinds';
import { READY_ANNOTATION } from '@ballast/testkit';
import { describe, expect, it } from 'vitest';
import { useFakeCluster } from './fake-cluster.fixture.ts';
import { kindOf } from './specs.ts';

const open = useFakeCluster();
const says = (site, type, status, reason) => expect.poll(() => site.condition(type)).toMatchObject({ status, reason });

describe('status', () => {
  it('is not Ready for an edit that waits behind a pause', async () => {
    const site = await open();
    await site.annotate({ 'ballast.dev/paused': 'true' });
    await says(site, 'Progressing', 'False', 'Paused');
    expect((await site.condition()).status).toBe('True');
    await site.operations.edit(({ general }) => (general.version = '2.19.3'));
    await says(site, 'Ready', 'False', 'Paused');
    await site.operations.upgrade('2.19.1');
  });

  it("says why Dashboards' pod does not run", async () => {
    const site = await open();
    const annotations = { [READY_ANNOTATION]: 'false' };
    await site.operations.edit(
      (spec) => (spec.dashboards = { enable: true, replicas: 1, version: '2.19.1', annotations }),
    );
    const pod = async () =>
      (await site.client.list(Pod, { namespace: site.namespace })).find(({ metadata }) =>
        metadata.name.includes('dashboards'),
      );
    await expect.poll(async () => (await pod())?.status.phase).toBe('Running');
    const conditions = [
      { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: 'Insufficient cpu' },
    ];
    await site.client.patch(Pod, (await pod()).metadata, { status: { conditions } }, { subresource: 'status' });
    await expect.poll(async () => (await site.condition('Progressing')).message).toContain('Insufficient cpu');
  });

  it('is about the running nodes while TLS is refused', async () => {
    const site = await open();
    await site.operations.edit((spec) => (spec.security = { tls: { http: { generate: true } } }));
    await says(site, 'Ready', 'False', 'SpecRefused');
    await says(site, 'Secured', 'False', 'SecurityOff');
    await says(site, 'Available', 'True', 'Answering');
  });

  it('is Ready on whichever version a floating tag brings, and restarts nothing for it', async () => {
    const site = await open({ general: { version: '2' } });
    const template = async () => (await site.get(StatefulSet, 'search-nodes')).spec.template;
    const before = await template();
    expect(before.spec.containers[0].image).toMatch(/opensearch:2$/);
    await site.becomes({ version: '2.19.2' });
    await expect
      .poll(async () => (await site.operations.get()).status)
      .toMatchObject({ version: '2.19.2', newestVersion: '2.19.2' });
    await says(site, 'Ready', 'True', 'ClusterFormed');
    expect(await template()).toEqual(before);
  });

  it('is not Ready while the nodes run another version than the spec names', async () => {
    const site = await open();
    await site.becomes({ version: '2.19.2' });
    await says(site, 'Ready', 'False', 'VersionMismatch');
  });

  it('follows health while the version is blank, and so does the budget', async () => {
    const site = await open();
    await site.operations.edit(({ general }) => (general.version = ''));
    await says(site, 'Ready', 'False', 'SpecRefused');
    await site.becomes({ health: 'red' });
    await says(site, 'Available', 'False', 'HealthRed');
    expect((await site.get(site.kind, 'search')).status.health).toBe('red');
    expect((await site.get(PodDisruptionBudget, 'search-pdb')).spec.maxUnavailable).toBe(0);
  });

  it('is Degraded when a node drops out during a restart', async () => {
    const site = await open();
    site.fake.nodes.pop();
    await site.operations.edit(({ nodePools }) => (nodePools[0].annotations = { a: 'b' }));
    await says(site, 'Progressing', 'True', 'RollingRestart');
    await says(site, 'Degraded', 'True', 'NodesMissing');
  });

  it.each([
    ['HealthRed', { health: 'red' }],
    ['NodesSilent', { slow: ['search-nodes-1'] }],
  ])('is Degraded with %s', async (reason, state) => {
    const site = await open();
    await site.becomes(state);
    await says(site, 'Degraded', 'True', reason);
  });
});

describe('a restart', () => {
  it('waits for a member that does not answer', async () => {
    const site = await open();
    const before = await site.uids();
    site.fake.slow = ['search-nodes-0'];
    await site.operations.edit(({ nodePools }) => (nodePools[0].annotations = { a: 'b' }));
    await expect
      .poll(async () => (await site.condition()).message)
      .toContain('NodesAnswer: search-nodes-0 is in the cluster');
    expect(await site.uids()).toEqual(before);
  });

  it('drains a node whose claim has been deleted', async () => {
    const site = await open();
    const before = await site.uids();
    await site.client.delete(PersistentVolumeClaim, { namespace: site.namespace, name: 'data-search-nodes-2' });
    await says(site, 'Degraded', 'True', 'ClaimDeleted');
    await site.operations.edit(({ nodePools }) => (nodePools[0].annotations = { a: 'b' }));
    await expect
      .poll(async () => (await site.condition()).message)
      .toContain('search-nodes-2 is held by the rule Drained');
    expect(await site.uids()).toEqual(before);
  });

  it('waits while the next pod would be refused', async () => {
    const site = await open();
    const before = await site.uids();
    await site.operations.edit(({ general }) => (general.serviceAccount = 'missing'));
    await expect.poll(async () => (await site.condition()).message).toMatch(/SuccessorAdmitted.*missing/);
    expect(await site.uids()).toEqual(before);
  });
});

it("yields to a user's budget, so that evictions work, and comes back when that goes", async () => {
  const site = await open();
  const budgets = async () =>
    (await site.client.list(PodDisruptionBudget, { namespace: site.namespace })).map(({ metadata }) => metadata.name);
  const selector = { matchLabels: { 'opster.io/opensearch-cluster': 'search' } };
  await site.apply(PodDisruptionBudget, 'theirs', { spec: { maxUnavailable: 1, selector } });
  await expect.poll(budgets).toEqual(['theirs']);
  await expect
    .poll(async () => (await site.condition('BudgetYielded'))?.message)
    .toContain('PodDisruptionBudget theirs');
  await expect.poll(() => site.evictable()).toHaveLength(3);
  await site.client.delete(PodDisruptionBudget, { namespace: site.namespace, name: 'theirs' });
  await expect.poll(budgets).toEqual(['search-pdb', 'search-pdb-held']);
  await expect.poll(() => site.condition('BudgetYielded')).toBeUndefined();
});

it('holds only the pod with a last copy, and not for a replica that has no place', async () => {
  const site = await open();
  await expect.poll(() => site.evictable()).toHaveLength(3);
  await site.becomes({ health: 'yellow', indices: { logs: ['search-nodes-0', null] } });
  await expect.poll(() => site.evictable()).toEqual(['search-nodes-1', 'search-nodes-2']);
  await expect
    .poll(async () => (await site.condition('EvictionsHeld'))?.message)
    .toContain('search-nodes-0: it has the only started copy of shard [logs][0]');
  await site.becomes({ decider: 'filter' });
  await expect.poll(() => site.evictable()).toHaveLength(3);
});

/** Answers for the index template `logs`. */
function templateStore() {
  const store = {
    route(method, { pathname }, body) {
      if (pathname !== '/_index_template/logs') return undefined;
      if (method !== 'GET') store.stored = method === 'PUT' ? body : undefined;
      return [
        store.stored || method !== 'GET' ? 200 : 404,
        { index_templates: [{ name: 'logs', index_template: store.stored }] },
      ];
    },
  };
  return store;
}

it('sends a paused cluster no DELETE', async () => {
  const store = templateStore();
  const site = await open({ route: store.route });
  await site.declared('OpensearchIndexTemplate', 'logs', { indexPatterns: ['logs-*'] });
  await site.annotate({ 'ballast.dev/paused': 'true' });
  await says(site, 'Progressing', 'False', 'Paused');
  await site.client.delete(kindOf('OpensearchIndexTemplate'), { namespace: site.namespace, name: 'logs' });
  await expect
    .poll(async () => (await site.object('OpensearchIndexTemplate', 'logs')).status.reason)
    .toContain('no longer paused');
  expect(store.stored).toBeDefined();
  await site.annotate({ 'ballast.dev/paused': null });
  await expect.poll(() => site.object('OpensearchIndexTemplate', 'logs')).toBeUndefined();
  expect(store.stored).toBeUndefined();
});

it('plans what the reconcile would do, and does none of it', async () => {
  const site = await open({
    route: (_, { pathname }) => (pathname === '/_snapshot' ? [200, {}] : undefined),
    dashboards: { enable: true },
  });
  const kinds = [site.kind, StatefulSet, Deployment, Service, ConfigMap, Secret, PodDisruptionBudget];
  const specs = async () =>
    (await Promise.all(kinds.map((kind) => site.client.list(kind, { namespace: site.namespace }))))
      .flat()
      .map(({ metadata, spec, data }) => [metadata.uid, spec, data]);
  const before = await specs();
  expect(await site.plan(() => {})).toContain('Nothing would change.');
  const edited = await site.plan((spec) => {
    spec.dashboards.enable = false;
    spec.general.snapshotRepositories = [{ name: 'backups', type: 'fs' }];
    Object.assign(spec.nodePools[0], { replicas: 4, jvm: '-Xmx1g' });
  });
  expect(edited.split('\n').map((line) => line.split(':')[0])).toEqual(
    expect.arrayContaining([
      'change   StatefulSet search-nodes',
      'delete   Deployment search-dashboards',
      'delete   Service search-dashboards',
      'send     PUT /_snapshot/backups',
      'add      search-nodes-3',
      'restart  search-nodes-2, search-nodes-1, search-nodes-0',
    ]),
  );
  expect(edited).toContain('~ spec.replicas: 3 -> 4');
  expect(await site.plan(({ nodePools }) => (nodePools[0].replicas = 2))).toContain('remove   search-nodes-2');
  expect(await site.plan(({ general }) => (general.version = '2.18.0'))).toContain('Refused: ');
  await expect(site.plan(({ nodePools }) => (nodePools[0].resource = {}))).rejects.toThrow('unknown field');
  expect([await specs(), site.fake.writes]).toEqual([before, []]);
});

it.each([
  ['without its status', () => undefined],
  ['with its status', (status) => status],
])('knows its own template again when a resource is restored %s', async (_, restored) => {
  const store = templateStore();
  const site = await open({ route: store.route });
  const [kind, metadata] = [kindOf('OpensearchIndexTemplate'), { namespace: site.namespace, name: 'logs' }];
  const status = await site.declared(kind.kind, 'logs', { indexPatterns: ['logs-*'] });
  const { spec, metadata: old } = await site.object(kind.kind, 'logs');
  await site.annotate({ 'ballast.dev/paused': 'true' });
  await says(site, 'Progressing', 'False', 'Paused');
  await site.client.delete(kind, metadata);
  await site.client.patch(kind, metadata, { metadata: { finalizers: null } });
  await site.client.create(kind, { metadata, spec });
  await site.client.patch(kind, metadata, { status: restored(status) ?? {} }, { subresource: 'status' });
  await site.annotate({ 'ballast.dev/paused': null });
  await expect
    .poll(async () => (await site.object(kind.kind, 'logs')).status)
    .toMatchObject({ state: 'CREATED', inheritedFrom: old.uid });
  await site.remove(kind.kind, 'logs');
  expect(store.stored).toBeUndefined();
});

it('changes no pod template until the snapshot before an upgrade is complete', async () => {
  let taken;
  const site = await open({
    general: { snapshotRepositories: [{ name: 'backups', type: 'fs' }] },
    route(method, { pathname }, body) {
      const [, api, , snapshot] = pathname.split('/');
      if (api !== '_snapshot') return undefined;
      if (!snapshot) return [200, { backups: { type: 'fs' } }];
      if (method === 'PUT')
        taken = { ...body, indices: [], snapshot, state: 'IN_PROGRESS', end_time_in_millis: Date.now() };
      if (snapshot === '_all' || pathname.endsWith('/_status')) return [200, {}];
      return taken ? [200, { snapshots: [taken] }] : [404, { error: { type: 'snapshot_missing_exception' } }];
    },
  });
  const image = async () => (await site.get(StatefulSet, 'search-nodes')).spec.template.spec.containers[0].image;
  await site.operations.edit(({ general }) => (general.version = '2.19.3'));
  await says(site, 'Ready', 'False', 'SnapshotBeforeUpgrade');
  expect(await image()).toMatch(/:2.19.1$/);
  taken.state = 'SUCCESS';
  await expect.poll(image).toMatch(/:2.19.3$/);
});

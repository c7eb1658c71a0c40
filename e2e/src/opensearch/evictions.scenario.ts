// Cordons and evictions on a real API server and disruption controller, with simulated pods and a fake for OpenSearch.
import { Node, Pod, PodDisruptionBudget } from '@ballast/framework/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { useFakeCluster } from './fake-cluster.fixture.ts';

const open = useFakeCluster();
const PODS = ['search-nodes-0', 'search-nodes-1', 'search-nodes-2'];
const ENABLE = 'cluster.routing.allocation.enable';
const EXCLUDE = 'cluster.routing.allocation.exclude._name';
const MACHINE = { name: 'simulated' };
const EMPTY_DIR = { pool: { persistence: { emptyDir: {} } } };

const messageOf = (site, type) => expect.poll(async () => (await site.condition(type))?.message ?? '');

/** Cordons the machine that has every pod, until the test ends. Returns what undoes that. */
async function cordon({ client }) {
  const set = (unschedulable) => client.patch(Node, MACHINE, { spec: { unschedulable } });
  onTestFinished(() => set(false));
  await set(true);
  return () => set(false);
}

async function addMachine({ client }, memory) {
  const status = { allocatable: { cpu: '8', memory, pods: '110' }, conditions: [{ type: 'Ready', status: 'True' }] };
  await client.create(Node, { metadata: { name: 'spare' }, status });
  onTestFinished(() => client.delete(Node, { name: 'spare' }));
  await client.patch(Node, { name: 'spare' }, { spec: { taints: null } });
}

/** Keeps a pod terminating, as its grace period would. Returns what lets it go. */
async function slowToStop({ client, namespace }, name) {
  const set = (finalizers) => client.patch(Pod, { namespace, name }, { metadata: { finalizers } });
  await set(['ballast.dev/test']);
  return () => set(null);
}

describe('the budgets', () => {
  it('let one of two evictions through, and no more while the operator is down', async () => {
    const site = await open();
    await expect.poll(() => site.evictable()).toEqual(PODS);
    const before = await site.uids();
    await site.withoutOperator(async () => {
      expect((await Promise.all(PODS.map((name) => site.evict(name)))).sort()).toEqual([201, 429, 429]);
      const held = async () => (await site.get(PodDisruptionBudget, 'search-pdb-held')).status.currentHealthy;
      await expect.poll(held).toBe(1);
      expect(await site.uids()).not.toEqual(before);
      expect(await site.evictable()).toEqual([]);
    });
    await expect.poll(() => site.evictable()).toEqual(PODS);
  });

  it('are not closed for good by a pod that is stuck terminating', async () => {
    const site = await open({ replicas: 5 });
    onTestFinished(await slowToStop(site, 'search-nodes-4'));
    await expect.poll(() => site.evict('search-nodes-4')).toBe(201);
    await expect.poll(() => site.evictable()).toEqual(expect.arrayContaining(PODS));
  });

  it('are not used up by a pod that is down on a cordoned machine', async () => {
    const site = await open({ replicas: 5 });
    const ref = { namespace: site.namespace, name: 'search-nodes-4' };
    await cordon(site);
    site.fake.nodes.pop();
    const status = { conditions: [{ type: 'Ready', status: 'False' }] };
    await site.client.patch(Pod, ref, { status }, { subresource: 'status' });
    const budget = async () => (await site.get(PodDisruptionBudget, 'search-pdb')).spec.minAvailable;
    await expect.poll(budget).toBe(3);
    await expect.poll(() => site.evictable()).toHaveLength(5);
  });

  it('hold the pods that would not come back, until the spec is corrected', async () => {
    const site = await open();
    await site.operations.edit(({ general }) => (general.serviceAccount = 'missing'));
    await messageOf(site, 'EvictionsHeld').toContain('would be refused, so correct the spec');
    await expect.poll(() => site.evictable()).toEqual([]);
    await site.operations.edit(({ general }) => delete general.serviceAccount);
    await expect.poll(() => site.evictable()).toEqual(PODS);
  });

  it('hold the pods of a shard that recovers, and all while a member is silent', async () => {
    const site = await open();
    await site.becomes({ health: 'yellow', indices: { logs: [PODS[0], `+${PODS[1]}`] } });
    await expect.poll(() => site.evictable()).toEqual([PODS[2]]);
    await site.becomes({ health: 'green', indices: {}, slow: [PODS[1]] });
    await expect.poll(() => site.evictable()).toEqual([]);
  });

  it.each([
    ['volumes', {}],
    ['emptyDirs', EMPTY_DIR],
  ])('cost a green cluster on %s no write, and no list of its shards', async (_, fields) => {
    const site = await open(fields);
    const versions = async () =>
      [
        ...(await site.search.pods()),
        ...(await site.client.list(PodDisruptionBudget, { namespace: site.namespace })),
      ].map(({ metadata }) => metadata.generation + JSON.stringify(metadata.labels));
    await expect.poll(() => site.evictable()).toEqual(fields.pool ? [] : PODS);
    const before = [await versions(), site.fake.listings];
    await site.becomes({ version: '2.19.2' });
    await messageOf(site, 'Ready').toContain('2.19.2');
    expect([await versions(), site.fake.listings, site.fake.writes]).toEqual([...before, []]);
  });
});

describe('a cordon', () => {
  it('takes down no pod whose volume is on that machine, and its eviction is flushed', async () => {
    const site = await open();
    const before = await site.uids();
    await addMachine(site, '64Gi');
    await site.becomes({ indices: { logs: [PODS[0], PODS[1]] } });
    await cordon(site);
    await messageOf(site, 'Cordoned').toContain('search-nodes-1 could start on no other machine');
    expect([(await site.condition()).status, await site.uids(), site.fake.writes]).toEqual(['True', before, []]);

    const letGo = await slowToStop(site, PODS[1]);
    await expect.poll(() => site.evict(PODS[1])).toBe(201);
    await expect.poll(() => site.fake.writes).toEqual(['PUT /_cluster/settings', 'POST /_flush']);
    expect(site.fake.transient).toEqual({ [ENABLE]: 'primaries' });
    await messageOf(site, 'Progressing').toContain('search-nodes-1 was evicted');
    await letGo();
    await expect.poll(() => site.fake.transient).toEqual({});
  });

  it('goes on watching the cluster while a flush waits for a primary that has gone', async () => {
    const site = await open();
    await site.becomes({ indices: { logs: [PODS[0], PODS[1]] }, unanswered: ['/_flush'] });
    await cordon(site);
    await messageOf(site, 'Cordoned').toContain(PODS[1]);

    const letGo = await slowToStop(site, PODS[1]);
    await expect.poll(() => site.evict(PODS[1])).toBe(201);
    await expect.poll(() => site.fake.writes).toContain('POST /_flush');
    await site.becomes({ health: 'red' });
    await expect.poll(async () => (await site.condition('Available')).reason).toBe('HealthRed');
    await letGo();
  });

  it('moves a pod only to a machine that has room for it', async () => {
    const site = await open({ pool: { ...EMPTY_DIR.pool, resources: { requests: { memory: '2Gi' } } } });
    await addMachine(site, '1Gi');
    await cordon(site);
    await messageOf(site, 'Cordoned').toContain('search-nodes-2 could start on no other machine');
    const status = { allocatable: { memory: '4Gi' } };
    await site.client.patch(Node, { name: 'spare' }, { status }, { subresource: 'status' });
    await site.becomes({ indices: { logs: [PODS[2]] } });
    await messageOf(site, 'Progressing').toMatch(/^Moving search-nodes-2.* off a cordoned machine.* rule Drained/);
  });

  it("moves no pod past its pool's own budget", async () => {
    const site = await open({ pool: { ...EMPTY_DIR.pool, pdb: { enable: true, maxUnavailable: 0 } } });
    const before = await site.uids();
    await addMachine(site, '64Gi');
    await cordon(site);
    await messageOf(site, 'Cordoned').toContain('search-nodes-2 is not moved off simulated, since its pool has a');
    expect([(await site.condition()).status, await site.uids()]).toEqual(['True', before]);
  });

  it('moves no pod if it is older than the operator, but lets them be evicted', async () => {
    const site = await open(EMPTY_DIR);
    const before = await site.uids();
    await addMachine(site, '64Gi');
    await site.annotate({ 'ballast.dev/paused': 'true' });
    await messageOf(site, 'Progressing').toContain('changes nothing');
    const uncordon = await cordon(site);
    // As the last release left it.
    await site.client.patch(site.kind, site.ref, { status: { earlierCordons: null } }, { subresource: 'status' });
    await site.annotate({ 'ballast.dev/paused': null });
    await messageOf(site, 'Cordoned').toContain('that cordon is older than this operator');
    await expect.poll(() => site.evictable()).toEqual(PODS);
    expect(await site.uids()).toEqual(before);
    await uncordon();
    await expect.poll(async () => (await site.operations.get()).status.earlierCordons).toEqual([]);
  });

  it('restarts no pod that tolerates it', async () => {
    const site = await open({ pool: { ...EMPTY_DIR.pool, tolerations: [{ operator: 'Exists' }] } });
    await addMachine(site, '64Gi');
    await cordon(site);
    await messageOf(site, 'Cordoned').toContain('search-nodes-0 tolerates the cordon');
    expect((await site.condition()).status).toBe('True');
    await expect.poll(() => site.evictable()).toEqual(PODS);
  });

  it('empties an emptyDir for its eviction even while the spec is refused, and an uncordon undoes that', async () => {
    const site = await open(EMPTY_DIR);
    await site.operations.edit(({ general }) => (general.version = ''));
    await site.becomes({ indices: { logs: [PODS[1]] } });
    const uncordon = await cordon(site);
    await expect.poll(() => site.fake.transient).toEqual({ [EXCLUDE]: PODS[1] });
    expect(await site.evictable()).not.toContain(PODS[1]);
    await site.becomes({ indices: { logs: [PODS[0]] } });
    await expect.poll(() => site.evictable()).toEqual([PODS[1], PODS[2]]);
    await uncordon();
    await expect.poll(() => site.fake.transient).toEqual({});
    await expect.poll(() => site.evictable()).toEqual([]);
  });

  it('leaves a paused cluster alone', async () => {
    const site = await open(EMPTY_DIR);
    await site.annotate({ 'ballast.dev/paused': 'true' });
    await messageOf(site, 'Progressing').toContain('changes nothing');
    await cordon(site);
    await site.becomes({ health: 'red', indices: { logs: [PODS[1]] } });
    await messageOf(site, 'Available').toContain('primary shard is unassigned');
    expect([site.fake.writes, await site.evictable()]).toEqual([[], []]);
  });
});

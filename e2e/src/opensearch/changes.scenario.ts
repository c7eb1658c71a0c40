// One real cluster's life. Each test begins where the last one ended.
import { join } from 'node:path';
import { objectPath } from '@ballast/framework';
import { PersistentVolumeClaim, Pod, StatefulSet } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { beforeAll, expect, it } from 'vitest';
import { trial } from '../integrity/trial.ts';
import { restrictionsIn, uuidOf } from '../integrity/watchdog.ts';
import { PROGRAM } from './install.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { pool, specOf } from './specs.ts';

describeUnless(whyNoRealPods(), 'an OpenSearch cluster under writes', () => {
  const { open, startOperator } = useOpenSearch({ '2.19.1': [], '3.5.0': [] });
  let site, search, data, operations;

  beforeAll(async () => {
    await startOperator();
    site = await open();
    ({ search, data, operations } = site);
  });

  const template = async () => (await site.get(StatefulSet, 'search-nodes')).spec.template;
  const put = (path, body) => search.ask(path, { method: 'PUT', body });
  const sameUids = async (before) =>
    Object.entries(await site.uids())
      .filter(([name, uid]) => before[name] === uid)
      .map(([name]) => name);

  it('forms although its bootstrap pod is evicted', async () => {
    await site.create(specOf([pool('nodes', 3)]));
    const bootstrapPod = () => site.get(Pod, 'search-bootstrap-0');
    const uuid = async () => (await search.ask('/', { pod: await bootstrapPod() })).cluster_uuid;
    await expect.poll(uuid, PATIENCE).toMatch(/^[\w-]{22}$/);
    const [bootstrapped, { metadata }] = [await uuid(), await bootstrapPod()];
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: metadata.name } };
    await site.client.request({ method: 'POST', path: objectPath(Pod, metadata, 'eviction'), body: eviction });
    await operations.ready();
    expect((await operations.get()).status).toMatchObject({
      clusterUUID: bootstrapped,
      phase: 'RUNNING',
      version: '2.19.1',
      availableNodes: 3,
    });
    expect(Object.keys(await site.uids())).toEqual(['search-nodes-0', 'search-nodes-1', 'search-nodes-2']);
    expect(await restrictionsIn(search)).toEqual([]);
    await data.import({ shards: 3, replicas: 1 });
  });

  it("restarts for a setting on a settled yellow, the elected manager last, and keeps the user's own settings", async () => {
    await put('/hopeless', { settings: { number_of_replicas: 5 } });
    await put('/_cluster/settings', { persistent: { 'cluster.routing.allocation.exclude._name': 'elsewhere' } });
    const before = await site.uids();
    const [{ node: elected }] = await search.ask('/_cat/master?format=json');
    await site.underWrites(() => operations.restart());
    expect(await sameUids(before)).toEqual([]);
    const order = (await search.pods()).sort((a, b) =>
      a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp),
    );
    expect(order.at(-1).metadata.name).toBe(elected);
    await search.ask('/hopeless', { method: 'DELETE' });
  });

  it('refuses a downgrade and a jump of two major versions, and changes no template', async () => {
    const before = await template();
    for (const [version, words] of [
      ['2.18.0', 'cannot go back'],
      ['4.0.0', 'more than one major version'],
    ]) {
      await operations.edit(({ general }) => (general.version = version));
      await expect
        .poll(() => site.condition())
        .toMatchObject({ reason: 'UpgradeRefused', message: expect.stringContaining(words) });
      await expect
        .poll(() => site.events('UpgradeRefused'))
        .toContainEqual(expect.objectContaining({ type: 'Warning', message: expect.stringContaining(words) }));
      expect(await template()).toEqual(before);
    }
    await operations.upgrade('2.19.1');
  });

  it('stops at one pod for a broken image, and takes it back', async () => {
    const before = await site.uids();
    await site.underWrites(async () => {
      await operations.edit(({ general }) => (general.image = 'docker.io/opensearchproject/opensearch:mistyped'));
      await expect.poll(async () => (await site.condition()).message, PATIENCE).toMatch(/OneAtATime.*mistyped/);
      await operations.change(({ general }) => delete general.image);
    });
    expect(await sameUids(before)).toHaveLength(2);
  });

  it('grows volumes while it is red, and restarts nothing', async () => {
    const before = await site.uids();
    await put('/nowhere?wait_for_active_shards=0', {
      settings: { 'index.routing.allocation.require._name': 'nobody' },
    });
    await expect.poll(() => site.condition(), PATIENCE).toMatchObject({ reason: 'HealthRed' });
    await site.underWrites(async () => {
      await operations.edit(({ nodePools }) => (nodePools[0].diskSize = '2Gi'));
      const sizes = async () =>
        (await site.client.list(PersistentVolumeClaim, { namespace: site.namespace })).map(
          ({ status }) => status.capacity.storage,
        );
      await expect.poll(sizes).toEqual(['2Gi', '2Gi', '2Gi']);
      await search.ask('/nowhere', { method: 'DELETE' });
      await operations.ready();
    }, ['red health']);
    expect(
      (await site.get(StatefulSet, 'search-nodes')).spec.volumeClaimTemplates[0].spec.resources.requests.storage,
    ).toBe('2Gi');
    expect(await site.uids()).toEqual(before);
  });

  it('reports a pod that is stuck terminating, and never forces it', async () => {
    const stuck = { namespace: site.namespace, name: 'search-nodes-1' };
    await site.underWrites(async () => {
      await site.client.patch(Pod, stuck, { metadata: { finalizers: ['example.com/held'] } });
      await site.client.delete(Pod, stuck, { gracePeriodSeconds: 10 });
      await expect
        .poll(async () => (await site.condition()).message, PATIENCE)
        .toContain('search-nodes-1 is stuck terminating');
      expect((await site.client.get(Pod, stuck)).metadata.finalizers).toEqual(['example.com/held']);
      await site.client.patch(Pod, stuck, { metadata: { finalizers: null } });
      await operations.ready();
    });
  });

  it('comes back when all pods are deleted at once', async () => {
    await site.underWrites(() => operations.deleteAllPods(), ['red health', 'lost quorum']);
  });

  it('upgrades from 2.19.1 to 3.5.0', async () => {
    await site.underWrites(() => operations.upgrade('3.5.0'));
    expect(await site.nodes('version')).toEqual(Array(3).fill({ version: '3.5.0' }));
    expect((await operations.get()).status).toMatchObject({ version: '3.5.0', phase: 'RUNNING' });
    await expect.poll(() => site.run(PROGRAM, 'plan', 'search')).toContain('Nothing would change');
  });

  it('scales up, and down with an index that has no replica, and restarts nothing', async () => {
    const before = await site.uids();
    expect(
      await site.run(join(import.meta.dirname, '../integrity/main.ts'), 'scale', 'search', 'nodes', '4'),
    ).toContain('All of them are there');
    const index = await data.import({ shards: 8, replicas: 0 });
    expect(await search.ask(`/_cat/shards/${index}?format=json&h=node`)).toContainEqual({ node: 'search-nodes-3' });
    await site.underWrites(() => operations.scale('nodes', 3));
    expect(await site.uids()).toEqual(before);
  });

  it('keeps a node whose shards have nowhere to go, and then goes from three managers to one', async () => {
    await site.underWrites(async () => {
      await operations.edit(({ nodePools }) => (nodePools[0].replicas = 1));
      await expect
        .poll(async () => (await site.condition()).message, PATIENCE)
        .toMatch(/Drained: no other node takes shard/);
      await put('/_all/_settings', { number_of_replicas: 0 });
      await operations.ready();
    });
    expect(await site.nodes()).toEqual([{ name: 'search-nodes-0' }]);
  });

  it('replaces its only pool by one of two nodes', async () => {
    await site.underWrites(() => operations.replacePool('nodes', { component: 'fresh', replicas: 2 }));
    expect(await site.nodes()).toEqual([{ name: 'search-fresh-0' }, { name: 'search-fresh-1' }]);
    await expect.poll(() => site.get(StatefulSet, 'search-nodes')).toBeUndefined();
  });

  it('restarts two nodes', async () => {
    await site.underWrites(() => operations.restart(), ['red health', 'lost quorum']);
  });

  it('is the same cluster when it is made again over its volumes', async () => {
    const [{ spec }, uuid] = [await operations.get(), await uuidOf(search)];
    await site.deleteCluster();
    await site.create(spec);
    await operations.ready();
    expect((await operations.get()).status.clusterUUID).toBe(uuid);
    expect(await data.validate()).toEqual([]);
  });

  it('is caught by the framework when data really is lost', async () => {
    const index = await data.import({ shards: 1, replicas: 0 });
    const tampered = await trial(site, async () => {
      const { hits } = await search
        .ask(`/${index}/_refresh`, { method: 'POST' })
        .then(() => search.ask(`/${index}/_search?size=2`));
      await search.ask(`/${index}/_doc/${hits.hits[0]._id}`, { method: 'DELETE' });
      await put(`/${index}/_doc/${hits.hits[1]._id}`, { digest: 'other' });
      await put(`/${index}/_doc/stray`, {});
      await put('/_cluster/settings', { transient: { 'cluster.routing.allocation.enable': 'primaries' } });
    });
    expect(tampered.problems).toEqual(
      ['1 acknowledged documents are lost', '1 documents have changed', 'it counts', 'left behind'].map((words) =>
        expect.stringContaining(words),
      ),
    );
    // A disk is lost with the only copy of half the shards, and with one of two managers.
    const lost = await trial(site, async () => {
      const [{ node: elected }] = await search.ask('/_cat/master?format=json');
      const name = elected === 'search-fresh-0' ? 'search-fresh-1' : 'search-fresh-0';
      await site.client.delete(PersistentVolumeClaim, { namespace: site.namespace, name: `data-${name}` });
      await site.client.delete(Pod, { namespace: site.namespace, name });
      await expect.poll(async () => (await search.ask('/_cluster/health')).status, PATIENCE).toBe('red');
    });
    expect(lost.problems).toContain('red health');
    expect(lost.problems).toContainEqual(expect.stringMatching(/: \d{2,} acknowledged documents are lost/));
  });
});

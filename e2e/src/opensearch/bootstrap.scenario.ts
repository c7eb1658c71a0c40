// Bootstraps that meet a quota, a wrong image, and volumes that are there already.
import { join } from 'node:path';
import { PersistentVolumeClaim, Pod, ResourceQuota } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { uuidOf } from '../integrity/watchdog.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { OPEN, pool, specOf } from './specs.ts';

describeUnless(whyNoRealPods(), 'bootstrapping an OpenSearch cluster', () => {
  const { cluster, open, startOperator } = useOpenSearch();
  let site;
  beforeAll(() => startOperator().then(() => {}));
  afterEach(() => site.close());

  it('finishes when the spec shrinks while not every node fits', async () => {
    site = await open();
    await site.apply(ResourceQuota, 'room', { spec: { hard: { pods: '3' } } });
    // A quota holds only once it has been counted.
    await expect.poll(async () => (await site.get(ResourceQuota, 'room')).status?.used, PATIENCE).toBeDefined();
    await site.create(specOf([pool('n0', 4)]));
    await expect.poll(() => site.nodes(), PATIENCE).toHaveLength(3);
    await site.operations.scale('n0', 1);
    expect(await site.nodes()).toEqual([{ name: 'search-n0-0' }]);
  });

  it('says that an image has no security plugin, and goes on over a claim that never held data', async () => {
    site = await open();
    await site.create(specOf([pool('nodes', 1)], { security: undefined }));
    await expect
      .poll(async () => (await site.condition())?.message, PATIENCE)
      .toMatch(/no security plugin.*http\.enabled: false/);
    await site.deleteCluster();
    await site.client.delete(PersistentVolumeClaim, { namespace: site.namespace, name: 'search-bootstrap-data' });
    await site.create(specOf([pool('nodes', 1)], { security: undefined }));
    await expect.poll(async () => (await site.condition())?.message, PATIENCE).toContain('no security plugin');
    await site.operations.change((spec) => (spec.security = OPEN));
    expect((await site.condition('Secured')).reason).toBe('SecurityOff');
  });

  it("gets its cluster back from a host's folder, and restarts a node that is pinned there", async () => {
    site = await open({ level: 'privileged' });
    const persistence = { hostPath: { path: join(cluster.started.folder, 'host-data'), type: 'DirectoryOrCreate' } };
    const spec = specOf([pool('nodes', 1, undefined, { persistence })]);
    await site.create(spec);
    await site.operations.ready();
    await site.data.import({ shards: 1, replicas: 0 });
    const uuid = await uuidOf(site.search);
    await site.deleteCluster();
    await site.create(spec);
    await site.operations.ready();
    expect([await uuidOf(site.search), await site.data.validate()]).toEqual([uuid, []]);
    expect((await site.events('Scheduled')).filter(({ message }) => message.includes('bootstrap'))).toHaveLength(1);

    await site.operations.edit(({ nodePools }) => (nodePools[0].annotations = { a: 'b' }));
    await expect.poll(async () => (await site.condition()).message).toContain('rule Drained');
    const {
      metadata,
      spec: { nodeName },
    } = await site.get(Pod, 'search-nodes-0');
    await site.operations.change(
      ({ nodePools }) => (nodePools[0].nodeSelector = { 'kubernetes.io/hostname': nodeName }),
    );
    expect((await site.uids())['search-nodes-0']).not.toBe(metadata.uid);
    expect(await site.data.validate()).toEqual([]);
  });
});

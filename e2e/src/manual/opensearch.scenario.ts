// Follows the OpenSearch operator's task pages on one machine. recovery.scenario.ts follows the runbooks, on three.
import { saveKubeconfig } from '@ballast/cluster';
import { ConfigMap, Node, PersistentVolumeClaim, Secret, StatefulSet } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { beforeEach, expect, it } from 'vitest';
import { scratchFolder } from '../machine.fixture.ts';
import { layOutCluster } from '../opensearch/original.fixture.ts';
import { useOpenSearch } from '../opensearch/pods.fixture.ts';
import { PATIENCE } from '../opensearch/site.fixture.ts';
import { pool, SMALL, specOf } from '../opensearch/specs.ts';
import { followPage } from '../walkthrough.fixture.ts';

// Nodes that start sooner, and that a full disk of this machine does not stop.
const SHARED_MACHINE = {
  '  nodePools:\n    - { component: nodes, ': `  bootstrap: { jvm: ${SMALL.jvm} }\n  nodePools:\n    - { component: nodes, jvm: ${SMALL.jvm}, `,
  '{ node.store.allow_mmap': "{ cluster.routing.allocation.disk.threshold_enabled: 'false', node.store.allow_mmap",
};

describeUnless(whyNoRealPods(), "the OpenSearch operator's manual", () => {
  const { cluster, open, startOperator } = useOpenSearch({ '2.19.1': ['opensearch-security'], '3.5.0': [] });
  let site, machine;
  beforeEach(async () => {
    const operator = await startOperator();
    site = await open();
    machine = (await cluster.client.list(Node))[0].metadata.name;
    return () => site.close().finally(() => operator.stop());
  });

  async function follow(page) {
    const { namespace } = site;
    const KUBECONFIG = await saveKubeconfig(scratchFolder(), { ...cluster.client.connection.context, namespace });
    const replace = { ...SHARED_MACHINE, 'worker-1': machine, '-n logs': `-n ${namespace}` };
    console.log(page);
    return followPage(page, { env: { KUBECONFIG }, replace });
  }
  const notesIn = async (index, call) =>
    (await site.search.ask(`/${index}/_search`, call)).hits.hits.map(({ _source }) => _source.text);

  it('makes a secured cluster, gives it a user, a password and a setting, and deletes it', async () => {
    await follow('opensearch/README.md');
    expect((await site.condition('Secured')).status).toBe('True');

    await follow('opensearch/users.md');
    const login = { username: 'ada', password: 'Choose-Another-7-Xq' };
    expect(await notesIn('notes', { login })).toEqual(['Hello, world']);
    expect(await site.statusOf('/notes', { login, method: 'DELETE' })).toBe(403);

    const admin = async () => ({
      login: { username: 'admin', password: await site.search.secretText('search-admin-password', 'password') },
    });
    const [former, pods] = [await admin(), await site.uids()];
    await follow('opensearch/security.md');
    await expect.poll(async () => site.statusOf('/', await admin()), PATIENCE).toBe(200);
    await expect.poll(() => site.statusOf('/', former), PATIENCE).toBe(401);
    expect(await site.uids()).toEqual(pods);

    await follow('opensearch/change.md');
    const { nodes } = await site.search.ask('/_nodes/settings?flat_settings=true');
    expect(Object.values(nodes)).toMatchObject([{ settings: { 'indices.query.bool.max_clause_count': '2048' } }]);
    expect(await notesIn('notes')).toEqual(['Hello, world']);

    await follow('opensearch/delete.md');
    const left = await Promise.all(
      [PersistentVolumeClaim, ConfigMap, Secret].map((kind) => site.client.list(kind, { namespace: site.namespace })),
    );
    expect(left.flat().map(({ metadata }) => metadata.name)).toEqual(['kube-root-ca.crt', 'ada']);
  });

  // The image of 3.5.0 has no security plugin.
  it('backs up, drains, upgrades and scales an open cluster', async () => {
    await site.create(specOf([pool('nodes', 1)]));
    await site.operations.ready();
    await site.put('/notes/_doc/1?refresh=true', { text: 'Kept' });

    await follow('opensearch/backups.md');
    expect(await notesIn('monday-notes')).toEqual(['Kept']);

    const pods = await site.uids();
    await follow('opensearch/production.md');
    expect(Object.keys(await site.uids())).toEqual(['search-nodes-0']);
    expect(await site.uids()).not.toEqual(pods);

    await follow('opensearch/upgrade.md');
    const upgraded = await site.uids();
    await follow('opensearch/scale.md');
    expect(await site.nodes('version')).toEqual(Array(3).fill({ version: '3.5.0' }));
    expect(await site.uids()).toMatchObject(upgraded);
    expect((await site.get(PersistentVolumeClaim, 'data-search-nodes-0')).status.capacity.storage).toBe('10Gi');
    expect(await notesIn('notes')).toEqual(['Kept']);
  });

  // No node starts here. takeover.scenario.ts has the restart that follows.
  it("approves a cluster of the original's", async () => {
    await cluster.client.patch(Node, { name: machine }, { spec: { taints: [{ key: 'full', effect: 'NoSchedule' }] } });
    await layOutCluster(site, '3.x');
    await expect.poll(() => site.condition('Progressing')).toMatchObject({ reason: 'AwaitingAdoption' });
    const policy = async () => (await site.get(StatefulSet, 'search-nodes'))?.spec.podManagementPolicy;
    expect(await policy()).toBe('OrderedReady');
    const [output] = await follow('opensearch/takeover.md');
    expect(output).toContain('replace StatefulSet search-nodes');
    await expect.poll(policy, PATIENCE).toBe('Parallel');
  });
});

// Follows the runbooks on three machines: one is lost, then one with two of the three managers, and then a pool leaves.
import { findCondition } from '@ballast/framework';
import { ConfigMap, Node, PersistentVolumeClaim, Pod } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, it, onTestFinished } from 'vitest';
import { uuidOf } from '../integrity/watchdog.ts';
import { followPage } from '../walkthrough.fixture.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { pool, SECURED, specOf } from './specs.ts';

const HOST = 'kubernetes.io/hostname';
const SOON = { timeout: 120_000, interval: 250 };
const tolerations = [
  { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 10 },
];
const labelSelector = { matchLabels: { 'opensearch.org/opensearch-nodepool': 'nodes' } };
const topologySpreadConstraints = [
  { topologyKey: HOST, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor', labelSelector },
];

describeUnless(whyNoRealPods(), 'the runbooks for OpenSearch', () => {
  const { cluster, open, startOperator } = useOpenSearch({ '2.19.1': ['opensearch-security'] }, { nodes: 3 });

  it('replace a lost node, recover a lost quorum and remove a leftover claim, with no write lost', async () => {
    let operator = await startOperator();
    const site = await open();
    const { data, search, operations } = site;
    const status = async () => (await operations.get()).status;
    const machineOf = async (ordinal) => (await site.get(Pod, `search-nodes-${ordinal}`)).spec.nodeName;
    const claimUids = () =>
      Promise.all(
        [0, 1, 2].map(async (n) => (await site.get(PersistentVolumeClaim, `data-search-nodes-${n}`))?.metadata.uid),
      );
    const taint = (name, taints) => cluster.client.patch(Node, { name }, { spec: { taints } });
    const green = () => expect.poll(async () => (await search.ask('/_cluster/health')).status, SOON).toBe('green');
    async function expectWhole() {
      await green();
      expect(await data.validate()).toEqual([]);
      const { nodes, metadata } = await search.ask('/_cluster/state/nodes,metadata');
      const managers = Object.keys(nodes).filter((id) => nodes[id].name.startsWith('search-nodes-'));
      expect(metadata.cluster_coordination.last_committed_config.sort()).toEqual(managers.sort());
      expect(managers).toHaveLength(3);
    }

    await site.create(
      specOf([pool('nodes', 3, undefined, { tolerations, topologySpreadConstraints })], { security: SECURED }),
    );
    await expect.poll(() => machineOf(0).catch(() => {}), SOON).toBeDefined();
    const kept = await machineOf(0);
    await operations.change(({ nodePools }) =>
      nodePools.push(pool('spare', 1, ['data'], { nodeSelector: { [HOST]: kept } })),
    );
    const [second, first] = [await machineOf(1), await machineOf(2)];
    expect(new Set([kept, first, second]).size).toBe(3);
    await data.import({ shards: 3, replicas: 2 });
    await site.put('/single', {
      settings: { number_of_replicas: 0, 'routing.allocation.require._name': 'search-nodes-2' },
    });
    await site.declared('OpensearchRole', 'reader', { clusterPermissions: ['cluster_monitor'] });
    await green();
    const [uuid, claims] = [await uuidOf(search), await claimUids()];

    const writing = new AbortController();
    onTestFinished(() => writing.abort());
    const writes = data.writeUntil(writing.signal);
    const requests = {};
    let [meanwhile, replaced] = [];
    const steps = {
      async 'condition=MachineLost'() {
        // So that the successor joins the second manager on its machine.
        await taint(kept, [{ key: 'full', effect: 'NoSchedule' }]);
        await cluster.started.node(first).stop();
      },
      async 'replace-nodes='() {
        requests['search-nodes-2:5f3a9c1e'] = (await status()).lostNodes[0].request;
        meanwhile = (async () => {
          await expect
            .poll(async () => (await site.condition('MachineLost')).message, SOON)
            .toMatch(/shards of single\./);
          expect(await claimUids()).toEqual(claims);
          await search.ask('/single', { method: 'DELETE' });
        })();
      },
      async 'delete node'() {
        await meanwhile;
        await Promise.all([taint(kept, []), cluster.started.node(first).start()]);
        writing.abort();
        await writes;
        await expectWhole();
        replaced = await claimUids();
        expect(replaced.map((uid, ordinal) => uid === claims[ordinal])).toEqual([true, true, false]);
        expect([await uuidOf(search), await machineOf(2), data.acknowledged > 200]).toEqual([uuid, second, true]);
        await cluster.started.node(second).stop();
      },
      async 'recover-quorum='() {
        requests['b71d04e6'] = (await status()).quorumRecovery.request;
        expect(await claimUids()).toEqual(replaced);
        meanwhile = (async () => {
          for (const phase of ['Inspecting', 'Bootstrapping']) {
            await expect.poll(async () => (await status()).quorumRecovery.phase, { ...SOON, interval: 50 }).toBe(phase);
            await operator.stop();
            operator = await startOperator();
          }
        })();
      },
      async leftoverClaims() {
        await meanwhile;
        await cluster.started.node(second).start();
        await expectWhole();
        const { clusterUUID, quorumRecovery } = await status();
        expect(quorumRecovery).toMatchObject({
          chosen: 'search-nodes-0',
          formerUUID: uuid,
          newUUID: await uuidOf(search),
        });
        expect(clusterUUID).toBe(quorumRecovery.newUUID);
        expect((await site.get(ConfigMap, 'search-ballast-identity')).data['identity.json']).toContain(clusterUUID);
        expect((await claimUids()).map((uid, ordinal) => uid === replaced[ordinal])).toEqual([true, false, false]);
        await site.remove('OpensearchRole', 'reader');
        expect(await site.statusOf('/_plugins/_security/api/roles/reader')).toBe(404);
        await operations.change(({ nodePools }) => nodePools.pop());
      },
    };
    const asked = (word) => Object.entries(requests).reduce((text, [shown, real]) => text.replace(shown, real), word);
    await followPage('opensearch/recovery.md', {
      env: { KUBECONFIG: cluster.started.kubeconfig },
      replace: { 'kubectl ': `kubectl -n ${site.namespace} `, 'worker-2': first, 'worker-1': second },
      wrap: (argv) => argv.map(asked),
      async before(script) {
        console.log(script);
        await Object.entries(steps).find(([word]) => script.includes(word))?.[1]();
      },
    });

    await expectWhole();
    expect(findCondition(await operations.get(), 'Ready').status).toBe('True');
    expect(await site.events('QuorumRecovered')).toHaveLength(1);
    expect(await site.events('ClusterUUIDChanged')).toEqual([]);
    console.log(`${data.acknowledged} acknowledged writes`);
  });
});

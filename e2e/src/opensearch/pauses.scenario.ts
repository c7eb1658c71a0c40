// A slow node is not a dead node: one data pod is down for a restart while the other's JVM stands still.
import { reachPod } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { useOpenSearch } from './pods.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { pool, specOf } from './specs.ts';

const DATA = ['search-d-0', 'search-d-1'];

describeUnless(whyNoRealPods(), 'an OpenSearch node that is paused during a restart', () => {
  const { cluster, open, freeze, startOperator } = useOpenSearch();
  beforeAll(() => startOperator().then(() => {}));

  describe.each([
    ['emptyDir', { emptyDir: {} }],
    ['volumes', { pvc: {} }],
  ])('on %s', (_, persistence) => {
    let site;
    beforeAll(async () => {
      site = await open();
      await site.create(specOf([pool('m', 1, ['cluster_manager']), pool('d', 2, ['data'], { persistence })]));
      await site.operations.ready();
      await site.data.import({ shards: 2, replicas: 1 }, 100);
    });
    afterAll(() => site.close());

    it.each([3, 15, 60])('for %i s is waited for, and loses nothing', async (seconds) => {
      const before = await site.uids();
      // The pod whose successor is starting.
      const replaced = async () =>
        (await site.search.pods()).find(
          ({ metadata, status }) => before[metadata.name] !== metadata.uid && status.phase === 'Running',
        )?.metadata.name;
      await site.underWrites(async () => {
        await site.operations.edit(({ nodePools }) => (nodePools[1].annotations = { pause: String(seconds) }));
        await expect.poll(replaced, { ...PATIENCE, interval: 50 }).toBeDefined();
        const down = await replaced();
        const slow = await site.get(
          Pod,
          DATA.find((name) => name !== down),
        );
        const frozen = freeze(slow, seconds * 1000);
        if (seconds > 3)
          await expect
            .poll(async () => (await site.condition('Progressing')).message)
            .toMatch(new RegExp(`${slow.metadata.name} is in the cluster, but does not answer`));
        await frozen;
        const { uid, deletionTimestamp } = (await site.get(Pod, slow.metadata.name)).metadata;
        expect([uid, deletionTimestamp]).toEqual([slow.metadata.uid, undefined]);
        await site.operations.ready();
      }, ['red health', 'lost quorum']);
      expect(DATA.map((name) => before[name])).not.toContain((await site.uids())['search-d-0']);
    });

    async function askProbe(name) {
      const pod = await site.get(Pod, name);
      const { port, path } = pod.spec.containers[0].readinessProbe.httpGet;
      const address = await reachPod(cluster.client, pod, port);
      return (await fetch(`http://${address.host}:${address.port}${path}`).finally(() => address.close())).status;
    }

    // Not from Events: after a slow start, the kubelet has used up its allowance of them for this pod.
    async function failedProbes(name) {
      const { metadata, spec } = await site.get(Pod, name);
      const path = `/api/v1/nodes/${spec.nodeName}/proxy/metrics/probes`;
      const text = String(await cluster.client.request({ method: 'GET', path, accept: '*/*' }));
      const series = `pod_uid="${metadata.uid}",probe_type="Readiness",result="failed"} `;
      return Number.parseInt(text.split(series)[1] ?? '0');
    }

    if (persistence.pvc)
      it('takes back a setting with which a node runs and never joins, and keeps clients from that node', async () => {
        const before = await site.uids();
        await site.underWrites(async () => {
          await site.operations.edit(
            ({ nodePools }) => (nodePools[1].env = [{ name: 'cluster.name', value: 'mistyped' }]),
          );
          const isOpen = async () => {
            const { metadata, status } = await site.get(Pod, 'search-d-1');
            return metadata.uid !== before['search-d-1'] && status.containerStatuses[0].started;
          };
          await expect.poll(isOpen, PATIENCE).toBe(true);
          await expect.poll(() => askProbe('search-d-1'), PATIENCE).toBe(503);
          await expect.poll(() => failedProbes('search-d-1'), PATIENCE).toBeGreaterThan(0);
          expect((await site.search.readyPods()).map(({ metadata }) => metadata.name)).not.toContain('search-d-1');
          await site.operations.change(({ nodePools }) => delete nodePools[1].env);
        });
        expect((await site.uids())['search-d-0']).toBe(before['search-d-0']);
      });
  });
});

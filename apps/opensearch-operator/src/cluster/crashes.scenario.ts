// The test kit's crash test, with simulated pods and a server that answers for them.
import { findCondition, isPodReady, manifestOf } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import { freePort, useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { OpenSearchCluster } from '../api/cluster.ts';
import { OPEN, specFixture } from '../model/spec.fixture.ts';
import { createOpenSearchOperator } from '../operator.ts';
import { serve } from './answers.fixture.ts';

const cluster = useControlPlane();
/** What opens the data claims stays with them. */
const kept = [
  'ConfigMap logs-ballast-identity',
  ...['ca', 'admin-password', 'dashboards-password', 'security-config-applied'].map((name) => `Secret logs-${name}`),
];

function logs(httpPort, security, pool) {
  const general = { serviceName: 'logs', version: '2.19.1', operatorClusterURL: '127.0.0.1', httpPort };
  const nodePools = [{ component: 'nodes', roles: ['cluster_manager', 'data'], diskSize: '1Gi', ...pool }];
  const { name, namespace, ...spec } = specFixture({ general, nodePools, security });
  return manifestOf(OpenSearchCluster, { metadata: { name }, spec });
}

test('a cluster forms, restarts, shrinks and goes, whatever happens at each write', async () => {
  const state = { uuid: 'fake', isElected: true, isEmpty: true };
  const isUp = (pod) => isPodReady(pod) && !pod.metadata.deletionTimestamp;
  const members = async () => (await cluster.client.list(Pod)).filter(isUp).map(({ metadata }) => metadata.name);
  const port = await serve(state, members);
  const outside = {
    read: () => ({ ...state.transient, excluded: state.excluded ?? undefined }),
    reset() {
      for (const key of Object.keys(state.transient)) state.transient[key] = undefined;
      state.excluded = undefined;
    },
  };
  const becomes =
    (pool) =>
    async ({ client, namespace }) => {
      const draft = { ...logs(port, OPEN, pool), metadata: { name: 'logs', namespace } };
      const { metadata } = await client.apply(OpenSearchCluster, draft, { fieldManager: 'test' });
      await expect
        .poll(async () => findCondition(await client.get(OpenSearchCluster, metadata), 'Ready'), { timeout: 120_000 })
        .toMatchObject({ status: 'True', observedGeneration: metadata.generation });
    };
  const annotations = { edited: 'true' };
  const steps = [{ replicas: 4 }, { replicas: 4, annotations }, { replicas: 3, annotations }].map(becomes);
  const { writes } = await cluster.crashTest(() => createOpenSearchOperator(), {
    steps,
    outside,
    kept,
    together: true,
  });
  expect(writes).toEqual(
    expect.arrayContaining(['step 1: delete Pod logs-bootstrap-0', 'step 2: delete Pod logs-nodes-0']),
  );
});

test('a secured cluster gets one set of certificates and passwords', async () => {
  const security = { tls: { transport: { generate: true }, http: { generate: true } } };
  const steps = [logs(await freePort(), security, { replicas: 1 })];
  const { writes } = await cluster.crashTest(() => createOpenSearchOperator(), { steps, kept, together: true });
  expect(writes.join()).toContain('Secret logs-ca');
});

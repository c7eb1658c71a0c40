// The operator on a real API server whose pods are simulated, with a new namespace for each test.
import { findCondition, isPodReady } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { afterEach, beforeEach, expect } from 'vitest';
import { OpenSearchCluster } from '../api/cluster.ts';
import { specFixture } from '../model/spec.fixture.ts';
import { createOpenSearchOperator } from '../operator.ts';

export const volume = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export function useSimulatedCluster(level = 'restricted') {
  const cluster = useControlPlane();
  const fixture = {
    cluster,
    async start() {
      fixture.operator = await cluster.run(createOpenSearchOperator(), { namespaces: [fixture.namespace] });
    },
    get: (kind, name) => cluster.client.get(kind, { namespace: fixture.namespace, name }),
    list: (kind) => cluster.client.list(kind, { namespace: fixture.namespace }),
    create: (kind, name, { metadata, ...fields }) =>
      cluster.client.create(kind, { metadata: { ...metadata, namespace: fixture.namespace, name }, ...fields }),
    remove: (kind, name) => cluster.client.delete(kind, { namespace: fixture.namespace, name }),
    namesOf: async (kind) =>
      (await fixture.list(kind)).map(({ metadata }) => metadata.name).filter((name) => name !== 'kube-root-ca.crt'),
    condition: async (type) => findCondition(await fixture.get(OpenSearchCluster, 'logs'), type),
    ready: () => fixture.condition('Ready'),
    declare(fields) {
      const { name, namespace, ...spec } = specFixture(fields);
      return cluster.client.apply(
        OpenSearchCluster,
        { metadata: { namespace: fixture.namespace, name }, spec },
        { fieldManager: 'test' },
      );
    },
    async declareAndSettle(fields) {
      const { metadata, spec } = await fixture.declare(fields);
      const nodes = spec.nodePools.reduce((sum, { replicas }) => sum + replicas, 0);
      await expect.poll(async () => (await fixture.list(Pod)).filter(isPodReady)).toHaveLength(nodes + 1);
      await expect
        .poll(async () => (await fixture.get(OpenSearchCluster, 'logs')).status)
        .toMatchObject({ availableNodes: nodes, observedGeneration: metadata.generation });
      await fixture.operator.settled();
    },
  };
  beforeEach(async () => {
    fixture.namespace = await cluster.namespace({ 'pod-security.kubernetes.io/enforce': level });
    await fixture.start();
  });
  afterEach(() => fixture.operator.stop());
  return fixture;
}

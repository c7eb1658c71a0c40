// The operator on a real API server whose pods are simulated, with a new namespace for each test.
import { findCondition, isPodReady } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { afterEach, beforeEach, expect } from 'vitest';
import { OpenSearchCluster } from '../api/cluster.ts';
import { blueprint } from '../model/spec.fixture.ts';
import { createOpenSearchOperator } from '../operator.ts';

export const volume = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export function useSimulatedCluster(level = 'restricted') {
  const cluster = useControlPlane();
  const site = {
    cluster,
    async start() {
      site.operator = await cluster.run(createOpenSearchOperator(), { namespaces: [site.namespace] });
    },
    get: (kind, name) => cluster.client.get(kind, { namespace: site.namespace, name }),
    list: (kind) => cluster.client.list(kind, { namespace: site.namespace }),
    create: (kind, name, { metadata, ...fields }) =>
      cluster.client.create(kind, { metadata: { ...metadata, namespace: site.namespace, name }, ...fields }),
    remove: (kind, name) => cluster.client.delete(kind, { namespace: site.namespace, name }),
    namesOf: async (kind) =>
      (await site.list(kind)).map(({ metadata }) => metadata.name).filter((name) => name !== 'kube-root-ca.crt'),
    condition: async (type) => findCondition(await site.get(OpenSearchCluster, 'logs'), type),
    ready: () => site.condition('Ready'),
    declare(fields) {
      const { name, namespace, ...spec } = blueprint(fields);
      return cluster.client.apply(
        OpenSearchCluster,
        { metadata: { namespace: site.namespace, name }, spec },
        { fieldManager: 'test' },
      );
    },
    async declareAndSettle(fields) {
      const { metadata, spec } = await site.declare(fields);
      const nodes = spec.nodePools.reduce((sum, { replicas }) => sum + replicas, 0);
      await expect.poll(async () => (await site.list(Pod)).filter(isPodReady)).toHaveLength(nodes + 1);
      await expect
        .poll(async () => (await site.get(OpenSearchCluster, 'logs')).status)
        .toMatchObject({ availableNodes: nodes, observedGeneration: metadata.generation });
      await site.operator.settled();
    },
  };
  beforeEach(async () => {
    site.namespace = await cluster.namespace({ 'pod-security.kubernetes.io/enforce': level });
    await site.start();
  });
  afterEach(() => site.operator.stop());
  return site;
}

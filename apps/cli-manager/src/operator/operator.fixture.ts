import { findCondition } from '@ballast/framework';
import { ConfigMap, Deployment } from '@ballast/framework/kinds';
import { expect } from 'vitest';
import { CliManager } from '../api/cli-manager.ts';
import { OPERAND, SETTINGS } from '../api/names.ts';
import { createCliManagerOperator } from './operator.ts';

/** Helpers that run the operator, and read its objects. */
export function operatorFixture(cluster) {
  const operator = (settings) => createCliManagerOperator({ image: 'localhost/operand:1', ...settings });
  const namespace = operator().name;
  const [manager, operand] = [
    { namespace, name: 'cluster' },
    { namespace, name: OPERAND },
  ];
  const get = (kind) => cluster.client.get(kind, operand);
  return {
    namespace,
    manager,
    operand,
    operator,
    get,
    container: async () => (await get(Deployment))?.spec.template.spec.containers[0],
    settings: async () =>
      JSON.parse((await cluster.client.get(ConfigMap, { namespace, name: SETTINGS.name })).data[SETTINGS.key]),
    edit: (kind, ref, spec) => cluster.client.patch(kind, ref, { spec }),
    condition: (kind, ref, type) => expect.poll(async () => findCondition(await cluster.client.get(kind, ref), type)),
    rolledOut: () =>
      expect
        .poll(async () => {
          const { metadata, status } = await cluster.client.get(CliManager, manager);
          const isCurrent = status?.observedGeneration === metadata.generation;
          return [isCurrent, status?.readyReplicas, findCondition({ status }, 'Progressing')?.status];
        })
        .toEqual([true, 2, 'False']),
    async start(spec = {}, settings = {}) {
      const running = await cluster.run(operator(settings));
      await cluster.client.apply(CliManager, { metadata: manager, spec }, { fieldManager: 'test' });
      return running;
    },
  };
}

/** A CRD that takes any content, for a kind whose real one is not at hand. */
export function looseCrdOf({ group, version, kind, plural, namespaced }) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, a test' } },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  };
}

import { contextOf } from '@ballast/cluster';
import { waitFor } from '@ballast/framework';
import { ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';

/** A new namespace with an OperatorGroup for itself, and short ways to act in it as kubectl would. */
export async function tenantOf(cluster, given) {
  const { client } = cluster;
  const namespace = given ?? (await cluster.namespace());
  await client.create(OperatorGroup, {
    metadata: { namespace, name: 'group' },
    spec: { targetNamespaces: [namespace] },
  });
  return {
    namespace,
    get: (kind, name) => client.get(kind, { namespace, name }),
    subscribe: (name, spec) =>
      client.create(Subscription, {
        metadata: { namespace, name },
        spec: { name, source: 'shop', sourceNamespace: 'olm', ...spec },
      }),
    runs: (name) => runs(client, namespace, name),
    /** The kubeconfig context of an account that has one of Kubernetes' own roles there, and no other right. */
    async userWith(role) {
      const apiGroup = 'rbac.authorization.k8s.io';
      const account = { kind: 'ServiceAccount', namespace, name: role };
      await cluster.apply(
        { apiVersion: 'v1', kind: account.kind, metadata: { namespace, name: role } },
        {
          apiVersion: `${apiGroup}/v1`,
          kind: 'RoleBinding',
          metadata: { namespace, name: role },
          roleRef: { apiGroup, kind: 'ClusterRole', name: role },
          subjects: [account],
        },
      );
      return contextOf(client, account);
    },
  };
}

export const runs = (client, namespace, name) =>
  waitFor(
    `${name} to run`,
    async () => (await client.get(ClusterServiceVersion, { namespace, name }))?.status?.phase === 'Succeeded',
  );

// The built operator, with the rights that it ships with.
import { join } from 'node:path';
import { type Cluster, contextOf } from '@ballast/cluster';
import { manifestsOf, readProgram } from '@ballast/devkit';
import { Discovery, isConditionTrue, type KubeContext, waitFor } from '@ballast/framework';
import { ClusterRole, ClusterRoleBinding, CustomResourceDefinition } from '@ballast/framework/kinds';

export const PROGRAM = join(import.meta.dirname, '../../../dist/opensearch-operator.js');
export const OPERATOR = [PROGRAM, 'operator', '--leader-elect=false'];

/** Installs all but its Deployment, and returns its service account's login. */
export async function installOperator(cluster: Cluster, program = PROGRAM): Promise<KubeContext> {
  const { client } = cluster;
  const { definition } = await readProgram(program);
  const discovery = new Discovery(client);
  const options = { fieldManager: 'test' };
  const manifests = [...definition.crds, ...manifestsOf(definition, 'unused')];
  for (const manifest of manifests.filter(({ kind }) => kind !== 'Deployment'))
    await client.apply(await waitFor(manifest.kind, () => discovery.find(manifest)), manifest, options);
  await waitFor('the CRDs', async () =>
    (await client.list(CustomResourceDefinition)).every((crd) => isConditionTrue(crd, 'Established')),
  );
  // A running garbage collector looks for new kinds only every 30 s.
  await cluster.restart('kube-controller-manager');
  // Only an operator outside the cluster needs this.
  const metadata = { name: 'port-forward' };
  const rules = [{ apiGroups: [''], resources: ['pods/portforward'], verbs: ['get', 'create'] }];
  const roleRef = { apiGroup: ClusterRole.group, kind: ClusterRole.kind, ...metadata };
  const subjects = [{ kind: 'ServiceAccount', name: definition.name, namespace: definition.namespace }];
  await client.apply(ClusterRole, { metadata, rules }, options);
  await client.apply(ClusterRoleBinding, { metadata, roleRef, subjects }, options);
  return contextOf(client, definition);
}

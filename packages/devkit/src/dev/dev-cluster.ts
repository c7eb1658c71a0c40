import { type Cluster, contextOf, saveKubeconfig, startControlPlane } from '@ballast/cluster';
import {
  type Client,
  createClient,
  Discovery,
  isConditionTrue,
  type Manifest,
  manifestOf,
  type OperatorDefinition,
  rbacManifests,
  waitFor,
} from '@ballast/framework';
import { CustomResourceDefinition, Namespace } from '@ballast/framework/kinds';

/** Where an operator runs while it is being written. */
export interface DevCluster {
  /** Aborts if the cluster dies. */
  failure?: AbortSignal;
  /** Installs what this version of the operator needs, and returns the kubeconfig that it should run with. */
  prepare(definition: OperatorDefinition): Promise<string>;
  stop(): Promise<void> | void;
}

/** A control plane of our own. The operator has only the rights that it ships with, and gets its samples. */
export async function localDevCluster(signal: AbortSignal): Promise<DevCluster> {
  console.error('Starting a local control plane. Its pods are simulated, and it is deleted when this command ends.');
  const cluster = await startControlPlane({ signal });
  const { client, folder, failure } = cluster;
  console.error(`To use it from another terminal:\n\n  export KUBECONFIG=${cluster.kubeconfig}\n`);
  const installed = new Set<string>();
  const sampled = new Set<string>();
  const prepare = async (definition: OperatorDefinition): Promise<string> => {
    const { name, namespace, crds, examples, watches } = definition;
    await installCrds(client, crds, signal);
    const known = installed.size;
    for (const { metadata } of crds) installed.add(metadata.name);
    if (installed.size > known) await refreshDiscovery(cluster, known > 0, signal);
    const home = manifestOf(Namespace, { metadata: { name: namespace } });
    for (const manifest of [home, ...rbacManifests(definition)]) await apply(client, manifest, signal);
    // Once each, so that a restart does not undo the user's own edits to a sample.
    for (const example of examples) {
      const id = `${example.kind} ${example.metadata.name}`;
      if (sampled.has(id)) continue;
      const metadata = { namespace: watches === 'own' ? namespace : 'default', ...example.metadata };
      await apply(client, { ...example, metadata }, signal);
      sampled.add(id);
      console.error(`Created the sample ${id}`);
    }
    return saveKubeconfig(folder, await contextOf(client, { name, namespace }));
  };
  return { failure, prepare, stop: () => cluster.stop() };
}

/** A cluster that the user named. It gets the CRDs and nothing else, and the operator runs as the user. */
export function existingDevCluster(kubeconfig: string, signal: AbortSignal): DevCluster {
  const client = createClient({ kubeconfig });
  console.error(`Using the cluster at ${client.connection.context.cluster.server}. The CRDs stay there afterwards.`);
  const prepare = async ({ crds }: OperatorDefinition): Promise<string> => {
    await installCrds(client, crds, signal);
    return kubeconfig;
  };
  return { prepare, stop: () => client.close() };
}

/**
 * The garbage collector looks for new kinds only every 30 s. So does the API server's check of owner references, once
 * it has been used; until then it refuses every child of a new kind. A restart makes each look at once.
 */
async function refreshDiscovery(cluster: Cluster, restartApiServer: boolean, signal: AbortSignal): Promise<void> {
  if (restartApiServer) {
    console.error('Restarting the API server for a new kind');
    await cluster.restart('kube-apiserver');
    const isReady = (): Promise<unknown> =>
      cluster.client.request({ method: 'GET', path: '/readyz', attempts: 1, signal });
    await waitFor('the API server', isReady, { signal });
  }
  await cluster.restart('kube-controller-manager');
}

async function installCrds(client: Client, crds: readonly Manifest[], signal: AbortSignal): Promise<void> {
  for (const crd of crds) {
    await apply(client, crd, signal);
    const isServed = async (): Promise<boolean> =>
      isConditionTrue(await client.get(CustomResourceDefinition, crd.metadata), 'Established');
    await waitFor(`CRD ${crd.metadata.name}`, isServed, { signal });
  }
}

async function apply(client: Client, manifest: Manifest, signal: AbortSignal): Promise<void> {
  const discovery = new Discovery(client);
  const kind = await waitFor(`${manifest.kind} to be served`, () => discovery.find(manifest), { signal });
  const metadata = kind.namespaced ? manifest.metadata : { ...manifest.metadata, namespace: undefined };
  await client.apply(kind, { ...manifest, metadata }, { fieldManager: 'ballast-dev' });
}

import { type Cluster, contextOf, saveKubeconfig, startControlPlane } from '@ballast/cluster';
import {
  type Client,
  createClient,
  Discovery,
  isConditionTrue,
  type Manifest,
  manifestOf,
  messageOf,
  type OperatorDefinition,
  rbacManifests,
  type ServedKind,
  waitFor,
} from '@ballast/framework';
import { CustomResourceDefinition, Namespace } from '@ballast/framework/kinds';
import { webhookManifests, wiredCrds } from '@ballast/framework/webhook';
import { type LocalWebhooks, localWebhooks } from './local-webhooks.ts';

/** How to start one version of an operator. */
interface Launch {
  kubeconfig: string;
  flags: string[];
  /** Called once the operator has been started. */
  afterStart?(signal: AbortSignal): Promise<void>;
}

/** Where an operator runs while it is being written. */
export interface DevCluster {
  /** Aborts if the cluster dies. */
  failure?: AbortSignal;
  /** Installs what this version of the operator needs. */
  prepare(definition: OperatorDefinition): Promise<Launch>;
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
  let server: LocalWebhooks | undefined;
  let configurations: Manifest[] = [];
  const prepare = async (definition: OperatorDefinition): Promise<Launch> => {
    const { name, namespace, crds } = definition;
    const webhooks = definition.webhooks.length > 0 ? (server ??= await localWebhooks(folder)) : undefined;
    // While the operator is down, a webhook on Namespaces or Roles would refuse the writes below.
    for (const manifest of configurations.splice(0))
      await client.delete(await kindOf(client, manifest, signal), manifest.metadata);
    await installCrds(client, webhooks ? wiredCrds(definition, webhooks.target) : crds, signal);
    const known = installed.size;
    for (const { metadata } of crds) installed.add(metadata.name);
    if (installed.size > known) await refreshDiscovery(cluster, known > 0, signal);
    const home = manifestOf(Namespace, { metadata: { name: namespace } });
    for (const manifest of [home, ...rbacManifests(definition)]) await apply(client, manifest, signal);
    const kubeconfig = await saveKubeconfig(folder, await contextOf(client, { name, namespace }));
    configurations = webhooks ? webhookManifests(definition, webhooks.target) : [];
    for (const manifest of configurations) await apply(client, manifest, signal);
    const afterStart = async (running: AbortSignal): Promise<void> => {
      await webhooks?.untilServed(running);
      await createSamples(client, definition, sampled, running);
    };
    return { kubeconfig, flags: webhooks?.flags ?? [], afterStart };
  };
  return { failure, prepare, stop: () => cluster.stop() };
}

/** A cluster that the user named. It gets the CRDs and nothing else, and the operator runs as the user. */
export function existingDevCluster(kubeconfig: string, context: string | undefined, signal: AbortSignal): DevCluster {
  const client = createClient({ kubeconfig, context });
  console.error(`Using the cluster at ${client.connection.context.cluster.server}. The CRDs stay there afterwards.`);
  const prepare = async ({ crds, webhooks }: OperatorDefinition): Promise<Launch> => {
    if (webhooks.length > 0) console.error('Its webhooks are not served, since that cluster cannot call this machine.');
    await installCrds(client, crds, signal);
    // By name, so that the operator stays on this cluster when the user switches the file's current context.
    return { kubeconfig, flags: ['--context', client.connection.context.name] };
  };
  return { prepare, stop: () => client.close() };
}

/** Creates each sample once, so that a restart does not undo the user's own edits to it. */
async function createSamples(
  client: Client,
  { examples, watches, namespace }: OperatorDefinition,
  sampled: Set<string>,
  signal: AbortSignal,
): Promise<void> {
  for (const example of examples) {
    const id = `${example.kind} ${example.metadata.name}`;
    if (sampled.has(id)) continue;
    const metadata = { namespace: watches === 'own' ? namespace : 'default', ...example.metadata };
    try {
      await apply(client, { ...example, metadata }, signal);
      sampled.add(id);
      console.error(`Created the sample ${id}`);
    } catch (error) {
      signal.throwIfAborted();
      console.error(`The sample ${id} was refused: ${messageOf(error)}`);
    }
  }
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

function kindOf(client: Client, manifest: Manifest, signal: AbortSignal): Promise<ServedKind> {
  return waitFor(`${manifest.kind} to be served`, () => new Discovery(client).find(manifest), { signal });
}

async function apply(client: Client, manifest: Manifest, signal: AbortSignal): Promise<void> {
  const kind = await kindOf(client, manifest, signal);
  const metadata = kind.namespaced ? manifest.metadata : { ...manifest.metadata, namespace: undefined };
  await client.apply(kind, { ...manifest, metadata }, { fieldManager: 'ballast-dev' });
}

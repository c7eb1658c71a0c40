import { freePort, isListening } from '@ballast/cluster';
import {
  type Client,
  definitionOf,
  Discovery,
  isList,
  type ManagerOptions,
  type Manifest,
  messageOf,
  type Operator,
  type SelfMadeOptions,
  waitFor,
  withWebhookServer,
} from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { ADMISSION_DEFAULTS, webhookManifests, type WebhookTarget, wiredCrds } from '@ballast/framework/webhook';
import type { RunningOperator } from './running/running-operator.ts';
import type { WiredWebhooks } from './running/wired-webhooks.ts';
import type { TestCluster } from './test-cluster.ts';

interface WebhookTestOptions extends Partial<ManagerOptions> {
  /** The loopback port that it serves on. Default: a free one. */
  port?: number;
  /** The loopback port that the API server calls, if something of yours stands in between. Default: `port`. */
  frontPort?: number;
  /** A folder with a certificate for 127.0.0.1, and its authorities in PEM. Default: a self-made certificate. */
  mounted?: { folder: string; trusted: string };
  selfMade?: Omit<SelfMadeOptions, 'hosts'>;
}

const HOST = '127.0.0.1';
const CANARY = 'ballast.dev/webhook-canary';

/**
 * Runs an operator as `cluster.run` does, with its webhooks served on loopback, and resolves when the API server calls
 * them. It needs `useControlPlane`. As in a real cluster, the configurations stay when the operator stops.
 */
export async function runWithWebhooks(
  cluster: TestCluster,
  operator: Operator,
  options: WebhookTestOptions = {},
): Promise<RunningOperator> {
  const { port, frontPort, mounted, selfMade, ...managerOptions } = options;
  if (!operator.webhooks) throw new Error(`${operator.name} has no webhooks. Use cluster.run.`);
  const { server, untilCalled } = await wireWebhooks(cluster, operator, { port, frontPort, mounted, selfMade });
  const running = await cluster.run(withWebhookServer(operator, server), managerOptions);
  await Promise.race([untilCalled(), running.finished]);
  return running;
}

/** Installs an operator with the configurations of its webhooks, and runs nothing. */
export async function wireWebhooks(
  cluster: TestCluster,
  operator: Operator,
  options: WebhookTestOptions = {},
): Promise<WiredWebhooks> {
  const { port = await freePort(), frontPort = port, mounted, selfMade } = options;
  const { client } = cluster;
  const definition = definitionOf(operator);
  const url = `https://${HOST}:${frontPort}`;
  const wiring: WebhookTarget = { certificates: mounted ? 'mounted' : 'self-made', url, trusted: mounted?.trusted };
  const manifests = webhookManifests(definition, wiring).map((manifest) => withCanary(manifest, wiring));

  await cluster.authorize(operator);
  const discovery = new Discovery(client);
  for (const manifest of [...wiredCrds(definition, wiring), ...manifests]) {
    const kind = await waitFor(`${manifest.kind} to be served`, () => discovery.find(manifest));
    // Under a manager of its own, the conversion outlasts the plain CRD that `cluster.run` applies.
    await client.apply(kind, manifest, { fieldManager: 'test-webhooks' });
  }
  const server = {
    address: { host: HOST, port },
    certFolder: mounted?.folder,
    selfMade: { ...selfMade, hosts: [HOST] },
  };
  const configurations = manifests.filter(({ webhooks }) => isList(webhooks));
  const untilCalled = async (signal?: AbortSignal): Promise<void> => {
    await waitFor('the webhook server', () => isListening(port), { intervalMs: 10, signal });
    for (const manifest of configurations) {
      await waitFor(`the API server to use its ${manifest.kind}`, () => callsCanary(client, manifest), {
        intervalMs: 10,
        signal,
      });
    }
  };
  const remove = async (): Promise<void> => {
    for (const manifest of configurations) {
      const kind = await discovery.find(manifest);
      if (kind) await client.delete(kind, manifest.metadata);
      await waitFor(`the API server to drop its ${manifest.kind}`, async () => !(await callsCanary(client, manifest)), {
        intervalMs: 10,
      });
    }
  };
  return { server, untilCalled, remove };
}

function canaryLabels({ kind, metadata }: Manifest): Record<string, string> {
  return { [CANARY]: metadata.name, [`${CANARY}-of`]: kind };
}

/** Nothing reports that the API server has loaded a configuration, so each gets a webhook that only we set off. */
function withCanary(manifest: Manifest, { url = '', trusted }: WebhookTarget): Manifest {
  if (!isList(manifest.webhooks)) return manifest;
  const canary = {
    name: 'canary.testkit.ballast',
    clientConfig: { url: `${url}/canary`, caBundle: trusted && Buffer.from(trusted).toString('base64') },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
    objectSelector: { matchLabels: canaryLabels(manifest) },
    ...ADMISSION_DEFAULTS,
  };
  return { ...manifest, webhooks: [canary, ...manifest.webhooks] };
}

/** The server has no such path, so its 404 shows that the API server reached it and trusted it. */
async function callsCanary(client: Client, configuration: Manifest): Promise<boolean> {
  const metadata = { name: 'webhook-canary', namespace: 'default', labels: canaryLabels(configuration) };
  try {
    await client.create(ConfigMap, { metadata }, { dryRun: true });
    return false;
  } catch (error) {
    if (/canary.*could not find the requested resource/.test(messageOf(error))) return true;
    throw error;
  }
}

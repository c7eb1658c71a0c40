import { readFile } from 'node:fs/promises';
import {
  addKubeconfigFlags,
  type Client,
  Command,
  createClient,
  dryRun,
  isManifest,
  keyOf,
  type Kind,
  type KubeObject,
  type Manifest,
  objectPath,
  type Operator,
  parseWith,
  z,
} from '@ballast/framework';
import { parseDocuments } from '@ballast/framework/yaml';
import { type ClusterSpec, clusterSpec } from '../api/cluster-spec.ts';
import { ADOPT, CLUSTER_KINDS, isPaused, type OpenSearchCluster, PAUSED } from '../api/cluster.ts';
import { awaitsApproval } from '../cluster/adoption/ownership.ts';
import type { ReconcileListener, ReconcileResult } from '../cluster/status/result.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { describeNodes } from './describe.ts';

interface Flags {
  namespace?: string;
  kubeconfig?: string;
  context?: string;
  file?: string;
}

type CreateOperator = (listener: ReconcileListener) => Operator;

export function planCommand(createOperator: CreateOperator): Command {
  return addKubeconfigFlags(new Command('plan'))
    .description('show what the operator would change for a cluster, and change nothing')
    .argument('<cluster>')
    .option('-n, --namespace <name>', "default: the manifest's, or the context's")
    .option('-f, --file <file>', 'take the spec from this manifest, in place of the stored one')
    .action(async (name: string, flags: Flags) => console.log((await plan(name, flags, createOperator)).join('\n')));
}

async function manifestIn(file: string, name: string, namespace: string | undefined): Promise<Manifest> {
  const found = parseDocuments(await readFile(file), file)
    .filter(isManifest)
    .filter(({ kind, metadata }) => kind === CLUSTER_KINDS[0].kind && metadata.name === name)
    .findLast(({ metadata }) => !namespace || (metadata.namespace ?? namespace) === namespace);
  if (!found)
    throw new Error(`${file} has no OpenSearchCluster named ${name}${namespace ? ` for namespace ${namespace}` : ''}`);
  return found;
}

/** The spec as the API server would store it. Like kubectl, it has a misspelt field refused, and not dropped. */
async function storedForm(client: Client, kind: Kind, stored: KubeObject, { spec }: Manifest): Promise<ClusterSpec> {
  const query = { dryRun: 'All', fieldValidation: 'Strict' };
  const body = [{ op: 'add', path: '/spec', value: spec ?? {} }];
  const [path, contentType] = [objectPath(kind, stored.metadata), 'application/json-patch+json'];
  const reply = await client.request({ method: 'PATCH', path, query, body, contentType });
  return parseWith(z.object({ spec: clusterSpec }), reply, 'The manifest').spec;
}

/** The lines to print. */
async function plan(name: string, flags: Flags, createOperator: CreateOperator): Promise<string[]> {
  const client = createClient(flags);
  const manifest = flags.file ? await manifestIn(flags.file, name, flags.namespace) : undefined;
  const ref = {
    name,
    namespace: flags.namespace ?? manifest?.metadata.namespace ?? client.connection.context.namespace,
  };
  const found = await Promise.all(CLUSTER_KINDS.map(async (kind) => ({ kind, stored: await client.get(kind, ref) })));
  const { kind, stored } = found.find((one) => one.stored) ?? {};
  if (!kind || !stored)
    throw new Error(`Namespace ${ref.namespace} has no OpenSearchCluster ${ref.name}. Name another with --namespace.`);
  const spec = manifest && (await storedForm(client, kind, stored, manifest));
  const reconciles: { context: ClusterContext; result: ReconcileResult }[] = [];
  const operator = createOperator((context, result) => reconciles.push({ context, result }));
  // What would follow once it is approved and no longer paused.
  const edit = ({ metadata, ...rest }: OpenSearchCluster): OpenSearchCluster => ({
    ...rest,
    metadata: { ...metadata, annotations: { ...metadata.annotations, [ADOPT]: 'true', [PAUSED]: 'false' } },
    spec: spec ?? rest.spec,
  });
  const result = await dryRun(operator, { client, kind, ref, edit });
  const [first, last] = [reconciles[0], reconciles.at(-1)];
  if (!first || !last)
    return [`OpenSearchCluster ${keyOf(ref)} is being deleted, or is superseded. Nothing would change.`];
  const { observation, unreachableMessage, live } = first.context;
  const { refusal, failures, notices, rollout } = last.result;
  const lines = [
    ...(refusal ? [`Refused: ${refusal.message}`] : []),
    ...result.lines,
    ...(rollout?.facts ? describeNodes(rollout.facts, result.changes) : []),
    ...failures.map(({ message }) => `Would fail: ${message}`),
  ];
  const unknown = 'Nothing would change in Kubernetes. What would be sent to OpenSearch is not known.';
  const approval = `To begin: kubectl -n ${ref.namespace} annotate ${kind.plural}.${kind.group} ${ref.name} ${ADOPT}=true`;
  return [
    `OpenSearchCluster ${keyOf(ref)}: ${observation ? `${observation.health}, ${observation.members.length} nodes` : unreachableMessage}`,
    ...(lines.length > 0 ? lines : [observation ? 'Nothing would change.' : unknown]),
    ...notices.map((notice) => `No effect: ${notice}`),
    ...(isPaused(stored) ? [`It is paused, so nothing happens until ${PAUSED} is removed.`] : []),
    ...(!refusal && awaitsApproval({ resource: stored, live }) ? [approval] : []),
  ];
}

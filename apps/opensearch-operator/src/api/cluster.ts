import { conditionsSchema, type ObjectOf, z } from '@ballast/framework';
import { clusterSpec } from './cluster-spec.ts';
import { inBothGroups, strings } from './groups.ts';
import { awarenessStatus } from './zones.ts';
import { recoveryStatus } from './recovery.ts';
import { ledger, progress } from './rollout.ts';
import { snapshotStatus } from './snapshots.ts';

/** `"true"` makes the operator change nothing. */
export const PAUSED = 'ballast.dev/paused';
/** `"true"` lets the operator take over a cluster of the original Go operator, which restarts each pod once. */
export const ADOPT = 'ballast.dev/adopt';
/** The names of restart rules that are switched off, comma-separated. */
const SKIP_RULES = 'ballast.dev/skip-restart-rules';

const pool = z.object({
  component: z.string(),
  replicas: z.int().describe("The StatefulSet's, kept while it is being recreated.").optional(),
  autoscaled: z.object({ replicas: z.int().optional(), diskSize: z.string().optional(), at: z.string() }).optional(),
});

const started = z.object({ version: z.string(), image: z.string() });

const status = z
  .object({
    phase: z
      .string()
      .describe(
        'PENDING until a pool exists, and then RUNNING, even before a pod is ready. Wait for the condition Ready instead.',
      ),
    initialized: z.boolean(),
    version: z.string().describe('The oldest that any node runs.'),
    newestVersion: z.string().describe('The newest that any node has run. There is no way back from it.'),
    started: started.describe('A newer version that some node has started on, and has not joined with.'),
    appliedSpec: z.string().describe('A hash of the spec that the workloads were last made from.'),
    logins: z.string().describe("A hash of the operator's users' names, once no earlier user is left."),
    health: z.string(),
    availableNodes: z.int(),
    clusterUUID: z.string().describe('Once this is recorded, the cluster is never bootstrapped again.'),
    componentsStatus: z.array(
      z.object({ component: z.string(), status: z.string(), description: z.string(), conditions: strings }).partial(),
    ),
    adminsecretcreated: z.boolean(),
    contextsecretcreated: z.boolean(),
    conditions: conditionsSchema,
    observedGeneration: z.int(),
    ledger: ledger.describe(
      "Which of OpenSearch's allocation settings and voting exclusions are the operator's to undo.",
    ),
    rollout: progress,
    earlierCordons: z
      .array(z.string())
      .describe('The machines that were cordoned before the operator first looked. No pod is moved off them.'),
    pools: z.array(pool),
    awareness: awarenessStatus,
    ...recoveryStatus,
    ...snapshotStatus,
    certificates: z.object({ stamp: z.string(), since: z.string(), served: z.boolean() }),
  })
  .partial();

const condition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;

export const CLUSTER_KINDS = inBothGroups({
  kind: 'OpenSearchCluster',
  shortNames: ['os', 'opensearch'],
  description: 'An OpenSearch cluster of one or more node pools.',
  columns: [
    { name: 'Health', jsonPath: '.status.health' },
    { name: 'Nodes', jsonPath: '.status.availableNodes', type: 'integer' },
    { name: 'Version', jsonPath: '.status.version' },
    { name: 'Phase', jsonPath: '.status.phase' },
    { name: 'Ready', jsonPath: condition('Ready', 'status') },
    { name: 'Reason', jsonPath: condition('Ready', 'reason') },
    { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
    { name: 'Snapshot', jsonPath: '.status.lastSnapshot.time', type: 'date', priority: 1 },
    { name: 'Message', jsonPath: condition('Ready', 'message'), priority: 1 },
  ],
  spec: clusterSpec.optional(),
  status,
});
export const [OpenSearchCluster] = CLUSTER_KINDS;
export type OpenSearchCluster = ObjectOf<typeof OpenSearchCluster>;

export const isPaused = ({ metadata }: OpenSearchCluster): boolean => metadata.annotations?.[PAUSED] === 'true';
export const skippedRulesOf = ({ metadata }: OpenSearchCluster): string[] =>
  metadata.annotations?.[SKIP_RULES]?.split(/[\s,]+/) ?? [];

export const poolStatusOf = ({ status }: OpenSearchCluster, component: string): PoolStatus | undefined =>
  status?.pools?.find((one) => one.component === component);

export type Started = z.output<typeof started>;
export type Ledger = z.output<typeof ledger>;
export type PoolStatus = z.output<typeof pool>;

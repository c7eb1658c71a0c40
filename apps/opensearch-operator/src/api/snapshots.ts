// The two kinds that run once, a snapshot and a restore, and what a cluster's spec and status say of snapshots.
import {
  conditionsSchema,
  defineResource,
  immutable,
  type NamespacedObject,
  type ObjectOf,
  type PrinterColumn,
  withRules,
  z,
} from '@ballast/framework';
import { GROUP } from './groups.ts';

/** On a cluster: the version to which it may be upgraded with no snapshot first. */
export const WITHOUT_SNAPSHOT = 'ballast.dev/upgrade-without-snapshot';

const MAX_NAME = 255;
const MAX_PATTERNS = 1000;
const FIXED = 'cannot be changed; make another resource';

/** OpenSearch reads `*`, `,` and a leading `_` as standing for several things. */
const name = z
  .string()
  .max(MAX_NAME)
  .regex(/^[^\s_*,/\\?"<>|#][^\s*,/\\?"<>|#]*$/);
const patterns = z
  .array(
    z
      .string()
      .max(MAX_NAME)
      .regex(/^[^\s,]+$/),
  )
  .min(1)
  .max(MAX_PATTERNS);
const withOneStar = z
  .string()
  .min(1)
  .max(MAX_NAME)
  .regex(/^[^\s*,]*\*?[^\s*,]*$/);
const opensearchCluster = z.object({ name: z.string().min(1).max(MAX_NAME) }).describe('A cluster in this namespace.');

const rename = withRules(
  z.object({
    from: withOneStar.describe('A name, or a pattern with one *. What it does not match keeps its name.'),
    to: withOneStar.describe('The new name. Its * stands for what the * of from matched.'),
  }),
  { rule: "self.from.contains('*') == self.to.contains('*')", message: 'write a * in both from and to, or in neither' },
);

export const restoreSource = z.object({
  repository: name,
  snapshot: name,
  indices: patterns
    .optional()
    .describe(
      "Indices and data streams, by name or with *. A leading - leaves out. Default: all but plugins' own. Those begin with a dot, security-auditlog or top_queries, and only a pattern that begins so matches them. Name .opendistro_security in full. A data stream needs its index template to roll over.",
    ),
  rename: rename
    .optional()
    .describe('It must change a name, and with overwrite every name. For a data stream, end both from and to with *.'),
  ignoreIndexSettings: patterns
    .optional()
    .describe(
      'Settings to drop from the restored indices, by name or with *, such as an allocation filter that no node meets.',
    ),
  includeAliases: z
    .boolean()
    .optional()
    .describe('Brings back the aliases as they were. Default: false, but true in a restoreFrom without rename.'),
  includeGlobalState: z
    .boolean()
    .optional()
    .describe(
      "Replaces the cluster's templates, pipelines and persistent settings. Every data stream of the snapshot must come with it. Default: false.",
    ),
});

const progress = z
  .object({
    phase: z.string().describe('Pending, Running, Succeeded or Failed.'),
    shards: z.string().describe('How many are done, such as 3/8.'),
    startTime: z.string(),
    completionTime: z.string(),
    conditions: conditionsSchema,
    observedGeneration: z.int(),
  })
  .partial();

const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;
const columns = (...own: PrinterColumn[]): PrinterColumn[] => [
  { name: 'Cluster', jsonPath: '.spec.opensearchCluster.name' },
  ...own,
  { name: 'Phase', jsonPath: '.status.phase' },
  { name: 'Shards', jsonPath: '.status.shards' },
  { name: 'Reason', jsonPath: ready('reason') },
  { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
  { name: 'Message', jsonPath: ready('message'), priority: 1 },
];
const common = { group: GROUP, version: 'v1', status: progress, initialStatus: { observedGeneration: -1 } };

export const OpensearchSnapshot = defineResource({
  ...common,
  kind: 'OpensearchSnapshot',
  description: 'Takes one snapshot, which has the name of this resource. Deleting the resource keeps the snapshot.',
  columns: columns({ name: 'Repository', jsonPath: '.spec.repository' }),
  spec: immutable(
    z.object({
      opensearchCluster,
      repository: name,
      indices: patterns
        .optional()
        .describe('Indices and data streams, by name or with *. A leading - leaves out. Default: all, open or closed.'),
      includeGlobalState: z
        .boolean()
        .optional()
        .describe("Saves the cluster's templates, pipelines and persistent settings too. Default: true."),
    }),
    FIXED,
  ),
});

export const OpensearchRestore = defineResource({
  ...common,
  kind: 'OpensearchRestore',
  description: 'Restores indices from a snapshot, once. Deleting the resource keeps them.',
  columns: columns({ name: 'Snapshot', jsonPath: '.spec.snapshot' }),
  spec: immutable(
    withRules(
      restoreSource.extend({
        opensearchCluster,
        overwrite: z
          .boolean()
          .optional()
          .describe(
            'Replaces indices that exist. What they hold now is lost. It never replaces an alias, a data stream, or an index with another number of shards. Without it, an index that exists fails the restore.',
          ),
        clusterUUID: z
          .string()
          .min(1)
          .max(MAX_NAME)
          .optional()
          .describe("The cluster's status.clusterUUID. The restore runs in no other. Required with overwrite."),
      }),
      // After a total loss no record is left, and an old manifest would replace the recovered data.
      {
        rule: '!has(self.overwrite) || !self.overwrite || has(self.clusterUUID)',
        message: 'overwrite needs clusterUUID; copy it from status.clusterUUID of the OpenSearchCluster',
      },
    ),
    FIXED,
  ),
});

const lastSnapshot = z.object({
  repository: z.string(),
  name: z.string(),
  time: z.string().describe('When it began. Later writes may be missing from it.'),
});

const upgradeSnapshot = z.object({
  repository: z.string(),
  name: z.string(),
  generation: z.int().describe('Of the spec that it was taken for.'),
  failures: z.int().optional(),
  error: z.string().optional(),
  retryTime: z.string().optional(),
});

/** Fields of a cluster's status. */
export const snapshotStatus = {
  lastSnapshot: lastSnapshot.describe(
    'The newest complete snapshot in a writable repository, whoever took it. An empty one does not count, nor an OpensearchSnapshot with indices. A repository is listed each minute, or every ten with over 100 snapshots. The metric last_snapshot_timestamp_seconds has its time, or 0.',
  ),
  upgradeSnapshot: upgradeSnapshot.describe(
    "The snapshot for the latest upgrade. A failure is retried after 30 seconds, doubling to 30 minutes. Another edit, or an hour's delay, takes a new one.",
  ),
};

export type OpensearchSnapshot = ObjectOf<typeof OpensearchSnapshot>;
export type OpensearchRestore = ObjectOf<typeof OpensearchRestore>;
export type RestoreSpec = z.output<typeof restoreSource> & { overwrite?: boolean; clusterUUID?: string };
export type LastSnapshot = z.output<typeof lastSnapshot>;
export type UpgradeSnapshot = z.output<typeof upgradeSnapshot>;
/** What the two kinds have in common. */
export type OneOff = NamespacedObject & {
  spec: { opensearchCluster: { name: string } };
  status?: z.output<typeof progress>;
};

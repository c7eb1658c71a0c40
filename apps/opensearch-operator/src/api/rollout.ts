// How fast pods restart, and what status records of a rollout. Times are in milliseconds since 1970.
import { z } from '@ballast/framework';
import { strings } from './groups.ts';

const maxUnavailable = z
  .int()
  .min(1)
  .describe('The most pods that may be down for a restart to go on, whoever stopped them. Default: 1.');

export const updateStrategy = z
  .object({
    changeBudget: z
      .object({ maxUnavailable: maxUnavailable.optional() })
      .describe(
        'Pods restart together only where every shard keeps a started copy, and the quorum holds. With allocation awareness they are of one zone, and none starts while a node is away. Scale-downs, evictions and pools with neither shards nor a vote still go one pod at a time.',
      ),
  })
  .partial();

const pod = z.object({ node: z.string(), uid: z.string() });
/** A setting that is in force for a restart. `previous` is the user's transient value, to be put back. */
const inForce = { since: z.int(), previous: z.string().optional() };

/**
 * What a rollout has changed in OpenSearch and must undo: `limit` is allocation held to primaries for one restart,
 * `wave` rebalancing turned off for pods that restart together, `excluded` the nodes being drained, and `voting` the
 * voting exclusions. `stuck` pauses a drain that cannot finish, and `outside` times a pod that has left the cluster.
 */
export const ledger = z
  .object({
    limit: pod.extend(inForce),
    wave: z.object({ pods: z.array(pod), ...inForce }),
    excluded: strings,
    drainSince: z.int(),
    stuck: z.object({ why: z.string(), until: z.int() }),
    voting: z.boolean(),
    outside: z.object({ uid: z.string(), since: z.int() }),
  })
  .partial();

export const progress = z
  .object({
    since: z
      .int()
      .describe(
        'When it last made progress, in milliseconds since 1970. The metric rollout_stalled_seconds counts from then, unless the cluster is paused.',
      ),
    pending: z.int().describe('The pods that are yet to be restarted or removed.'),
    down: z.int().describe('The fewest other pods that have been down since that number changed.'),
    undrained: z.int().describe('The fewest shards that a drain has had left.').optional(),
    recovered: z.int().describe('The bytes and operations that moving shards had copied.').optional(),
  })
  .describe('How far a restart, an upgrade or a scale-down has come. It is absent at rest.');

export type Progress = z.output<typeof progress>;

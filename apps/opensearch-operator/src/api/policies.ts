// The specs of the two kinds of policy.
import { opaque, stringMap, z } from '@ballast/framework';
import { strings } from './groups.ts';

const [text, count, flag] = [z.string().optional(), z.int().optional(), z.boolean().optional()];
const nothing = z.object({});
const url = z.object({ url: text });
const messageTemplate = z.object({ source: text });
const schedule = z.object({ cron: z.object({ expression: z.string(), timezone: z.string() }) });
const alias = z
  .object({ aliases: strings, index: z.string(), isWriteIndex: z.boolean(), routing: z.string() })
  .partial();

const action = z
  .object({
    alias: z.object({ actions: z.array(z.object({ add: alias, remove: alias }).partial()) }),
    allocation: z
      .object({ exclude: text, include: text, require: text, waitFor: text })
      .describe('Each of the three is ATTRIBUTE:VALUE, comma-separated, or a JSON object.'),
    close: nothing,
    delete: nothing,
    forceMerge: z.object({ maxNumSegments: z.int() }),
    indexPriority: z.object({ priority: z.int() }),
    notification: z.object({
      destination: z.string().describe("A channel's id, a webhook's URL, or a destination as a JSON object."),
      messageTemplate,
    }),
    open: nothing,
    readOnly: nothing,
    readWrite: nothing,
    replicaCount: z.object({ numberOfReplicas: z.int() }),
    rollover: z.object({ minDocCount: count, minIndexAge: text, minPrimaryShardSize: text, minSize: text }),
    rollup: opaque().describe("As OpenSearch's own API has it, with ism_rollup."),
    shrink: z.object({
      forceUnsafe: flag,
      maxShardSize: text,
      numNewShards: count,
      percentageOfSourceShards: count.describe('A whole percentage: 50 is sent as 0.5.'),
      targetIndexNameTemplate: text,
    }),
    snapshot: z.object({ repository: z.string(), snapshot: z.string() }),
    retry: z.object({ count: z.int(), backoff: text, delay: text }),
    timeout: z.string(),
  })
  .partial();

const transition = z.object({
  stateName: z.string(),
  conditions: z
    .object({ cron: schedule.optional(), minDocCount: count, minIndexAge: text, minRolloverAge: text, minSize: text })
    .optional(),
});

export const ismPolicyFields = {
  policyId: text.describe("Default: the resource's name."),
  description: z.string(),
  defaultState: z.string().describe('The state in which an index begins.'),
  applyToExistingIndices: flag.describe('Acts once, when the policy is created.'),
  errorNotification: z
    .object({
      channel: z.string(),
      destination: z.object({ amazon: url, chime: url, customWebhook: url, slack: url }).partial(),
      messageTemplate,
    })
    .partial()
    .optional(),
  ismTemplate: z
    .object({ indexPatterns: strings, priority: count })
    .optional()
    .describe('Which new indices get the policy.'),
  states: z.array(
    z.object({ name: z.string(), actions: z.array(action), transitions: z.array(transition).optional() }),
  ),
};
export type IsmAction = z.output<typeof action>;

export const snapshotPolicyFields = {
  policyName: z.string().describe('Its name in OpenSearch.'),
  description: text,
  enabled: flag,
  creation: z.object({ schedule, timeLimit: text }),
  deletion: z
    .object({
      schedule,
      timeLimit: z.string(),
      deleteCondition: z.object({ maxAge: text, maxCount: count, minCount: count }),
    })
    .partial()
    .optional(),
  notification: z
    .object({
      channel: z.object({ id: z.string() }),
      conditions: z.object({ creation: flag, deletion: flag, failure: flag }).optional(),
    })
    .optional(),
  snapshotConfig: z.object({
    repository: z.string(),
    indices: text,
    dateFormat: text,
    dateFormatTimezone: text,
    ignoreUnavailable: flag,
    includeGlobalState: flag,
    partial: flag,
    metadata: stringMap().optional(),
  }),
};

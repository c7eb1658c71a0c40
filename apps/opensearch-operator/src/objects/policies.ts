// Policies for index state management (ISM) and for snapshots.
import { isRecord, z } from '@ballast/framework';
import { ISM_POLICY_KINDS, type IsmPolicy, SNAPSHOT_POLICY_KINDS } from '../api/objects.ts';
import type { IsmAction } from '../api/policies.ts';
import { type Call, jsonOrText, pathOf } from '../client/request.ts';
import { mapEntries, snakeCased } from '../model/json.ts';
import type { ObjectContext } from './handler.ts';
import { named, type Remote } from './named.ts';

/** OpenSearch changes these fields by itself. Comparing them would rewrite the policy at every check. */
const VOLATILE = ['last_updated_time', 'enabled_time', 'start_time', 'schema_version'];

const versionedAs =
  (key: string) =>
  (reply: unknown): Remote | undefined => {
    const { _seq_no, _primary_term } = z.object({ _seq_no: z.number(), _primary_term: z.number() }).parse(reply);
    const stored = isRecord(reply) && reply[key];
    if (!isRecord(stored)) return undefined;
    const content = mapEntries(stored, (entries) => entries.filter(([name]) => !VOLATILE.includes(name)));
    return { content, query: `?if_seq_no=${_seq_no}&if_primary_term=${_primary_term}` };
  };

function objectIn(text: string): Record<string, unknown> | undefined {
  const value = jsonOrText(text);
  return isRecord(value) ? value : undefined;
}

/** The resource has text where OpenSearch wants an object. It is `undefined` if the text is of no known form. */
function attributesIn(text = ''): Record<string, unknown> | undefined {
  const parts = text.split(',').filter((part) => part.trim());
  const pairs = parts.map((part) => /^\s*([\w.-]+)\s*[:=]\s*(.*?)\s*$/.exec(part)).filter((pair) => pair !== null);
  if (pairs.length < parts.length) return objectIn(text);
  return objectIn(text) ?? Object.fromEntries(pairs.map(([, name = '', value]) => [name, value]));
}

function recipientOf(destination: string): object {
  const given =
    objectIn(destination) ?? (/^https?:\/\//.test(destination) ? { custom_webhook: { url: destination } } : undefined);
  return given ? { destination: given } : { channel: { id: destination } };
}

function actionOf({ allocation, notification, rollup, shrink, ...plain }: IsmAction): unknown {
  const { targetIndexNameTemplate: source, percentageOfSourceShards: share, ...rest } = shrink ?? {};
  return {
    ...snakeCased(plain),
    rollup,
    allocation: allocation && {
      require: attributesIn(allocation.require),
      include: attributesIn(allocation.include),
      exclude: attributesIn(allocation.exclude),
      wait_for: allocation.waitFor?.toLowerCase() === 'true',
    },
    notification: notification && {
      ...recipientOf(notification.destination),
      message_template: notification.messageTemplate,
    },
    // The resource has a whole percentage, and OpenSearch a fraction.
    shrink: shrink && {
      ...snakeCased(rest),
      percentage_of_source_shards: share && share / 100,
      target_index_name_template: source && { source },
    },
  };
}

function actionProblem({ retry, timeout, ...action }: IsmAction): string | undefined {
  const { allocation, shrink, rollup } = action;
  if (Object.keys(action).length !== 1) return ': give exactly one action, such as delete: {}';
  if (rollup && !rollup.ism_rollup) return '.rollup: give ism_rollup, as OpenSearch documents it';
  const sizes = [shrink?.maxShardSize, shrink?.numNewShards, shrink?.percentageOfSourceShards];
  if (shrink && sizes.filter((size) => size !== undefined).length !== 1)
    return '.shrink: give exactly one of maxShardSize, numNewShards and percentageOfSourceShards';
  const bad = (['require', 'include', 'exclude'] as const).find((field) => !attributesIn(allocation?.[field]));
  return bad && `.allocation.${bad}: write ATTRIBUTE:VALUE, or a JSON object`;
}

export function ismProblem({ spec: { states, defaultState } }: Pick<IsmPolicy, 'spec'>): string | undefined {
  const names = states.map(({ name }) => name);
  const unknown = (name: string): string => `: there is no state ${name}. Choose from ${names.join(', ')}`;
  const problems = states.flatMap(({ name, actions, transitions = [] }, index) =>
    [
      names.indexOf(name) < index && '.name: two states share it. Rename one',
      ...actions.map(actionProblem).map((problem, place) => problem && `.actions[${place}]${problem}`),
      ...transitions.map(
        ({ stateName }, place) => !names.includes(stateName) && `.transitions[${place}].stateName${unknown(stateName)}`,
      ),
    ].flatMap((problem) => (problem ? [`spec.states[${index}]${problem}`] : [])),
  );
  return names.includes(defaultState) ? problems[0] : `spec.defaultState${unknown(defaultState)}`;
}

const addedReply = z.object({
  failed_indices: z.array(z.object({ index_name: z.string(), reason: z.string() })).default([]),
});

/** OpenSearch reports each index that it skips inside a successful reply. */
async function applyToExisting(
  { spec }: IsmPolicy,
  name: string,
  { opensearch, event }: ObjectContext<IsmPolicy>,
): Promise<void> {
  for (const pattern of spec.applyToExistingIndices ? (spec.ismTemplate?.indexPatterns ?? []) : []) {
    const call: Call = { method: 'POST', body: { policy_id: name }, accept: [404] };
    const { body } = await opensearch.call(pathOf`/_plugins/_ism/add/${pattern}`, call);
    for (const { index_name, reason } of addedReply.parse(body).failed_indices.slice(0, 10))
      event('Warning', 'PolicyNotApplied', `Index ${index_name}: ${reason}`);
  }
}

export const ismPolicies = named({
  kinds: ISM_POLICY_KINDS,
  collection: '/_plugins/_ism/policies',
  ownership: 'existingISMPolicy',
  nameField: 'policyId',
  nameOf: ({ spec }) => spec.policyId,
  problemWith: ismProblem,
  remoteIn: versionedAs('policy'),
  afterCreation: applyToExisting,
  bodyOf({ spec: { description, defaultState, states, ismTemplate, errorNotification } }) {
    const { channel, destination: { amazon, ...destination } = {}, messageTemplate } = errorNotification ?? {};
    const recipient = channel
      ? { channel: { id: channel } }
      : { destination: snakeCased({ ...(amazon && { customWebhook: amazon }), ...destination }) };
    const policy = {
      description,
      default_state: defaultState,
      states: states.map(({ name, actions, transitions = [] }) => ({
        name,
        actions: actions.map(actionOf),
        transitions: transitions.map(({ stateName, conditions = {} }) =>
          snakeCased({ stateName, conditions: Object.keys(conditions).length > 0 ? conditions : undefined }),
        ),
      })),
      ism_template: ismTemplate && [snakeCased(ismTemplate)],
      error_notification: errorNotification && { ...recipient, message_template: messageTemplate },
    };
    return { policy };
  },
});

export const snapshotPolicies = named({
  kinds: SNAPSHOT_POLICY_KINDS,
  collection: '/_plugins/_sm/policies',
  ownership: 'existingSnapshotPolicy',
  nameField: 'snapshotPolicyName',
  nameOf: ({ spec }) => spec.policyName,
  remoteIn: versionedAs('sm_policy'),
  createWith: 'POST',
  bodyOf({ spec: { description, enabled, creation, deletion, notification, snapshotConfig } }) {
    const { deleteCondition: condition, ...timing } = deletion ?? {};
    const { metadata, ...config } = snapshotConfig;
    return {
      description,
      enabled,
      notification,
      creation: snakeCased(creation),
      deletion: deletion && snakeCased({ ...timing, condition }),
      snapshot_config: { ...snakeCased(config), metadata },
    };
  },
});

// With BALLAST_OPENSEARCH_IMAGE these meet the real plugin, and otherwise its fake.
import { describeUnless, whyNoCorpus } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { OFFICIAL_IMAGE, useSingleNode } from './single-node.fixture.ts';

const [ISM, SM] = ['OpenSearchISMPolicy', 'OpensearchSnapshotPolicy'];
const text = { source: 'At {{ctx.index}}' };
const cron = { cron: { expression: '0 1 * * *', timezone: 'UTC' } };
const rollup = {
  ism_rollup: {
    description: 'daily',
    target_index: 'rolled',
    page_size: 10,
    dimensions: [{ date_histogram: { source_field: 'at', fixed_interval: '1d' } }],
  },
};

/** Each action as the resource has it, and as OpenSearch does. */
const ACTIONS = [
  [
    { alias: { actions: [{ add: { aliases: ['old'], isWriteIndex: false } }] } },
    { alias: { actions: [{ add: { aliases: ['old'], is_write_index: false } }] } },
  ],
  [
    { allocation: { require: 'tempZone:warm', exclude: '{"_name":"a"}', waitFor: 'true' } },
    { allocation: { require: { tempZone: 'warm' }, exclude: { _name: 'a' }, wait_for: true } },
  ],
  [
    { forceMerge: { maxNumSegments: 1 }, timeout: '1h', retry: { count: 5, backoff: 'constant', delay: '2m' } },
    { force_merge: { max_num_segments: 1 }, timeout: '1h', retry: { count: 5 } },
  ],
  [{ indexPriority: { priority: 0 } }, { index_priority: { priority: 0 } }],
  [
    { notification: { destination: 'ops', messageTemplate: text } },
    { notification: { channel: { id: 'ops' }, message_template: text } },
  ],
  [{ replicaCount: { numberOfReplicas: 0 } }, { replica_count: { number_of_replicas: 0 } }],
  [
    { rollover: { minDocCount: 5, minPrimaryShardSize: '1gb' } },
    { rollover: { min_doc_count: 5, min_primary_shard_size: '1gb' } },
  ],
  [{ rollup }, { rollup }],
  [
    { shrink: { percentageOfSourceShards: 50, targetIndexNameTemplate: '{{ctx.index}}-s' } },
    { shrink: { percentage_of_source_shards: 0.5, target_index_name_template: { source: '{{ctx.index}}-s' } } },
  ],
  [
    { snapshot: { repository: 'backups', snapshot: 'last' } },
    { snapshot: { repository: 'backups', snapshot: 'last' } },
  ],
  ...[['readOnly', 'read_only'], ['readWrite', 'read_write'], ['close'], ['open'], ['delete']].map(
    ([ours, theirs = ours]) => [{ [ours]: {} }, { [theirs]: {} }],
  ),
];
const LIFE = {
  description: 'life',
  defaultState: 'hot',
  applyToExistingIndices: true,
  ismTemplate: { indexPatterns: ['logs-*'], priority: 3 },
  errorNotification: { channel: 'ops', messageTemplate: text },
  states: [
    {
      name: 'hot',
      actions: [],
      transitions: [
        { stateName: 'cold', conditions: { minIndexAge: '1d' } },
        { stateName: 'cold', conditions: { cron } },
      ],
    },
    { name: 'cold', actions: ACTIONS.map(([action]) => action) },
  ],
};
const NIGHTLY = {
  policyName: 'nightly',
  creation: { schedule: cron, timeLimit: '1h' },
  deletion: { deleteCondition: { maxAge: '7d', minCount: 1 } },
  snapshotConfig: {
    repository: 'backups',
    dateFormatTimezone: 'UTC',
    includeGlobalState: false,
    metadata: { madeBy: 'us' },
  },
};

describeUnless(
  OFFICIAL_IMAGE ? undefined : whyNoCorpus(),
  `policies, on ${OFFICIAL_IMAGE ?? 'a fake for the plugin'}`,
  () => {
    const site = useSingleNode({ fake: !OFFICIAL_IMAGE });
    const [life, nightly] = ['/_plugins/_ism/policies/life', '/_plugins/_sm/policies/nightly'];
    const read = (path) => site.search.ask(path);

    it('sends every action and transition in the words of OpenSearch', async () => {
      await site.declared(ISM, 'life', LIFE);
      expect((await read(life)).policy).toMatchObject({
        default_state: 'hot',
        ism_template: [{ index_patterns: ['logs-*'], priority: 3 }],
        error_notification: { channel: { id: 'ops' } },
        states: [
          { transitions: [{ state_name: 'cold', conditions: { min_index_age: '1d' } }, { conditions: { cron } }] },
          { actions: ACTIONS.map(([, action]) => action) },
        ],
      });
      if (site.fake) expect(site.fake.writes).toEqual([`PUT ${life}`, 'POST /_plugins/_ism/add/logs-*']);
    });

    it('creates and updates a snapshot policy', async () => {
      await site.declared(SM, 'backups', NIGHTLY);
      await site.declared(SM, 'backups', { ...NIGHTLY, description: 'changed' });
      expect((await read(nightly)).sm_policy).toMatchObject({
        description: 'changed',
        deletion: { condition: { max_age: '7d', min_count: 1 } },
        snapshot_config: { date_format_timezone: 'UTC', metadata: { madeBy: 'us' } },
      });
    });

    it('writes nothing at rest, although OpenSearch has added its defaults', async () => {
      const versions = () =>
        Promise.all([read(life), read(nightly), site.object(ISM, 'life'), site.object(SM, 'backups')]);
      const before = await versions();
      await site.restartOperator();
      expect(await versions()).toEqual(before);
    });

    it('repairs drift', async () => {
      const { _seq_no, _primary_term } = await read(life);
      await site.put(`${life}?if_seq_no=${_seq_no}&if_primary_term=${_primary_term}`, {
        policy: { description: 'drift', default_state: 'a', states: [{ name: 'a', actions: [] }] },
      });
      await site.search.ask(nightly, { method: 'DELETE' });
      await site.restartOperator();
      await expect
        .poll(async () => [(await read(life)).policy.description, await site.statusOf(nightly)])
        .toEqual(['life', 200]);
    });

    it('refuses a state that does not exist, or another name, and writes nothing', async () => {
      const before = await read(life);
      await site.declared(
        ISM,
        'life',
        { ...LIFE, defaultState: 'warm' },
        'ERROR spec.defaultState: there is no state warm',
      );
      await site.declared(ISM, 'life', { ...LIFE, policyId: 'other' }, 'ERROR .*cannot be changed');
      expect(await read(life)).toEqual(before);
    });

    it('leaves a policy that was there before, and deletes its own', async () => {
      const theirs = '/_plugins/_ism/policies/theirs';
      await site.put(theirs, {
        policy: { description: 'theirs', default_state: 'a', states: [{ name: 'a', actions: [] }] },
      });
      expect(await site.declared(ISM, 'theirs', LIFE, 'IGNORED')).toMatchObject({ existingISMPolicy: true });
      await Promise.all([site.remove(ISM, 'theirs'), site.remove(ISM, 'life'), site.remove(SM, 'backups')]);
      expect((await read(theirs)).policy.description).toBe('theirs');
      expect([await site.statusOf(life), await site.statusOf(nightly)]).toEqual([404, 404]);
    });
  },
);

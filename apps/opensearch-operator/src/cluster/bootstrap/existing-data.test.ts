import { expect, test } from 'vitest';
import { contextFixture, OURS, podFixture, setFixture } from '../../context/cluster-context.fixture.ts';
import { IDENTITY_FILE } from '../../model/identity.ts';
import { poolLabels } from '../../model/names.ts';
import { poolFixture } from '../../model/spec.fixture.ts';
import { areNodesEmpty, existingDataOf } from './existing-data.ts';

const claim = (name, pool, more) => ({
  metadata: { name, labels: pool && poolLabels({ name: 'logs' }, { component: pool }), ...more },
});
const record = {
  metadata: { labels: OURS },
  data: {
    [IDENTITY_FILE]: JSON.stringify({ uuid: 'u', secured: true, setVMMaxMapCount: true, pools: [poolFixture()] }),
  },
};
const none = { hasExistingData: false, orphanedClaims: [] };

test.each([
  ['nothing', {}, [], none],
  ['an initialized status', { status: {} }, [], { hasExistingData: true }],
  ['a StatefulSet', { sets: [setFixture()] }, [], { hasExistingData: true }],
  ["a pool's claim, with no labels", {}, [claim('data-logs-nodes-7')], { hasExistingData: true }],
  ["another cluster's claim", {}, [claim('data-logs-nodes-eu-0')], none],
  ["a renamed pool's claim", {}, [claim('data-logs-old-0', 'old')], { ...none, orphanedClaims: ['data-logs-old-0'] }],
  ['that claim being deleted', {}, [claim('data-logs-old-0', 'old', { deletionTimestamp: 'now' })], none],
  [
    'that claim, of a pool that was drained',
    { configMaps: { 'logs-ballast-identity': record } },
    [claim('data-logs-old-0', 'old')],
    none,
  ],
])('finds %s', async (_, fields, claims, expected) => {
  const context = contextFixture({
    status: { initialized: false },
    sets: [],
    client: { list: async () => claims },
    ...fields,
  });
  expect(await existingDataOf(context)).toEqual(expected);
});

const spec = { pool: { persistence: { emptyDir: {} } } };
const says = (cluster_uuid) => ({ callPod: async () => ({ body: { cluster_uuid } }) });
const podsWith = (status, fields) => [0, 1, 2].map((ordinal) => podFixture(ordinal, { fields, status }));
const foundEmpty = { initContainerStatuses: [{ state: { terminated: { message: 'The data volume is empty\n' } } }] };

test.each([
  [true, 'every emptyDir pod is new and has never joined', {}],
  [false, 'the cluster answers', { observation: {} }],
  [false, 'a node has joined before', { opensearch: says('u') }],
  [false, 'a node does not answer', { opensearch: { callPod: () => Promise.reject(new Error('timeout')) } }],
  [false, 'a pod is missing', { pods: podsWith({}, spec).slice(1) }],
  [
    false,
    'a container has restarted',
    { pods: podsWith({ containerStatuses: [{ name: 'opensearch', restartCount: 1 }] }, spec) },
  ],
  [
    true,
    "a new cluster's claims were found empty",
    { spec: {}, status: { initialized: false }, pods: podsWith(foundEmpty) },
  ],
  [false, 'they were not', { spec: {}, status: { initialized: false } }],
  [false, 'claims that held the cluster were found empty', { spec: {}, pods: podsWith(foundEmpty) }],
])('"no node has data" is %s when %s', async (expected, _, fields) => {
  expect(await areNodesEmpty(contextFixture({ spec, observation: null, opensearch: says('_na_'), ...fields }))).toBe(
    expected,
  );
});

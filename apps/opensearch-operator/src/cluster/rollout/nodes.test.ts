import { expect, it } from 'vitest';
import { specFixture } from '../../model/spec.fixture.ts';
import { losesData, nodesOf } from './nodes.ts';

const [MADE, STARTED, LATER] = ['2026-01-01T00:00:00Z', '2026-01-01T00:00:05Z', '2026-01-01T01:00:00Z'];
const running = { state: { running: { startedAt: STARTED } }, started: true };
const backingOff = { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated: {} } };

function podFacts(container, unreadySince, reports = {}) {
  const labels = { 'opensearch.org/opensearch-nodepool': 'nodes' };
  const set = { metadata: { name: 'logs-nodes', labels }, spec: { replicas: 1, template: {} } };
  const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: unreadySince }];
  const pod = {
    metadata: { name: 'logs-nodes-0', creationTimestamp: MADE },
    status: { conditions, containerStatuses: [{ name: 'opensearch', ...container }] },
  };
  return nodesOf(specFixture({ pool: { replicas: 1 } }), { sets: [set], pods: [pod], claimDeleted: [] }, reports)[0]
    .pod;
}

it.each([
  ['waits for its image', { state: { waiting: { reason: 'ImagePullBackOff' } } }, { hasRun: false }],
  [
    'waits after its machine rebooted',
    { state: { waiting: {} }, lastState: { terminated: {} } },
    { hasRun: true, isCrashLooping: false },
  ],
  ['runs, and has restarted before', { ...running, restartCount: 5 }, { hasRun: true, isCrashLooping: false }],
  ['has just crashed', { state: { terminated: {} }, restartCount: 5 }, { isCrashLooping: false }],
  ['backs off after one restart', { ...backingOff, restartCount: 1 }, { isCrashLooping: false }],
  ['backs off after two', { ...backingOff, restartCount: 2 }, { isCrashLooping: true }],
])('reads a container that %s', (_, container, facts) => {
  expect(podFacts(container, MADE)).toMatchObject(facts);
});

it.each([
  [true, 'it says so', running, LATER, { unjoined: ['logs-nodes-0'] }],
  [true, 'its port has not opened', { ...running, started: false }, MADE, {}],
  [true, 'it was never ready, and is not listed', running, MADE, { members: [] }],
  [false, 'it was never ready, and nothing answers', running, MADE, {}],
  [false, 'it was ready once', running, LATER, { members: [] }],
])('"never joined" is %s when %s', (expected, _, ...given) => {
  expect(podFacts(...given).hasNeverJoined).toBe(expected);
});

const on = (host) => ({ nodeSelector: { 'kubernetes.io/hostname': host } });
const among = (...values) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values }] }],
      },
    },
  },
});
const hostPath = { hostPath: { path: '/data' } };

it.each([
  [false, { persistentVolumeClaim: {} }, {}],
  [true, { emptyDir: {} }, on('a')],
  [true, hostPath, {}],
  [true, hostPath, { nodeSelector: { disk: 'ssd' } }],
  [false, hostPath, on('a')],
  [true, hostPath, on('b')],
  [false, hostPath, among('a')],
  [true, hostPath, among('a', 'b')],
])('losing its data is %s for a pod on host a with %j, and a successor with %j', (expected, source, next) => {
  expect(losesData({ spec: { nodeName: 'a', volumes: [{ name: 'data', ...source }] } }, next)).toBe(expected);
});

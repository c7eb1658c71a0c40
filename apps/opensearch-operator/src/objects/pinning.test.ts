import { expect, test } from 'vitest';
import { PAUSED } from '../api/cluster.ts';
import { deletionStep, isPinnedTo } from './pinning.ts';

const clusterWith = (metadata, status = { clusterUUID: 'u' }) => ({
  metadata: { name: 'logs', uid: 'now', ...metadata },
  status,
});
const pinned = { managedCluster: 'earlier', clusterUUID: 'u' };

test.each([
  [true, 'it is not pinned yet', {}, clusterWith()],
  [true, 'the resource is the same', { managedCluster: 'now' }, clusterWith()],
  [
    true,
    'the cluster moved between the groups',
    { managedCluster: 'earlier' },
    clusterWith({ annotations: { 'opensearch.org/source-uid': 'earlier' } }),
  ],
  [true, 'the cluster was recreated on its volumes', pinned, clusterWith()],
  [undefined, 'the recreated cluster has no UUID yet', pinned, clusterWith({}, {})],
  [false, 'it has another UUID', pinned, clusterWith({}, { clusterUUID: 'other' })],
  [false, 'only another UID is known', { managedCluster: 'earlier' }, clusterWith()],
])('pinned is %s when %s', (expected, _, status, cluster) => {
  expect(isPinnedTo({ status }, cluster, { get() {} })).toBe(expected);
});

test.each([
  ['delete', 'is the same', clusterWith()],
  ['skip', 'is being deleted', clusterWith({ deletionTimestamp: 'now' })],
  ['skip', 'was bootstrapped again', clusterWith({}, { clusterUUID: 'other' })],
  ['wait', 'is paused', clusterWith({ annotations: { [PAUSED]: 'true' } })],
  [
    'wait',
    'runs on other data',
    clusterWith({}, { conditions: [{ type: 'Available', reason: 'ClusterUUIDChanged' }] }),
  ],
])('a deletion does "%s" in a cluster that %s', (action, _, cluster) => {
  expect(deletionStep({ status: pinned }, cluster).action).toBe(action);
});

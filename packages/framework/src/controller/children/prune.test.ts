import { expect, test } from 'vitest';
import { ConfigMap, Deployment, PersistentVolumeClaim, ServiceAccount } from '../../core/api/kinds.ts';
import { isChild, isRestoredChild, ownerOf, prunable } from './prune.ts';

const NOW = '2030-01-01T00:00:00Z';
const child = {
  namespace: 'a',
  name: 'child',
  labels: { 'ballast.dev/managed-by': 'us' },
  ownerReferences: [{ uid: '1', controller: true }],
};

test.each([
  ['our child', {}, {}, true],
  [
    'one tied by annotation',
    { ownerReferences: [], annotations: { 'ballast.dev/owner': 'ConfigMap.:a/one' } },
    {},
    true,
  ],
  ['one without our label', { labels: {} }, {}, false],
  ["another parent's", { ownerReferences: [{ uid: '2', controller: true }] }, {}, false],
  ['one that the parent owns but does not control', { ownerReferences: [{ uid: '1' }] }, {}, false],
  ['a copy that a user saved', { annotations: { 'ballast.dev/applied-to': 'a/original' } }, {}, false],
  ['one that is being deleted', { deletionTimestamp: NOW }, {}, false],
  ['one whose parent is deleted with --cascade=orphan', {}, { deletionTimestamp: NOW, finalizers: ['orphan'] }, false],
])('whether %s may be pruned', (_, marks, parent, expected) => {
  const owner = ownerOf(ConfigMap, { metadata: { namespace: 'a', name: 'one', uid: '1', ...parent } });
  expect(isChild({ operator: 'us' }, owner, { metadata: { ...child, ...marks } })).toBe(expected);
});

test.each([
  ['we applied it', [{ manager: 'us', time: NOW }], false],
  ['a second controller of ours applied it', [{ manager: 'us/b', time: NOW }], false],
  ['only a backup tool wrote it', [{ manager: 'velero', time: NOW }], true],
  ['our entry is older than the object', [{ manager: 'us', time: '2029-12-31T00:00:00Z' }], true],
  ['it has no managedFields', undefined, true],
])('whether a child waits for its parent to be restored, if %s', (_, managedFields, expected) => {
  expect(isRestoredChild('us', { metadata: { creationTimestamp: NOW } }, managedFields)).toBe(expected);
});

test('claims are spared, and a workload goes before its account', () => {
  expect(prunable([ServiceAccount, PersistentVolumeClaim, Deployment])).toEqual([Deployment, ServiceAccount]);
});

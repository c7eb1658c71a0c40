import { expect, test } from 'vitest';
import { blocksNamespaceDeletion } from './uninstall.ts';

test.each([
  ['PersistentVolumeClaim', { name: 'data' }, true],
  ['ServiceAccount', { name: 'default-2' }, true],
  ['ConfigMap', { name: 'default' }, true],
  ['ClusterServiceVersion', { name: 'widgets.v1' }, true],
  ['ConfigMap', { name: 'mine', labels: { 'olm.copiedFrom': 'operators' } }, true],
  ['ClusterServiceVersion', { name: 'widgets.v1', labels: { 'olm.copiedFrom': 'operators' } }, false],
  ['ServiceAccount', { name: 'default' }, false],
  ['ConfigMap', { name: 'kube-root-ca.crt' }, false],
  ['Event', { name: 'anything' }, false],
  ['Pod', { name: 'web', ownerReferences: [{ kind: 'ReplicaSet' }] }, false],
  ['Secret', { name: 'old', deletionTimestamp: '2026-01-01T00:00:00Z' }, false],
])('a %s with %j keeps its namespace: %s', (kind, metadata, expected) => {
  expect(blocksNamespaceDeletion({ kind, metadata })).toBe(expected);
});

import { expect, test } from 'vitest';
import { effectsOfDeleting } from './deletion.ts';

const CLAIM = 'PersistentVolumeClaim';
const labels = { cluster: 'db' };
const object = (kind, name, { owners = [], spec, resource, ...more } = {}) => ({
  kind,
  resource,
  object: { kind, metadata: { name, uid: name, ...more, ownerReferences: owners.map((uid) => ({ uid })) }, spec },
});
const names = (some) => some.map(({ object }) => object.metadata.name);
function effectsOn(all, unknown = []) {
  const { goes, mayGo, stays } = effectsOfDeleting({ metadata: { name: 'db', uid: 'db' } }, { all, unknown });
  return { goes: names(goes), mayGo: names(mayGo), stays: names(stays) };
}

test('what has only owners that go, goes; the claims and Secrets that are its by use or by label stay', () => {
  const all = [
    object('Pod', 'db-hot-0', {
      owners: ['db-hot'],
      spec: { volumes: [{ persistentVolumeClaim: { claimName: 'mounted' } }] },
    }),
    object('StatefulSet', 'db-hot', {
      owners: ['db'],
      labels,
      spec: { volumeClaimTemplates: [{ metadata: { name: 'data' } }] },
    }),
    object(CLAIM, 'data-db-hot-0', { owners: ['db-hot'] }),
    object(CLAIM, 'data-db-hot-7'),
    object(CLAIM, 'mounted'),
    object(CLAIM, 'of-a-removed-pool', { labels }),
    object(CLAIM, 'data-db-hot-two-0', { labels: { cluster: 'other' } }),
    object('Secret', 'db-ca', { labels }),
    object('Secret', 'unrelated'),
    object('Db', 'another'),
    object('Service', 'shared', { owners: ['db', 'another'] }),
    object('Service', 'of-both', { owners: ['db', 'db-hot-0'] }),
  ];
  expect(effectsOn(all)).toEqual({
    goes: ['db-hot', 'db-hot-0', 'data-db-hot-0', 'of-both'],
    mayGo: [],
    stays: ['data-db-hot-7', 'mounted', 'of-a-removed-pool', 'db-ca', 'shared'],
  });
});

test('nothing is said to stay unless a chain of its owners ends in an object that stays', () => {
  const all = [
    object('ConfigMap', 'settings', { owners: ['db'], labels }),
    object('Shard', 'shard', { owners: ['unread'] }),
    object('Backup', 'backup'),
    object('Backup', 'leaving', { deletionTimestamp: '2026-01-01T00:00:00Z' }),
    object(CLAIM, 'labelled', { owners: ['unread'], labels }),
    object(CLAIM, 'deep', { owners: ['shard'] }),
    object(CLAIM, 'shared-with-unread', { owners: ['db', 'unread'] }),
    object(CLAIM, 'shared-with-leaving', { owners: ['db', 'leaving'] }),
    object(CLAIM, 'held', { owners: ['unread', 'backup'], labels }),
  ];
  expect(effectsOn(all)).toEqual({
    goes: ['settings'],
    mayGo: ['labelled', 'deep', 'shared-with-unread', 'shared-with-leaving'],
    stays: ['held'],
  });
});

test('a namespace or a CRD that goes takes its objects along', () => {
  const claim = object(CLAIM, 'data', { namespace: 'team', labels });
  const all = [
    object('Namespace', 'team', { owners: ['db'], resource: 'namespaces.' }),
    object('CRD', 'shards.db', { owners: ['db'], resource: 'customresourcedefinitions.apiextensions.k8s.io' }),
    object('Shard', 'shard', { resource: 'shards.db' }),
    claim,
  ];
  expect(effectsOn(all).goes).toEqual(['team', 'shards.db', 'data', 'shard']);
  const settings = object('ConfigMap', 'settings', { owners: ['db'], labels });
  expect(effectsOn([settings, claim], ['Namespace'])).toMatchObject({ mayGo: ['data'], stays: [] });
});

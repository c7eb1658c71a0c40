import { expect, test } from 'vitest';
import { effectsOfDeleting } from './deletion.ts';

const CLAIM = 'PersistentVolumeClaim';
const labels = { cluster: 'db' };
const object = (kind, name, { owners = [], labels, spec } = {}) => ({
  kind,
  object: { kind, metadata: { name, uid: name, labels, ownerReferences: owners.map((uid) => ({ uid })) }, spec },
});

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
    object('Service', 'shared', { owners: ['db', 'another'] }),
    object('Service', 'of-both', { owners: ['db', 'db-hot-0'] }),
  ];
  const { goes, stays } = effectsOfDeleting({ metadata: { name: 'db', uid: 'db' } }, all);
  const names = (some) => some.map(({ object }) => object.metadata.name);
  expect(names(goes)).toEqual(['db-hot', 'db-hot-0', 'data-db-hot-0', 'of-both']);
  expect(names(stays)).toEqual(['data-db-hot-7', 'mounted', 'of-a-removed-pool', 'db-ca', 'shared']);
});

import { expect, test } from 'vitest';
import { FieldManagers } from './field-managers.ts';
import { childPolicy } from './ownership.ts';

const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { namespace: 'a', name: 'one', uid: '1' } };
const ownedBy = (name, uid) => ({
  ownerReferences: [{ apiVersion: 'example.com/v1', kind: 'Widget', name, uid, controller: true }],
});
const labels = { 'ballast.dev/managed-by': 'us' };
const annotations = { 'ballast.dev/applied-hash': 'x' };

test.each([
  ['controlled by the parent', ownedBy('one', '1'), 'ours'],
  ['controlled by the parent under an earlier uid', ownedBy('one', '0'), 'ours'],
  [
    'tied to the parent from another namespace',
    { annotations: { 'ballast.dev/owner': 'Widget.example.com:a/one' } },
    'ours',
  ],
  ['controlled by nothing, and applied by this operator', { labels, annotations }, 'ours'],
  ['controlled by a second parent', { labels, annotations, ...ownedBy('two', '2') }, { controller: 'Widget two' }],
  [
    'given our fields without being owned',
    { labels, annotations: { ...annotations, 'ballast.dev/adopted': 'true' } },
    'theirs',
  ],
  ['with only a copied label', { labels }, undefined],
  ['applied by another operator', { labels: { 'ballast.dev/managed-by': 'them' }, annotations }, undefined],
])('an object %s', (_, marks, expected) => {
  const metadata = { namespace: 'a', name: 'child' };
  const policy = childPolicy({ operator: 'us', object, owns: true }, { metadata }, new FieldManagers('us', 'w', ['w']));
  expect(policy.ownershipOf({ metadata: { ...metadata, ...marks } })).toEqual(expected);
});

import { expect, test } from 'vitest';
import { keepMetadata, rebase } from './edit.ts';

const metadata = {
  name: 'a',
  namespace: 'team',
  uid: 'u1',
  resourceVersion: '1',
  generation: 1,
  labels: { team: 'a', 'argocd/instance': 'x' },
  annotations: { 'operator/state': 'x' },
  finalizers: ['example.com/clean-up'],
  ownerReferences: [{ uid: 'u0', name: 'parent' }],
};
const original = { metadata, spec: { size: 1, old: true } };
const live = { ...original, metadata: { ...metadata, resourceVersion: '2', generation: 2 }, status: { ready: true } };

test.each([
  ['no resourceVersion', {}],
  ['an old resourceVersion', { uid: 'u1', resourceVersion: '0', generation: 0 }],
  ["another object's UID", { uid: 'u2', resourceVersion: '1', creationTimestamp: null }],
])('a pasted manifest with %s replaces the spec, and wipes no metadata or status', (_, more) => {
  const edited = { metadata: { name: 'a', labels: { team: 'b' }, ...more }, spec: { size: 2 }, status: {} };
  expect(rebase({ original, edited, live }, {})).toEqual({
    conflicts: [],
    value: { ...live, metadata: { ...live.metadata, labels: { ...metadata.labels, team: 'b' } }, spec: { size: 2 } },
  });
  expect(keepMetadata(original, edited).kept).toEqual([
    'label argocd/instance',
    'annotation operator/state',
    'finalizer example.com/clean-up',
    'owner parent',
  ]);
});

test('an edit of the object as it was read removes metadata, and keeps what others have added', () => {
  const edited = { ...original, metadata: { ...metadata, labels: undefined, finalizers: undefined } };
  const added = { labels: { ...metadata.labels, new: 'x' }, finalizers: [...metadata.finalizers, 'new'] };
  const { value } = rebase({ original, edited, live: { ...live, metadata: { ...live.metadata, ...added } } }, {});
  expect(value.metadata).toEqual({ ...live.metadata, labels: { new: 'x' }, finalizers: ['new'] });
});

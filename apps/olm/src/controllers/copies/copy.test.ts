import { expect, test } from 'vitest';
import { cacheOf, csv } from '../../testing/objects.fixture.ts';
import { copyNamespacesOf, copyOf } from './copy.ts';

const namespaces = ['own', 'a', 'b'].map((name) => ({ kind: 'Namespace', metadata: { name } }));
const closing = { kind: 'Namespace', metadata: { name: 'closing', deletionTimestamp: 'now' } };
const disabled = { kind: 'OLMConfig', metadata: { name: 'cluster' }, spec: { features: { disableCopiedCSVs: true } } };
const group = (targetNamespaces, status = { namespaces: targetNamespaces ?? [''] }) => ({
  kind: 'OperatorGroup',
  metadata: { name: 'group', namespace: 'own' },
  spec: { targetNamespaces },
  status,
});

test.each([
  ['all namespaces', [group()], ['a', 'b']],
  ['some', [group(['own', 'a', 'absent'])], ['a']],
  ['all, with copies disabled', [group(), disabled], []],
  ['some, with copies disabled', [group(['a']), disabled], ['a']],
  ['targets that are not known yet', [group(['a'], null)], undefined],
  ['a forged status', [group(['a'], { namespaces: [''] })], undefined],
])('the copies of an operator for %s', (_, objects, expected) => {
  const found = copyNamespacesOf(csv('app.v1.0.0'), cacheOf(...namespaces, closing, ...objects));
  expect(found).toEqual(expected && new Set(expected));
});

test("a copy does not name its operator's other targets", () => {
  const annotations = { 'olm.targetNamespaces': 'a,b', description: 'An app' };
  const { draft } = copyOf(csv('app.v1.0.0', { metadata: { annotations } }));
  expect(draft.metadata.annotations).toEqual({ description: 'An app' });
});

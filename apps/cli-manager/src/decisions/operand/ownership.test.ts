import { APPLIED_HASH, MANAGED_BY } from '@ballast/framework';
import { expect, test } from 'vitest';
import { isGrantOf, isOwnedByGoOperator, isUserProvided } from './ownership.ts';

const manager = { metadata: { namespace: 'home', name: 'cluster' } };
const owner = { apiVersion: 'operator.openshift.io/v1', kind: 'CliManager', name: 'cluster', uid: '1' };
const labels = { [MANAGED_BY]: 'ours' };
const object = (metadata) => ({ metadata: { namespace: 'home', name: 'x', ...metadata } });

test.each([
  ['a plain owner reference', { ownerReferences: [owner] }, true],
  ['no owner', {}, false],
  ['an owner of another kind', { ownerReferences: [{ ...owner, kind: 'Other' }] }, false],
  ['another controller', { ownerReferences: [owner, { ...owner, kind: 'Other', controller: true }] }, false],
  ['a managed-by label', { ownerReferences: [owner], labels }, false],
])("an object with %s is the Go operator's: %#", (_, metadata, expected) => {
  expect(isOwnedByGoOperator(object(metadata))).toBe(expected);
});

test.each([
  [{}, true],
  [{ labels }, false],
  [{ annotations: { [APPLIED_HASH]: 'x' } }, false],
])("a Secret with %j is a user's: %s", (metadata, expected) => {
  expect(isUserProvided(object(metadata))).toBe(expected);
});

test.each([
  ['our owner and label', { ownerReferences: [owner], labels }, true],
  ['no label', { ownerReferences: [owner] }, false],
  ['no owner', { labels }, false],
  ['a CliManager of another name', { ownerReferences: [{ ...owner, name: 'other' }], labels }, false],
  ['a CliManager of another namespace', { namespace: 'away', ownerReferences: [owner], labels }, false],
])('a Role with %s may be revoked: %#', (_, metadata, expected) => {
  expect(isGrantOf(manager, object(metadata))).toBe(expected);
});

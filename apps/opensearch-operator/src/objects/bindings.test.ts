import { expect, test } from 'vitest';
import { mergeMembers } from './bindings.ts';

const binding = (users, added, metadata = {}) => ({
  metadata,
  spec: { roles: ['r'], users },
  status: { added: [{ role: 'r', users: added, backendRoles: [] }] },
});
const ownerReferences = [{ apiVersion: 'opensearch.org/v1', kind: 'OpensearchUserRoleBinding' }];
const superseded = { ...binding(['a'], ['a'], { ownerReferences }), kind: 'OpensearchUserRoleBinding' };
const deleting = { deletionTimestamp: 'now' };
const originals = { ...binding([]), status: { provisionedRoles: ['r'], provisionedUsers: ['a'] } };

test.each([
  ["adds beside others' users", binding(['a'], []), [], ['x'], ['x', 'a'], ['a']],
  ['does not claim a user who was there', binding(['a'], []), [], ['a'], ['a'], []],
  ["shares another binding's user", binding(['a'], []), [binding(['a'], ['a'])], ['a'], ['a'], ['a']],
  ['removes what it added', binding(['a'], ['a'], deleting), [], ['x', 'a'], ['x'], []],
  ['leaves what it did not add', binding(['a'], [], deleting), [], ['a'], ['a'], []],
  ['leaves what another binding wants', binding([], ['a']), [binding(['a'], ['a'])], ['a'], ['a'], []],
  ["ignores an old group's superseded binding", binding([], ['a']), [superseded], ['a'], [], []],
  ['inherits what a superseded binding added', binding(['a'], []), [superseded], ['a'], ['a'], ['a']],
  ['removes what the original added', originals, [], ['a'], [], []],
])('%s', (_, own, peers, ...[users, next, ours]) => {
  expect(mergeMembers(own, peers, 'r', { users, backendRoles: [] })).toMatchObject({
    next: { users: next },
    ours: { users: ours },
  });
});

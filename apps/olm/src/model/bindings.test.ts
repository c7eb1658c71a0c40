import { expect, test } from 'vitest';
import { cacheOf } from '../testing/objects.fixture.ts';
import { bindingsOf, granteesOfBindingChange, granteesOfRoleChange } from './bindings.ts';

const account = (name, namespace) => ({ kind: 'ServiceAccount', name, namespace });
const binding = (subjects, roleRef = { kind: 'Role', name: 'role' }) => ({
  kind: 'RoleBinding',
  metadata: { name: 'binding', namespace: 'own' },
  subjects,
  roleRef,
});

test.each([
  [account('app', 'own'), true],
  [account('app'), true],
  [account('app', 'elsewhere'), false],
  [account('other', 'own'), false],
  [{ kind: 'User', name: 'system:serviceaccount:own:app' }, true],
  [{ kind: 'User', name: 'system:authenticated' }, false],
  [{ kind: 'Group', name: 'system:authenticated' }, true],
  [{ kind: 'Group', name: 'system:serviceaccounts' }, true],
  [{ kind: 'Group', name: 'system:serviceaccounts:own' }, true],
  [{ kind: 'Group', name: 'system:serviceaccounts:elsewhere' }, false],
  [{ kind: 'Group', name: 'system:serviceaccounts:' }, false],
])('a binding of %j names the account: %s', (subject, expected) => {
  const found = (within) => bindingsOf({ namespace: 'own', name: 'app' }, within, cacheOf(binding([subject]))).length;
  expect([found('own'), found('elsewhere'), found(undefined)]).toEqual([Number(expected), 0, 0]);
});

test('a change to a binding concerns the accounts that join or leave it, or all if its role is another', () => {
  const names = (change) => [...new Set(granteesOfBindingChange(change).map(({ name }) => name))];
  const previous = binding([account('stays'), account('leaves')]);
  expect(names({ previous, current: binding([account('stays'), account('joins')]) })).toEqual(['leaves', 'joins']);
  expect(names({ previous, current: { ...previous, roleRef: { name: 'other' } } })).toEqual(['stays', 'leaves']);
  expect(names({ previous })).toEqual(['stays', 'leaves']);
});

test("a change to a role's rules concerns the accounts that are bound to it", () => {
  const role = (namespace, rules) => ({ kind: 'Role', metadata: { name: 'role', namespace }, rules });
  const grantees = (change) => granteesOfRoleChange(change, cacheOf(binding([account('app')])));
  expect(grantees({ current: role('own', [{}]) })).toEqual([{ namespace: 'own', name: 'app', within: 'own' }]);
  expect(grantees({ current: role('elsewhere', [{}]) })).toEqual([]);
  expect(grantees({ previous: role('own', [{}]), current: role('own', [{}]) })).toEqual([]);
});

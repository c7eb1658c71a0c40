import { expect, test } from 'vitest';
import { csvOf } from '../testing/samples.fixture.ts';
import { grantsOf } from './permissions.ts';

const rightsOf = (others, targets) =>
  grantsOf({ csv: csvOf('a', '1.0.0'), others }, 'home', targets).map(
    ({ where, what, verb }) => `${where}: ${verb} ${what}`,
  );

test("a CSV's permissions hold in each target, and everywhere for all namespaces", () => {
  expect(rightsOf([], ['team'])).toEqual(['home: get configmaps', 'team: get configmaps', ': list nodes']);
  expect(rightsOf([], [''])).toEqual([': get configmaps', ': list nodes']);
});

test("a bundle's own bindings count, to its roles and to the cluster's", () => {
  const rules = [{ apiGroups: ['apps'], resources: ['deployments'], resourceNames: ['one'], verbs: ['patch'] }];
  const others = [
    { kind: 'Role', metadata: { name: 'extra' }, rules },
    { kind: 'RoleBinding', roleRef: { kind: 'Role', name: 'extra' } },
    { kind: 'ClusterRoleBinding', roleRef: { kind: 'ClusterRole', name: 'cluster-admin' } },
  ];
  expect(rightsOf(others, ['home']).slice(2)).toEqual([
    'home: patch deployments (apps), only one',
    ': * All that the ClusterRole cluster-admin allows',
  ]);
});

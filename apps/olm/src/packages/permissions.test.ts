import { expect, test } from 'vitest';
import { permissionsOf } from '../model/generated-rbac.ts';
import { csvOf } from '../testing/samples.fixture.ts';
import { grantsOf } from './permissions.ts';

const rightsOf = (objects) => grantsOf(objects, 'home').map(({ where, what, verb }) => `${where}: ${verb} ${what}`);
const generated = (targets) =>
  permissionsOf({ ...csvOf('a', '1.0.0'), metadata: { namespace: 'home', name: 'a' } }, targets).flatMap(
    ({ manifests }) => manifests,
  );
const rules = [{ apiGroups: ['apps'], resources: ['deployments'], resourceNames: ['one'], verbs: ['patch'] }];
const binding = (kind, roleRef, subject = { kind: 'ServiceAccount', name: 'a' }) => ({
  kind,
  metadata: { name: 'any' },
  roleRef,
  subjects: [subject],
});

test("a CSV's permissions hold in each target, and for all namespaces come with a read of namespaces", () => {
  expect(rightsOf(generated(['team']))).toEqual(['home: get configmaps', 'team: get configmaps', ': list nodes']);
  expect(rightsOf(generated(['']))).toEqual([
    ': get configmaps',
    ': get namespaces',
    ': list namespaces',
    ': watch namespaces',
    ': list nodes',
  ]);
});

test("a bundle's own bindings count, to its roles and to the cluster's", () => {
  const others = [
    { kind: 'Role', metadata: { name: 'extra' }, rules },
    binding('RoleBinding', { kind: 'Role', name: 'extra' }),
    binding('ClusterRoleBinding', { kind: 'ClusterRole', name: 'cluster-admin' }),
  ];
  expect(rightsOf(others)).toEqual([
    'home: patch deployments (apps), only one',
    ': * All that the ClusterRole cluster-admin allows',
  ]);
});

test('a right that goes to someone else says to whom', () => {
  const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
  const roleRef = { kind: 'ClusterRole', name: 'extra' };
  const others = [
    { kind: 'ClusterRole', metadata: { name: 'extra', labels }, rules },
    binding('ClusterRoleBinding', roleRef, { kind: 'Group', name: 'system:authenticated' }),
    binding('RoleBinding', roleRef, { kind: 'ServiceAccount', name: 'prometheus', namespace: 'monitoring' }),
  ];
  expect(rightsOf(others).map((line) => line.replace(' patch deployments (apps), only one,', ''))).toEqual([
    ': for whoever has the role view',
    ': for the Group system:authenticated',
    'home: for the ServiceAccount monitoring/prometheus',
  ]);
});

import { expect, test } from 'vitest';
import { cacheOf, csv, ownedByCsv } from '../../testing/objects.fixture.ts';
import { permissionsOf } from '../../model/generated-rbac.ts';
import { rbacOutside } from './rbac.ts';

const app = csv('app.v1.0.0');
const generated = permissionsOf(app, ['a', 'b', ''])
  .flatMap(({ manifests }) => manifests)
  .map((one) => ({ ...one, metadata: { ...one.metadata, labels: { ...one.metadata.labels, ...ownedByCsv(app) } } }));
const fromBundle = { kind: 'Role', metadata: { name: 'extra', namespace: 'b', labels: ownedByCsv(app) } };

test.each([
  [['a', 'b', ''], []],
  [
    ['a', ''],
    ['RoleBinding b', 'Role b'],
  ],
  // Its cluster permissions, and those in its own namespace, stay.
  [
    ['a', 'b'],
    ['ClusterRoleBinding', 'ClusterRole'],
  ],
])('with the targets %j, it loses %j', (targets, expected) => {
  const lost = rbacOutside(app, targets, cacheOf(...generated, fromBundle));
  expect(lost.map(({ kind, metadata }) => `${kind.kind} ${metadata.namespace ?? ''}`.trim())).toEqual(expected);
});

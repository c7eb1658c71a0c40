import { expect, test } from 'vitest';
import { csv, ownedByCsv } from '../testing/objects.fixture.ts';
import { accountPatch, ownerPatch } from './sharing.ts';

const app = csv('app.v1.0.0');
const [stale, foreign] = [
  { kind: app.kind, name: 'app.v1.0.0', uid: 'old' },
  { kind: 'Backup', uid: 'backup' },
];

test.each([
  ['a Service', 'Service', {}, [app.metadata.uid]],
  ['a restored Service', 'Service', { ownerReferences: [stale, foreign] }, ['backup', app.metadata.uid]],
  ['a Role of another namespace', 'Role', { namespace: 'elsewhere' }, undefined],
  ['a Secret', 'Secret', {}, undefined],
  ["the Go OLM's ConfigMap", 'ConfigMap', { ownerReferences: [stale, foreign] }, ['backup']],
])('the owners of %s', (_, kind, more, expected) => {
  const metadata = { namespace: 'own', labels: ownedByCsv(app), ...more };
  expect(ownerPatch({ kind, metadata }, app).ownerReferences?.map(({ uid }) => uid)).toEqual(expected);
});

test("a user's account gains the bundle's pull secrets, and keeps its own", () => {
  const [mine, needed] = [{ name: 'mine' }, { name: 'needed' }];
  expect(accountPatch({ imagePullSecrets: [needed] }, { imagePullSecrets: [mine] })).toEqual({
    imagePullSecrets: [mine, needed],
  });
  expect(accountPatch({ imagePullSecrets: [needed] }, { imagePullSecrets: [needed, mine] })).toEqual({});
});

import { expect, test } from 'vitest';
import { cacheOf, csv, ownedByCsv } from '../testing/objects.fixture.ts';
import { childrenOf, isOwnedBy } from './ownership.ts';

const app = csv('app.v1.0.0');
const labels = ownedByCsv(app);

test.each([
  ['its own', { labels }, [true, 1]],
  ["a user's saved copy of it", { labels, annotations: { 'ballast.dev/applied-to': 'own/other' } }, [true, 0]],
  ["the same CSV's in another namespace", { labels: { ...labels, 'olm.owner.namespace': 'elsewhere' } }, [false, 0]],
  ["a group's of the same name", { labels: { ...labels, 'olm.owner.kind': 'OperatorGroup' } }, [false, 0]],
  ["a user's", {}, [false, 0]],
])('whether a Role that is %s is labelled for a CSV, and deleted with it', (_, metadata, expected) => {
  const role = { kind: 'Role', metadata: { name: 'role', namespace: 'own', ...metadata } };
  expect([isOwnedBy(role, app), childrenOf(app, role, cacheOf(role)).length]).toEqual(expected);
});

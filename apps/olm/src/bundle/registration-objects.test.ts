import { expect, test } from 'vitest';
import { cacheOf, csv, ownedByCsv } from '../testing/objects.fixture.ts';
import { apiServiceConflict } from './registration-objects.ts';

const apiservicedefinitions = { owned: [{ group: 'example.com', version: 'v1', deploymentName: 'app' }] };
const app = csv('app.v2.0.0', { apiservicedefinitions, replaces: 'app.v1.0.0' });
const [old, other] = [csv('app.v1.0.0'), csv('other.v1.0.0')];
const twin = csv('app.v2.0.0', { namespace: 'elsewhere' });

test.each([
  ['a user made', {}, [], 'OwnerConflict'],
  ['its predecessor has', ownedByCsv(old), [old], undefined],
  ['another operator has', ownedByCsv(other), [other], 'OwnerConflict'],
  ['another operator has left', ownedByCsv(other), [], undefined],
  ['the same operator has elsewhere', ownedByCsv(twin), [twin], 'OwnerConflict'],
])('an APIService that %s', (_, labels, installed, reason) => {
  const live = { kind: 'APIService', metadata: { name: 'v1.example.com', labels } };
  expect(apiServiceConflict(app, cacheOf(live, ...installed))?.reason).toBe(reason);
});

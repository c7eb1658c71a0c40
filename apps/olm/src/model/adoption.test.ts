import { expect, test } from 'vitest';
import { cacheOf, csv, ownedByCsv } from '../testing/objects.fixture.ts';
import { adoptionConflict, HAND_OVER, ownershipOf } from './adoption.ts';

const [v1, v2] = [csv('app.v1.0.0'), csv('app.v2.0.0', { replaces: 'app.v1.0.0' })];
const [other, twin] = [csv('other.v1.0.0'), csv('app.v1.0.0', { namespace: 'elsewhere' })];
const secret = (metadata) => ({ kind: 'Secret', metadata: { name: 'token', namespace: 'own', ...metadata } });

test.each([
  ["a user's", {}, [], 'foreign'],
  ['with only the managed label', { labels: { 'olm.managed': 'true' } }, [], 'foreign'],
  ["with only an Operator's label", { labels: v2.metadata.labels }, [], 'foreign'],
  ['handed to this install', { annotations: { [HAND_OVER]: 'own/app' } }, [], 'ours'],
  ['handed to another', { annotations: { [HAND_OVER]: 'elsewhere/app' } }, [], 'foreign'],
  ["this CSV's", { labels: ownedByCsv(v2) }, [], 'ours'],
  ["its predecessor's", { labels: ownedByCsv(v1) }, [v1], 'ours'],
  ['restored without its owner', { labels: { ...v2.metadata.labels, 'olm.managed': 'true' } }, [], 'ours'],
  ["another operator's", { labels: ownedByCsv(other) }, [other], 'otherOperator'],
  ['left by another operator', { labels: ownedByCsv(other) }, [], 'otherOperator'],
  ['of the same package elsewhere', { labels: ownedByCsv(twin) }, [twin], 'shared'],
])('an object that is %s', (_, metadata, installed, expected) => {
  expect(ownershipOf(secret(metadata), v2, cacheOf(v2, ...installed))).toBe(expected);
});

test.each([
  ['its CSV has gone', ownedByCsv(other), [], undefined],
  ['its CSV is installed', ownedByCsv(other), [other], expect.stringContaining('another operator has it')],
  ['a user made it', {}, [], expect.stringContaining(`${HAND_OVER}=own/app`)],
])('adopting a cluster-scoped object when %s', (_, labels, installed, expected) => {
  const live = { kind: 'APIService', metadata: { name: 'v1.example.com', labels } };
  expect(adoptionConflict(live, v2, cacheOf(v2, ...installed))).toEqual(expected);
});

import { expect, test } from 'vitest';
import { ADOPT } from '../../api/cluster.ts';
import { setFixture } from '../../context/cluster-context.fixture.ts';
import { ENABLE, EXCLUDE } from '../rollout/allocation-settings.ts';
import { awaitsApproval, inheritedLedger, mayAdopt } from './ownership.ts';

const owner = (fields) => ({
  ownerReferences: [
    { apiVersion: 'opensearch.org/v1', kind: 'OpenSearchCluster', name: 'logs', controller: true, ...fields },
  ],
});
const labels = { 'opster.io/opensearch-cluster': 'logs' };
const [ours, originals] = [setFixture(), setFixture({}, { labels: {} })];

test.each([
  [true, 'is owned by the cluster', 'Service', owner()],
  [true, 'is owned by its namesake in the old group', 'Service', owner({ apiVersion: 'opensearch.opster.io/v1' })],
  [true, 'has only its label', 'Service', { labels }],
  [false, 'is owned by another cluster', 'Service', owner({ name: 'other' })],
  [false, 'is owned by a kind of that name in another group', 'Service', owner({ apiVersion: 'example.com/v1' })],
  [false, 'has its label and another controller', 'Service', { labels, ...owner({ kind: 'Release' }) }],
  [false, 'has only the name', 'Service', {}],
  [true, "is a bare Secret that the original's pods use", 'Secret', {}],
  [false, "is cert-manager's Secret", 'Secret', owner({ kind: 'Certificate' })],
])('adopting is %s for an object that %s', (expected, _, kind, metadata) => {
  expect(mayAdopt({ kind, metadata }, 'logs', { sets: [originals] })).toBe(expected);
});

test.each([[[]], [[ours]]])("a bare Secret is not adopted without the original's pools (%#)", (sets) => {
  expect(mayAdopt({ kind: 'Secret', metadata: {} }, 'logs', { sets })).toBe(false);
});

test.each([
  [true, "the original's pools", [originals], {}],
  [false, 'the annotation', [originals], { [ADOPT]: 'true' }],
  [false, 'a takeover that has begun', [originals, ours], {}],
  [false, 'a new cluster', [], {}],
])('waiting for approval is %s with %s', (expected, _, sets, annotations) => {
  expect(awaitsApproval({ resource: { metadata: { annotations } }, live: { sets } })).toBe(expected);
});

test.each([
  [{}, {}],
  [{ [ENABLE]: 'primaries' }, { limit: expect.any(Object) }],
  [{ [ENABLE]: 'none' }, {}],
  [{ [EXCLUDE]: 'logs-nodes-1,logs-nodes-eu-1,other' }, { excluded: ['logs-nodes-1'] }],
])('of the settings %j, it undoes %j', (transient, ledger) => {
  expect(inheritedLedger(transient, [originals])).toEqual(ledger);
});

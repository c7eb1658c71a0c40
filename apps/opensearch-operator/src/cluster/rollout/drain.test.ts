import { expect, test } from 'vitest';
import { EXCLUDE } from './allocation-settings.ts';
import { drain } from './drain.ts';
import { EPOCH, factsOf, lost, onlyOn, primary } from './facts.fixture.ts';

const settings = { persistent: {}, transient: { [EXCLUDE]: 'd-1' } };
const drainOf = ({ cluster, redundantMayStay = false, ...rest }) =>
  drain('d-1', ['d-1'], redundantMayStay, factsOf({ cluster: { settings, ...cluster }, ...rest }));
const empty = { copies: [primary('d-0')] };
const longAgo = { excluded: ['d-1'], drainSince: EPOCH - 60_000 };

test.each([
  ['is excluded and empty', { cluster: empty }, undefined],
  [
    'is empty, but not yet seen excluded',
    { cluster: { ...empty, settings: { persistent: {}, transient: {} } } },
    'moving off',
  ],
  ['still has a replica', {}, 'moving off'],
  [
    'is the target of a relocation',
    { cluster: { copies: [primary('d-0', { state: 'RELOCATING', target: 'd-1' })] } },
    'moving off',
  ],
  ['may have an unassigned primary', { cluster: lost }, 'may be on its disk'],
  ['is empty beside a new index', { cluster: { copies: [primary(undefined, { isNew: true })] } }, undefined],
  [
    'gave its shard to a node that does not answer',
    { cluster: empty, nodes: { 'd-0': { silent: true } } },
    'another node that answers',
  ],
  ['restarts, with a redundant copy', { redundantMayStay: true }, undefined],
  ['restarts, with the only copy', { redundantMayStay: true, cluster: onlyOn('d-1') }, 'moving off'],
  ['has a shard that no node takes', { ledger: longAgo }, 'no other node takes shard [logs][0]'],
  ['is slow, while shards move', { ledger: longAgo, cluster: { isBusy: true } }, 'moving off'],
])('a node that %s', (_, facts, why) => {
  expect(drainOf(facts).why).toEqual(why && expect.stringContaining(why));
});

test.each([
  ["leaves a user's exclusion out of the ledger", {}, undefined],
  ['keeps its own exclusion', { ledger: { excluded: ['d-1'] } }, ['d-1']],
  ['withdraws a drain that is stuck', { ledger: longAgo }, undefined],
])('%s', (_, facts, excluded) => {
  expect(drainOf(facts).ledger.excluded).toEqual(excluded);
});

import { expect, test } from 'vitest';
import { ENABLE } from './allocation-settings.ts';
import { due, factsOf } from './facts.fixture.ts';
import { planRestart } from './restart.ts';

const limited = { settings: { persistent: {}, transient: { [ENABLE]: 'primaries' } } };
const manager = { ...due, isManager: true };

test.each([
  ['a data node before a manager', { 'm-1': due, 'd-0': due }, 'd-0'],
  ['the highest ordinal first', { 'd-1': due, 'd-0': due }, 'd-1'],
  ['a colder tier first', { 'd-1': due, 'd-0': { ...due, tier: 1 } }, 'd-0'],
  ['a manager with data before a dedicated one', { 'm-2': due, 'd-0': manager }, 'd-0'],
  ['the elected manager last', { 'm-0': { ...due, tier: 3 }, 'm-1': due }, 'm-1'],
  ['nothing that is up to date', {}, undefined],
])('restarts %s', (_, nodes, first) => {
  expect(planRestart(factsOf({ nodes, cluster: limited })).step?.node).toBe(first);
});

test.each([
  ['limits allocation before a data node', { nodes: { 'd-1': due } }, { ledger: { limit: { node: 'd-1' } } }, false],
  ['limits nothing for a node without shards', { nodes: { 'm-1': due } }, { step: { node: 'm-1' } }, true],
  [
    'drains with drainDataNodes',
    { nodes: { 'd-1': due }, drainsForRestart: true },
    { ledger: { excluded: ['d-1'] } },
    false,
  ],
  [
    'drains an ephemeral disk',
    { nodes: { 'd-1': { ...due, isEphemeral: true } } },
    { ledger: { excluded: ['d-1'] } },
    false,
  ],
])('%s', (_, facts, expected, deletes) => {
  const decision = planRestart(factsOf(facts));
  expect(decision).toMatchObject(expected);
  expect(decision.step?.action === 'deletePod').toBe(deletes);
});

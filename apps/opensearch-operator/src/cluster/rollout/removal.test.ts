import { expect, it, test } from 'vitest';
import { EXCLUDE } from './allocation-settings.ts';
import { factsOf, lost, outcomeOf, primary } from './facts.fixture.ts';
import { planRemoval } from './removal.ts';

const leaving = { intent: 'leaves', isEphemeral: true };
const emptied = (fields) => ({
  settings: { persistent: {}, transient: { [EXCLUDE]: 'd-1' } },
  copies: [primary('d-0')],
  ...fields,
});

it.each([
  [undefined, 'all is well', { nodes: { 'd-1': leaving }, cluster: emptied() }],
  [
    'NodesAnswer',
    'the other copy is on a silent node',
    { nodes: { 'd-1': { ...leaving, absent: true }, 'd-0': { silent: true } }, cluster: emptied() },
  ],
  ['NewNodesFirst', 'a node that stays has not joined', { nodes: { 'd-1': leaving, 'd-2': { absent: true } } }],
  [
    'Drained',
    'it has dropped out with the only copy',
    { nodes: { 'd-1': { ...leaving, absent: true } }, cluster: emptied(lost) },
  ],
  [
    'Drained',
    'the other copy is on a pod that is stopping',
    { nodes: { 'd-1': { ...leaving, absent: true }, 'd-0': { isTerminating: true } }, cluster: emptied() },
  ],
  ['ClusterAnswers', 'nothing answers', { nodes: { 'd-1': leaving }, cluster: null }],
])('a removal is held by %s when %s, whatever is skipped', (rule, _, facts) => {
  const skipped = ['NodesAnswer', 'NewNodesFirst', 'Drained', 'ClusterAnswers'];
  expect(outcomeOf(facts, skipped)).toEqual(rule ? { rule } : { action: 'shrink', node: 'd-1' });
});

test.each([
  ['a data node goes before a manager', { 'm-2': { intent: 'leaves' }, 'd-1': { intent: 'leaves' } }, 'd-1'],
  ['a pool loses its highest ordinal first', { 'd-1': { intent: 'leaves' }, 'd-0': { intent: 'leaves' } }, 'd-1'],
])('%s', (_, nodes, first) => {
  expect(planRemoval(factsOf({ nodes })).hold).toMatchObject({ node: first, rule: 'Drained' });
});

test('a drained manager is not removed while it votes', () => {
  const cluster = { settings: { persistent: {}, transient: { [EXCLUDE]: 'm-2' } } };
  expect(planRemoval(factsOf({ nodes: { 'm-2': { intent: 'leaves' } }, cluster }))).toMatchObject({
    hold: { rule: 'VoteHandedOver' },
    step: { action: 'excludeVoters', names: ['m-2'] },
  });
});

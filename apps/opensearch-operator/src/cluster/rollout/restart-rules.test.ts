// Each row is held by its rule alone: without that rule, the named pod would be deleted.
import { describe, expect, it } from 'vitest';
import { ABSENT_RULES } from './absent-rules.ts';
import { ENABLE, EXCLUDE, settingsChange } from './allocation-settings.ts';
import { decide } from './decide.ts';
import { copy, factsOf, outsideFor, primary } from './facts.fixture.ts';
import { ORDER_RULES, SAFETY_RULES } from './restart-rules.ts';

const due = { isOutdated: true };
const out = { ...due, absent: true };
const crashing = { ...out, isReady: false, isCrashLooping: true };
const unjoined = { ...out, isReady: false, hasNeverJoined: true };
const lost = { health: 'red', copies: [primary(), copy()] };
const onlyOn = (node) => ({ health: 'yellow', copies: [primary(node), copy()] });
const alsoOnlyOn = (node) => ({
  health: 'yellow',
  copies: [primary('d-0'), copy('d-1'), ...onlyOn(node).copies.map((one) => ({ ...one, shard: '[other][0]' }))],
});
const longOut = outsideFor('d-1', 600_000);

/** Decides, and lets the settings that the decision asks for take effect, until a step or a hold comes of it. */
function outcomeOf(given, skippedRules = []) {
  const facts = factsOf({ ...given, skippedRules });
  for (let round = 0; ; round++) {
    const { ledger, step, hold } = decide(facts);
    if (step ?? round === 2) return { node: step?.node, action: step?.action, rule: hold?.rule };
    if (facts.cluster)
      Object.assign(facts.cluster.settings.transient, settingsChange(facts.cluster.settings, facts.ledger, ledger));
    facts.ledger = ledger;
  }
}

const MEMBERS = [
  ['NodesAnswer', 'd-1', 'it is silent itself', { nodes: { 'd-1': { ...due, silent: true } } }],
  ['OneAtATime', 'd-1', 'another pod is away', { nodes: { 'd-1': due, 'm-2': { gone: true } } }],
  ['OneAtATime', 'd-1', 'another pod is not ready', { nodes: { 'd-1': due, 'd-0': { isReady: false } } }],
  [
    'SuccessorAdmitted',
    'd-1',
    'its successor would be refused',
    { nodes: { 'd-1': { ...due, refusal: 'violates PodSecurity' } } },
  ],
  ['NotRed', 'm-1', 'a primary is unassigned', { nodes: { 'm-1': due }, cluster: lost }],
  [
    'ShardsSettled',
    'm-1',
    'shards are recovering',
    { nodes: { 'm-1': due }, cluster: { ...onlyOn('d-0'), isBusy: true } },
  ],
  [
    'ShardsSettled',
    'm-1',
    'a user has turned allocation off',
    {
      nodes: { 'm-1': due },
      cluster: { ...onlyOn('d-0'), settings: { persistent: { [ENABLE]: 'none' }, transient: {} } },
    },
  ],
  ['LastCopy', 'd-1', 'it has the only started copy', { nodes: { 'd-1': due }, cluster: onlyOn('d-1') }],
  ['Quorum', 'm-1', 'a voter is gone for good', { nodes: { 'm-1': due }, cluster: { voters: ['m-0', 'm-1', 'lost'] } }],
  [
    'Drained',
    'd-1',
    'its emptyDir has the only copy',
    { nodes: { 'd-1': { ...due, isEphemeral: true } }, cluster: { copies: [primary('d-1')] } },
  ],
  [
    'Drained',
    'm-1',
    'its emptyDir has a shard that its roles do not explain',
    {
      nodes: { 'm-1': { ...due, isEphemeral: true, isManager: true }, 'm-3': {} },
      cluster: { copies: [primary('m-1')], voters: ['m-0', 'm-2', 'm-3'], nonVoters: ['m-1'] },
    },
  ],
  ['VoteHandedOver', 'm-1', 'its vote is on an emptyDir', { nodes: { 'm-1': { ...due, isEphemeral: true } } }],
  ['VoteHandedOver', 'm-1', 'it comes back as no manager', { nodes: { 'm-1': { ...due, isManager: false } } }],
  [
    'ColdTiersFirst',
    'd-1',
    'a colder node is held in an upgrade',
    { isUpgrade: true, nodes: { 'd-1': due, 'd-2': { ...due, tier: 1 } }, cluster: alsoOnlyOn('d-2') },
    'LastCopy',
  ],
  [
    'ManagersLast',
    'm-1',
    'a data node is held',
    { nodes: { 'm-1': due, 'd-1': due }, cluster: onlyOn('d-1') },
    'LastCopy',
  ],
  [
    'ElectedLast',
    'm-0',
    'another manager is held',
    { nodes: { 'm-0': due, 'm-1': due }, cluster: onlyOn('m-1') },
    'LastCopy',
  ],
];

const ABSENT_PODS = [
  ['Rejoined', 'd-1', 'it has just dropped out', { nodes: { 'd-1': out }, cluster: onlyOn('d-0') }],
  [
    'Rejoined',
    'd-1',
    'it has only just started',
    { nodes: { 'd-1': { ...unjoined, age: 5000 } }, cluster: onlyOn('d-0') },
  ],
  [
    'LastCopy',
    'd-1',
    'it has dropped out with the only copy',
    { nodes: { 'd-1': out }, cluster: lost, ledger: longOut },
  ],
  [
    'NodesAnswer',
    'd-1',
    'a manager is silent',
    { nodes: { 'd-1': out, 'm-1': { silent: true } }, cluster: onlyOn('d-0'), ledger: longOut },
  ],
  [
    'OneAtATime',
    'd-1',
    'another pod is stopping',
    { nodes: { 'd-1': unjoined, 'm-1': { isTerminating: true } }, cluster: onlyOn('d-0') },
  ],
  ['ClusterAnswers', 'm-1', 'nothing answers', { nodes: { 'm-1': { ...out, isReady: false } }, cluster: null }],
  [
    'Drained',
    'd-1',
    'it crash-loops on an emptyDir while a shard is missing',
    { nodes: { 'd-1': { ...crashing, isEphemeral: true } }, cluster: lost },
  ],
  [
    'Drained',
    'd-1',
    'it crash-loops on an emptyDir and nothing answers',
    { nodes: { 'd-1': { ...crashing, isEphemeral: true } }, cluster: null },
  ],
  [
    'Drained',
    'd-1',
    'the other copy is on a silent node',
    { nodes: { 'd-1': { ...crashing, isEphemeral: true }, 'd-0': { silent: true } }, cluster: onlyOn('d-0') },
  ],
  [
    'Drained',
    'd-1',
    'the other copy is on a pod that is stopping',
    { nodes: { 'd-1': { ...crashing, isEphemeral: true }, 'd-0': { isTerminating: true } }, cluster: onlyOn('d-0') },
  ],
  [
    'Drained',
    'd-1',
    'it crash-loops on an emptyDir during bootstrap',
    { isBootstrapping: true, nodes: { 'd-1': { ...crashing, isEphemeral: true } }, cluster: lost },
  ],
];

describe.each([
  ['a member', MEMBERS, { ...SAFETY_RULES, ...ORDER_RULES }],
  ['a pod outside the cluster', ABSENT_PODS, ABSENT_RULES],
])('%s', (_, rows, rules) => {
  // An order shows only while the pod that goes first is held, and status then names that pod's rule.
  it.each(rows)('%s holds %s when %s', (rule, node, ...[, facts, shown = rule]) => {
    const held = outcomeOf(structuredClone(facts));
    expect([held.node, held.rule]).toEqual([undefined, shown]);
    expect(outcomeOf(structuredClone(facts), [rule])).toMatchObject({ action: 'deletePod', node });
  });

  it('has a row for every rule', () => {
    expect(rows.map(([rule]) => rule)).toEqual(expect.arrayContaining(Object.keys(rules)));
  });
});

it.each([
  [
    'never ran, though nothing answers',
    { nodes: { 'd-1': { ...out, hasRun: false, isEphemeral: true } }, cluster: null },
  ],
  ['crash-loops on a volume, though nothing answers', { nodes: { 'd-1': crashing }, cluster: null }],
  ['crash-loops on a volume with the only copy', { nodes: { 'd-1': crashing }, cluster: lost }],
  [
    'crash-loops on an emptyDir, with every shard elsewhere',
    { nodes: { 'd-1': { ...crashing, isEphemeral: true } }, cluster: onlyOn('d-0') },
  ],
  [
    'crash-loops on an emptyDir, and the missing shard never had data',
    {
      nodes: { 'd-1': { ...crashing, isEphemeral: true } },
      cluster: { health: 'red', copies: [primary(undefined, { isNew: true })] },
    },
  ],
  ['runs and has never joined, with the only copy on its volume', { nodes: { 'd-1': unjoined }, cluster: lost }],
  ['runs and has never joined, like another one', { nodes: { 'd-1': unjoined, 'd-0': unjoined }, cluster: null }],
  [
    'has been outside for minutes, with every shard elsewhere',
    { nodes: { 'd-1': out }, cluster: onlyOn('d-0'), ledger: longOut },
  ],
])('a bad change is taken back from a pod that %s', (_, facts) => {
  expect(outcomeOf(facts)).toMatchObject({ action: 'deletePod', node: 'd-1' });
});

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

it('changes no setting while a member is silent', () => {
  const ledger = { excluded: ['d-0'] };
  expect(decide(factsOf({ nodes: { 'd-1': { ...due, silent: true } }, ledger })).ledger).toEqual(ledger);
});

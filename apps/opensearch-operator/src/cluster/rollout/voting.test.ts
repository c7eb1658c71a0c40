import { expect, test } from 'vitest';
import { factsOf } from './facts.fixture.ts';
import { handOverVote } from './voting.ts';

const ours = { voting: true };
const exclude = (names, ids = []) => ({ action: 'excludeVoters', names, ids });

test.each(
  [
    ['excludes the node', {}, exclude(['m-2'])],
    ['waits for an unhealthy manager', { nodes: { 'm-1': { isReady: false } } }],
    ['waits while it is the only manager', { nodes: { 'm-0': null, 'm-1': null } }],
    [
      'clears its own earlier exclusions first',
      { ledger: ours, cluster: { nonVoters: ['m-9'] } },
      { action: 'clearVoters' },
    ],
    ["does not clear a user's exclusions to begin", { cluster: { nonVoters: ['m-9'] } }, exclude(['m-2'])],
    [
      'excludes a voter that has gone',
      { cluster: { nonVoters: ['m-2'], voters: ['m-0', 'm-1', 'lost'] } },
      exclude([], ['lost']),
    ],
    ['waits while the node still votes', { cluster: { nonVoters: ['m-2'] } }],
  ].map(([name, facts, step]) => [name, facts, step]),
)('%s', (_, given, step) => {
  const facts = factsOf(given);
  const handover = handOverVote(facts.nodes[0], facts);
  expect([handover.step, handover.why]).toEqual([step, expect.any(String)]);
});

test('is done once the node is excluded and no longer votes', () => {
  const facts = factsOf({ cluster: { nonVoters: ['m-2'], voters: ['m-0'] } });
  expect(handOverVote(facts.nodes[0], facts)).toEqual({ voting: true });
});

import { expect, test } from 'vitest';
import { observeAllocation, observeCopies } from './observe.ts';

const routing = (replica) => ({
  nodes: { 1: { name: 'a' } },
  routing_table: {
    indices: {
      logs: {
        shards: {
          3: [
            { state: 'STARTED', primary: true, node: '1' },
            { state: replica, primary: false },
          ],
        },
      },
    },
  },
});
const idle = { isBusy: false, shardCounts: { active: 1 } };

test.each([
  [['[logs][3]'], 'every node has a copy', 'UNASSIGNED', ['same_shard']],
  [['[logs][3]'], 'a filter rules the others out', 'UNASSIGNED', ['same_shard', 'filter']],
  [[], 'a disk is only full for now', 'UNASSIGNED', ['same_shard', 'disk_threshold']],
  [[], 'allocation is only turned off', 'UNASSIGNED', ['same_shard', 'enable']],
  [[], 'the replica is started', 'STARTED', ['same_shard']],
])('the unplaceable shards are %j when %s', async (expected, _, replica, refusals) => {
  const node_allocation_decisions = refusals.map((decider) => ({ deciders: [{ decider, decision: 'NO' }] }));
  const call = async (_path, { body }) => ({
    body: body.index === 'logs' && body.shard === 3 && { node_allocation_decisions },
  });
  const { unplaceable } = await observeAllocation({ get: async () => routing(replica), call }, idle);
  expect([...unplaceable]).toEqual(expected);
});

test('a missing routing table is an error, and not an empty cluster', async () => {
  await expect(observeCopies({ get: async () => ({ nodes: {} }) }, idle)).rejects.toThrow('did not list them');
});

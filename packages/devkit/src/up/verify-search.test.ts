import { expect, test } from 'vitest';
import { whyUnassigned } from './verify-search.ts';

test('a sample that stays yellow names the full disk, once', () => {
  const full = { decider: 'disk_threshold', decision: 'NO', explanation: 'the node is above the low watermark' };
  const same = { decider: 'same_shard', decision: 'NO', explanation: 'a copy of this shard is already on this node' };
  const nodes = [{ deciders: [same, full] }, { deciders: [full] }, {}];
  expect(whyUnassigned({ node_allocation_decisions: nodes })).toEqual([full.explanation]);
});

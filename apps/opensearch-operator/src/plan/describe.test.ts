import { expect, test } from 'vitest';
import { due, factsOf } from '../cluster/rollout/facts.fixture.ts';
import { describeNodes } from './describe.ts';

const upTo = (most) => `budget   up to ${most} pods at once, where each shard keeps a copy and the quorum holds`;
const three = { 'm-1': due, 'd-1': due, 'd-0': due };

test.each([
  [1, three, ['restart  m-1, d-1, d-0']],
  [2, three, ['restart  m-1, d-1, d-0', upTo(2)]],
  [9, three, ['restart  m-1, d-1, d-0', upTo(3)]],
  [9, { 'd-1': due }, ['restart  d-1']],
  [9, {}, []],
])('says how many pods may restart at once, with a budget of %i', (budget, nodes, lines) => {
  expect(describeNodes(factsOf({ budget, nodes }), [])).toEqual(lines);
});

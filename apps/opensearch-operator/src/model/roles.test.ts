import { expect, test } from 'vitest';
import { tierOf } from './roles.ts';
import { poolFixture } from './spec.fixture.ts';

test.each([
  [{ roles: ['data_hot'] }, -1],
  [{ roles: ['search'] }, 0],
  [{ env: [{ name: 'node.attr.box_type', value: 'Cold' }] }, 1],
  [{ additionalConfig: { 'node.attr.zone': 'a', 'node.attr.temp': 'warm' } }, 2],
  [{}, 3],
  [{ additionalConfig: { 'node.attr.temp': 'hot' } }, 4],
])('a pool with %j is in tier %i', (fields, tier) => {
  expect(tierOf(poolFixture(fields))).toBe(tier);
});

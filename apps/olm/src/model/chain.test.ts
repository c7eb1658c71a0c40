import { expect, test } from 'vitest';
import { cacheOf, csv } from '../testing/objects.fixture.ts';
import { predecessorsOf, replacesChainOf, successorsOf } from './chain.ts';

const chain = [
  csv('app.v1.0.0'),
  csv('app.v2.0.0', { replaces: 'app.v1.0.0' }),
  csv('app.v3.0.0', { replaces: 'app.v2.0.0' }),
];
const loop = [csv('app.v1.0.0', { replaces: 'app.v2.0.0' }), chain[1]];
const majors = (names) => [...names].map((name) => name[5]).join('');
const majorsOf = (csvs) => majors(csvs.map(({ metadata }) => metadata.name));

test.each([
  ['the oldest', chain[0], chain, ['23', '', '1']],
  ['the newest', chain[2], chain, ['', '12', '321']],
  ['one after a gap', chain[2], [chain[0], chain[2]], ['', '', '32']],
  ['one of a loop', loop[0], loop, ['2', '2', '12']],
])('the successors, predecessors and chain of %s', (_, one, csvs, expected) => {
  const found = [majorsOf(successorsOf(one, csvs)), majorsOf(predecessorsOf(one, csvs))];
  expect([...found, majors(replacesChainOf(one, cacheOf(...csvs)))]).toEqual(expected);
});

import { expect, test } from 'vitest';
import { cacheOf, csv } from '../testing/objects.fixture.ts';
import { latestCsvsIn } from './installed.ts';

const v1 = csv('app.v1.0.0');

test.each([
  ['a replaced CSV', [v1, csv('app.v2.0.0', { replaces: 'app.v1.0.0' })], ['app.v2.0.0']],
  ['an old one from a backup', [v1, csv('app.v3.0.0', { replaces: 'app.v2.0.0' })], ['app.v3.0.0']],
  ['a higher one that a lower replaces', [v1, csv('app.v0.9.0', { replaces: 'app.v1.0.0' })], ['app.v0.9.0']],
  ['one that is being deleted', [v1, csv('app.v2.0.0', { metadata: { deletionTimestamp: 'now' } })], ['app.v1.0.0']],
  ['a copy', [v1, csv('app.v2.0.0', { status: { reason: 'Copied' } })], ['app.v1.0.0']],
  ['one of another namespace', [v1, csv('app.v2.0.0', { namespace: 'elsewhere' })], ['app.v1.0.0']],
])('what is installed leaves out %s', (_, csvs, expected) => {
  expect(latestCsvsIn(cacheOf(...csvs), 'own').map(({ metadata }) => metadata.name)).toEqual(expected);
});

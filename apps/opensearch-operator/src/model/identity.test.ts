import { expect, test } from 'vitest';
import { OURS } from '../context/cluster-context.fixture.ts';
import { identityIn, onVolumes } from './identity.ts';
import { ordinalOf } from './names.ts';
import { poolFixture, specFixture } from './spec.fixture.ts';

const at = (path) => ({ persistence: { hostPath: { path } } });

test.each([
  ['every claim is there', {}, [0, 1, 2], 3],
  ['the last claim has gone', {}, [0, 1], 2],
  ['only the last is left', {}, [2], 3],
  ['every claim has gone', {}, [], undefined],
  ['it was on emptyDirs', { persistence: { emptyDir: {} } }, [0], undefined],
  ["the spec names its host's folder", at('/a'), [], 3],
  ['the spec names another folder', at('/b'), [], undefined],
])('the recorded size of a pool when %s', (_, pool, claims, replicas) => {
  const spec = specFixture({ pool: at('/a') });
  const found = onVolumes({ pools: [poolFixture(pool)] }, spec, (pod) => claims.includes(ordinalOf(pod)));
  expect(found?.pools[0].replicas).toBe(replicas);
});

test.each([
  ["a user's ConfigMap", { metadata: { name: 'a' } }, "is not the operator's"],
  ['a damaged record', { metadata: { name: 'a', labels: OURS }, data: {} }, 'restore or delete it'],
])('%s is an error, and never taken for no record', (_, configMap, words) => {
  expect(() => identityIn(configMap)).toThrow(words);
});

import { expect, it } from 'vitest';
import { poolFixture } from '../../model/spec.fixture.ts';
import { growthFor } from './autoscaler.ts';

const autoscaling = { maxDiskSize: '20Gi', maxReplicas: 3, thresholdPercent: 75, growthPercent: 50, cooldown: '10m' };

it.each([
  ['waits below the threshold', {}, { percents: [74, 0] }, undefined],
  ['grows the volumes first', {}, {}, { diskSize: '15Gi' }],
  ['stops at the largest size', { diskSize: '15Gi' }, {}, { diskSize: '20Gi' }],
  ['then adds a node', { diskSize: '20Gi' }, {}, { replicas: 3 }],
  ['adds a node where volumes cannot grow', {}, { canExpand: false }, { replicas: 3 }],
  ['adds none for one full disk', { diskSize: '20Gi' }, { percents: [80, 10] }, undefined],
  ['says when it is at its bounds', { diskSize: '20Gi', replicas: 3 }, { percents: [80, 80, 80] }, 'full'],
  ['waits for every node to report', {}, { percents: [99] }, undefined],
  ['waits after a step', {}, { sinceLastMs: 60_000 }, undefined],
])('%s', (_, pool, usage, growth) => {
  const given = { percents: [80, 76], canExpand: true, sinceLastMs: Infinity, ...usage };
  expect(growthFor(poolFixture({ replicas: 2, diskSize: '10Gi', autoscaling, ...pool }), given)).toEqual(growth);
});

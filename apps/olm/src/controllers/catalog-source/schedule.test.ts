import { expect, test } from 'vitest';
import { loadDueInMs } from './schedule.ts';

const MINUTE = 60_000;
const image = { sourceType: 'grpc', image: 'i' };
const polled = (interval) => ({ ...image, updateStrategy: { registryPoll: { interval } } });
const loaded = { inputs: 'same', at: 0 };

test.each([
  [image, undefined, 0],
  [image, { ...loaded, inputs: 'changed' }, 0],
  [image, loaded, Infinity],
  [{ sourceType: 'configmap' }, loaded, Infinity],
  [polled('10m'), loaded, 10 * MINUTE],
  [polled('10m'), { ...loaded, at: -MINUTE }, 9 * MINUTE],
  [polled('1ms'), loaded, 1000],
  [polled('often'), loaded, 15 * MINUTE],
  [{ sourceType: 'grpc', address: 'a' }, loaded, 30 * MINUTE],
  [{ sourceType: 'grpc', address: 'a' }, { ...loaded, lost: true }, 1000],
])('%j, after the load %j, is due in %d ms', (spec, last, ms) => {
  expect(loadDueInMs({ spec }, 'same', last, 0)).toBe(ms);
});

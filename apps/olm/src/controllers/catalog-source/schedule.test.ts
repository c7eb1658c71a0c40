import { expect, test } from 'vitest';
import { configMapWaitMs, loadDueInMs } from './schedule.ts';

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

test.each([
  ['2', 300, 700],
  ['2', 1000, 0],
  ['1', 300, 0],
  ['2', -60_000, 0],
])('version %s of a ConfigMap, %d ms after version 1 was read, waits %d ms', (version, now, ms) => {
  const status = { configMapReference: { resourceVersion: '1', lastUpdateTime: '1970-01-01T00:00:00Z' } };
  expect(configMapWaitMs({ status }, version, now)).toBe(ms);
});

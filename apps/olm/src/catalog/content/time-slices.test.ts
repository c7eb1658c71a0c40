import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { TimeSlices } from './time-slices.ts';

let [slices, order, workedMs, starvedMs] = [];

beforeEach(() => {
  vi.useFakeTimers();
  [slices, order, workedMs, starvedMs] = [new TimeSlices(), [], 0, 0];
  // Work blocks the thread, so the clock moves and no timer fires.
  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + workedMs + starvedMs);
  vi.spyOn(process, 'threadCpuUsage').mockImplementation(() => ({ user: workedMs * 1000, system: 0 }));
});
afterEach(() => vi.useRealTimers());

async function work(namespace, steps, stepMs = 5) {
  for (let step = 0; step < steps; step++) {
    await slices.turnFor(namespace);
    order.push(namespace);
    workedMs += stepMs;
  }
}

test('namespaces take turns of one slice', async () => {
  void [work('a', 2), work('b', 2, 1), work('c', 2), work('olm', 2)];
  await vi.runAllTimersAsync();
  expect(order.join(' ')).toBe('a b b c olm a c olm');
});

test('a tenant within its allowance passes those that are past theirs', async () => {
  for (let index = 0; index < 5; index++) void work(`heavy-${index}`, 6, 100);
  while (order.length < 5 * 4) await vi.advanceTimersToNextTimerAsync();
  order = [];
  void work('light', 3);
  await vi.runAllTimersAsync();
  expect(order.slice(0, 3)).toEqual(['light', 'light', 'light']);
});

test.each([
  [['olm'], 'team', 100, 1],
  [['a'], undefined, 100, 1],
  [['a'], 'a', 100, 1],
  [['a'], 'team', 100, 0.125],
  [['a', 'b', 'c'], 'team', 100, 0.125],
  [['a'], 'team', 1000, 0.125],
])(
  'long work of %j, while %s is served, in steps of %d ms, gets %d of the time',
  async (namespaces, served, stepMs, part) => {
    const began = performance.now();
    for (const namespace of namespaces) void work(namespace, 40, stepMs);
    while (order.length < 40 * namespaces.length) {
      if (served) slices.noteDemand(served);
      await vi.advanceTimersToNextTimerAsync();
    }
    expect(workedMs / (performance.now() - began)).toBeCloseTo(part, 1);
  },
);

test('after a step that could not be sliced, the thread is left free for a while', async () => {
  void [work('a', 1, 3000), work('b', 1, 3000)];
  await vi.advanceTimersByTimeAsync(400);
  expect(order).toEqual(['a']);
  await vi.runAllTimersAsync();
  expect(order).toEqual(['a', 'b']);
});

test('a tenant is not slowed for time in which others had the processor', async () => {
  const began = Date.now();
  const starved = async () => {
    for (let step = 0; step < 10; step++, starvedMs += 1000) await slices.turnFor('a');
    return Date.now() - began;
  };
  const waitedMs = starved();
  await vi.runAllTimersAsync();
  expect(await waitedMs).toBeLessThan(15);
});

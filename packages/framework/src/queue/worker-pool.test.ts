import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkerPool } from './worker-pool.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

async function isVacantAfter(pool, ms) {
  const vacant = vi.fn();
  void pool.vacancy().then(vacant);
  await vi.advanceTimersByTimeAsync(ms);
  return vacant.mock.calls.length > 0;
}

test('a job with no group holds its worker to its end', async () => {
  const pool = new WorkerPool(1);
  const job = pool.begin();
  expect(await isVacantAfter(pool, 3_600_000)).toBe(false);
  job.end();
  job.advance();
  expect(await isVacantAfter(pool, 0)).toBe(true);
});

test('a long job that advances keeps its worker, gives it back while it stalls, and then counts again', async () => {
  const pool = new WorkerPool(1);
  const job = pool.begin('a');
  for (let step = 0; step < 20; step++, job.advance()) expect(await isVacantAfter(pool, 400)).toBe(false);
  expect(await isVacantAfter(pool, 500)).toBe(true);
  job.advance();
  expect(await isVacantAfter(pool, 400)).toBe(false);
  expect(await isVacantAfter(pool, 100)).toBe(true);
});

test.each([
  ['a', 30_000, true],
  ['b', 30_000, false],
  ['a', 600_000, false],
])('after a has stalled, a job of %s that begins %d ms later gives way sooner: %s', async (group, ms, isSooner) => {
  const pool = new WorkerPool(1);
  pool.begin('a');
  await vi.advanceTimersByTimeAsync(ms);
  pool.begin(group);
  expect(await isVacantAfter(pool, 50)).toBe(isSooner);
});

test.each([
  ['is slow for several groups', ['a', 'b', 'c'], 1000, false],
  ['is slow for one group', ['a', 'a', 'a'], 1000, true],
  ['has let several groups time out', ['a', 'b', 'c'], 30_000, true],
])(
  'when the server %s, a silent job keeps its worker only while that is so for all',
  async (_, groups, ms, givesWay) => {
    const pool = new WorkerPool(1);
    const jobs = groups.map((group) => pool.begin(group));
    await vi.advanceTimersByTimeAsync(ms);
    for (const job of jobs) [job.advance, job.end].forEach((step) => step());
    pool.begin('d');
    expect(await isVacantAfter(pool, 2000)).toBe(givesWay);
    expect(await isVacantAfter(pool, 4000)).toBe(true);
  },
);

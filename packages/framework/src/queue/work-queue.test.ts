import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { defaultRateLimiter, exponentialBackoff, tokenBucket } from './rate-limiter.ts';
import { WorkQueue } from './work-queue.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

async function drain(queue) {
  const keys = [];
  while (queue.depth > 0) {
    keys.push(await queue.take());
    queue.done(keys.at(-1));
  }
  return keys;
}

test('keys leave in first-in order, and a waiting key is not added twice', async () => {
  const queue = new WorkQueue();
  for (const key of ['a', 'b', 'a', 'c', 'b']) queue.add(key);
  expect(await drain(queue)).toEqual(['a', 'b', 'c']);
  queue.add('a');
  expect(await drain(queue)).toEqual(['a']);
});

test('adds while a key is held cause exactly one more run, after it is done', async () => {
  const queue = new WorkQueue();
  queue.add('a');
  await queue.take();
  const second = vi.fn();
  void queue.take().then(second);
  queue.add('a');
  queue.add('a');
  await vi.runAllTimersAsync();
  expect(second).not.toHaveBeenCalled();

  queue.done('a');
  await vi.runAllTimersAsync();
  expect(second).toHaveBeenCalledExactlyOnceWith('a');
  queue.done('a');
  expect(queue.depth).toBe(0);
});

test('the earliest delay wins, and an immediate add does not cancel it', async () => {
  const queue = new WorkQueue();
  for (const delay of [500, 100, 300]) queue.addAfter('a', delay);
  queue.addAfter('a', 0);
  expect(await drain(queue)).toEqual(['a']);
  vi.advanceTimersByTime(99);
  expect(queue.depth).toBe(0);
  vi.advanceTimersByTime(1);
  expect(await drain(queue)).toEqual(['a']);
  vi.advanceTimersByTime(1000);
  expect(queue.depth).toBe(0);
});

test('a delay too long for a timer does not fire at once', () => {
  const queue = new WorkQueue();
  queue.addAfter('a', 2 ** 40);
  vi.advanceTimersByTime(86_400_000);
  expect(queue.depth).toBe(0);
});

test('after shutdown, waiting keys can be taken, adds are ignored and no timer remains', async () => {
  const queue = new WorkQueue();
  queue.add('a');
  queue.addAfter('b', 100);
  queue.shutDown();
  queue.add('c');
  expect([await queue.take(), await queue.take()]).toEqual(['a', undefined]);
  expect(vi.getTimerCount()).toBe(0);
});

test('shutdown releases workers that wait', async () => {
  const queue = new WorkQueue();
  const taken = queue.take();
  queue.shutDown();
  expect(await taken).toBeUndefined();
});

test('a key backs off from 5 ms, reaches 1000 s at its 19th failure, and never wraps', () => {
  const limiter = exponentialBackoff(5, 1_000_000);
  const delays = Array.from({ length: 2000 }, () => limiter.delayFor('a'));
  expect([delays[0], delays[1], delays[17], delays[18], delays[1999]]).toEqual([5, 10, 655_360, 1e6, 1e6]);
  expect(limiter.delayFor('b')).toBe(5);
  limiter.forget('a');
  expect(limiter.delayFor('a')).toBe(5);
});

test('a bucket lets its burst through, then spaces the rest, and refills', () => {
  const limiter = tokenBucket(10, 2);
  expect(['a', 'b', 'c', 'd'].map((key) => limiter.delayFor(key))).toEqual([0, 0, 100, 200]);
  vi.advanceTimersByTime(60_000);
  expect(['a', 'b', 'c'].map((key) => limiter.delayFor(key))).toEqual([0, 0, 100]);
});

test('the default is the slower of the two', () => {
  const limiter = defaultRateLimiter();
  const delays = Array.from({ length: 101 }, (_, index) => limiter.delayFor(`key-${index}`));
  expect([delays[99], delays[100]]).toEqual([5, 100]);
});

test('a fresh key passes a backlog, and takes a waiting low key with it', async () => {
  const queue = new WorkQueue();
  for (const key of ['old-1', 'old-2', 'old-3']) queue.add(key, 'low');
  queue.add('fresh');
  queue.add('old-3');
  queue.add('fresh', 'low');
  expect(await drain(queue)).toEqual(['fresh', 'old-3', 'old-1', 'old-2']);
});

test('a backlog that has aged takes turns with fresh keys', async () => {
  const queue = new WorkQueue();
  for (const key of ['old-1', 'old-2']) queue.add(key, 'low');
  vi.advanceTimersByTime(1000);
  for (const key of ['a', 'b', 'c', 'd']) queue.add(key);
  expect(await drain(queue)).toEqual(['a', 'old-1', 'b', 'old-2', 'c', 'd']);
});

test.each([
  ['a burst is one run, timed from its first event', { 0: 100, 40: 100, 99: 100 }, [100]],
  ['steady events do not starve the key', { 0: 100, 60: 100, 120: 100, 180: 100, 240: 100 }, [100, 220, 340]],
  ['a shorter debounce brings the run forward', { 0: 100, 10: 20 }, [30]],
  ['a longer one does not push it back', { 0: 20, 10: 100 }, [20]],
  ['an immediate event replaces the debounced run', { 0: 100, 10: 0 }, [10]],
])('debounce: %s', async (_, events, expected) => {
  const queue = new WorkQueue();
  const runs = [];
  for (let now = 0; now < 500; now++, vi.advanceTimersByTime(1)) {
    if (now in events) queue.addDebounced('a', events[now]);
    if ((await drain(queue)).length > 0) runs.push(now);
  }
  expect(runs).toEqual(expected);
});

test('a debounced key holds no worker, is counted, and leaves a requeue in place', async () => {
  const queue = new WorkQueue();
  queue.addAfter('a', 500);
  queue.addDebounced('a', 100);
  queue.add('b');
  expect([queue.debouncing, await drain(queue)]).toEqual([1, ['b']]);
  vi.advanceTimersByTime(100);
  expect([queue.debouncing, await drain(queue)]).toEqual([0, ['a']]);
  vi.advanceTimersByTime(400);
  expect(await drain(queue)).toEqual(['a']);
});

test('an event during a run is not lost to the debounce, and shutdown drops the wait', async () => {
  const queue = new WorkQueue();
  queue.add('a');
  await queue.take();
  queue.addDebounced('a', 100);
  queue.done('a');
  vi.advanceTimersByTime(100);
  expect(await drain(queue)).toEqual(['a']);
  queue.addDebounced('a', 100);
  queue.shutDown();
  expect(vi.getTimerCount()).toBe(0);
});

const byNamespace = (maxHeld) => new WorkQueue(undefined, { groupOf: (key) => key.split('/')[0], maxHeld });

test('groups take turns, and a fresh key passes the backlog of its own group and of others', async () => {
  const queue = byNamespace(4);
  for (const key of ['c/old', 'd/old']) queue.add(key, 'low');
  for (const key of ['a/1', 'a/2', 'a/3', 'b/1', 'b/2', 'd/1']) queue.add(key);
  expect(await drain(queue)).toEqual(['a/1', 'b/1', 'd/1', 'a/2', 'b/2', 'a/3', 'c/old', 'd/old']);
});

test('a group at its limit is passed over, and goes on when one of its keys is done', async () => {
  const [queue, taken] = [byNamespace(2), []];
  for (const key of ['a/1', 'a/2', 'a/3']) queue.add(key);
  for (let worker = 0; worker < 4; worker++) void queue.take().then((key) => taken.push(key));
  for (const key of ['a/4', 'b/1']) queue.add(key);
  await vi.runAllTimersAsync();
  expect([taken, queue.depth]).toEqual([['a/1', 'a/2', 'b/1'], 2]);
  queue.add('a/1');
  queue.done('a/1');
  await vi.runAllTimersAsync();
  expect(taken.slice(3)).toEqual(['a/3']);
  queue.done('a/2');
  expect(await drain(queue)).toEqual(['a/4', 'a/1']);
});

import { afterEach, expect, test, vi } from 'vitest';
import { createLogger } from '../observability/logger.ts';
import { runSources } from './sources.ts';

afterEach(() => vi.useRealTimers());

function start(source) {
  vi.useFakeTimers();
  const [events, logs, stopping] = [[], [], new AbortController()];
  const host = {
    client: { scoped: () => ({}) },
    log: createLogger('info', { write: (line) => logs.push(JSON.parse(line)) }),
    wakeAll: () => events.push('all'),
  };
  const ended = runSources([(wake, cache, context) => source(events, context)], host, stopping.signal);
  return { events, logs, stop: () => (stopping.abort(), ended) };
}

test('a source that starts at once wakes nothing, and its stop is awaited', async () => {
  const { events, stop } = start((events) => async () => events.push(await Promise.resolve('stopped')));
  await vi.advanceTimersByTimeAsync(60_000);
  await stop();
  expect(events).toEqual(['stopped']);
});

test('every object is woken once a slow source has started', async () => {
  const connecting = Promise.withResolvers();
  const { events } = start(() => connecting.promise);
  await vi.advanceTimersByTimeAsync(1000);
  expect(events).toEqual([]);
  connecting.resolve(() => {});
  await vi.advanceTimersByTimeAsync(0);
  expect(events).toEqual(['all']);
});

test('a source that is still starting at the shutdown is stopped when it has started', async () => {
  const connecting = Promise.withResolvers();
  const { events, stop } = start(() => connecting.promise);
  const stopped = stop();
  connecting.resolve(() => events.push('stopped'));
  await stopped;
  expect(events).toEqual(['stopped']);
});

test('a source that cannot start is tried again, at most 30 s apart', async () => {
  const { logs, stop } = start(() => Promise.reject(new Error('refused')));
  await vi.advanceTimersByTimeAsync(62_000);
  await stop();
  expect(logs.map(({ retryMs }) => retryMs)).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
});

test('a source that fails is stopped and started again, and what it missed is reconciled', async () => {
  const contexts = [];
  const { events, logs } = start((events, context) => {
    contexts.push(context);
    events.push('started');
    return () => events.push('stopped');
  });
  contexts[0].fail(new Error('connection lost'));
  await vi.advanceTimersByTimeAsync(250);
  expect(events).toEqual(['started', 'stopped', 'started', 'all']);
  expect(contexts.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  expect(JSON.stringify(logs)).toContain('connection lost');
});

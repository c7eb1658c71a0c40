import { expect, test } from 'vitest';
import { KeyedLimiter } from './keyed-limiter.ts';

test('a full key holds up only its own tasks, and one that is aborted gives up its place', async () => {
  const limiter = new KeyedLimiter(1);
  const [running, cancelled, ran] = [Promise.withResolvers(), new AbortController(), []];
  const run = (key, name, signal = new AbortController().signal) =>
    limiter.run(key, async () => ran.push(name), signal);
  void limiter.run('a', () => running.promise);
  const [second, third] = [run('a', 'second', cancelled.signal), run('a', 'third')];
  await run('b', 'other');
  cancelled.abort(new Error('cancelled'));
  await expect(second).rejects.toThrow('cancelled');
  expect(ran).toEqual(['other']);
  running.resolve();
  await third;
  expect(ran).toEqual(['other', 'third']);
});

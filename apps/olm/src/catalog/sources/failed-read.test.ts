import { UnreadableImageError } from '@ballast/oci';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CatalogLimitError } from '../content/limit-error.ts';
import { DownloadError } from '../readers/image.ts';
import { FailedRead, standsForMs } from './failed-read.ts';

test.each([
  ['a fault of the content', new Error(), 0, Infinity],
  ['a malformed layer', new UnreadableImageError(), 0, Infinity],
  ['a broken download', new DownloadError(), 0, 2000],
  ['many broken downloads', new DownloadError(), 20, 300_000],
  ['a limit', new CatalogLimitError(), 0, 60_000],
  ['a limit that goes on', new CatalogLimitError(), 20, 3_600_000],
])('how long %s stands', (_, error, earlier, ms) => {
  expect(standsForMs(error, earlier)).toBe(ms);
});

test('a broken download is tried again later and later, and a success ends that', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const failure = new FailedRead();
  const fail = () => failure.attempt('one', () => Promise.reject(new DownloadError('cut'))).catch(() => {});
  const standsAfter = (ms) => vi.advanceTimersByTime(ms) && failure.standing?.error.message;
  await fail();
  expect([standsAfter(1499), standsAfter(502)]).toEqual(['cut', undefined]);
  await fail();
  expect(standsAfter(2999)).toBe('cut');
  await failure.attempt('two', () => Promise.resolve());
  expect(failure.standing).toBeUndefined();
});

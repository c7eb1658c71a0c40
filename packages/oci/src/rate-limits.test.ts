import { afterEach, expect, test, vi } from 'vitest';
import { isRateLimited } from './errors.ts';
import { pullImage } from './pull.ts';
import { RateLimits, retryAfterMs } from './rate-limits.ts';
import { imageOf, serve } from './registry.fixture.ts';

const HOUR = 3_600_000;
const date = 'Tue, 01 Jan 2030 00:00:00 GMT';
const refusing = (status, headers) => (_, response) => response.writeHead(status, headers).end();
const failureOf = (image, options) => pullImage(image, options).then(expect.unreachable, (error) => error);

afterEach(() => vi.useRealTimers());

test.each([
  [{ 'retry-after': '3600' }, HOUR],
  [{ 'retry-after': '1.5' }, 1500],
  [{ 'retry-after': 'Tue, 01 Jan 2030 01:00:00 GMT', date }, HOUR],
  [{ 'retry-after': 'Mon, 31 Dec 2029 01:00:00 GMT', date }, undefined],
  [{ 'retry-after': '9'.repeat(400) }, 24 * HOUR],
  [{ 'retry-after': '0' }, undefined],
  [{ 'retry-after': 'soon' }, undefined],
  [{ 'retry-after': '3600 ms' }, undefined],
  [{}, undefined],
])('the headers %j ask for %s ms', (headers, ms) => {
  expect(retryAfterMs(headers)).toBe(ms);
});

test.each([429, 503])('after a %i that asks for an hour, nothing is sent until that is over', async (status) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  let handle = refusing(status, { 'retry-after': '3600' });
  const { image, requests } = await serve((...call) => handle(...call));
  const first = await failureOf(`${image}-${status}`);
  expect(first.message).toMatch(new RegExp(`answered ${status}. It is not asked again before 20`));
  handle = imageOf();
  vi.advanceTimersByTime(HOUR - 1);
  expect(await failureOf(`${image}-${status}:other`)).toBe(first);
  expect(requests).toHaveLength(1);
  vi.advanceTimersByTime(60_001);
  await expect(pullImage(`${image}-${status}`)).resolves.toMatchObject({ layers: [] });
});

test("a token server's pause is kept too", async () => {
  const tokens = await serve(refusing(429, { 'retry-after': '3600' }));
  const { image, requests } = await serve(refusing(401, { 'www-authenticate': `Bearer realm="${tokens.origin}"` }));
  for (let n = 0; n < 3; n++) expect(isRateLimited(await failureOf(`${image}-token`))).toBe(true);
  expect([requests.length, tokens.requests.length]).toEqual([1, 1]);
});

test('a short pause is waited for', async () => {
  let calls = 0;
  const { image } = await serve((...call) => (calls++ ? imageOf() : refusing(429, { 'retry-after': '1' }))(...call));
  await expect(pullImage(image)).resolves.toMatchObject({ layers: [] });
});

test('a pause holds up no other login, repository or mirror', async () => {
  let calls = 0;
  const { image } = await serve((...call) => (calls++ ? imageOf() : refusing(429, { 'retry-after': '60' }))(...call));
  const limited = `${image}-limited`;
  await failureOf(limited);
  await pullImage(limited, { keychain: () => ({ username: 'me', password: 'paid' }) });
  await pullImage(image);
  await pullImage(`${image}-source`, { mirrors: [{ source: `${image}-source`, mirrors: [limited] }] });
  expect(isRateLimited(await failureOf(limited))).toBe(true);
});

test('with no Retry-After, pauses double up to 15 minutes, have jitter, and start again after a quiet time', () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const limits = new RateLimits();
  const next = () => {
    const ms = limits.pause('repository', 'me', { status: 429, message: '' }).retryAt - Date.now();
    vi.advanceTimersByTime(Math.ceil(ms));
    return ms / 1000;
  };
  const factors = [10, 20, 40, 80, 160, 320, 640, 900, 900].map((seconds) => next() / seconds);
  expect(factors.filter((factor) => factor < 0.75 || factor > 1)).toEqual([]);
  expect(new Set(factors).size).toBeGreaterThan(1);
  vi.advanceTimersByTime(HOUR);
  expect(next()).toBeLessThanOrEqual(10);
});

import { messageOf } from './errors.ts';

/** A day in milliseconds. */
export const DAY_MS = 86_400_000;

/** A timer with a longer delay fires at once. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

/** Resolves after `ms`, or at once when `signal` aborts. It never rejects. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, signal?.aborted ? 0 : Math.min(ms, MAX_DELAY_MS));
    signal?.addEventListener('abort', finish);
  });
}

/** Resolves when `signal` aborts. */
export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Stops waiting for `work` when `signal` aborts. The work itself goes on. */
export async function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const { promise, reject } = Promise.withResolvers<never>();
  const abort = (): void => reject(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  try {
    return await Promise.race([promise, work]);
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** Limits of {@link waitFor}. */
export interface WaitOptions {
  /** Default: one minute. */
  timeoutMs?: number;
  /** Default: 100 ms. */
  intervalMs?: number;
  signal?: AbortSignal;
}

/**
 * Polls until `probe` returns a truthy value. A probe that throws is tried again, and its last message explains a
 * timeout. This is for tools and tests: a controller should watch instead.
 */
export async function waitFor<T>(
  what: string,
  probe: () => Promise<T | false | undefined> | T | false | undefined,
  { timeoutMs = 60_000, intervalMs = 100, signal }: WaitOptions = {},
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    signal?.throwIfAborted();
    let cause: unknown;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      const detail = cause === undefined ? '' : `: ${messageOf(cause)}`;
      throw new Error(`Gave up after ${timeoutMs / 1000} s waiting for ${what}${detail}`, { cause });
    }
    await pause(intervalMs, signal);
  }
}

/** A time as Kubernetes stores it, in whole seconds. */
export function timestamp(date: Date = new Date()): string {
  return `${date.toISOString().slice(0, 19)}Z`;
}

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Reads a Go duration such as `1h30m` as milliseconds, or returns `undefined` if it is not one. */
export function parseDuration(text: string): number | undefined {
  const parts = [...text.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy)];
  if (text === '' || parts.map(([part]) => part).join('') !== text) return text === '0' ? 0 : undefined;
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

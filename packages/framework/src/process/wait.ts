import { messageOf } from '../core/values/errors.ts';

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

/** Resolves when `signal` aborts, or at once if it has. It never rejects. */
export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Rejects with the signal's reason when `signal` aborts. The work itself goes on. */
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

interface WaitOptions {
  /** Default: one minute. */
  timeoutMs?: number;
  /** Default: 100 ms. */
  intervalMs?: number;
  signal?: AbortSignal;
}

/**
 * Polls until `probe` returns a truthy value, by default every 100 ms, and throws after a minute. A probe that throws
 * is tried again, and its last message explains a timeout. For tools and tests: a controller should watch instead.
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

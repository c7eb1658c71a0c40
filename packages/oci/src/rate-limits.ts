// The pauses that registries have asked for. They hold for the whole process, so that no caller's retries get round one.
import type { IncomingHttpHeaders } from 'node:http';
import { timestamp } from '@ballast/framework';
import { RateLimitError } from './errors.ts';

interface Pause {
  error: RateLimitError;
  /** Refusals in a row. */
  count: number;
}

const FIRST_PAUSE_MS = 10_000;
const MAX_OWN_PAUSE_MS = 15 * 60_000;
/** Docker Hub's window is 6 hours. A far longer wait is a mistake, which only a restart could undo. */
const MAX_ASKED_PAUSE_MS = 24 * 60 * 60_000;

/** A delay, shortened by up to a quarter, so that clients which failed together do not come back together. */
export function withJitter(ms: number): number {
  return ms * (1 - Math.random() / 4);
}

/** The wait that a reply's `Retry-After` asks for. A date is compared with the server's own clock, if it gives that. */
export function retryAfterMs({ 'retry-after': value = '', date = '' }: IncomingHttpHeaders): number | undefined {
  const ms = value.endsWith(' GMT') ? Date.parse(value) - (Date.parse(date) || Date.now()) : Number(value) * 1000;
  return ms > 0 ? Math.min(ms, MAX_ASKED_PAUSE_MS) : undefined;
}

/** Pauses by repository, and then by who asked: one tenant's spent quota must not hold up another's login. */
export class RateLimits {
  readonly #pauses = new Map<string, Map<string, Pause>>();

  /** Throws while a pause lasts. `caller` may run a credential helper, so it is called only when that matters. */
  async check(repository: string, caller: () => Promise<string>): Promise<void> {
    const error = this.#pauses.get(repository)?.get(await caller())?.error;
    if (error && Date.now() < error.retryAt) throw error;
  }

  /** Starts a pause, and returns its error. Without `askedMs`, each is twice as long as the last. */
  pause(
    repository: string,
    caller: string,
    { status, message, askedMs }: { status: number; message: string; askedMs: number | undefined },
  ): RateLimitError {
    this.#forgetOld();
    const pauses = this.#pauses.get(repository) ?? new Map<string, Pause>();
    const { count = 0, error: last } = pauses.get(caller) ?? {};
    const ownMs = Math.min(FIRST_PAUSE_MS * 2 ** count, MAX_OWN_PAUSE_MS);
    const waitMs = askedMs === undefined ? withJitter(ownMs) : askedMs + Math.random() * Math.min(askedMs / 4, 60_000);
    // A request that was already under way must not shorten a pause.
    const retryAt = Math.max(Date.now() + waitMs, last?.retryAt ?? 0);
    const remedy = status === 429 ? '. A login or a mirror may have a higher limit' : '';
    const text = `${message}. It is not asked again before ${timestamp(new Date(retryAt))}${remedy}`;
    const error = new RateLimitError(status, text, retryAt);
    this.#pauses.set(repository, pauses.set(caller, { error, count: count + 1 }));
    return error;
  }

  /** Time ends a streak, and not a success: Docker Hub answers a HEAD while it refuses every GET. */
  #forgetOld(): void {
    for (const [repository, pauses] of this.#pauses) {
      for (const [caller, { error }] of pauses)
        if (Date.now() > error.retryAt + MAX_OWN_PAUSE_MS) pauses.delete(caller);
      if (pauses.size === 0) this.#pauses.delete(repository);
    }
  }
}

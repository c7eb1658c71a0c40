import type { Logger } from 'pino';
import { isConflict } from '../client/api-error.ts';
import { errorFields, fullMessageOf, TerminalError } from '../core/values/errors.ts';

/** Conflicts in a row that are retried without being reported. */
const QUIET_CONFLICTS = 5;
/** How often a failure that goes on is recorded again, so that its Event does not expire. */
const REMIND_MS = 60_000;

interface Streak {
  count: number;
  error?: unknown;
  recorded?: { message: string; at: number };
}

/** Each key's failures since its last success. */
export class Failures {
  readonly #log: Logger;
  readonly #streaks = new Map<string, Streak>();
  /** The keys whose failure from before this process has been cleared. */
  readonly #cleared = new Set<string>();

  constructor(log: Logger) {
    this.#log = log;
  }

  has(key: string): boolean {
    return this.#streaks.has(key);
  }

  /** Whether this is a write that lost a race, and that the next try should cure. AlreadyExists is not. */
  isTransientConflict(key: string, error: unknown): boolean {
    return isConflict(error) && error.reason === 'Conflict' && (this.#streaks.get(key)?.count ?? 0) < QUIET_CONFLICTS;
  }

  /** Whether a failure should have an Event. It is true once for each text in a minute. */
  shouldRecord(key: string, error: unknown): boolean {
    const [streak, message, at] = [this.#streakOf(key), fullMessageOf(error), performance.now()];
    if (streak.recorded?.message === message && at - streak.recorded.at < REMIND_MS) return false;
    streak.recorded = { message, at };
    return true;
  }

  /** Logs and counts a failure. */
  add(key: string, error: unknown): void {
    if (error instanceof TerminalError) {
      this.#log.warn({ object: key, reason: error.reason, cause: errorFields(error).cause }, error.message);
      this.#streaks.set(key, { count: 0, error });
      return;
    }
    const level = this.isTransientConflict(key, error) ? 'debug' : 'error';
    this.#log[level]({ object: key, ...errorFields(error) }, 'Reconcile failed');
    const streak = this.#streakOf(key);
    streak.count++;
    streak.error = error;
  }

  /** Each failing key, with its last error. */
  latest(): [key: string, error: unknown][] {
    return [...this.#streaks].flatMap(([key, { error }]) => (error === undefined ? [] : [[key, error]]));
  }

  /** How soon to look again at something that only a user can put right: a second, doubling to half a minute. */
  recheckMs(key: string): number {
    return Math.min(500 * 2 ** this.#streakOf(key).count, 30_000);
  }

  /**
   * Whether a failure condition may be cleared: one that we remember, or once, one from before this process. If it comes
   * back unremembered, another operator writes it, and clearing it again would start a write loop.
   */
  mayClear(key: string): boolean {
    if (this.has(key)) return true;
    const isFirstTime = !this.#cleared.has(key);
    this.#cleared.add(key);
    return isFirstTime;
  }

  forget(key: string): void {
    this.#streaks.delete(key);
  }

  #streakOf(key: string): Streak {
    const streak = this.#streaks.get(key) ?? { count: 0 };
    this.#streaks.set(key, streak);
    return streak;
  }
}

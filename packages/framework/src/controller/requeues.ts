import type { Logger } from 'pino';
import { exponentialBackoff } from '../queue/rate-limiter.ts';
import type { WorkQueue } from '../queue/work-queue.ts';

const MAX_OVERDUE_MS = 1000;

/** Takes reconcilers' calls of `requeueAfter`. One that keeps asking for a time in the past would otherwise spin. */
export class Requeues {
  readonly #queue: WorkQueue;
  readonly #log: Logger;
  readonly #onDue: (key: string) => void;
  readonly #backoff = exponentialBackoff(1, Infinity);

  constructor(queue: WorkQueue, log: Logger, onDue: (key: string) => void) {
    this.#onDue = onDue;
    this.#queue = queue;
    this.#log = log;
  }

  /** For one reconcile. Call `end` after it, with whether it has written anything. */
  begin(key: string): { after: (ms: number) => void; end(hasWritten: boolean): void; soonestMs?: number } {
    const requests: ReturnType<Requeues['begin']> = {
      after: (ms) => {
        if (typeof ms !== 'number' || Number.isNaN(ms))
          throw new TypeError(`requeueAfter takes a number of milliseconds, and was given ${String(ms)}`);
        const { soonestMs = Infinity } = requests;
        requests.soonestMs = Math.min(ms, soonestMs);
        if (ms >= 1) this.#queue.addAfter(key, ms, this.#onDue);
        else if (soonestMs >= 1) this.#queue.addAfter(key, this.#overdueDelay(key, ms), this.#onDue);
      },
      end: (hasWritten) => {
        const { soonestMs = Infinity } = requests;
        // Zero after a write is a step in a longer job.
        if (soonestMs >= 1 || (soonestMs === 0 && hasWritten)) this.#backoff.forget(key);
      },
    };
    return requests;
  }

  #overdueDelay(key: string, ms: number): number {
    const delayMs = this.#backoff.delayFor(key);
    if (delayMs >= MAX_OVERDUE_MS && delayMs < 2 * MAX_OVERDUE_MS) {
      const message = 'requeueAfter keeps getting a time that has passed, and now waits a second. Give it a later one.';
      this.#log.warn({ object: key, ms }, message);
    }
    return Math.min(delayMs, MAX_OVERDUE_MS);
  }
}

import { MAX_DELAY_MS } from '../process/wait.ts';
import { defaultRateLimiter, type RateLimiter } from './rate-limiter.ts';

/** How long a low key waits before it stops giving way to every other. */
const AGE_MS = 1000;

/** `low` is for work that is probably nothing, such as the backlog at start-up. */
export type Priority = 'normal' | 'low';

/** Keys in first-in order, with the time at which each began to wait. */
class Lane {
  readonly since = new Map<string, number>();
  /** A Map's iterator sees later additions, and spares each take a scan over the deleted front. */
  readonly #cursor = this.since.keys();
  #front: string | undefined;

  get front(): string | undefined {
    if (this.#front === undefined && this.since.size > 0) this.#front = this.#cursor.next().value;
    return this.#front;
  }

  add(key: string): void {
    if (!this.since.has(key)) this.since.set(key, Math.floor(performance.now()));
  }

  remove(key: string): void {
    this.since.delete(key);
    if (key === this.#front) this.#front = undefined;
  }
}

/** One timer for each key. Of several delays for a key, the one that ends first wins. */
class Timers {
  readonly #pending = new Map<string, { due: number; timer: NodeJS.Timeout }>();

  get size(): number {
    return this.#pending.size;
  }

  set(key: string, delayMs: number, onDue: () => void): void {
    const due = performance.now() + delayMs;
    if ((this.#pending.get(key)?.due ?? Infinity) <= due) return;
    this.cancel(key);
    const fire = (): void => {
      this.#pending.delete(key);
      onDue();
    };
    this.#pending.set(key, { due, timer: setTimeout(fire, Math.min(delayMs, MAX_DELAY_MS)) });
  }

  /** Returns whether the key had a timer. */
  cancel(key: string): boolean {
    clearTimeout(this.#pending.get(key)?.timer);
    return this.#pending.delete(key);
  }

  cancelAll(): void {
    for (const key of this.#pending.keys()) this.cancel(key);
  }
}

/**
 * Keys in first-in order, normal ones before low ones. A low key that has aged takes turns with the normal ones, so
 * nothing starves, and a fresh change still waits behind at most one key of a backlog.
 *
 * A key waits at most once and is never held by two workers; adding it while it is held causes exactly one more run.
 */
export class WorkQueue {
  readonly #limiter: RateLimiter;
  readonly #lanes = { normal: new Lane(), low: new Lane() };
  #lastTaken: Priority = 'low';
  readonly #held = new Set<string>();
  readonly #addedWhileHeld = new Map<string, Priority>();
  readonly #delayed = new Timers();
  readonly #debounced = new Timers();
  readonly #takers: ((key: string | undefined) => void)[] = [];
  #shutDown = false;

  constructor(limiter: RateLimiter = defaultRateLimiter()) {
    this.#limiter = limiter;
  }

  /** The number of keys that wait for a worker. */
  get depth(): number {
    return this.#lanes.normal.since.size + this.#lanes.low.since.size;
  }

  /** The number of keys that wait out a debounce. None of them is counted in {@link depth}. */
  get debouncing(): number {
    return this.#debounced.size;
  }

  /** Adding a waiting key can raise its priority, and never lowers it. */
  add(key: string, priority: Priority = 'normal'): void {
    if (this.#shutDown) return;
    if (!this.#held.has(key)) this.#offer(key, priority);
    else if (this.#addedWhileHeld.get(key) !== 'normal') this.#addedWhileHeld.set(key, priority);
  }

  /** Of several delays for one key the earliest wins. An immediate add leaves a delayed one in place. */
  addAfter(key: string, delayMs: number): void {
    if (delayMs <= 0) this.add(key);
    else if (!this.#shutDown) this.#delayed.set(key, delayMs, () => this.add(key));
  }

  /**
   * Adds a key `delayMs` after the first call of a burst. Later calls can bring that forward, and never push it back.
   * Unlike {@link addAfter}, the wait is dropped if the key is queued sooner for any reason.
   */
  addDebounced(key: string, delayMs: number): void {
    const { normal, low } = this.#lanes;
    if (delayMs <= 0 || normal.since.has(key) || low.since.has(key)) this.add(key);
    else if (!this.#shutDown) this.#debounced.set(key, delayMs, () => this.add(key));
  }

  /** Adds a key after the delay that its failures have earned. */
  addRateLimited(key: string): void {
    this.addAfter(key, this.#limiter.delayFor(key));
  }

  /** Clears a key's failures. */
  forget(key: string): void {
    this.#limiter.forget(key);
  }

  /** Waits for a key and holds it until {@link done}. Gives `undefined` once the queue is shut down and empty. */
  take(): Promise<string | undefined> {
    const priority = this.#nextPriority();
    const key = this.#lanes[priority].front;
    if (key !== undefined) {
      this.#lastTaken = priority;
      this.#lanes[priority].remove(key);
      this.#held.add(key);
    }
    if (key !== undefined || this.#shutDown) return Promise.resolve(key);
    return new Promise((resolve) => this.#takers.push(resolve));
  }

  done(key: string): void {
    this.#held.delete(key);
    const priority = this.#addedWhileHeld.get(key);
    this.#addedWhileHeld.delete(key);
    if (priority) this.#offer(key, priority);
  }

  /** Ignores further adds and drops delayed ones. Keys that are waiting can still be taken. */
  shutDown(): void {
    this.#shutDown = true;
    this.#delayed.cancelAll();
    this.#debounced.cancelAll();
    for (const taker of this.#takers.splice(0)) taker(undefined);
  }

  #nextPriority(): Priority {
    const { normal, low } = this.#lanes;
    if (normal.since.size === 0) return 'low';
    const since = low.front === undefined ? undefined : low.since.get(low.front);
    return this.#lastTaken === 'normal' && since !== undefined && performance.now() - since >= AGE_MS
      ? 'low'
      : 'normal';
  }

  #offer(key: string, priority: Priority): void {
    const { normal, low } = this.#lanes;
    // The coming run sees every event so far, so it replaces the debounced one, at that one's priority.
    const wasDebounced = this.#debounced.cancel(key);
    const taker = this.#takers.shift();
    if (taker) {
      this.#held.add(key);
      taker(key);
    } else if (priority === 'normal' || wasDebounced) {
      low.remove(key);
      normal.add(key);
    } else if (!normal.since.has(key)) low.add(key);
  }
}

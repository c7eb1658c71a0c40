import { MAX_DELAY_MS } from '../process/wait.ts';
import { Backlog, type Priority } from './backlog.ts';
import { defaultRateLimiter, type RateLimiter } from './rate-limiter.ts';

/** How keys take turns by group, such as a namespace. */
interface Grouping {
  groupOf: (key: string) => string;
  /** How many keys of one group may be held at once. */
  maxHeld: number;
}

interface Group {
  backlog: Backlog;
  held: number;
}

/** The one group of a queue that has no grouping. */
const ALL = '';

/** One timer for each key. Of several delays for a key, the one that ends first wins. */
class Timers {
  readonly #pending = new Map<string, { delayMs: number; due: number; timer: NodeJS.Timeout }>();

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
    this.#pending.set(key, { delayMs, due, timer: setTimeout(fire, Math.min(delayMs, MAX_DELAY_MS)) });
  }

  /** Returns whether the key had a timer. */
  cancel(key: string): boolean {
    clearTimeout(this.#pending.get(key)?.timer);
    return this.#pending.delete(key);
  }

  delays(): [key: string, delayMs: number][] {
    return [...this.#pending].map(([key, { delayMs }]) => [key, delayMs]);
  }

  /** Returns the keys that had a timer. */
  cancelAll(): string[] {
    return [...this.#pending.keys()].filter((key) => this.cancel(key));
  }
}

/**
 * Keys in the order of a {@link Backlog}. With a grouping, each group has its own, and the groups take turns.
 *
 * A key waits at most once and is never held by two workers; adding it while it is held causes exactly one more run.
 */
export class WorkQueue {
  readonly #limiter: RateLimiter;
  readonly #groupOf: Grouping['groupOf'];
  readonly #maxHeld: number;
  readonly #groups = new Map<string, Group>();
  /** The groups that have a key which may run. */
  readonly #turns = new Backlog();
  readonly #waiting = new Set<string>();
  readonly #held = new Set<string>();
  readonly #addedWhileHeld = new Map<string, Priority>();
  readonly #delayed = new Timers();
  readonly #debounced = new Timers();
  readonly #takers: ((key: string | undefined) => void)[] = [];
  #shutDown = false;

  constructor(limiter: RateLimiter = defaultRateLimiter(), grouping?: Grouping) {
    this.#limiter = limiter;
    this.#groupOf = grouping?.groupOf ?? (() => ALL);
    this.#maxHeld = grouping?.maxHeld ?? Infinity;
  }

  /** The number of keys that wait for a worker. */
  get depth(): number {
    return this.#waiting.size;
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

  /**
   * Of several delays for one key the earliest wins, and its `onDue` is called as it ends. An immediate add leaves a
   * delayed one in place.
   */
  addAfter(key: string, delayMs: number, onDue?: (key: string) => void): void {
    const add = (): void => {
      onDue?.(key);
      this.add(key);
    };
    if (delayMs <= 0) add();
    else if (!this.#shutDown) this.#delayed.set(key, delayMs, add);
  }

  /**
   * Adds a key `delayMs` after the first call of a burst. Later calls can bring that forward, and never push it back.
   * Unlike {@link addAfter}, the wait is dropped if the key is queued sooner for any reason.
   */
  addDebounced(key: string, delayMs: number): void {
    if (delayMs <= 0 || this.#waiting.has(key)) this.add(key);
    else if (!this.#shutDown) this.#debounced.set(key, delayMs, () => this.add(key));
  }

  /** Adds a key after the delay that its failures have earned. */
  addRateLimited(key: string, onDue?: (key: string) => void): void {
    this.addAfter(key, this.#limiter.delayFor(key), onDue);
  }

  /** The delayed keys, each with the whole delay that it was given. */
  delays(): [key: string, delayMs: number][] {
    return this.#delayed.delays();
  }

  /** Adds every delayed and debounced key now. */
  skipDelays(): void {
    for (const key of [...this.#delayed.cancelAll(), ...this.#debounced.cancelAll()]) this.add(key);
  }

  /** Clears a key's failures. */
  forget(key: string): void {
    this.#limiter.forget(key);
  }

  /** Waits for a key and holds it until {@link done}. Gives `undefined` once the queue is shut down and empty. */
  take(): Promise<string | undefined> {
    const key = this.#next();
    if (key !== undefined || this.#shutDown) return Promise.resolve(key);
    return new Promise((resolve) => this.#takers.push(resolve));
  }

  done(key: string): void {
    const name = this.#groupOf(key);
    const group = this.#groups.get(name);
    if (!group || !this.#held.delete(key)) return;
    group.held--;
    this.#lineUp(name, group);
    const next = this.#takers.length > 0 ? this.#next() : undefined;
    if (next !== undefined) this.#takers.shift()?.(next);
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

  #offer(key: string, priority: Priority): void {
    const name = this.#groupOf(key);
    const group = this.#groups.get(name) ?? { backlog: new Backlog(), held: 0 };
    this.#groups.set(name, group);
    // The coming run sees every event so far, so it replaces the debounced one, at that one's priority.
    const wasDebounced = this.#debounced.cancel(key);
    const taker = group.held < this.#maxHeld ? this.#takers.shift() : undefined;
    if (taker) {
      group.held++;
      this.#held.add(key);
      taker(key);
      return;
    }
    this.#waiting.add(key);
    group.backlog.add(key, wasDebounced ? 'normal' : priority);
    this.#lineUp(name, group);
  }

  #next(): string | undefined {
    const name = this.#turns.take();
    const group = name === undefined ? undefined : this.#groups.get(name);
    const key = group?.backlog.take();
    if (name === undefined || !group || key === undefined) return undefined;
    group.held++;
    this.#waiting.delete(key);
    this.#held.add(key);
    this.#lineUp(name, group);
    return key;
  }

  /** Puts a group in line if one of its keys may run, and drops it if it has none. */
  #lineUp(name: string, { backlog: { priority }, held }: Group): void {
    if (priority && held < this.#maxHeld) this.#turns.add(name, priority);
    else if (!priority && held === 0 && name !== ALL) this.#groups.delete(name);
  }
}

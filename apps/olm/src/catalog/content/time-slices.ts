// Reading catalogs and resolving run on the thread that also reconciles, and answers probes. So they run in slices.
import { GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';

export const SLICE_MS = 5;
/** What a tenant may use at full speed. Ordinary catalogs and resolutions need far less. */
const ALLOWANCE_MS = 250;
/** The part of passing time that a tenant gets back. Fifty that each take just this much use a tenth of the thread. */
const REFILL = 1 / 500;
/** So that a tenant is back within its allowance after 25 s of rest, however much it has used. */
const MAX_USED_MS = ALLOWANCE_MS + 50;
/** After a slice of a tenant that is past its allowance, all such tenants rest this many times as long. */
const REST_FACTOR = 7;
/** They rest only for this long after another namespace was served. It covers the rest of an install. */
const DEMAND_MS = 10_000;
/** One huge document cannot be sliced. No slice follows it for a while, or fifty tenants' would leave no time between. */
const OVERRUN = { fromMs: 200, pauseMs: 500 };

interface Slice {
  namespace: string;
  began: number;
  cpuBefore: number;
  /** Of its own steps. The clock would also count what else the thread does, and a busy node's other pods. */
  cpuMs: number;
}

function threadCpuMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/**
 * Gives one namespace at a time a slice, in turn. Tenants past their allowance come last, and while
 * others are being served, they share an eighth of the time.
 */
export class TimeSlices {
  readonly #waiting = new Map<string, PromiseWithResolvers<undefined>>();
  /** When each tenant will have its whole allowance again. */
  readonly #refilledAt = new Map<string, number>();
  #slice: Slice | undefined;
  #stepBegan: number | undefined;
  #demand = { namespace: '', until: 0 };
  #restsUntil = 0;
  #pausedUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #isDue = false;

  /** Says that a namespace is being served, so that tenants past their allowance leave it time. */
  noteDemand(namespace: string): void {
    if (this.#usedMs(namespace) < ALLOWANCE_MS) this.#demand = { namespace, until: performance.now() + DEMAND_MS };
  }

  /** Await it before each step. It gives nothing while the namespace's slice lasts. */
  turnFor(namespace: string): Promise<undefined> | undefined {
    const slice = this.#slice;
    if (slice?.namespace === namespace && performance.now() < slice.began + SLICE_MS) {
      this.#beginStep();
      return undefined;
    }
    const turn = this.#waiting.get(namespace) ?? Promise.withResolvers();
    this.#waiting.set(namespace, turn);
    if (!slice || slice.namespace === namespace) this.#endSlice();
    return turn.promise;
  }

  /** A step lasts until the caller waits for I/O. A tick that a microtask asks for runs after all other microtasks. */
  #beginStep(): void {
    if (this.#stepBegan !== undefined) return;
    this.#stepBegan = threadCpuMs();
    void Promise.resolve().then(() => process.nextTick(() => this.#endStep()));
  }

  #endStep(): void {
    if (this.#slice && this.#stepBegan !== undefined) this.#slice.cpuMs += threadCpuMs() - this.#stepBegan;
    this.#stepBegan = undefined;
  }

  #endSlice(): void {
    this.#endStep();
    const [slice, now] = [this.#slice, performance.now()];
    this.#slice = undefined;
    clearTimeout(this.#timer);
    if (slice && slice.namespace !== GLOBAL_CATALOG_NAMESPACE) {
      // Downloading and unpacking go on between the steps, so those count too, up to the slice's length.
      const spentMs = Math.max(slice.cpuMs, Math.min(threadCpuMs() - slice.cpuBefore, SLICE_MS));
      const usedMs = this.#usedMs(slice.namespace);
      const isWanted = now < this.#demand.until && this.#demand.namespace !== slice.namespace;
      if (isWanted && usedMs + spentMs > ALLOWANCE_MS)
        this.#restsUntil = Math.max(this.#restsUntil, now) + REST_FACTOR * (now - slice.began);
      if (spentMs > OVERRUN.fromMs) this.#pausedUntil = now + OVERRUN.pauseMs;
      this.#refilledAt.set(slice.namespace, now + Math.min(usedMs + spentMs, MAX_USED_MS) / REFILL);
    }
    // Replies, probes and timers run between two slices.
    if (!this.#isDue) setImmediate(() => this.#beginSlice());
    this.#isDue = true;
  }

  #beginSlice(): void {
    const now = performance.now();
    this.#isDue = false;
    const within = this.#waiting.entries().find(([namespace]) => this.#usedMs(namespace) < ALLOWANCE_MS);
    const next = within ?? this.#waiting.entries().next().value;
    if (!next) return this.#forgetRefilled(now);
    const waitMs = Math.max(this.#pausedUntil, within ? 0 : this.#restsUntil) - now;
    this.#timer = setTimeout(() => this.#endSlice(), waitMs > 0 ? waitMs : SLICE_MS);
    if (waitMs > 0) return;
    const [namespace, turn] = next;
    this.#slice = { namespace, began: now, cpuBefore: threadCpuMs(), cpuMs: 0 };
    this.#waiting.delete(namespace);
    this.#beginStep();
    turn.resolve(undefined);
  }

  #usedMs(namespace: string): number {
    return Math.max(0, (this.#refilledAt.get(namespace) ?? 0) - performance.now()) * REFILL;
  }

  #forgetRefilled(now: number): void {
    for (const [namespace, at] of this.#refilledAt) if (at < now) this.#refilledAt.delete(namespace);
  }
}

export const MAIN_THREAD = new TimeSlices();

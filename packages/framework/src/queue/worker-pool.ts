/** How long a job may hear nothing before it gives its worker back. */
const STALL_MS = 500;
/** The same for a group that has stalled lately. Fifty of those, all retrying, would otherwise hold every worker. */
const REPEAT_STALL_MS = 50;
const REMEMBER_MS = 5 * 60_000;
/** An answer that comes sooner than this was only late. */
const HANG_MS = 8000;
/** With late answers for so many groups in this time, the server is slow for all. Then no job gives its worker back. */
const [SLOW_GROUPS, SLOW_MS] = [3, 5000];

/** One job's hold on a worker. */
export interface Job {
  /** Call at each sign of progress. A job that had stalled counts against the pool again. */
  advance: () => void;
  end: () => void;
}

/**
 * Limits how many jobs run at once. A job of a group stops counting while it is stalled, as on a server that hangs. Time
 * alone would not do: under load every job is slow, and starting more would make that worse.
 */
export class WorkerPool {
  readonly #size: number;
  readonly #stalledLately = new Map<string, NodeJS.Timeout>();
  readonly #answeredLate = new Map<string, NodeJS.Timeout>();
  #busy = 0;
  #onVacancy: (() => void) | undefined;

  constructor(size: number) {
    this.#size = size;
  }

  /** Resolves when a worker is free. Only one caller may wait. */
  vacancy(): Promise<void> {
    return this.#busy < this.#size ? Promise.resolve() : new Promise((resolve) => (this.#onVacancy = resolve));
  }

  /** Without a group, the job holds its worker to its end. */
  begin(group?: string): Job {
    let [holds, hasEnded] = [false, false];
    const hold = (wanted: boolean): void => {
      if (holds !== wanted) this.#busy += wanted ? 1 : -1;
      holds = wanted;
      if (this.#busy < this.#size) this.#onVacancy?.();
    };
    const timers: NodeJS.Timeout[] = [];
    const giveWayAfter = (ms: number, stalled?: string): void => {
      const timer = setTimeout(() => {
        if (this.#answeredLate.size >= SLOW_GROUPS) return void timer.refresh();
        if (stalled !== undefined) remember(this.#stalledLately, stalled, REMEMBER_MS);
        hold(false);
      }, ms);
      timers.push(timer);
    };
    if (group !== undefined) giveWayAfter(STALL_MS, group);
    if (group !== undefined && this.#stalledLately.has(group)) giveWayAfter(REPEAT_STALL_MS);
    hold(true);
    let heardAt = performance.now();
    return {
      advance: () => {
        if (hasEnded) return;
        const silentMs = performance.now() - heardAt;
        heardAt += silentMs;
        if (group !== undefined && silentMs >= STALL_MS && silentMs < HANG_MS) {
          remember(this.#answeredLate, group, SLOW_MS);
          forget(this.#stalledLately, group);
        }
        hold(true);
        for (const timer of timers) timer.refresh();
      },
      end() {
        hasEnded = true;
        timers.forEach(clearTimeout);
        hold(false);
      },
    };
  }
}

function remember(groups: Map<string, NodeJS.Timeout>, group: string, ms: number): void {
  forget(groups, group);
  groups.set(group, setTimeout(() => groups.delete(group), ms).unref());
}

function forget(groups: Map<string, NodeJS.Timeout>, group: string): void {
  clearTimeout(groups.get(group));
  groups.delete(group);
}

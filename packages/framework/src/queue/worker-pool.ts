/** How long a job may hear nothing before it gives its worker back. */
const STALL_MS = 500;
/** The same for a group that has stalled lately. Fifty of those, all retrying, would otherwise hold every worker. */
const REPEAT_STALL_MS = 50;
const REMEMBER_MS = 5 * 60_000;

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
    if (group !== undefined) {
      const stall = (): void => {
        this.#remember(group);
        hold(false);
      };
      timers.push(setTimeout(stall, STALL_MS));
      if (this.#stalledLately.has(group)) timers.push(setTimeout(hold, REPEAT_STALL_MS, false));
    }
    hold(true);
    return {
      advance() {
        if (hasEnded) return;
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

  #remember(group: string): void {
    clearTimeout(this.#stalledLately.get(group));
    this.#stalledLately.set(group, setTimeout(() => this.#stalledLately.delete(group), REMEMBER_MS).unref());
  }
}

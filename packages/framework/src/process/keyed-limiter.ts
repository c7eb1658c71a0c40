import { abortable } from './wait.ts';

/** Runs at most `concurrency` tasks for each key, and has the rest wait in order. It limits this process only. */
export class KeyedLimiter {
  readonly #concurrency: number;
  readonly #queues = new Map<string, (() => void)[]>();

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  /** Resolves or rejects as the task does. If `signal` aborts first, it rejects and the task never starts. */
  async run<T>(key: string, task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const start = (): void => resolve(undefined);
    const update = (queue: (() => void)[]): void => {
      if (queue.length > 0) this.#queues.set(key, queue);
      else this.#queues.delete(key);
      for (const next of queue.slice(0, this.#concurrency)) next();
    };
    update([...(this.#queues.get(key) ?? []), start]);
    try {
      await abortable(promise, signal);
      return await task();
    } finally {
      update((this.#queues.get(key) ?? []).filter((other) => other !== start));
    }
  }
}

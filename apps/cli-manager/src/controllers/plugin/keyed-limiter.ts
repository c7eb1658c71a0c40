import { abortable } from '@ballast/framework';

/** Lets a few tasks for each key run at once, and has the rest wait in order. */
export class KeyedLimiter {
  readonly #concurrency: number;
  readonly #queues = new Map<string, (() => void)[]>();

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  async run<T>(key: string, signal: AbortSignal, task: () => Promise<T>): Promise<T> {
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

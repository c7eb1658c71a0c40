import { KeyedLimiter } from '@ballast/framework';
import type { OpenSearchClient } from '../client/client.ts';

const CACHE_MS = 10_000;

export interface ThrottledCalls {
  /** One at a time for each path. The security plugin keeps each type in one document, and refuses writes that overlap. */
  serialized: <R>(path: string, work: () => Promise<R>) => Promise<R>;
  /** A recent reply to a GET, which the drift checks of many objects share. */
  cachedGet: (path: string) => Promise<unknown>;
}

/** What the objects of one cluster share, so that a thousand of them do not overwhelm it. */
export class Throttle {
  readonly #limiter = new KeyedLimiter(1);
  readonly #replies = new Map<string, Promise<unknown>>();

  of(cluster: string, opensearch: OpenSearchClient): ThrottledCalls {
    return {
      serialized: (path, work) => this.#limiter.run(`${cluster} ${path}`, work),
      cachedGet: (path) => {
        const key = `${cluster} ${path}`;
        const known = this.#replies.get(key);
        if (known) return known;
        const reply = opensearch.get(path).catch(() => undefined);
        this.#replies.set(key, reply);
        setTimeout(() => this.#replies.delete(key), CACHE_MS).unref();
        return reply;
      },
    };
  }
}

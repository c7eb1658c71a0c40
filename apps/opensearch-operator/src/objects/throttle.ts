import type { OpenSearchClient } from '../client/client.ts';

const RECENT_MS = 10_000;

/** What the objects of one cluster share, so that a thousand of them do not overwhelm it. */
export class Throttle {
  readonly #lines = new Map<string, Promise<unknown>>();
  readonly #replies = new Map<string, Promise<unknown>>();

  of(
    cluster: string,
    opensearch: OpenSearchClient,
  ): {
    serialized: <R>(path: string, work: () => Promise<R>) => Promise<R>;
    cachedGet: (path: string) => Promise<unknown>;
  } {
    return {
      serialized: (path, work) => {
        const key = `${cluster} ${path}`;
        const result = (this.#lines.get(key) ?? Promise.resolve()).then(work);
        const line: Promise<unknown> = result
          .catch(() => {})
          .then(() => this.#lines.get(key) === line && this.#lines.delete(key));
        this.#lines.set(key, line);
        return result;
      },
      cachedGet: (path) => {
        const key = `${cluster} ${path}`;
        const known = this.#replies.get(key);
        if (known) return known;
        const reply = opensearch.get(path).catch(() => undefined);
        this.#replies.set(key, reply);
        setTimeout(() => this.#replies.delete(key), RECENT_MS).unref();
        return reply;
      },
    };
  }
}

// The same digest gives the same failure, so an image that could not be read is not downloaded at every retry.
import { messageOf } from '@ballast/framework';
import { withJitter } from '@ballast/oci';
import { CatalogLimitError } from '../content/limit-error.ts';
import { DownloadError, ServerOnlyImageError } from '../readers/image.ts';

const MINUTE_MS = 60_000;
const MAX_MESSAGE = 4000;

/** How long a failure stands for its digest, after `earlier` ones in a row. */
export function standsForMs(error: unknown, earlier: number): number {
  if (error instanceof DownloadError) return Math.min(2000 * 2 ** earlier, 5 * MINUTE_MS);
  // Some limits are shared with other catalogs, which may make room.
  if (error instanceof CatalogLimitError) return Math.min(MINUTE_MS * 2 ** earlier, 60 * MINUTE_MS);
  return Infinity;
}

/** The last failure to read one CatalogSource's image, or one bundle's. */
export class FailedRead {
  #last: { digest: string; error: Error; until: number; count: number } | undefined;

  /** The failure that reading its digest would give again now. */
  get standing(): { digest: string; error: Error } | undefined {
    return this.#last && performance.now() < this.#last.until ? this.#last : undefined;
  }

  /** Runs `read`, and records how it ends. */
  async attempt<T>(digest: string, read: () => Promise<T>): Promise<T> {
    try {
      const result = await read();
      this.#last = undefined;
      return result;
    } catch (thrown) {
      const earlier = this.#last?.digest === digest ? this.#last.count : 0;
      const until = performance.now() + withJitter(standsForMs(thrown, earlier));
      // A copy, since a parser's error can keep a whole file in memory.
      const message = structuredClone(messageOf(thrown).slice(0, MAX_MESSAGE));
      const error = thrown instanceof ServerOnlyImageError ? thrown : new Error(message);
      this.#last = { digest, error, until, count: earlier + 1 };
      throw error;
    }
  }
}

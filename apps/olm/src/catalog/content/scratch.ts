import { CatalogLimitError } from './limit-error.ts';

/** For all catalogs and unpacked images of a process. Its volume is larger, since a full one has the pod evicted. */
const MAX_SCRATCH_BYTES = 5 * 2 ** 30;

let used = 0;

/** One temporary file's share of that. */
export class ScratchSpace implements Disposable {
  #bytes = 0;

  readonly reserve = (bytes: number): void => {
    if (used + bytes > MAX_SCRATCH_BYTES) {
      const limit = `${MAX_SCRATCH_BYTES / 2 ** 30} GiB`;
      throw new CatalogLimitError(`All catalogs together pass the limit of ${limit}. Remove one, or make it smaller.`);
    }
    used += bytes;
    this.#bytes += bytes;
  };

  [Symbol.dispose](): void {
    used -= this.#bytes;
    this.#bytes = 0;
  }
}

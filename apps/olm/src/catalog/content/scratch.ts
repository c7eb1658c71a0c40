import { CatalogLimitError } from './limit-error.ts';

/** For all catalogs and unpacked images together. It is below the volume's size, since a full volume evicts the pod. */
const MAX_SCRATCH_BYTES = 5 * 2 ** 30;

let used = 0;

/** The disk space of one temporary file, which is released on disposal. */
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

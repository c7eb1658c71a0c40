// The limits of one catalog. docs/olm/limits.md states each of these.
// In the published catalogs that we test on, no document passes 280 kB or 6,000 values, and no bundle 500 kB or 15,000.
import { type ReadLimits, YAML_LIMITS } from '@ballast/framework/yaml';
import { CatalogLimitError } from './limit-error.ts';
import { ByteBudget, mebibytes } from './memory.ts';
import { EVERYTHING, type Share } from './shares.ts';

const MIB = 2 ** 20;

/** For one document, or for several that cannot be told apart without parsing them. */
export const DOCUMENT_LIMITS: ReadLimits = { ...YAML_LIMITS, values: 1_000_000 };

export const CATALOG_LIMITS = {
  documents: 1_000_000,
  objects: 500_000,
  problems: 10_000,
  warnings: 1000,
  channels: 1000,
} as const;

/** For the files that are read from a bundle image. */
export const MAX_BUNDLE_BYTES = 256 * MIB;

/** The limits that depend on where a catalog comes from. */
export interface Quota {
  /** Both what is read, and what is kept on disk. */
  bytes: number;
  memory: number;
  /** Its namespace's, against which it also counts. Default: `EVERYTHING`. */
  share?: Share;
}

export const FROM_DISK: Quota = { bytes: 4096 * MIB, memory: Infinity };
export const FROM_REMOTE: Quota = { bytes: 2048 * MIB, memory: 256 * MIB };
export const FROM_CONFIG_MAP: Quota = { bytes: 256 * MIB, memory: 256 * MIB };

/** What a catalog has used of its quota. */
export class Usage implements Disposable {
  readonly memory: ByteBudget;
  readonly share: Share;
  readonly #maxBytes: number;
  #bytes = 0;
  #documents = 0;

  constructor({ bytes, memory, share = EVERYTHING }: Quota) {
    this.#maxBytes = bytes;
    this.share = share;
    const refusal = `It needs more than the limit of ${mebibytes(memory)} of memory. Split it.`;
    this.memory = new ByteBudget(share.memory, { bytes: memory, refusal });
  }

  /** Counts what is read, even if it is not kept. Through symlinks, a small tree can be endless to read. */
  read(bytes: number, documents: number): void {
    if ((this.#bytes += bytes) > this.#maxBytes)
      throw new CatalogLimitError(`The catalog is larger than the limit of ${this.#maxBytes / MIB} MiB. Split it.`);
    if ((this.#documents += documents) > CATALOG_LIMITS.documents)
      throw new CatalogLimitError(
        `The catalog has more than the limit of ${CATALOG_LIMITS.documents} documents. Split it.`,
      );
  }

  [Symbol.dispose](): void {
    this.memory[Symbol.dispose]();
  }
}

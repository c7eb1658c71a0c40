// What one catalog may take. docs/catalogs.md states each of these.
import { type ReadLimits, YAML_LIMITS } from '@ballast/framework/yaml';
import { CatalogLimitError } from './limit-error.ts';
import { ALL_CATALOGS, MemoryShare } from './memory.ts';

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

/** The limits that depend on where a catalog comes from. */
export interface Allowance {
  /** Both what is read, and what is kept on disk. */
  bytes: number;
  memory: number;
  /** Default: that of all catalogs. */
  pool?: MemoryShare;
}

export const FROM_DISK: Allowance = { bytes: 4096 * MIB, memory: Infinity };
export const FROM_REMOTE: Allowance = { bytes: 2048 * MIB, memory: 256 * MIB };
export const FROM_CONFIG_MAP: Allowance = { bytes: 256 * MIB, memory: 256 * MIB };

/** What a catalog has used of its allowance. */
export class Usage implements Disposable {
  readonly memory: MemoryShare;
  readonly #maxBytes: number;
  #bytes = 0;
  #documents = 0;

  constructor({ bytes, memory, pool = ALL_CATALOGS }: Allowance) {
    this.#maxBytes = bytes;
    this.memory = new MemoryShare(pool, {
      bytes: memory,
      refusal: (limit) => `It needs more than ${limit}. Split it.`,
    });
  }

  /** Counts what is read, whether or not it is kept. Links can show one file any number of times. */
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

// A process that runs out of heap dies, and every tenant's operators lose their OLM with it. So all that a catalog keeps
// in memory, for good or while it is read, is counted before it is kept. The counts are generous estimates.
import { getHeapStatistics } from 'node:v8';
import { CatalogLimitError } from './limit-error.ts';

interface Limit {
  bytes: number;
  /** Is given the limit in words. */
  refusal: (limit: string) => string;
}

/** Memory that counts against its own limit, and against that of each share that it is a part of. */
export class MemoryBudget implements Disposable {
  readonly #parent: MemoryBudget | undefined;
  readonly #limit: Limit | undefined;
  #bytes = 0;
  #isDisposed = false;

  constructor(parent: MemoryBudget | undefined, limit?: Limit) {
    this.#parent = parent;
    this.#limit = limit;
  }

  readonly reserve = (bytes: number): void => {
    if (this.#isDisposed) throw new Error('The reading has ended');
    if (this.#limit && this.#bytes + bytes > this.#limit.bytes)
      throw new CatalogLimitError(
        this.#limit.refusal(`the limit of ${Math.round(this.#limit.bytes / 2 ** 20)} MiB of memory`),
      );
    this.#parent?.reserve(bytes);
    this.#bytes += bytes;
  };

  /** For what is needed only for a while. */
  child(): MemoryBudget {
    return new MemoryBudget(this);
  }

  [Symbol.dispose](): void {
    this.#release(this.#bytes);
    this.#isDisposed = true;
  }

  #release(bytes: number): void {
    if (this.#isDisposed) return;
    this.#bytes -= bytes;
    if (this.#parent) this.#parent.#release(bytes);
  }
}

const HEAP_BYTES = getHeapStatistics().heap_size_limit;
const REMEDY = 'Remove one, make it smaller, or give OLM more memory.';

/** The other half is for parsing, and for the rest of OLM. */
export const ALL_CATALOGS = new MemoryBudget(undefined, {
  bytes: HEAP_BYTES / 2,
  refusal: (limit) => `All catalogs together pass ${limit}. ${REMEDY}`,
});

/** Tenants cannot crowd out the global catalogs. */
export const TENANTS_CATALOGS = new MemoryBudget(ALL_CATALOGS, {
  bytes: HEAP_BYTES / 3,
  refusal: (limit) => `The catalogs of all tenants together pass ${limit}. ${REMEDY}`,
});

/** Roughly what a string, and the place that refers to it, take. */
export function sizeOf(...texts: readonly (string | null | undefined)[]): number {
  return texts.reduce((sum, text) => sum + (typeof text === 'string' ? 48 + 2 * text.length : 0), 0);
}

/** The same for a list, which may be too long to spread. */
export function sizeOfAll(texts: readonly string[] | null | undefined): number {
  return texts?.reduce((sum, text) => sum + 48 + 2 * text.length, 0) ?? 0;
}

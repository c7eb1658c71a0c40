// If one catalog exhausted the heap, OLM would die for every tenant. So whatever a catalog keeps in memory, even only
// while it loads, is first reserved from a budget. Sizes are estimates that err upward.
import { getHeapStatistics } from 'node:v8';
import { CatalogLimitError } from './limit-error.ts';

interface Limit {
  bytes: number;
  /** Makes the error message from the limit in words. */
  refusal: (limit: string) => string;
}

/** What is reserved counts against this budget's limit, and against that of each ancestor. Disposing releases it. */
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

  /** A budget for temporary data. Disposing of it gives its bytes back to this one. */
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

/** A part of that, so that tenants' catalogs cannot leave the global ones without memory. */
export const TENANTS_CATALOGS = new MemoryBudget(ALL_CATALOGS, {
  bytes: HEAP_BYTES / 3,
  refusal: (limit) => `The catalogs of all tenants together pass ${limit}. ${REMEDY}`,
});

/** Estimates the bytes that strings, and the references to them, take. */
export function sizeOf(...texts: readonly (string | null | undefined)[]): number {
  return sizeOfAll(texts);
}

/** The same for a list, which may be too long to spread. */
export function sizeOfAll(texts: readonly unknown[] | null | undefined): number {
  return texts?.reduce<number>((sum, text) => sum + (typeof text === 'string' ? 48 + 2 * text.length : 0), 0) ?? 0;
}

// If one catalog exhausted the heap, OLM would die for every tenant. So whatever a catalog keeps in memory, even only
// while it loads, is first reserved from a budget. Sizes are estimates that err upward.
import { getHeapStatistics } from 'node:v8';
import { CatalogLimitError } from './limit-error.ts';

interface Limit {
  bytes: number;
  /** The error message. */
  refusal: string;
}

/** Bytes of memory or disk, which count against this limit and each ancestor's. Disposing releases them. */
export class ByteBudget implements Disposable {
  readonly #parent: ByteBudget | undefined;
  readonly #limit: Limit | undefined;
  #bytes = 0;
  #isDisposed = false;

  constructor(parent: ByteBudget | undefined, limit?: Limit) {
    this.#parent = parent;
    this.#limit = limit;
  }

  readonly reserve = (bytes: number): void => {
    if (this.#isDisposed) throw new Error('The reading has ended');
    if (this.#limit && this.#bytes + bytes > this.#limit.bytes) throw new CatalogLimitError(this.#limit.refusal);
    this.#parent?.reserve(bytes);
    this.#bytes += bytes;
  };

  /** A budget for temporary data. Disposing of it gives its bytes back to this one. */
  child(): ByteBudget {
    return new ByteBudget(this);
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

/** A limit on memory, with `refusal` given the limit in words. */
export function memoryLimit(bytes: number, refusal: (limit: string) => string): Limit {
  return { bytes, refusal: refusal(`the limit of ${Math.round(bytes / 2 ** 20)} MiB of memory`) };
}

const HEAP_BYTES = getHeapStatistics().heap_size_limit;
const shared = (bytes: number, who: string): Limit =>
  memoryLimit(bytes, (limit) => `${who} together pass ${limit}. Remove one, make it smaller, or give OLM more memory.`);

/** The other half is for parsing, and for the rest of OLM. */
export const ALL_CATALOGS = new ByteBudget(undefined, shared(HEAP_BYTES / 2, 'All catalogs'));
/** A part of that, so that tenants' catalogs cannot leave the global ones without memory. */
export const TENANTS_CATALOGS = new ByteBudget(ALL_CATALOGS, shared(HEAP_BYTES / 3, 'The catalogs of all tenants'));
/** For all catalogs and unpacked images. It is below the volume's size, since a full volume evicts the pod. */
export const DISK_SPACE = new ByteBudget(undefined, {
  bytes: 5 * 2 ** 30,
  refusal: 'All catalogs together pass the limit of 5 GiB. Remove one, or make it smaller.',
});

/** Estimates the bytes that strings, and the references to them, take. */
export function sizeOf(...texts: readonly (string | null | undefined)[]): number {
  return sizeOfAll(texts);
}

/** The same for a list, which may be too long to spread. */
export function sizeOfAll(texts: readonly unknown[] | null | undefined): number {
  return texts?.reduce<number>((sum, text) => sum + (typeof text === 'string' ? 48 + 2 * text.length : 0), 0) ?? 0;
}

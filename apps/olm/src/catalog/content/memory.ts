// If one catalog exhausted the heap, OLM would die for every tenant. So whatever a catalog keeps in memory, even only
// while it loads, is first reserved from a budget. Sizes are estimates that err upward.
import { CatalogLimitError } from './limit-error.ts';

interface Limit {
  bytes: number;
  /** The error message. */
  refusal: string;
}

/** What a budget draws from. */
export interface Pool {
  /** Throws a `CatalogLimitError` if they do not fit. */
  reserve(bytes: number): void;
  release(bytes: number): void;
}

/** Bytes of memory or disk, which count against this limit and each ancestor's. Disposing releases them. */
export class ByteBudget implements Pool, Disposable {
  readonly #parent: Pool | undefined;
  readonly #limit: Limit | undefined;
  #bytes = 0;
  #isDisposed = false;

  constructor(parent: Pool | undefined, limit?: Limit) {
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
    this.release(this.#bytes);
    this.#isDisposed = true;
  }

  release(bytes: number): void {
    if (this.#isDisposed) return;
    this.#bytes -= bytes;
    this.#parent?.release(bytes);
  }
}

export function mebibytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MiB`;
}

/** Estimates the bytes that strings, and the references to them, take. */
export function sizeOf(...texts: readonly (string | null | undefined)[]): number {
  return sizeOfAll(texts);
}

/** The same for a list, which may be too long to spread. */
export function sizeOfAll(texts: readonly unknown[] | null | undefined): number {
  return texts?.reduce<number>((sum, text) => sum + (typeof text === 'string' ? 48 + 2 * text.length : 0), 0) ?? 0;
}

import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CatalogLimitError } from './limit-error.ts';
import { ScratchSpace } from './scratch.ts';

/** Where something is in a {@link Spool}. */
export interface Extent {
  offset: number;
  length: number;
}

/** A temporary file with no name, so that a crash leaves nothing behind. */
export class Spool implements Disposable {
  readonly #maxBytes: number;
  readonly #space = new ScratchSpace();
  #descriptor: number | undefined;
  #size = 0;

  constructor(maxBytes: number) {
    const path = join(tmpdir(), `catalog-${randomUUID()}`);
    this.#maxBytes = maxBytes;
    this.#descriptor = openSync(path, 'ax+', 0o600);
    unlinkSync(path);
  }

  append(bytes: Uint8Array): Extent {
    const offset = this.#size;
    if ((this.#size += bytes.length) > this.#maxBytes) {
      throw new CatalogLimitError(`The catalog is larger than the limit of ${this.#maxBytes / 2 ** 20} MiB. Split it.`);
    }
    this.#space.reserve(bytes.length);
    try {
      writeFileSync(this.#open(), bytes);
    } catch (cause) {
      throw new CatalogLimitError(`The catalog does not fit in ${tmpdir()}. Make room there, or set TMPDIR.`, {
        cause,
      });
    }
    return { offset, length: bytes.length };
  }

  read({ offset, length }: Extent): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.#open(), bytes, 0, length, offset);
    return bytes;
  }

  [Symbol.dispose](): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.#space[Symbol.dispose]();
  }

  #open(): number {
    if (this.#descriptor === undefined) throw new Error('The catalog was replaced while it was in use');
    return this.#descriptor;
  }
}

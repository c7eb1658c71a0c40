import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseDocuments } from '@ballast/framework/yaml';
import { CatalogLimitError } from './limit-error.ts';
import { ByteBudget, type Pool } from './memory.ts';
import type { StoredObject } from './model.ts';

/** An append-only temporary file. It is unlinked at once, so that a crash leaves nothing behind. */
export class Spool implements Disposable {
  readonly #space: ByteBudget;
  #descriptor: number | undefined;
  #size = 0;

  constructor(disk: Pool, maxBytes: number) {
    const path = join(tmpdir(), `catalog-${randomUUID()}`);
    const refusal = `The catalog is larger than the limit of ${maxBytes / 2 ** 20} MiB. Split it.`;
    this.#space = new ByteBudget(disk, { bytes: maxBytes, refusal });
    this.#descriptor = openSync(path, 'ax+', 0o600);
    unlinkSync(path);
  }

  /** Appends an object's JSON. */
  store(bytes: Uint8Array, file: string): StoredObject {
    this.#space.reserve(bytes.length);
    const offset = this.#size;
    this.#size += bytes.length;
    try {
      writeFileSync(this.#open(), bytes);
    } catch (cause) {
      const message = `The catalog does not fit in ${tmpdir()}. Make room there, or set TMPDIR.`;
      throw new CatalogLimitError(message, { cause });
    }
    return this.#handle(offset, bytes.length, file);
  }

  [Symbol.dispose](): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.#space[Symbol.dispose]();
  }

  /** A method of its own, so that the closure cannot keep the JSON in memory. */
  #handle(offset: number, length: number, file: string): StoredObject {
    return { file, read: () => parseDocuments(this.#read(offset, length), file)[0] };
  }

  #read(offset: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.#open(), bytes, 0, length, offset);
    return bytes;
  }

  #open(): number {
    if (this.#descriptor === undefined) throw new Error('The catalog was replaced while it was in use');
    return this.#descriptor;
  }
}

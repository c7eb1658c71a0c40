import { Readable, type Transform } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip, createZstdDecompress } from 'node:zlib';

const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };
const ZSTD_FRAME = '28b52ffd';
const ZSTD_SKIPPABLE = /^5.2a4d18$/;
const ZSTD_RUN_BLOCK = 1;
/** The decoder refuses a larger one. */
const ZSTD_MAX_WINDOW = 2 ** 27;

/** Called with the bytes of memory that the decoder may take for a zstd frame. It may throw. */
type OnWindow = (bytes: number) => void;

/** The plain bytes of a layer. Media types are often wrong, so the bytes decide. It ends only after `blob` has. */
export async function* decompress(blob: AsyncGenerator<Buffer>, onWindow?: OnWindow): AsyncGenerator<Buffer> {
  const input = new ByteReader(blob);
  try {
    const magic = (await input.peek(4)).toString('hex');
    if (magic.startsWith('1f8b')) yield* through(input.rest(), createGunzip(ZLIB_OPTIONS));
    else if (magic === ZSTD_FRAME) yield* through(zstdPieces(input, onWindow), createZstdDecompress(ZLIB_OPTIONS));
    else yield* input.rest();
  } finally {
    // Not awaited, since it queues behind a read that may be waiting for the network.
    void blob.return(undefined);
  }
}

async function* through(chunks: AsyncIterable<Buffer>, decompressor: Transform): AsyncGenerator<Buffer> {
  const source = Readable.from(chunks, { highWaterMark: 1 });
  const output: AsyncIterable<Buffer> = source.on('error', (error) => decompressor.destroy(error)).pipe(decompressor);
  try {
    yield* output;
    // gzip stops at padding, and the digest is checked only at the very end.
    await finished(source.unpipe().resume());
  } finally {
    source.destroy();
  }
}

/**
 * Cuts a zstd stream (RFC 8878) so that no piece spans two frames. Node's decoder stops at a frame that ends inside
 * a chunk, and `zstd:chunked` layers have a frame for each file.
 */
async function* zstdPieces(input: ByteReader, onWindow?: OnWindow): AsyncGenerator<Buffer> {
  while ((await input.peek(1)).length > 0) {
    const magic = await input.take(4);
    if (ZSTD_SKIPPABLE.test(magic.toString('hex'))) {
      await input.skip((await input.take(4)).readUInt32LE());
      continue;
    }
    if (magic.toString('hex') !== ZSTD_FRAME) throw new Error('A layer has a corrupt zstd frame');
    const descriptor = await input.take(1);
    const flags = descriptor.readUInt8();
    const fields = await input.take(zstdFieldBytes(flags));
    onWindow?.(Math.min(zstdWindowBytes(flags, fields), ZSTD_MAX_WINDOW));
    yield Buffer.concat([magic, descriptor, fields]);
    for (let isLast = false; !isLast;) {
      const header = await input.take(3);
      const bits = header.readUIntLE(0, 3);
      isLast = (bits & 1) === 1;
      yield Buffer.concat([header, await input.take(((bits >> 1) & 3) === ZSTD_RUN_BLOCK ? 1 : bits >> 3)]);
    }
    const hasChecksum = (flags & 0x04) !== 0;
    if (hasChecksum) yield await input.take(4);
  }
}

/** The length of the optional fields of a frame's header. */
function zstdFieldBytes(flags: number): number {
  const window = flags & 0x20 ? 0 : 1;
  const dictionary = (1 << (flags & 3)) >> 1;
  const contentSize = flags >> 6 === 0 ? 1 - window : 1 << (flags >> 6);
  return window + dictionary + contentSize;
}

/** A frame of one segment has no window of its own, and is held whole. Its size is the last field. */
function zstdWindowBytes(flags: number, fields: Buffer): number {
  if ((flags & 0x20) === 0) return 2 ** (10 + (fields.readUInt8() >> 3)) * (1 + (fields.readUInt8() & 7) / 8);
  return fields.subarray(-(1 << (flags >> 6))).reduceRight((size, byte) => size * 256 + byte, 0);
}

class ByteReader {
  readonly #chunks: AsyncGenerator<Buffer>;
  #held: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncGenerator<Buffer>) {
    this.#chunks = chunks;
  }

  /** Shorter than `length` only at the end. */
  async peek(length: number): Promise<Buffer> {
    while (this.#held.length < length) {
      const next = await this.#chunks.next();
      if (next.done) break;
      this.#held = Buffer.concat([this.#held, next.value]);
    }
    return this.#held.subarray(0, length);
  }

  async take(length: number): Promise<Buffer> {
    const bytes = await this.peek(length);
    if (bytes.length < length) throw new Error('Unexpected end of a layer');
    this.#held = this.#held.subarray(length);
    return bytes;
  }

  async skip(length: number): Promise<void> {
    for (let left = length; left > 0;) left -= (await this.take(Math.min(left, 65_536))).length;
  }

  async *rest(): AsyncGenerator<Buffer> {
    yield this.#held;
    yield* this.#chunks;
  }
}

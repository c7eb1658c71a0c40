// Splits a stream into documents without parsing it, so that a file of any size is read in little memory.
import { DOCUMENT_LIMITS } from '../../content/limits.ts';

/** One document, or several that only a parser could separate. */
export interface Segment {
  /** Valid only until the next segment is read. */
  bytes: Buffer;
  offset: number;
}

const [CLOSING_BRACE, PERCENT, SPACE] = [0x7d, 0x25, 0x20];
/** How far a separator and the byte after it reach. */
const LOOKAHEAD = 5;
/** Real documents fit in a buffer of this size. */
const LARGE_BYTES = 8 * 2 ** 20;

let lastLock = Promise.resolve();

/** Catalogs load concurrently, and their buffers could exhaust memory. Only the holder may have a large one. */
async function lockForLargeBuffer(): Promise<Disposable> {
  const [before, { promise, resolve }] = [lastLock, Promise.withResolvers<undefined>()];
  lastLock = promise;
  await before;
  return { [Symbol.dispose]: () => resolve(undefined) };
}

/** Splits YAML before each `---` line, and JSON between a closing brace and a line that starts with an opening one. */
export async function* splitDocuments(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Segment> {
  let window = Buffer.alloc(0);
  let [size, offset, scanned] = [0, 0, 0];
  let findEnd: typeof endOfJson | undefined;
  using lock = new DisposableStack();
  for await (const chunk of chunks) {
    if (size + chunk.length > window.length) {
      const length = Math.max(Math.min(2 * window.length, DOCUMENT_LIMITS.bytes + LARGE_BYTES), size + chunk.length);
      if (window.length <= LARGE_BYTES && length > LARGE_BYTES) lock.use(await lockForLargeBuffer());
      const larger = Buffer.allocUnsafe(length);
      window.copy(larger, 0, 0, size);
      window = larger;
    }
    size += chunk.copy(window, size);
    const filled = window.subarray(0, size);
    findEnd ??= /^\uFEFF?\s*\{/.test(filled.toString('utf8', 0, 1024)) ? endOfJson : endOfYaml;
    let start = 0;
    for (let end = findEnd(filled, scanned); end >= 0; end = findEnd(filled, end)) {
      yield { bytes: filled.subarray(start, end), offset: offset + start };
      start = end;
    }
    if (start > 0) window.copyWithin(0, start, size);
    [size, offset] = [size - start, offset + start];
    scanned = Math.max(0, size - LOOKAHEAD);
    if (size > DOCUMENT_LIMITS.bytes) {
      throw new Error(
        `it has a document that is larger than the limit of ${DOCUMENT_LIMITS.bytes / 2 ** 20} MiB: split it`,
      );
    }
  }
  if (size > 0) yield { bytes: window.subarray(0, size), offset };
}

/** A line break is never inside a JSON string, and only a comma lets one object follow another within a value. */
function endOfJson(bytes: Buffer, from: number): number {
  for (let at = bytes.indexOf('\n{', from); at >= 0; at = bytes.indexOf('\n{', at + 1)) {
    let before = at;
    while (before > 0 && (bytes[before] ?? 0) <= SPACE) before--;
    if (bytes[before] === CLOSING_BRACE) return at + 1;
  }
  return -1;
}

function endOfYaml(bytes: Buffer, from: number): number {
  for (let at = bytes.indexOf('\n---', from); at >= 0; at = bytes.indexOf('\n---', at + 1)) {
    // A directive such as `%YAML 1.2` belongs to the document that follows it.
    const afterDirective = bytes[at > 0 ? bytes.lastIndexOf('\n', at - 1) + 1 : 0] === PERCENT;
    if ((bytes[at + 4] ?? Infinity) <= SPACE && !afterDirective) return at + 1;
  }
  return -1;
}

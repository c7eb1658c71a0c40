import { open } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';

/** Both ends are included, as in HTTP. */
export interface ByteRange {
  start: number;
  end: number;
}

/** A stream would allocate for each read. So large buffers are pooled, and a download that finds none gets a small one. */
const LARGE = { bytes: 512 * 1024, count: 32 };
const SMALL_BYTES = 32 * 1024;
const spare: Buffer[] = [];
let lent = 0;

/** Ends the response with a part of a file, and stops when the client has gone. */
export async function sendFile(path: string, { start, end }: ByteRange, response: ServerResponse): Promise<void> {
  await using file = await open(path);
  const isLarge = lent < LARGE.count;
  const buffer = isLarge ? (spare.pop() ?? Buffer.allocUnsafeSlow(LARGE.bytes)) : Buffer.allocUnsafe(SMALL_BYTES);
  if (isLarge) lent++;
  try {
    for (let position = start; position <= end && !response.destroyed;) {
      const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, end + 1 - position), position);
      if (bytesRead === 0) throw new Error('The archive is shorter than it was');
      position += bytesRead;
      await write(response, buffer.subarray(0, bytesRead));
    }
    response.end();
  } finally {
    if (isLarge) {
      lent--;
      spare.push(buffer);
    }
  }
}

/** Resolves when the bytes are no longer needed. */
function write(response: ServerResponse, bytes: Buffer): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off('close', done);
      resolve();
    };
    if (response.destroyed) resolve();
    else response.once('close', done).write(bytes, done);
  });
}

import type { Readable } from 'node:stream';

/** Reads a whole reply, and refuses one of more than `limit` bytes. `what` names it in that error. */
export async function readAll(reply: Readable, limit: number, what: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  await consume(reply, (chunk: Buffer) => {
    if ((size += chunk.length) > limit) throw new Error(`${what} is larger than the limit of ${limit} bytes`);
    chunks.push(chunk);
  });
  return Buffer.concat(chunks, size);
}

/**
 * Passes on each whole line of a reply in UTF-8, and refuses one of more than `limit` characters. `node:readline` has
 * no such limit, and also breaks at U+2028, which a JSON string may hold.
 */
export function readLines(reply: Readable, limit: number, onLine: (line: string) => void): Promise<void> {
  let partial = '';
  return consume(reply.setEncoding('utf8'), (text: string) => {
    const lines = text.split('\n');
    lines[0] = partial + (lines[0] ?? '');
    partial = lines.pop() ?? '';
    for (const line of lines) if (line && !reply.destroyed) onLine(line);
    if (partial.length > limit) throw new Error(`a line is longer than the limit of ${limit} characters`);
  });
}

/** If `take` throws, the reply is destroyed and this rejects. */
function consume(reply: Readable, take: ((chunk: Buffer) => void) | ((chunk: string) => void)): Promise<void> {
  return new Promise((resolve, reject) => {
    if (reply.errored) throw reply.errored;
    reply.on('end', resolve).on('error', reject);
    reply.on('data', (chunk: Buffer & string) => {
      try {
        take(chunk);
      } catch (cause) {
        const error = cause instanceof Error ? cause : new Error(String(cause));
        reject(error);
        reply.destroy(error);
      }
    });
  });
}

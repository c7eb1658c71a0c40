// The two routes of git's smart HTTP protocol.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { pause } from '@ballast/framework';
import { type RequestContext, refuse } from './context.ts';
import { advertise, ProtocolError, uploadPack } from './git-protocol.ts';

/** Before and after inflating. That is room for 20,000 `have` lines. */
const MAX_REQUEST_BYTES = 1024 * 1024;
/** Another replica may have advertised a commit that this one is about to learn of. */
const SKEW_MS = 1000;

export function references({ index, response, query }: RequestContext): void {
  if (query.size !== 1) refuse(response, 400, 'Ask with service=git-upload-pack, and nothing else');
  else if (query.get('service') !== 'git-upload-pack') refuse(response, 403, 'This index is read-only');
  else reply(response, 'advertisement', [Buffer.from(advertise(index.commit()))]);
}

export async function pack({ index, request, response }: RequestContext): Promise<void> {
  const packOf = async (id: string): Promise<Buffer | undefined> => {
    const deadline = performance.now() + SKEW_MS;
    while (!index.pack(id) && performance.now() < deadline) await pause(20);
    return index.pack(id);
  };
  try {
    reply(response, 'result', await uploadPack(await readBody(request), packOf));
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    refuse(response.setHeader('connection', 'close'), 400, error.message);
  }
}

/** The parts are not joined, so all clients share one copy of the pack. */
function reply(response: ServerResponse, type: string, parts: readonly Buffer[]): void {
  response.writeHead(200, {
    'content-type': `application/x-git-upload-pack-${type}`,
    'content-length': parts.reduce((sum, { length }) => sum + length, 0),
    'cache-control': 'no-cache',
  });
  for (const part of parts) response.write(part);
  response.end();
}

async function readBody(request: IncomingMessage): Promise<Buffer> {
  const tooLarge = `The request is larger than ${MAX_REQUEST_BYTES} bytes`;
  const source: AsyncIterable<Buffer> = request.iterator({ destroyOnReturn: false });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    if ((size += chunk.length) > MAX_REQUEST_BYTES) throw new ProtocolError(tooLarge);
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  try {
    const compressed = request.headers['content-encoding']?.endsWith('gzip');
    return compressed ? gunzipSync(body, { maxOutputLength: MAX_REQUEST_BYTES }) : body;
  } catch (cause) {
    throw new ProtocolError(`${tooLarge}, or is not valid gzip`, { cause });
  }
}

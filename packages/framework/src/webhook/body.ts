import type { IncomingMessage } from 'node:http';
import { messageOf } from '../core/values/errors.ts';
import { parseJson } from '../core/values/json-text.ts';
import { BadRequest } from './route.ts';

const MAX_DEPTH = 1000;

/** Reads a request's JSON, and refuses one that is too large or too deep. */
export async function readJson(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  const tooLarge = (): BadRequest => new BadRequest(413, `The body is larger than ${maxBytes / 2 ** 20} MiB`);
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  // The socket must outlive a refusal, to carry it.
  const stream: AsyncIterable<Buffer> = request.iterator({ destroyOnReturn: false });
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  let body: unknown;
  try {
    body = parseJson(Buffer.concat(chunks).toString());
  } catch (error) {
    throw new BadRequest(400, `The body is not JSON: ${messageOf(error)}`);
  }
  if (isDeeper(body, MAX_DEPTH)) throw new BadRequest(400, `The body is nested more than ${MAX_DEPTH} levels deep`);
  return body;
}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeper(member, levels - 1));
}

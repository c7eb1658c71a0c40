// History names every tenant's objects, so it has no port. It is served on a socket that only this user can open:
// `ballast why` reaches that directly on a laptop, and by exec in a pod.
import { once } from 'node:events';
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../core/values/errors.ts';
import { fieldsOf } from '../core/values/json.ts';
import type { History } from './history.ts';

const MAX_QUERY_LENGTH = 4096;
const SILENCE_MS = 5000;
/** The shortest limit among systems. A longer path would be cut, and lead out of the folder. */
const MAX_PATH_BYTES = 103;

/** Who answers. `server` is the URL of the API server that it works with. */
interface Speaker {
  operator: string;
  server: string;
}

/**
 * Answers each caller's line of JSON with what `history` knows, until the result is called. If it cannot, it logs why,
 * and the operator goes on.
 */
export async function serveHistory(history: History, speaker: Speaker, log: Logger): Promise<() => void> {
  const server = createServer((socket) =>
    answer(socket, (line) => {
      const { kind, key } = fieldsOf(JSON.parse(line));
      return { ...speaker, pid: process.pid, ...history.about({ kind: String(kind), key: String(key) }) };
    }),
  );
  const warn = (error: unknown): void =>
    log.warn({ reason: messageOf(error) }, '`ballast why` cannot reach this process');
  try {
    await once(server.listen(freeSocketPath()).unref(), 'listening');
  } catch (error) {
    warn(error);
  }
  server.on('error', warn);
  return () => void server.close();
}

function freeSocketPath(): string {
  const uid = process.getuid?.();
  const folder = join(tmpdir(), `ballast-history-${uid}`);
  const path = join(folder, `${process.pid}.sock`);
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) throw new Error(`${path} is too long. Set TMPDIR to a shorter folder.`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  // Anyone can make a folder of this name first. A pod's fsGroup may open it to the group, which is the pod's own.
  if (!found.isDirectory() || found.uid !== uid || found.mode & 0o007)
    throw new Error(`${folder} is not this user's alone. Remove it, or set TMPDIR.`);
  // A container that restarts has the same process id and the same /tmp.
  rmSync(path, { force: true });
  return path;
}

function answer(socket: Socket, replyTo: (line: string) => object): void {
  let query = '';
  const drop = (): void => void socket.destroy();
  socket.setEncoding('utf8').setTimeout(SILENCE_MS, drop).on('error', drop).unref();
  socket.on('data', (text: string) => {
    query += text;
    if (query.length > MAX_QUERY_LENGTH) drop();
    else if (query.endsWith('\n')) Promise.try(replyTo, query).then((reply) => socket.end(JSON.stringify(reply)), drop);
  });
}

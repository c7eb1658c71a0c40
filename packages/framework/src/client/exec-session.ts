// One command's WebSocket, from its handshake to its exit code.
import type { IncomingMessage } from 'node:http';
import { Readable, Writable } from 'node:stream';
import { keyOf, type ObjectRef } from '../core/api/object.ts';
import { messageOf } from '../core/values/errors.ts';
import { fieldsOf, itemsOf } from '../core/values/json.ts';
import { readAll } from '../http/body.ts';
import { MAX_DELAY_MS } from '../process/wait.ts';
import { ApiError, ConnectionError } from './api-error.ts';
import type { Connection, Credentials } from './connection.ts';
import { type ApiRequest, interpret } from './transport.ts';
import { webSocketConfig } from './web-socket.ts';

/** How a command ended, and what it printed, read as UTF-8. */
export interface ExecResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface Command {
  pod: ObjectRef;
  argv: readonly string[];
  container?: string;
  stdin?: string | Uint8Array;
  timeoutMs: number;
  maxOutputBytes: number;
  signal?: AbortSignal;
}

/** Older protocols can end the input only by hanging up, which loses the output and the exit code. */
const PROTOCOL_FOR_STDIN = 'v5.channel.k8s.io';
const FRAME_BYTES = 32 * 1024;
const MAX_REFUSAL_BYTES = 1024 * 1024;

export async function runCommand(
  connection: Connection,
  credentials: Credentials,
  { signal: clientSignal, impersonate }: ApiRequest,
  command: Command,
): Promise<ExecResult> {
  const { pod, argv, container = '', stdin, timeoutMs, maxOutputBytes } = command;
  // Arguments stay out of errors, which end up in status.
  const what = `${argv[0] ?? ''} in Pod ${keyOf(pod)}`;
  const { promise: ended, resolve, reject } = Promise.withResolvers<unknown>();
  const lost = (cause: unknown): void =>
    reject(new ConnectionError(`No exit code came from ${what}: ${messageOf(cause)}`, { cause }));
  const output = boundedOutput(maxOutputBytes, () =>
    reject(new RangeError(`${what} printed more than ${maxOutputBytes} bytes. Print less, or raise maxOutputBytes.`)),
  );
  const [stdout, stderr] = [output(), output()];
  const signal = AbortSignal.any([clientSignal, command.signal].filter((one) => one !== undefined));
  const abort = (): void => reject(signal.reason);
  let hangUp = (): void => {};

  const { Exec } = await import('@kubernetes/client-node/dist/exec.js');
  const config = await webSocketConfig(connection, credentials, {
    impersonate,
    finishRequest(handshake, socket) {
      hangUp = () => socket.terminate();
      socket.on('error', lost).on('close', () => lost('the connection closed'));
      socket.on('unexpected-response', (_, reply: IncomingMessage) => void refusalOf(reply, command).catch(reject));
      if (stdin !== undefined) handshake.setHeader('sec-websocket-protocol', PROTOCOL_FOR_STDIN);
      handshake.end();
    },
  });
  signal.throwIfAborted();
  signal.addEventListener('abort', abort);
  const timeOut = (): void => reject(new Error(`${what} did not end within ${timeoutMs} ms. See timeoutMs.`));
  const timer = setTimeout(timeOut, Math.min(timeoutMs, MAX_DELAY_MS));
  const [namespace, name] = [encodeURIComponent(pod.namespace ?? ''), encodeURIComponent(pod.name)];
  const input = stdin === undefined ? null : Readable.from(framesOf(Buffer.from(stdin)));
  new Exec(config)
    .exec(namespace, name, container, [...argv], stdout.stream, stderr.stream, input, false, resolve)
    .catch(lost);
  try {
    return { exitCode: exitCodeOf(await ended, what), stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
    input?.destroy();
    hangUp();
  }
}

/** Makes streams that share one limit. */
function boundedOutput(maxBytes: number, onExcess: () => void): () => { stream: Writable; text: () => string } {
  let bytes = 0;
  return () => {
    const chunks: Buffer[] = [];
    const stream = new Writable({
      write(chunk: Buffer, _, done) {
        if ((bytes += chunk.length) > maxBytes) onExcess();
        else chunks.push(chunk);
        done();
      },
    });
    return { stream: stream.on('error', () => {}), text: () => Buffer.concat(chunks).toString() };
  };
}

function* framesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += FRAME_BYTES) yield bytes.subarray(start, start + FRAME_BYTES);
}

/** Rejects with the server's reason for not opening the WebSocket. */
async function refusalOf(reply: IncomingMessage, { pod, stdin }: Command): Promise<never> {
  const { statusCode = 0, headers } = reply;
  const body = await readAll(reply, MAX_REFUSAL_BYTES, 'the reply');
  // A refusal of the protocol is the only 403 that has no Status object.
  if (stdin !== undefined && statusCode === 403 && !headers['content-type']?.includes('json'))
    throw new Error(`Pod ${keyOf(pod)} cannot be given stdin, so nothing was run. That needs Kubernetes 1.30.`);
  throw new ApiError(statusCode, interpret(reply, body));
}

function exitCodeOf(reply: unknown, what: string): number {
  const { status, details, message } = fieldsOf(reply);
  if (status === 'Success') return 0;
  const exit = itemsOf(fieldsOf(details).causes)
    .map(fieldsOf)
    .find(({ reason }) => reason === 'ExitCode');
  if (!exit) throw new Error(`Could not run ${what}: ${String(message)}`);
  return Number(exit.message);
}

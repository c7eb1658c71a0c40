// The official client is not used: calls must go to single pods, under one name for TLS, and with a limit on replies.
import http from 'node:http';
import https from 'node:https';
import { isRecord, z } from '@ballast/framework';

export type Method = 'GET' | 'PUT' | 'POST' | 'DELETE';

/** One way to a node. */
export interface Endpoint {
  host: string;
  port: number;
  agent: http.Agent;
}

export interface Call {
  method?: Method;
  body?: unknown;
  /** Statuses that are answers, and not errors. */
  accept?: readonly number[];
  timeoutMs?: number;
  /** For a POST that changes nothing, so that a dry run sends it. */
  onlyReads?: boolean;
  /** Logs in with this, and not with the operator's certificate. */
  login?: { username: string; password: string };
}

export interface Reply {
  status: number;
  body: unknown;
}

/** A refusal by OpenSearch, in its own words. */
export class OpenSearchError extends Error {
  override readonly name = 'OpenSearchError';
  readonly status: number;

  constructor({ status, body }: Reply) {
    super(`OpenSearch answered ${status}: ${reasonIn(body).slice(0, 1000)}`);
    this.status = status;
  }
}

const MAX_REPLY_BYTES = 256 * 2 ** 20;
const TIMEOUT_MS = 10_000;

export async function send(
  { host, port, agent }: Endpoint,
  path: string,
  call: Call,
  signal: AbortSignal,
): Promise<Reply> {
  const { method = 'GET', body, accept = [], timeoutMs = TIMEOUT_MS, login } = call;
  const auth = login && `${login.username}:${login.password}`;
  const headers = { accept: 'application/json', ...(body !== undefined && { 'content-type': 'application/json' }) };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const options = { host, port, agent, path, method, headers, auth, signal, timeout: timeoutMs };
    const request = (agent instanceof https.Agent ? https : http).request(options, resolve);
    request
      .on('error', reject)
      .on('timeout', () => request.destroy(new Error(`No answer within ${timeoutMs / 1000} s`)));
    request.end(body === undefined ? undefined : JSON.stringify(body));
  });
  const source: AsyncIterable<Buffer> = response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    if ((size += chunk.length) > MAX_REPLY_BYTES)
      throw new Error(`The reply to ${path} is over ${MAX_REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  const reply = { status: response.statusCode ?? 0, body: parsed(Buffer.concat(chunks).toString()) };
  if (reply.status >= 300 && !accept.includes(reply.status)) throw new OpenSearchError(reply);
  return reply;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const causeSchema = z.object({
  type: z.string().optional(),
  reason: z.string().nullish(),
  caused_by: z.unknown().optional(),
});

function reasonIn(body: unknown): string {
  if (!isRecord(body)) return String(body);
  const reasons: string[] = [];
  for (let cause = causeSchema.safeParse(body.error).data; cause; cause = causeSchema.safeParse(cause.caused_by).data)
    reasons.push(cause.reason ?? cause.type ?? '');
  const plain = body.error ?? body.message;
  return reasons.join(': ') || (typeof plain === 'string' ? plain : JSON.stringify(body));
}

/** A path with users' names in it. Each stays one segment. */
export function pathOf(parts: TemplateStringsArray, ...names: string[]): string {
  const escaped = names.map((name) => encodeURIComponent(name));
  return parts.map((part, index) => part + (escaped[index] ?? '')).join('');
}

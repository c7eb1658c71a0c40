import { StringDecoder } from 'node:string_decoder';
import { codeOf, messageOf } from '../errors.ts';
import { parseJson } from '../json-text.ts';
import { type RateLimiter, tokenBucket } from '../queue/rate-limiter.ts';
import { pause } from '../time.ts';
import { ApiError, ConnectionError } from './api-error.ts';
import type { Connection, Credentials } from './connection.ts';
import { dialer } from './dial.ts';
import { splitLines } from './lines.ts';
import { Pool } from './pool.ts';
import type { ReplyHead } from './reply-parser.ts';
import { formatBody } from './request-body.ts';

/** One call to the API server. */
export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  /** How long the connection may stay silent. Default: 65 s, just past the server's own limit. */
  idleTimeoutMs?: number;
  /** Default: the client's. */
  attempts?: number;
  /** Called before every attempt, retries included. It stops the request by throwing. */
  beforeSend?: () => void;
  /** The user to act as. */
  impersonate?: string;
  /** Called with each warning that the server sends. */
  onWarning?: (text: string) => void;
}

/** How a client calls the API server. */
export interface TransportOptions {
  /** Default: `ballast`. */
  userAgent?: string;
  /** Attempts for each request. Default: 5. */
  attempts?: number;
  /** Spaces requests, watches apart. Default: no limit, since the server's own priority and fairness does better. */
  rateLimit?: { perSecond: number; burst: number };
  /** How long a watch may be silent before it counts as dead. Default: 150 s; the server ends each before that. */
  watchSilenceMs?: number;
  /** Called with each attempt's method, HTTP status and path. The status is `<error>` if none came. */
  onResponse?: (method: string, status: string, path: string) => void;
}

const JSON_TYPE = 'application/json';
const MAX_REPLY_BYTES = 256 * 1024 * 1024;
const MAX_RETRY_AFTER_MS = 60_000;

/**
 * JSON over kept-alive connections. client-node's own transport is not used: it shakes hands for every call, and its
 * models drop fields.
 */
export class Transport {
  readonly connection: Connection;
  readonly #options: TransportOptions;
  readonly #server: URL;
  /** The path in the server's URL, as behind some gateways. */
  readonly #prefix: string;
  readonly #limiter: RateLimiter | undefined;
  /** By client certificate. After a change, calls that are under way finish on the old connections. */
  readonly #pools = new Map<string | undefined, Pool>();
  #common: { credentials: Credentials; headers: string } | undefined;

  constructor(connection: Connection, options: TransportOptions = {}) {
    this.connection = connection;
    this.#options = options;
    this.#limiter = options.rateLimit && tokenBucket(options.rateLimit.perSecond, options.rateLimit.burst);
    this.#server = new URL(connection.context.cluster.server);
    this.#prefix = this.#server.pathname.replace(/\/$/, '');
  }

  /** Returns the parsed reply, or its text if that is not JSON. */
  json(request: ApiRequest): Promise<unknown> {
    return this.#withRetries(request, undefined);
  }

  /** Passes on each line of a successful reply, and resolves at its end. It rejects if `onLine` throws. */
  async lines(request: ApiRequest, onLine: (line: string) => void): Promise<void> {
    await this.#withRetries({ idleTimeoutMs: this.#options.watchSilenceMs ?? 150_000, ...request }, onLine);
  }

  /** Closes every connection. */
  close(): void {
    for (const pool of this.#pools.values()) pool.close();
  }

  async #withRetries(request: ApiRequest, onLine: ((line: string) => void) | undefined): Promise<unknown> {
    const attempts = request.attempts ?? this.#options.attempts ?? 5;
    let login: 'cached' | 'refresh' | 'refreshed' = 'cached';
    for (let attempt = 1; ; attempt++) {
      const delay = onLine ? 0 : this.#limiter?.delayFor('');
      if (delay) await pause(delay, request.signal);
      const credentials = await this.connection.credentials(login === 'refresh');
      if (login === 'refresh') login = 'refreshed';
      request.signal?.throwIfAborted();
      request.beforeSend?.();
      try {
        return await this.#attempt(request, credentials, onLine && splitLines(onLine));
      } catch (error) {
        request.signal?.throwIfAborted();
        if (error instanceof ApiError && error.status === 401 && login === 'cached') {
          login = 'refresh';
          continue;
        }
        if (attempt >= attempts || !mayRetry(request, error)) throw error;
        const asked = error instanceof ApiError ? error.retryAfterMs : undefined;
        await pause(asked ?? 50 * 2 ** attempt * (0.5 + Math.random()), request.signal);
      }
    }
  }

  async #attempt(request: ApiRequest, credentials: Credentials, stream?: (bytes: Buffer) => void): Promise<unknown> {
    const { method, path, signal, idleTimeoutMs = 65_000 } = request;
    const text = this.#format(request, credentials);
    const decoder = new StringDecoder();
    const reply: { head?: ReplyHead; text: string } = { head: undefined, text: '' };
    try {
      await this.#pool(credentials).send({
        text,
        signal,
        idleTimeoutMs,
        head: (head) => {
          reply.head = head;
          this.#options.onResponse?.(method, String(head.status), path);
          if (request.onWarning) warningsIn(head).forEach((warning) => request.onWarning?.(warning));
        },
        body(bytes) {
          if (stream && reply.head?.status === 200) stream(bytes);
          else if ((reply.text += decoder.write(bytes)).length > MAX_REPLY_BYTES) {
            throw new Error(`the reply is larger than ${MAX_REPLY_BYTES} bytes`);
          }
        },
      });
      return reply.head && interpret(reply.head, reply.text);
    } catch (cause) {
      if (!reply.head) this.#options.onResponse?.(method, '<error>', path);
      if (cause instanceof ApiError) throw cause;
      throw new ConnectionError(`${method} ${this.#server.origin}${path}: ${messageOf(cause)}`, { cause });
    }
  }

  #format(
    { method, path, query, body, accept, contentType, impersonate }: ApiRequest,
    credentials: Credentials,
  ): string {
    const target = this.#prefix + path + formatQuery(query);
    if (/[^!-~]/.test(target)) throw new Error(`The path ${JSON.stringify(target)} must be percent-encoded`);
    const start = `${method} ${target} HTTP/1.1\r\n${this.#commonHeaders(credentials)}${this.#identity(impersonate)}${header('accept', accept ?? JSON_TYPE)}`;
    if (body === undefined) return `${start}${method === 'GET' ? '' : 'content-length: 0\r\n'}\r\n`;
    const json = formatBody(body, contentType ?? JSON_TYPE);
    return `${start}${header('content-type', contentType ?? JSON_TYPE)}content-length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
  }

  #commonHeaders(credentials: Credentials): string {
    if (this.#common?.credentials === credentials) return this.#common.headers;
    const headers = [
      header('host', this.#server.host),
      header('user-agent', this.#options.userAgent ?? 'ballast'),
      header('authorization', credentials.authorization),
    ].join('');
    this.#common = { credentials, headers };
    return headers;
  }

  /** A request's own user replaces the kubeconfig's, groups and all. */
  #identity(user: string | undefined): string {
    if (user !== undefined) return header('impersonate-user', user);
    const { as, 'as-groups': groups } = this.connection.context.user;
    return (groups ?? []).reduce(
      (text, group) => text + header('impersonate-group', group),
      header('impersonate-user', as),
    );
  }

  #pool(credentials: Credentials): Pool {
    let pool = this.#pools.get(credentials.cert);
    if (!pool) this.#pools.set(credentials.cert, (pool = new Pool(dialer(this.connection, credentials))));
    return pool;
  }
}

function header(name: string, value: string | undefined): string {
  if (value && /[\0\r\n]/.test(value)) throw new Error(`The value for the header ${name} must be one line`);
  return value ? `${name}: ${value}\r\n` : '';
}

function warningsIn({ text }: ReplyHead): string[] {
  const quoted = [...text.matchAll(/^warning: *299 \S+ "((?:[^"\\]|\\.)*)"/gim)];
  return quoted.map(([, warning = '']) => warning.replace(/\\(.)/g, '$1'));
}

function interpret(head: ReplyHead, text: string): unknown {
  const body: unknown = text !== '' && head.header('content-type')?.includes('json') ? parseJson(text) : text;
  if (head.status < 300) return body;
  const seconds = Number(head.header('retry-after'));
  throw new ApiError(head.status, body, seconds >= 0 ? Math.min(seconds * 1000, MAX_RETRY_AFTER_MS) : undefined);
}

/** A POST is repeated only when it is certain that the server did not act on it. */
function mayRetry({ method }: ApiRequest, error: unknown): boolean {
  if (error instanceof ApiError) {
    if (error.status === 429) return true;
    return (
      method !== 'POST' && error.status >= 500 && (error.status !== 500 || method === 'GET' || !!error.retryAfterMs)
    );
  }
  const code = error instanceof ConnectionError ? codeOf(error.cause) : undefined;
  if (code !== undefined && /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) return false;
  return method !== 'POST' || code === 'ECONNREFUSED';
}

function formatQuery(query: ApiRequest['query'] = {}): string {
  let text = '';
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== '') text += `${text ? '&' : '?'}${name}=${encodeURIComponent(value)}`;
  }
  return text;
}

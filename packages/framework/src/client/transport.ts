import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { Filter } from '../core/api/filter.ts';
import { codeOf, messageOf } from '../core/values/errors.ts';
import { parseJson } from '../core/values/json-text.ts';
import { readAll, readLines } from '../http/body.ts';
import { type Address, addressOf, type HttpClient } from '../http/client.ts';
import { pause } from '../process/wait.ts';
import { type RateLimiter, tokenBucket } from '../queue/rate-limiter.ts';
import { ApiError, budgetRefusalOf, ConnectionError } from './api-error.ts';
import type { Connection, Credentials } from './connection.ts';
import { JSON_PATCH } from './patches.ts';
import { formatBody } from './request-body.ts';
import { headerValue, httpClientFor, identityHeaders, renewed } from './server-access.ts';

/** One call to the API server. */
export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** What the query of a list selects, for a client's `intercept`. */
  filter?: Filter;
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
  /** Makes each attempt in place of the HTTP request, for a call over a WebSocket. */
  perform?: (request: ApiRequest, credentials: Credentials) => Promise<unknown>;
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
/** Ten times what etcd accepts for one object. */
const MAX_EVENT_LENGTH = 16 * 1024 * 1024;
const MAX_RETRY_AFTER_MS = 60_000;

/**
 * JSON over kept-alive connections. client-node's own transport is not used: it shakes hands for every call, and its
 * models drop fields.
 */
export class Transport {
  readonly connection: Connection;
  readonly #options: TransportOptions;
  readonly #server: URL;
  readonly #address: Address;
  /** The path in the server's URL, as behind some gateways. */
  readonly #prefix: string;
  readonly #limiter: RateLimiter | undefined;
  /** By client certificate. After a change, calls that are under way finish on the old connections. */
  readonly #clients = new Map<string | undefined, HttpClient>();

  constructor(connection: Connection, options: TransportOptions = {}) {
    this.connection = connection;
    this.#options = options;
    this.#limiter = options.rateLimit && tokenBucket(options.rateLimit.perSecond, options.rateLimit.burst);
    this.#server = new URL(connection.context.cluster.server);
    this.#address = addressOf(this.#server);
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
    for (const client of this.#clients.values()) client.close();
  }

  async #withRetries(request: ApiRequest, onLine: ((line: string) => void) | undefined): Promise<unknown> {
    const attempts = request.attempts ?? this.#options.attempts ?? 5;
    let refused: Credentials | undefined;
    let mayRenew = true;
    for (let attempt = 1; ; attempt++) {
      const delay = onLine ? 0 : this.#limiter?.delayFor('');
      if (delay) await pause(delay, request.signal);
      const credentials = await (refused ? renewed(this.connection, refused) : this.connection.credentials(false));
      refused = undefined;
      request.signal?.throwIfAborted();
      request.beforeSend?.();
      try {
        return await this.#attempt(request, credentials, onLine);
      } catch (error) {
        request.signal?.throwIfAborted();
        if (error instanceof ApiError && error.status === 401 && mayRenew) {
          [refused, mayRenew] = [credentials, false];
          continue;
        }
        if (attempt >= attempts || !mayRetry(request, error)) throw error;
        const asked = error instanceof ApiError ? error.retryAfterMs : undefined;
        await pause(asked ?? 50 * 2 ** attempt * (0.5 + Math.random()), request.signal);
      }
    }
  }

  async #attempt(request: ApiRequest, credentials: Credentials, onLine?: (line: string) => void): Promise<unknown> {
    if (request.perform) return request.perform(request, credentials);
    const { method, path, signal, contentType = JSON_TYPE, idleTimeoutMs: silenceMs = 65_000 } = request;
    const { host, port } = this.#address;
    const target = this.#prefix + path + formatQuery(request.query);
    if (/[^!-~]/.test(target)) throw new Error(`The path ${JSON.stringify(target)} must be percent-encoded`);
    const body = request.body === undefined ? undefined : formatBody(request.body, contentType);
    const headers = this.#headers(request, credentials);
    if (body !== undefined) headers['content-type'] = contentType;
    let reply: IncomingMessage | undefined;
    try {
      const client = this.#client(credentials);
      reply = await client.send({ host, port, method, path: target, headers, body, signal, silenceMs });
      this.#options.onResponse?.(method, String(reply.statusCode), path);
      if (request.onWarning) for (const warning of warningsIn(reply)) request.onWarning(warning);
      if (!onLine || reply.statusCode !== 200)
        return interpret(reply, await readAll(reply, MAX_REPLY_BYTES, 'the reply'));
      await readLines(reply, MAX_EVENT_LENGTH, onLine);
      return undefined;
    } catch (cause) {
      if (reply) reply.destroy();
      else this.#options.onResponse?.(method, '<error>', path);
      if (cause instanceof ApiError) throw cause;
      throw new ConnectionError(`${method} ${this.#server.origin}${path}: ${messageOf(cause)}`, { cause });
    }
  }

  #headers({ accept = JSON_TYPE, impersonate }: ApiRequest, credentials: Credentials): OutgoingHttpHeaders {
    const headers = identityHeaders(this.connection, credentials, impersonate);
    headers['user-agent'] = headerValue('user-agent', this.#options.userAgent ?? 'ballast');
    headers.accept = accept;
    return headers;
  }

  #client(credentials: Credentials): HttpClient {
    let client = this.#clients.get(credentials.cert);
    if (!client) this.#clients.set(credentials.cert, (client = httpClientFor(this.connection, credentials)));
    return client;
  }
}

function warningsIn({ headers: { warning } }: IncomingMessage): string[] {
  if (!warning) return [];
  // Node reads a header's bytes as Latin-1, and joins repeated headers with commas.
  const quoted = Buffer.from(warning, 'latin1')
    .toString()
    .matchAll(/(?:^|, *)299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...quoted].map(([, text = '']) => text.replace(/\\(.)/g, '$1'));
}

/** The body of a reply. It throws an `ApiError` for a refusal. */
export function interpret({ statusCode: status = 0, headers }: IncomingMessage, bytes: Buffer): unknown {
  const text = bytes.toString();
  const body: unknown = text !== '' && headers['content-type']?.includes('json') ? parseJson(text) : text;
  if (status < 300) return body;
  const seconds = Number(headers['retry-after']);
  throw new ApiError(status, body, seconds >= 0 ? Math.min(seconds * 1000, MAX_RETRY_AFTER_MS) : undefined);
}

/** A POST or a JSON patch is repeated only if the server cannot have acted on it, or it could take effect twice. */
export function mayRetry({ method, contentType }: Pick<ApiRequest, 'method' | 'contentType'>, error: unknown): boolean {
  const isIdempotent = method !== 'POST' && contentType !== JSON_PATCH;
  if (error instanceof ApiError) {
    if (error.status === 429) return budgetRefusalOf(error) === undefined;
    return isIdempotent && error.status >= 500 && (error.status !== 500 || method === 'GET' || !!error.retryAfterMs);
  }
  const code = error instanceof ConnectionError ? codeOf(error.cause) : undefined;
  if (code !== undefined && /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) return false;
  return isIdempotent || code === 'ECONNREFUSED';
}

function formatQuery(query: ApiRequest['query'] = {}): string {
  let text = '';
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== '') text += `${text ? '&' : '?'}${name}=${encodeURIComponent(value)}`;
  }
  return text;
}

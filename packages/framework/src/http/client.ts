import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { type ConnectionOptions, createSecureContext, TLSSocket } from 'node:tls';
import { proxyEnvFor, withoutProxyLogin } from './proxy.ts';

/** Where a server listens. An IPv6 address has no brackets. */
export interface Address {
  host: string;
  port: number;
}

/** Whom a client trusts, and how it proves itself. Without `ca`, it trusts the system's authorities. */
export type ClientTls = Pick<
  ConnectionOptions,
  'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized' | 'checkServerIdentity'
>;

/** How an {@link HttpClient} connects. */
interface HttpClientOptions {
  /** Without it, the client speaks plain HTTP. */
  tls?: ClientTls;
  /** The URL of an HTTP or HTTPS proxy, for every request. */
  proxy?: string;
  /** Resolves the server's name. */
  lookup?: LookupFunction;
  /** How many unused connections stay open to each server. Default: none. */
  maxIdle?: number;
}

/** One request. */
interface HttpRequest extends Address {
  /** Default: `GET`. */
  method?: string;
  /** With its query. It is sent as it is. */
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Readable;
  signal?: AbortSignal;
  /** How long the connection may be silent, before the reply and within it. Default: 60 s. */
  silenceMs?: number;
}

const CONNECT_MS = 30_000;
/** Shorter than load balancers and the API server wait, so that no request meets a connection that is closing. */
const IDLE_MS = 50_000;
const MAX_HEADER_BYTES = 64 * 1024;

/** Node's HTTP client, with limits on silence, and trust as Go programs have it. It neither retries nor redirects. */
export class HttpClient {
  /** For a library that makes its own requests. */
  readonly agent: http.Agent;
  readonly #proxy: string | undefined;

  constructor({ tls, proxy, lookup, maxIdle = 0 }: HttpClientOptions = {}) {
    const options = { keepAlive: maxIdle > 0, maxFreeSockets: maxIdle, timeout: IDLE_MS, lookup };
    const proxyEnv = proxy ? proxyEnvFor(proxy) : undefined;
    this.#proxy = proxyEnv?.HTTPS_PROXY;
    this.agent = tls
      ? new https.Agent({ ...options, proxyEnv, ...agentTls(tls) })
      : new http.Agent({ ...options, proxyEnv });
  }

  /** Resolves when the headers have come. The caller must read or destroy the reply, which fails if it is cut short. */
  send(request: HttpRequest): Promise<IncomingMessage> {
    const { host, port, method, path, headers, body, signal, silenceMs = 60_000 } = request;
    const { agent } = this;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const options = { agent, host, port, method, path, headers, timeout: silenceMs, maxHeaderSize: MAX_HEADER_BYTES };
      let reply: IncomingMessage | undefined;
      const outgoing = (agent instanceof https.Agent ? https : http).request(options, (one) => resolve((reply = one)));
      // A request that still waits for a proxy's tunnel does not report that it was destroyed.
      const fail = (error: Error): void => {
        reject(error);
        (reply ?? outgoing).destroy(error);
      };
      const abort = (): void => fail(signal?.reason instanceof Error ? signal.reason : new Error('aborted'));
      const silent = (): void => fail(new Error(`the connection to ${host}:${port} went silent`));
      signal?.addEventListener('abort', abort);
      outgoing.on('close', () => signal?.removeEventListener('abort', abort));
      outgoing.on('error', (error) => reject(withoutProxyLogin(error, this.#proxy))).on('timeout', silent);
      if (!outgoing.reusedSocket) limitConnecting(outgoing, Math.min(CONNECT_MS, silenceMs), silent);
      if (body instanceof Readable) pipeline(body, outgoing, (error) => error && reject(error));
      else endWith(outgoing, body);
    });
  }

  /** Closes every connection. Requests that are under way fail. */
  close(): void {
    this.agent.destroy();
  }
}

/** Node's own timeout does not cover the handshake inside a proxy's tunnel, and a watch's is too long for this. */
function limitConnecting(outgoing: http.ClientRequest, ms: number, giveUp: () => void): void {
  const deadline = setTimeout(giveUp, ms).unref();
  const clear = (): void => clearTimeout(deadline);
  outgoing.on('close', clear).on('socket', (socket) => {
    if (socket.connecting) socket.once(socket instanceof TLSSocket ? 'secureConnect' : 'connect', clear);
    else clear();
  });
}

function endWith(outgoing: http.ClientRequest, body: string | undefined): void {
  if (body === undefined) return void outgoing.end();
  const bytes = Buffer.from(body);
  // Node gives the body of a DELETE no length by itself, and a server then takes it for the next request.
  outgoing.setHeader('content-length', bytes.length);
  // Node writes the headers with the body and in its encoding. Any but Latin-1 would change their bytes.
  outgoing.end(bytes.toString('latin1'), 'latin1');
}

function agentTls({ ca, cert, key, ...checks }: ClientTls): https.AgentOptions {
  return {
    ...checks,
    // Any trusted certificate ends a chain, as in Go. OpenSSL alone would insist on a self-signed root.
    secureContext: createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
    // A resumed session would outlive the certificates that it was made with.
    maxCachedSessions: 0,
  };
}

/** The host and port of an HTTP or HTTPS URL. */
export function addressOf({ protocol, hostname, port }: URL): Address {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}

/** The value of an `Authorization` header for a name and a password. */
export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

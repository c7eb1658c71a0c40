import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request as send } from 'node:https';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { type KubeContext, listen, pause } from '@ballast/framework';
import {
  errorEventOf,
  failureOf,
  type Fault,
  type FaultTarget,
  type Injection,
  type ProxiedRequest,
} from './faults.ts';
import { hideVersions, revealVersions } from './opaque-versions.ts';

/** Options of {@link FaultProxy.start}. */
export interface FaultProxyOptions {
  /** Shows clients resource versions that are not numbers, as an aggregated API may. */
  opaqueVersions?: boolean;
}

interface Rule extends Required<FaultTarget> {
  fault: Fault;
  hits: ProxiedRequest[];
}

const JSON_TYPE = { 'content-type': 'application/json' };

/**
 * Stands on loopback in front of a real API server, and breaks what it is told to. It speaks plain HTTP and has no
 * credentials of its own, so its clients need a token. It carries JSON and watches, but no exec or port-forward.
 */
export class FaultProxy {
  /** Every request so far, in order of arrival. */
  readonly requests: ProxiedRequest[] = [];
  readonly #upstream: string;
  readonly #agent: Agent;
  readonly #options: FaultProxyOptions;
  readonly #rules = new Set<Rule>();
  readonly #sockets = new Set<Socket>();
  /** The watches that are being passed on. */
  readonly #watches = new Set<ServerResponse>();
  readonly #holds = new Set<{ when: (request: ProxiedRequest) => boolean }>();
  /** Each passes on the events that its watch has held back, if it now may. */
  readonly #flushes = new Set<() => void>();
  readonly #server = createServer((incoming, response) => {
    this.#serve(incoming, response).catch(() => response.destroy());
  });
  #port = 0;

  private constructor({ cluster }: KubeContext, options: FaultProxyOptions) {
    const { 'certificate-authority-data': caData, 'certificate-authority': caFile } = cluster;
    const ca = caData ? Buffer.from(caData, 'base64') : caFile && readFileSync(caFile);
    this.#upstream = cluster.server.replace(/\/$/, '');
    this.#agent = new Agent({ keepAlive: true, ca, servername: cluster['tls-server-name'] });
    this.#options = options;
    this.#server.keepAliveTimeout = 0;
    this.#server.on('connection', (socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    });
  }

  /** Starts a proxy to the API server of a context. In a test, use `cluster.proxy()`. */
  static async start(upstream: KubeContext, options: FaultProxyOptions = {}): Promise<FaultProxy> {
    const proxy = new FaultProxy(upstream, options);
    proxy.#port = await listen(proxy.#server, { host: '127.0.0.1', port: 0 });
    return proxy;
  }

  /** The number of watches that are open and healthy. */
  get openWatches(): number {
    return this.#watches.size;
  }

  /** The same user's access, through this proxy. */
  route(context: KubeContext): KubeContext {
    if (!context.user.token && !context.user.tokenFile) {
      throw new Error('A client certificate cannot pass a FaultProxy. Use a token, such as from cluster.authorize().');
    }
    return { ...context, cluster: { server: `http://127.0.0.1:${this.#port}` } };
  }

  /** Breaks requests from now on. Of several faults that match a request, the earliest hits it. */
  inject(fault: Fault, { when = () => true, times = Infinity }: FaultTarget = {}): Injection {
    const rule: Rule = { fault, when, times, hits: [] };
    this.#rules.add(rule);
    return { hits: rule.hits, remove: () => void this.#rules.delete(rule) };
  }

  /** Resets every open connection. */
  resetConnections(): void {
    this.#watches.clear();
    for (const socket of this.#sockets) socket.resetAndDestroy();
  }

  /** Leaves the open watches half-open: they deliver nothing more, and never close. */
  silenceWatches(): void {
    this.#watches.clear();
  }

  /** Holds back the events of watches, by default of all, until the result is called. Then they arrive, in order. */
  holdWatches(when: (request: ProxiedRequest) => boolean = () => true): () => void {
    const hold = { when };
    this.#holds.add(hold);
    return () => {
      this.#holds.delete(hold);
      for (const flush of this.#flushes) flush();
    };
  }

  /** Ends the open watches: with an ERROR event if there is a `code`, and otherwise cleanly. */
  endWatches(code?: number): void {
    for (const watch of this.#watches) watch.end(code === undefined ? '' : errorEventOf(code));
    this.#watches.clear();
  }

  /** Closes its port and every connection. */
  close(): void {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = summaryOf(incoming);
    this.requests.push(request);
    const fault = this.#faultFor(request);
    const body = await text(incoming);
    if (fault?.type === 'delay') await pause(fault.ms);
    if (fault?.type === 'reset') incoming.socket.resetAndDestroy();
    else if (fault?.type === 'error-event') response.writeHead(200, JSON_TYPE).end(errorEventOf(fault.code));
    else if (fault?.type === 'status') {
      if (fault.retryAfterSeconds !== undefined) response.setHeader('retry-after', fault.retryAfterSeconds);
      response.writeHead(fault.code, JSON_TYPE).end(JSON.stringify(failureOf(fault.code)));
    } else await this.#relay(request, await this.#forward(incoming, body, response), response, fault);
    if (response.headersSent) request.status = response.statusCode;
  }

  #faultFor(request: ProxiedRequest): Fault | undefined {
    const rule = this.#rules.values().find(({ when, times, hits }) => hits.length < times && when(request));
    rule?.hits.push(request);
    return rule?.fault;
  }

  #forward(incoming: IncomingMessage, body: string, response: ServerResponse): Promise<IncomingMessage> {
    const reveal = this.#options.opaqueVersions ? revealVersions : String;
    const { origin, pathname } = new URL(this.#upstream);
    const path = pathname.replace(/\/$/, '') + reveal(incoming.url ?? '/');
    const payload = Buffer.from(reveal(body));
    const headers = { ...incoming.headers, 'accept-encoding': 'identity', 'content-length': payload.length };
    delete headers.host;
    delete headers['transfer-encoding'];
    return new Promise((resolve, reject) => {
      const outgoing = send(origin, { method: incoming.method, path, headers, agent: this.#agent }, resolve);
      outgoing.on('error', reject).end(payload);
      response.once('close', () => outgoing.destroy());
    });
  }

  async #relay(
    request: ProxiedRequest,
    reply: IncomingMessage,
    response: ServerResponse,
    fault?: Fault,
  ): Promise<void> {
    const { statusCode = 502, headers } = reply;
    if (fault?.type === 'lose-reply') return void response.socket?.resetAndDestroy();
    delete headers['content-length'];
    response.writeHead(statusCode, headers);
    const isWatch = statusCode === 200 && (request.type === 'watch' || request.type === 'stream');
    if (isWatch) this.#relayWatch(request, reply, response, fault?.type === 'cut' ? fault.afterEvents : Infinity);
    else response.end(this.#hide(await text(reply)));
  }

  #hide(json: string): string {
    return this.#options.opaqueVersions ? hideVersions(json) : json;
  }

  #relayWatch(request: ProxiedRequest, reply: IncomingMessage, response: ServerResponse, limit: number): void {
    const held: string[] = [];
    const flush = (): void => {
      if (this.#holds.values().some(({ when }) => when(request))) return;
      for (const line of held.splice(0)) if (this.#watches.has(response)) response.write(`${this.#hide(line)}\n`);
    };
    this.#flushes.add(flush);
    response.once('close', () => this.#flushes.delete(flush));
    const end = (): void => {
      if (this.#watches.delete(response)) response.end();
    };
    let passed = 0;
    this.#watches.add(response.once('close', () => this.#watches.delete(response)));
    response.flushHeaders();
    if (limit === 0) end();
    createInterface({ input: reply })
      .on('line', (line) => {
        held.push(line);
        flush();
        if (++passed >= limit) end();
      })
      .on('close', end)
      .on('error', () => {
        if (this.#watches.delete(response)) response.destroy();
      });
  }
}

function summaryOf({ method = 'GET', url = '/' }: IncomingMessage): ProxiedRequest {
  const { pathname: path, searchParams } = new URL(url, 'http://127.0.0.1');
  const query = Object.fromEntries(searchParams);
  const watch = query.sendInitialEvents === 'true' ? 'stream' : 'watch';
  const read = query.watch === 'true' || query.watch === '1' ? watch : 'read';
  return { method, path, query, type: method === 'GET' ? read : 'write' };
}

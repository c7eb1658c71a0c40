import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { Logger } from 'pino';
import { Counter, Histogram } from 'prom-client';
import type { Client } from '../client/client.ts';
import type { OperatorContext } from '../controller/operator-context.ts';
import { errorFields, messageOf } from '../core/values/errors.ts';
import { formatJson } from '../core/values/json-text.ts';
import { type BindAddress, listen } from '../http/listen.ts';
import type { TaskContext } from '../operator/operator.ts';
import type { Certificate } from '../pki/certificates.ts';
import { withRejectionHandler } from '../process/unhandled-rejections.ts';
import { readJson } from './body.ts';
import { BadRequest, type Route } from './route.ts';

/** Longer than the API server keeps an idle connection, so that we never close one that it is about to use. */
const KEEP_ALIVE_MS = 120_000;
/** The API server waits no longer than this for any webhook. */
const REQUEST_TIMEOUT_MS = 30_000;
const CLOSE_GRACE_MS = 3000;

/** The HTTPS server behind an operator's webhooks. */
export class WebhookServer {
  readonly #routes: ReadonlyMap<string, Route>;
  readonly #client: Client;
  readonly #log: Logger;
  readonly #shared: OperatorContext;
  readonly #server: Server;
  readonly #calls: Counter;
  readonly #latency: Histogram;
  #draining = false;

  constructor(
    routes: readonly Route[],
    { client, log, metrics, settings, metric, withoutSecrets }: Omit<TaskContext, 'cache' | 'signal'>,
  ) {
    const registers = [metrics.registry];
    this.#routes = new Map(routes.map((route) => [`/${route.spec.id}`, route]));
    this.#client = client;
    this.#log = log;
    this.#shared = { settings, metric, withoutSecrets };
    this.#calls = new Counter({
      name: 'controller_runtime_webhook_requests_total',
      help: 'Webhook calls, by HTTP status',
      labelNames: ['webhook', 'code'],
      registers,
    });
    this.#latency = new Histogram({
      name: 'controller_runtime_webhook_latency_seconds',
      help: 'Length of each webhook call',
      labelNames: ['webhook'],
      registers,
    });
    const limits = { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: REQUEST_TIMEOUT_MS };
    this.#server = createServer(limits, (request, response) => void this.#serve(request, response));
  }

  get isListening(): boolean {
    return this.#server.listening;
  }

  /** Presents this certificate to new connections. It throws, and changes nothing, if the key does not fit. */
  use(certificate: Certificate): void {
    this.#server.setSecureContext(certificate);
  }

  async listen(address: BindAddress): Promise<void> {
    this.#log.info({ port: await listen(this.#server, address) }, 'Serving webhooks');
  }

  /** Ends each connection after its next answer, so that callers move to another replica. */
  drain(): void {
    this.#draining = true;
  }

  /** Stops listening, and gives calls under way a moment to end. */
  async close(): Promise<void> {
    if (!this.isListening) return;
    const timer = setTimeout(() => this.#server.closeAllConnections(), CLOSE_GRACE_MS);
    await once(this.#server.close(), 'close');
    clearTimeout(timer);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [webhook = ''] = (request.url ?? '').split('?');
    const send = (status: number, type: string, body: string): void => {
      // After a refusal, the rest of the body is not worth reading.
      const close = this.#draining || status >= 400;
      response.writeHead(status, { 'content-type': type, ...(close && { connection: 'close' }) }).end(body);
    };
    const route = this.#routes.get(webhook);
    if (!route) {
      if (webhook === '/readyz') send(200, 'text/plain', 'ok');
      else send(404, 'text/plain', `The webhooks here are ${[...this.#routes.keys()].join(', ')}`);
      return;
    }
    const stopTimer = this.#latency.startTimer({ webhook });
    const log = this.#log.child({ webhook });
    const abandoned = new AbortController();
    const { signal } = abandoned;
    response.once('close', () => abandoned.abort());
    const onUnhandled = (error: unknown): void =>
      log.error(errorFields(error), 'A call that a webhook did not await has failed');
    try {
      if (request.method !== 'POST') throw new BadRequest(405, 'A webhook takes only POST');
      const review = await readJson(request, route.maxBodyBytes);
      const answer = await withRejectionHandler(onUnhandled, () =>
        route.answer(review, { ...this.#shared, client: this.#client.scoped({ signal }), log, signal }),
      );
      send(200, 'application/json', formatJson(answer));
    } catch (error) {
      if (error instanceof BadRequest) log.warn({ reason: error.message }, 'Refused a call');
      else log.error(errorFields(error), 'A webhook failed');
      // An HTTP error, unlike a denial, leaves the outcome to the failure policy.
      send(
        error instanceof BadRequest ? error.status : 500,
        'text/plain',
        this.#shared.withoutSecrets(messageOf(error)),
      );
    }
    stopTimer();
    this.#calls.inc({ webhook, code: String(response.statusCode) });
  }
}

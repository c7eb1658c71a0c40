// Metrics name tenants' namespaces and objects, so only callers whom the API server allows may read them.
import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { hasStatus } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { type AccessRequest, bearerTokenOf, reviewAccess, reviewOwnAccess, reviewToken } from '../client/reviews.ts';
import type { ObjectRef } from '../core/api/object.ts';
import { messageOf } from '../core/values/errors.ts';
import type { TextReply } from './endpoints.ts';

type Decision = 'allowed' | 'forbidden' | 'unauthorized';

const ALLOWED_MS = 60_000;
const REFUSED_MS = 10_000;
const MAX_ANSWERS = 1024;
/** Anyone can send tokens, and each new one costs the API server a call. */
const MAX_REVIEWS = 16;
/** Below Prometheus's default timeout. */
const REVIEW_MS = 8000;

const REPLIES: Record<Decision, TextReply | undefined> = {
  allowed: undefined,
  unauthorized: { status: 401, body: 'Unauthorized: send a bearer token', headers: { 'www-authenticate': 'Bearer' } },
  forbidden: { status: 403, body: 'Forbidden: this needs the right to get the non-resource URL /metrics' },
};

/** Decides who may read the metrics, and remembers the answers for a short time. */
export class MetricsGuard {
  readonly #client: Client;
  readonly #log: Logger;
  /** Either is enough. A Role can grant the second, so scraping needs no cluster-wide binding. */
  readonly #accesses: AccessRequest[];
  /** By a hash of the token. */
  readonly #answers = new Map<string, { decision: Decision; until: number }>();
  readonly #reviews = new Map<string, Promise<Decision>>();
  #lastFailure = '';

  /** `service` is the one that leads to these metrics. */
  constructor(client: Client, service: Required<ObjectRef>, log: Logger) {
    this.#client = client;
    this.#log = log;
    this.#accesses = [
      { nonResourceAttributes: { verb: 'get', path: '/metrics' } },
      { resourceAttributes: { verb: 'get', resource: 'services', subresource: 'metrics', ...service } },
    ];
  }

  /** The reply to a request that may not have the metrics. With no answer from the API server, none may. */
  async refusalOf(request: IncomingMessage): Promise<TextReply | undefined> {
    const token = bearerTokenOf(request);
    if (!token) return REPLIES.unauthorized;
    const id = hash('sha256', token);
    const known = this.#answers.get(id);
    if (known && performance.now() < known.until) return REPLIES[known.decision];
    if (!this.#reviews.has(id) && this.#reviews.size >= MAX_REVIEWS)
      return { status: 429, body: 'Too many tokens are being checked', headers: { 'retry-after': '1' } };
    const review = this.#reviews.get(id) ?? this.#review(token).finally(() => this.#reviews.delete(id));
    this.#reviews.set(id, review);
    try {
      const decision = await review;
      this.#remember(id, decision);
      return REPLIES[decision];
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== this.#lastFailure) this.#log.warn({ reason }, 'A request for metrics could not be checked');
      this.#lastFailure = reason;
      return { status: 503, body: 'The API server did not check the token' };
    }
  }

  async #review(token: string): Promise<Decision> {
    const signal = AbortSignal.timeout(REVIEW_MS);
    const client = this.#client.scoped({ signal });
    try {
      const user = await reviewToken(client, token);
      return user ? await this.#decide((access) => reviewAccess(client, user, access)) : 'unauthorized';
    } catch (error) {
      // Reviews are cluster-wide rights, which an operator that is confined to namespaces lacks.
      if (!hasStatus(error, 403)) throw error;
      return this.#decide((access) => reviewOwnAccess(client.connection, token, access, signal));
    }
  }

  async #decide(ask: (access: AccessRequest) => Promise<boolean | undefined>): Promise<Decision> {
    for (const access of this.#accesses) {
      const isAllowed = await ask(access);
      if (isAllowed === undefined) return 'unauthorized';
      if (isAllowed) return 'allowed';
    }
    return 'forbidden';
  }

  #remember(id: string, decision: Decision): void {
    const now = performance.now();
    this.#lastFailure = '';
    for (const [other, { until }] of this.#answers) if (until <= now) this.#answers.delete(other);
    // Refusals get half the room, so that a flood of bad tokens leaves the scraper's answer its place.
    const [room, lifeMs] = decision === 'allowed' ? [MAX_ANSWERS, ALLOWED_MS] : [MAX_ANSWERS / 2, REFUSED_MS];
    if (this.#answers.size < room) this.#answers.set(id, { decision, until: now + lifeMs });
  }
}

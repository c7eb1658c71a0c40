import type { Logger } from 'pino';
import type { Client, Send, Write } from '../client/client.ts';
import type { ApiRequest } from '../client/transport.ts';
import type { Controller } from '../controller/controller.ts';
import { createOperatorContext } from '../controller/operator-context.ts';
import type { Attempt, Runner, Runtime } from '../controller/runner.ts';
import { Secret } from '../core/api/kinds.ts';
import type { ObjectRef } from '../core/api/object.ts';
import { fieldsOf } from '../core/values/json.ts';
import { Metrics } from '../observability/metrics.ts';
import type { Operator } from '../operator/operator.ts';
import type { GivenSettings } from '../process/settings.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import { RehearsalCache } from './rehearsal-cache.ts';
import { SecretValues } from './secret-values.ts';
import { WriteRecorder } from './write-recorder.ts';

interface RehearsalOptions {
  client: Client;
  log: Logger;
  /** The controllers to run. */
  controllers: readonly Controller[];
  /** Where kinds are cached. Empty for everywhere. */
  namespaces: readonly string[];
  settings?: GivenSettings;
  /** How long one reconcile may take. Default: as its controller says. */
  timeoutMs?: number;
}

/** One of the operator's controllers, ready to reconcile. */
export interface Actor {
  controller: Controller;
  runner: Runner;
}

/** What one reconcile did. */
interface Performance extends Attempt {
  calls: string[];
  events: EventInfo[];
  failure?: { error: unknown };
}

/** How often one controller may reconcile one object. */
export const MAX_RECONCILES = 10;
const SYNC_MS = 60_000;
/** A review is a question, though it is sent as a POST. */
const REVIEW = /^\/apis\/(authentication|authorization)\.k8s\.io\/[^?]*reviews$/;

/** An operator's real controllers on the live cluster, with every write recorded. It has no lease, task or source. */
export class Rehearsal {
  readonly recorder = new WriteRecorder();
  readonly secrets = new SecretValues();
  readonly orphaning = new Set<string>();
  readonly cache: RehearsalCache;
  /** Its writes are recorded, and show in the cache. */
  readonly client: Client;
  readonly actors: Actor[];
  /** False has the controllers act as on a replica that follows. */
  isLeader = true;
  readonly #options: RehearsalOptions;
  readonly #ending = new AbortController();
  #current: Performance = { writes: [], calls: [], events: [] };

  constructor(operator: Operator, options: RehearsalOptions) {
    const { log, namespaces, controllers, settings } = options;
    this.#options = options;
    this.cache = new RehearsalCache(log, namespaces, operator.trims);
    this.client = options.client.scoped({ intercept: this.#intercept, afterWrite: this.cache.observe });
    const metrics = new Metrics();
    for (const { name, flag } of operator.settings?.specs ?? []) if (!flag) this.secrets.learnSetting(settings?.[name]);
    const runtime: Runtime = {
      operator: operator.name,
      controllers: operator.controllers,
      client: this.client,
      cache: this.cache,
      log,
      metrics,
      shared: createOperatorContext(operator, metrics, settings),
      isLeader: () => this.isLeader,
      events: { record: (_, event) => void this.#current.events.push(event) },
      dryRun: { record: (call) => void this.#current.calls.push(call) },
    };
    this.actors = controllers.map((controller) => ({ controller, runner: controller.createRunner(runtime) }));
  }

  /** Fills the cache, and keeps it while `work` runs. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const [{ client }, { signal }] = [this.#options, this.#ending];
    await this.cache.checkAccess(client);
    const caching = this.cache.run(client, signal);
    try {
      await this.cache.synced(signal, SYNC_MS);
      if (this.cache.holds(Secret)) for (const secret of this.cache.list(Secret)) this.secrets.learn(secret);
      return await work();
    } finally {
      this.#ending.abort();
      await caching;
    }
  }

  /** Only one may be under way at a time. */
  async reconcile({ runner }: Actor, ref: ObjectRef): Promise<Performance> {
    const writes: Write[] = [];
    const performance: Performance = (this.#current = { writes, calls: [], events: [] });
    const unsent = this.recorder.unsent.length;
    await runner
      .reconcileOnce(ref, performance, this.#options.timeoutMs)
      .catch((error: unknown) => void (performance.failure = { error }));
    performance.calls.push(...this.recorder.unsent.slice(unsent));
    return performance;
  }

  readonly #intercept = async (request: ApiRequest, send: Send): Promise<unknown> => {
    const { method, path, body } = request;
    if (method === 'POST' && REVIEW.test(path)) return send(request);
    // Before the server has seen it, since a refusal may quote it. A patch does not say what kind it is for.
    if (/\/secrets(\/|$)/.test(path)) this.secrets.learn({ ...fieldsOf(body), apiVersion: 'v1', kind: 'Secret' });
    const reply = await this.recorder.intercept(request, async (one) => {
      const answer = await send(one);
      this.secrets.learn(answer);
      return answer;
    });
    if (method === 'PATCH' && request.accept && !request.query?.dryRun) await this.cache.observeWhole(reply);
    if (method === 'DELETE' && fieldsOf(body).propagationPolicy === 'Orphan')
      this.orphaning.add(String(fieldsOf(fieldsOf(reply).details).uid));
    return reply;
  };
}

import { setMaxListeners } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import type { Logger } from 'pino';
import { Cache } from '../cache/cache.ts';
import { Client } from '../client/client.ts';
import type { Connection } from '../client/connection.ts';
import { Transport, type TransportOptions } from '../client/transport.ts';
import { createOperatorContext, type OperatorContext } from '../controller/operator-context.ts';
import type { Runner } from '../controller/runner.ts';
import { type BindAddress, listen } from '../http/listen.ts';
import { History } from '../observability/history.ts';
import { logOnce } from '../observability/log-once.ts';
import { createLogger } from '../observability/logger.ts';
import { Metrics } from '../observability/metrics.ts';
import { leaseMarksOf } from '../operator/lease-marks.ts';
import { metricsServiceOf } from '../operator/metrics-scraper.ts';
import type { Operator, Task, TaskContext } from '../operator/operator.ts';
import type { GivenSettings } from '../process/settings.ts';
import { routeUnhandledRejections } from '../process/unhandled-rejections.ts';
import { pause, untilAborted } from '../process/wait.ts';
import { EventRecorder } from '../status/event-recorder.ts';
import { createEndpoints, type Routes, type ServingTls, type TextReply } from './endpoints.ts';
import { LeaderElector, LeaseLostError, type LeaseOptions } from './leader-election/leader-election.ts';
import { MetricsGuard } from './metrics-guard.ts';

/** How a {@link Manager} runs. */
export interface ManagerOptions {
  connection: Connection;
  /** The operator's own settings, by name. A manager reads no flag or variable itself. Default: their defaults. */
  settings?: GivenSettings;
  /** Default: JSON lines at level `info`. */
  log?: Logger;
  /** The namespaces to watch. Default: all. */
  namespaces?: readonly string[];
  /** Default: no election. The Lease is by default the operator's, in the connection's namespace. */
  leaderElection?: Partial<LeaseOptions>;
  /** Serves `/metrics`. Default: no listener. */
  metricsAddress?: BindAddress;
  /** Serves the metrics over TLS, and only to callers whom the API server allows. Default: true in a pod. */
  metricsSecure?: boolean;
  /** The metrics' certificate. With a `folder`, they have TLS whatever `metricsSecure` says. */
  metricsTls?: ServingTls;
  /** Serves `/healthz` and `/readyz`. Default: no listener. */
  probeAddress?: BindAddress;
  /** Retries, a rate limit and deadlines for calls to the API server. The rate limit never delays the lease. */
  transport?: TransportOptions;
  /** Fails if the caches are not full by then. Default: 10 minutes. */
  syncTimeoutMs?: number;
  /** How long reconciles and tasks get to return after they are aborted. Default: 10 s. */
  shutdownGraceMs?: number;
}

/** Runs one operator: it owns the start order, the caches, leadership, the probes and the shutdown. */
export class Manager {
  readonly metrics = new Metrics();
  /** The last reconciles, for `ballast why`. */
  readonly history = new History();
  readonly #operator: Operator;
  readonly #options: ManagerOptions;
  readonly #log: Logger;
  readonly #shared: OperatorContext;
  readonly #client: Client;
  /** For the lease and for reviews, which must neither wait for the rate limit nor use it up. */
  readonly #unlimitedClient: Client;
  readonly #cache: Cache;
  readonly #events: EventRecorder;
  readonly #elector: LeaderElector | undefined;
  readonly #runners: { runner: Runner; everyReplica: boolean }[];
  readonly #started = Promise.withResolvers<undefined>();
  #synced = false;

  constructor(operator: Operator, options: ManagerOptions) {
    const { connection, namespaces, leaderElection, log = createLogger() } = options;
    this.#shared = createOperatorContext(operator, this.metrics, options.settings);
    const onResponse = (method: string, status: string, path: string): void => {
      this.metrics.countRequest(method, status);
      options.transport?.onResponse?.(method, status, path);
    };
    const transport = { userAgent: operator.name, ...options.transport, onResponse };
    const plain = new Client(new Transport(connection, transport));
    this.#unlimitedClient = new Client(new Transport(connection, { ...transport, rateLimit: undefined }));
    const lease = { name: operator.leaseName, namespace: connection.context.namespace, ...leaderElection };
    const isLeader = (): boolean => this.#elector?.isLeader ?? true;
    this.#operator = operator;
    this.#options = options;
    this.#log = log;
    this.#cache = new Cache(log, namespaces, operator.trims);
    this.#elector =
      leaderElection && new LeaderElector(this.#unlimitedClient, { marks: leaseMarksOf(operator), ...lease }, log);
    this.#events = new EventRecorder(plain, operator.name, log);
    this.#client = plain.scoped({
      afterWrite: this.#cache.observe,
      onWarning: logOnce((text) => log.warn(`The API server warns: ${text}`)),
      beforeWrite() {
        if (!isLeader()) throw new LeaseLostError(`Not writing, since this process does not hold ${lease.name}`);
      },
    });
    const parts = { client: this.#client, cache: this.#cache, events: this.#events, metrics: this.metrics };
    const { controllers, isolateNamespaces } = operator;
    const runtime = {
      ...parts,
      shared: this.#shared,
      history: this.history,
      operator: operator.name,
      controllers,
      isolateNamespaces,
      log,
      isLeader,
    };
    this.#runners = operator.controllers.map((one) => ({
      runner: one.createRunner(runtime),
      everyReplica: one.everyReplica,
    }));
    this.metrics.sampled(
      'ballast_cache_objects_read_total',
      'Cached objects that lists and lookups went through',
      () => [...this.#cache.objectsRead()].map(([kind, count]) => [{ kind }, count]),
      ['kind'],
    );
    this.metrics.sampled('leader_election_master_status', '1 on the leader', () => [
      [{ name: lease.name }, Number(isLeader())],
    ]);
  }

  /** Resolves when the listeners are open and the caches are full. */
  get started(): Promise<void> {
    return this.#started.promise;
  }

  /** Has every controller reconcile every object again, behind fresh changes. */
  wakeAll(): void {
    for (const { runner } of this.#runners) runner.wakeAll();
  }

  /**
   * Runs until `signal` aborts, and resolves when everything has stopped. It rejects if a task fails, or if the lease
   * is lost while a controller or a task depends on it; the process should then exit. A manager runs only once.
   */
  async run(signal: AbortSignal): Promise<void> {
    const [failed, finished] = [new AbortController(), new AbortController()];
    const stopping = AbortSignal.any([signal, failed.signal]);
    setMaxListeners(0, stopping, finished.signal);
    const servers: Server[] = [];
    const stopCatching = routeUnhandledRejections();
    // The caches outlive the controllers, whose last writes still go through them.
    const caching = this.#cache.run(this.#client, finished.signal);
    try {
      await this.#listen(servers, stopping);
      const guarded = (part: Promise<void>): Promise<void> => part.catch((error: unknown) => failed.abort(error));
      const parts = this.#startTasks(({ beforeCaches }) => beforeCaches, stopping).map(guarded);
      await guarded(this.#prepare(stopping));
      if (!stopping.aborted) {
        this.#synced = true;
        this.#started.resolve(undefined);
        this.#log.info({ operator: this.#operator.name }, 'Started');
        const tasks = this.#startTasks(({ beforeCaches, leaderOnly }) => !beforeCaches && !leaderOnly, stopping);
        const everywhere = this.#runners.filter((one) => one.everyReplica).map(({ runner }) => runner.run(stopping));
        parts.push(...[...tasks, ...everywhere, this.#campaign(stopping, guarded)].map(guarded));
      }
      await untilAborted(stopping);
      await this.#withinGrace(Promise.all(parts));
      failed.signal.throwIfAborted();
    } finally {
      finished.abort();
      for (const server of servers) server.close().closeAllConnections();
      await Promise.all([caching, this.#events.close()]);
      this.#client.close();
      this.#unlimitedClient.close();
      stopCatching();
    }
  }

  /** Waits for work that has been aborted. A reconcile that ignores its signal must not keep the process alive. */
  async #withinGrace(work: Promise<unknown>): Promise<void> {
    const done = new AbortController();
    await Promise.race([work, pause(this.#options.shutdownGraceMs ?? 10_000, done.signal)]).finally(() => done.abort());
    for (const { runner } of this.#runners) runner.reportStuck();
  }

  async #prepare(signal: AbortSignal): Promise<void> {
    await this.#cache.synced(signal, this.#options.syncTimeoutMs ?? 10 * 60_000);
    for (const task of this.#operator.tasks) if (!signal.aborted) await task.beforeControllers?.(this.#context(signal));
  }

  #context(signal: AbortSignal): TaskContext {
    return { ...this.#shared, client: this.#client, cache: this.#cache, metrics: this.metrics, log: this.#log, signal };
  }

  #startTasks(isDue: (task: Task) => boolean | undefined, signal: AbortSignal): Promise<void>[] {
    return this.#operator.tasks.filter(isDue).map(async (task) => {
      try {
        await task.run(this.#context(signal));
      } catch (error) {
        // A call that is given the signal rejects when it aborts, and that is no failure.
        const isAbort = error === signal.reason || (error instanceof Error && error.cause === signal.reason);
        if (!signal.aborted || !isAbort) throw error;
      }
    });
  }

  async #campaign(signal: AbortSignal, guarded: (part: Promise<void>) => Promise<void>): Promise<void> {
    const leaderOnly = this.#runners.filter(({ everyReplica }) => !everyReplica);
    const needsLease = leaderOnly.length > 0 || this.#operator.tasks.some((task) => task.leaderOnly);
    const lead = async (leading: AbortSignal): Promise<void> => {
      setMaxListeners(0, leading);
      const tasks = this.#startTasks((task) => task.leaderOnly && !leading.aborted, leading);
      // A part that fails stops the operator, and the others must still end before the lease is released.
      const running = Promise.all([...tasks, ...leaderOnly.map(({ runner }) => runner.run(leading))].map(guarded));
      await untilAborted(leading);
      // Releasing the lease while work still runs would let two leaders write. If one is stuck, it expires instead.
      await (signal.aborted ? running : this.#withinGrace(running));
    };
    if (!this.#elector) return lead(signal);
    const takeOver = (leading: AbortSignal): Promise<void> => {
      // Controllers that ran on this follower could not write status, so they reconcile everything again.
      for (const { runner, everyReplica } of this.#runners) if (everyReplica) runner.wakeAll();
      return lead(leading);
    };
    while (!signal.aborted) {
      await this.#elector.lead(takeOver, signal).catch((error: unknown) => {
        // With no leader-only work, losing the lease is harmless, and a server goes on serving through the outage.
        if (needsLease || !(error instanceof LeaseLostError)) throw error;
      });
    }
  }

  async #listen(servers: Server[], stopping: AbortSignal): Promise<void> {
    const { connection, probeAddress, metricsAddress } = this.#options;
    const { metricsTls = {}, metricsSecure = connection.inCluster } = this.#options;
    const open = async (address: BindAddress, routes: Routes, tls?: ServingTls): Promise<void> => {
      const server = await createEndpoints(routes, tls, { log: this.#log, signal: stopping });
      await listen(server, address);
      servers.push(server);
    };
    const isReady = (): boolean =>
      this.#synced && !stopping.aborted && this.#operator.tasks.every((task) => task.isReady?.(this.#cache) ?? true);
    if (probeAddress) {
      await open(probeAddress, {
        '/healthz': () => ({ status: 200, body: 'ok' }),
        '/readyz': () => (isReady() ? { status: 200, body: 'ok' } : { status: 503, body: 'not ready' }),
      });
    }
    if (!metricsAddress) return;
    const { registry } = this.metrics;
    const service = { namespace: connection.context.namespace, name: metricsServiceOf(this.#operator.name) };
    const guard = metricsSecure ? new MetricsGuard(this.#unlimitedClient, service, this.#log) : undefined;
    const scrape = async (request: IncomingMessage): Promise<TextReply> =>
      (await guard?.refusalOf(request)) ?? {
        status: 200,
        body: await registry.metrics(),
        headers: { 'content-type': registry.contentType },
      };
    this.metrics.includeProcess();
    await open(metricsAddress, { '/metrics': scrape }, metricsSecure || metricsTls.folder ? metricsTls : undefined);
  }
}

import type { Logger } from 'pino';
import { type KubeObject, keyOf, type ObjectRef } from '../api/object.ts';
import type { Cache } from '../cache/cache.ts';
import type { Informer } from '../cache/informer.ts';
import type { Change } from '../cache/store.ts';
import { isConflict } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { messageOf, TerminalError } from '../errors.ts';
import type { ControllerMetrics, Metrics, ReconcileResult } from '../manager/metrics.ts';
import { type Priority, WorkQueue } from '../queue/work-queue.ts';
import type { EventRecorder } from '../status/event-recorder.ts';
import { untilAborted } from '../time.ts';
import { managedBy, ownersOf } from './children.ts';
import type { ControllerOptions, DryRunContext } from './controller.ts';
import { reconcileKey } from './reconcile.ts';
import { type Cached, watch, type Watch } from './watch.ts';

/** What a manager shares among its controllers. */
export interface Runtime {
  operator: string;
  client: Client;
  cache: Cache;
  events: Pick<EventRecorder, 'record'>;
  metrics: Metrics;
  log: Logger;
  /** Whether this process holds the lease at this instant. Always true without leader election. */
  isLeader: () => boolean;
  dryRun?: DryRunContext;
}

/** A controller that is ready to run. */
export interface Runner {
  /** Reconciles until `signal` aborts, and resolves when the last reconcile has returned. */
  run(signal: AbortSignal): Promise<void>;
  /** Queues every object, behind fresh changes. */
  wakeAll(): void;
  /** Reconciles one object now, outside the queue, and throws what its reconciler throws. */
  reconcileOnce(ref: ObjectRef, signal: AbortSignal): Promise<void>;
}

/** A reconcile that is under way. */
interface Run {
  abort: AbortController;
  /** The object states that woke its key meanwhile, and those that it wrote itself. An event can beat its reply. */
  wokenBy: Set<string>;
  wrote: Set<string>;
}

const stateOf = ({ metadata }: KubeObject): string => `${metadata.uid} ${metadata.resourceVersion}`;

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

/** Joins one controller's watches, queue and workers. */
export class ControllerRunner<T extends KubeObject> implements Runner {
  readonly #options: ControllerOptions<T>;
  readonly #runtime: Runtime;
  readonly #name: string;
  readonly #watches: Watch[];
  readonly #informers: Informer[];
  readonly #queue = new WorkQueue();
  readonly #metrics: ControllerMetrics;
  readonly #running = new Map<string, Run>();

  constructor(options: ControllerOptions<T>, cached: readonly Cached[], runtime: Runtime) {
    const { for: kind, filter, when, owns = [], watches = [] } = options;
    this.#options = options;
    this.#name = options.name ?? kind.kind.toLowerCase();
    this.#runtime = { ...runtime, log: runtime.log.child({ controller: this.#name }) };
    this.#watches = [
      watch(kind, ({ metadata }) => [metadata], { filter, when }),
      ...owns.map((owned) => watch(owned, (child) => ownersOf(child, kind), { filter: managedBy(runtime.operator) })),
      ...watches,
    ];
    this.#informers = [...this.#watches, ...cached].flatMap((source) =>
      runtime.cache.include(source.kind, source.filter),
    );
    this.#metrics = runtime.metrics.forController(this.#name, {
      depth: () => this.#queue.depth,
      active: () => this.#running.size,
      workers: this.#workers,
    });
  }

  get #workers(): number {
    return this.#options.workers ?? 4;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { cache } = this.#runtime;
    const stops = [
      ...this.#watches.map((source) => source.subscribe(cache, this.#wake)),
      ...this.#informers.map((informer) => informer.onServedChange(() => this.wakeAll())),
      ...(this.#options.sources ?? []).map((source) => source(this.#wake, cache)),
    ];
    const workers = Array.from({ length: this.#workers }, () => this.#work(signal));
    await untilAborted(signal);
    for (const stop of stops) stop();
    this.#queue.shutDown();
    for (const { abort } of this.#running.values()) abort.abort(signal.reason);
    await Promise.all(workers);
  }

  wakeAll(): void {
    const { for: kind, filter } = this.#options;
    for (const { metadata } of this.#runtime.cache.list(kind, filter)) this.#add(keyOf(metadata), 'low');
  }

  reconcileOnce(ref: ObjectRef, signal: AbortSignal): Promise<void> {
    const ownClient = this.#runtime.client.scoped({ signal });
    return reconcileKey(this.#options, this.#runtime, { key: keyOf(ref), ownClient, signal, requeueAfter() {} });
  }

  /** The reconcile that wrote has seen the reply. Running it again would also let a failing one skip its backoff. */
  readonly #wake = (ref: ObjectRef, cause?: Change<KubeObject>): void => {
    const key = this.#options.for.namespaced ? keyOf(ref) : ref.name;
    if (cause?.origin === this.#originOf(key)) return;
    const run = this.#running.get(key);
    if (cause?.replayed) this.#add(key, 'low');
    else if (run && cause?.current) run.wokenBy.add(stateOf(cause.current));
    else this.#add(key);
  };

  #add(key: string, priority?: Priority): void {
    this.#metrics.added();
    this.#queue.add(key, priority);
  }

  #originOf(key: string): string {
    return `${this.#name} ${key}`;
  }

  async #work(signal: AbortSignal): Promise<void> {
    for (let key = await this.#queue.take(); key !== undefined && !signal.aborted; key = await this.#queue.take()) {
      const began = performance.now();
      const result = await this.#process(key, signal);
      this.#metrics.finished(result, (performance.now() - began) / 1000);
      this.#queue.done(key);
    }
  }

  async #process(key: string, stopping: AbortSignal): Promise<ReconcileResult> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.#options;
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(new Error(`The reconcile took more than ${timeoutMs} ms`)), timeoutMs);
    let result: ReconcileResult = 'success';
    const requeueAfter = (ms: number): void => {
      result = 'requeue_after';
      this.#queue.addAfter(key, ms);
    };
    const run: Run = { abort, wokenBy: new Set(), wrote: new Set() };
    this.#running.set(key, run);
    try {
      const job = { key, ownClient: this.#ownClient(key, run), signal: abort.signal, requeueAfter };
      await reconcileKey(this.#options, this.#runtime, job);
      this.#queue.forget(key);
      return result;
    } catch (error) {
      return stopping.aborted ? 'error' : this.#failed(key, error);
    } finally {
      clearTimeout(timer);
      this.#running.delete(key);
      if (!run.wokenBy.isSubsetOf(run.wrote)) this.#add(key);
    }
  }

  #ownClient(key: string, { abort, wrote }: Run): Client {
    const { client, cache } = this.#runtime;
    return client.scoped({
      signal: abort.signal,
      origin: this.#originOf(key),
      afterWrite(write) {
        if ('object' in write && write.origin) wrote.add(stateOf(write.object));
        return cache.observe(write);
      },
    });
  }

  #failed(key: string, error: unknown): ReconcileResult {
    const { log } = this.#runtime;
    if (error instanceof TerminalError) {
      log.warn({ object: key, reason: error.reason }, error.message);
      this.#queue.forget(key);
      return 'terminal';
    }
    // Only the message and the stack: an error's other properties may hold a Secret's data.
    const stack = error instanceof Error && log.isLevelEnabled('debug') ? error.stack : undefined;
    log[isConflict(error) ? 'debug' : 'error']({ object: key, error: messageOf(error), stack }, 'Reconcile failed');
    this.#queue.addRateLimited(key);
    return 'error';
  }
}

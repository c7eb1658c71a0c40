import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { OwnershipError } from '../apply/ownership.ts';
import type { Cache } from '../cache/cache.ts';
import type { Informer } from '../cache/informer.ts';
import type { Client, Write } from '../client/client.ts';
import { MANAGED_BY, managedBy } from '../core/api/filter.ts';
import { keyOf, type KubeObject, type ObjectRef, refOf } from '../core/api/object.ts';
import { TerminalError } from '../core/values/errors.ts';
import { History } from '../observability/history.ts';
import { logOnce } from '../observability/log-once.ts';
import type { Metrics, ReconcileResult, RecordResult } from '../observability/metrics.ts';
import { untilAborted } from '../process/wait.ts';
import { keyBackoff } from '../queue/rate-limiter.ts';
import { WorkQueue } from '../queue/work-queue.ts';
import { type Job, WorkerPool } from '../queue/worker-pool.ts';
import type { EventRecorder } from '../status/event-recorder.ts';
import { FieldManagers } from './children/field-managers.ts';
import { ownersOf } from './children/owner-links.ts';
import type { Controller, ControllerOptions, DryRunContext } from './controller.ts';
import { EventHandler } from './event-handler.ts';
import { Failures } from './failures.ts';
import type { OperatorContext } from './operator-context.ts';
import { type ControllerState, type ReconcileRequest, Reconciliation } from './reconcile.ts';
import { ReconcileCall, unawaitedError } from './reconcile-call.ts';
import { Requeues } from './requeues.ts';
import { RESYNCS } from './resync.ts';
import { selectorExitsOf } from './selector-exits.ts';
import { runSources } from './sources.ts';
import { type Sweep, Tracer } from './tracer.ts';
import { type Cached, orFinalizerRemoved, watch, type Watch, type WatchListener } from './watch.ts';

/** What a manager shares among its controllers. */
export interface Runtime {
  operator: string;
  /** All of the operator's. */
  controllers: readonly Controller[];
  client: Client;
  cache: Cache;
  events: Pick<EventRecorder, 'record'>;
  metrics: Metrics;
  /** The author's own settings and metrics. */
  shared: OperatorContext;
  log: Logger;
  /** Whether this process holds the lease at this instant. Always true without leader election. */
  isLeader: () => boolean;
  isolateNamespaces?: boolean;
  dryRun?: DryRunContext;
  /** Where reconciles are remembered for `ballast why`. */
  history?: History;
}

/** A controller that is ready to run. */
export type Runner = Pick<
  ControllerRunner<KubeObject>,
  'run' | 'wakeAll' | 'reconcileOnce' | 'follow' | 'reportStuck' | 'delays' | 'skipDelays' | 'failing'
>;

/** A controller's options, with the defaults that its runner needs. */
export type RunnerOptions<T extends KubeObject> = ControllerOptions<T> &
  Required<Pick<ControllerOptions<T>, 'name' | 'workers' | 'timeoutMs'>>;

/** What a reconcile outside the queue has done, whether or not it failed. */
export interface Attempt {
  writes: Write[];
  /** The soonest requeue that it asked for. */
  requeueMs?: number;
}

/** A reconcile that is under way. */
interface Active {
  run: ReconcileCall;
  writes: Write[];
  job?: Job;
}

/** Reconciles that need no request never return to the event loop, so probes, signals and replies would wait. */
const MAX_TURN_MS = 5;
/** With isolated namespaces, a controller that has one worker for each still serves several at once. */
const MIN_SHARED_WORKERS = 4;
const STUCK = 'A reconcile ignores its aborted signal. Pass context.signal to every call that can wait.';

/** An object that has no namespace is a group of its own. */
const groupOf = (key: string): string => refOf(key).namespace ?? key;

/** Joins one controller's watches, queue and workers. */
export class ControllerRunner<T extends KubeObject> {
  readonly #options: RunnerOptions<T>;
  readonly #runtime: Runtime;
  readonly #watches: Watch[];
  readonly #informers: Informer[];
  readonly #queue: WorkQueue;
  readonly #pool: WorkerPool;
  readonly #requeues: Requeues;
  readonly #handler: EventHandler;
  readonly #tracer: Tracer;
  readonly #state: ControllerState<T>;
  readonly #recordResult: RecordResult;
  readonly #active = new Map<string, Active>();
  readonly #lateFailures = new Map<string, unknown>();
  readonly #warn: (text: string, object: string) => void;
  #turnEndsAt = 0;
  #nextTurn: Promise<void> | undefined;

  constructor(options: RunnerOptions<T>, cached: readonly Cached[], runtime: Runtime) {
    const { for: kind, name, workers, filter, when, finalizer, owns = [], watches = [] } = options;
    const log = runtime.log.child({ controller: name });
    this.#options = options;
    this.#runtime = { ...runtime, log };
    const { isolateNamespaces } = runtime;
    const poolSize = isolateNamespaces ? Math.max(workers, MIN_SHARED_WORKERS) : workers;
    // The default limit on all retries together would let failing namespaces delay the others' retries.
    this.#queue = isolateNamespaces ? new WorkQueue(keyBackoff(), { groupOf, maxHeld: workers }) : new WorkQueue();
    this.#pool = new WorkerPool(poolSize);
    this.#tracer = new Tracer(runtime.history ?? new History(), name, kind);
    this.#requeues = new Requeues(this.#queue, log, (key) => this.#tracer.woken(key, 'requeueAfter'));
    this.#handler = new EventHandler(options, this.#runtime, this.#queue, this.#tracer);
    const exits = selectorExitsOf(options, this.#runtime);
    const all = runtime.controllers.map(({ appliesAs }) => appliesAs);
    const managers = new FieldManagers(runtime.operator, options.appliesAs ?? name, all);
    const selected = [{ kind, filter }, ...cached]
      .filter(({ filter }) => (filter?.selector ?? filter?.fields) && !filter.selector?.matchLabels?.[MANAGED_BY])
      .map((source) => source.kind);
    const failures = new Failures(log);
    this.#state = { name, managers, selected, pruneExempt: new Set(), failures, setsReady: false, exits };
    this.#warn = logOnce((text, object) => log.warn({ object }, text));
    const matters = when && finalizer ? orFinalizerRemoved(when, finalizer.name) : when;
    this.#watches = [
      watch(kind, ({ metadata }) => [metadata], { filter, when: matters }),
      ...owns.map((owned) => watch(owned, (child) => ownersOf(child, kind), { filter: managedBy(runtime.operator) })),
      ...watches,
    ];
    this.#informers = [...this.#watches, ...cached].flatMap((source) =>
      runtime.cache.include(source.kind, source.filter),
    );
    this.#recordResult = runtime.metrics.forController(name, {
      depth: () => this.#queue.depth + this.#queue.debouncing,
      active: () => this.#active.size,
      adds: () => this.#handler.adds,
      workers: poolSize,
    });
  }

  /** Reconciles until `signal` aborts, and resolves when the last reconcile has returned. */
  async run(signal: AbortSignal): Promise<void> {
    const { cache } = this.#runtime;
    const { for: kind, filter } = this.#options;
    this.#state.exits?.follow((key) => {
      this.#tracer.woken(key, "itself left the controller's selector");
      this.#handler.add(key);
    }, signal);
    const watched = cache.include(kind, filter);
    const stops = [
      this.#tracer.announce((key) =>
        watched.some(({ filter: { namespace } }) => !namespace || namespace === refOf(key).namespace),
      ),
      ...this.#watches.map((source) => source.subscribe(cache, this.#handler)),
      ...this.#informers.map((informer) => informer.onServedChange(() => this.wakeAll('a watched kind came or went'))),
    ];
    const sourcing = [false, true].map((isResync) => {
      const sources = (this.#options.sources ?? []).filter((source) => RESYNCS.has(source) === isResync);
      const wake = (ref: ObjectRef, priority?: 'low'): void => this.#handler.wakeFromSource(ref, priority, isResync);
      return runSources(sources, { ...this.#runtime, wake, wakeAll: () => this.wakeAll() }, signal);
    });
    const dispatching = this.#dispatch(signal);
    await untilAborted(signal);
    for (const stop of stops) stop();
    this.#queue.shutDown();
    for (const { run } of this.#active.values()) run.abort(signal.reason);
    await Promise.all([dispatching, ...sourcing]);
    for (const { run } of this.#active.values()) await run.working;
  }

  /** Queues every object, behind fresh changes. */
  wakeAll(sweep?: Sweep): void {
    this.#handler.wakeAll(sweep);
    for (const key of this.#state.exits?.keys.keys() ?? []) this.#handler.add(key, 'low');
  }

  /** The keys that wait for a retry or a requeue, each with the whole delay that it was given. */
  delays(): [key: string, delayMs: number][] {
    return this.#queue.delays();
  }

  /** Queues each key that waits for a retry, a requeue or a debounce, so that a test need not wait for time. */
  skipDelays(): void {
    this.#queue.skipDelays();
  }

  /** The keys whose last reconcile failed, each with its error. */
  failing(): [key: string, error: unknown][] {
    return this.#state.failures.latest();
  }

  /** Reconciles one object now, outside the queue, and throws what its reconciler throws. It fills in `attempt`. */
  reconcileOnce(ref: ObjectRef, attempt: Attempt, timeoutMs = Infinity): Promise<void> {
    const key = keyOf(ref);
    const { run } = this.#begin(key, Math.min(timeoutMs, this.#options.timeoutMs));
    return this.#reconcile(key, { run, writes: attempt.writes }, (ms) => {
      attempt.requeueMs = Math.min(ms, attempt.requeueMs ?? Infinity);
    });
  }

  /** For use in place of {@link run}: calls `wake` for each object that a change in the cache would wake. */
  follow(wake: (ref: ObjectRef) => void): void {
    const { for: kind, filter } = this.#options;
    const listener: WatchListener = {
      wake: ({ name, namespace }, { origin }) => {
        const ref = kind.namespaced ? { name, namespace } : { name };
        if (origin !== this.#handler.originOf(keyOf(ref))) wake(ref);
      },
      failed: (part) => {
        if (part === 'map') for (const { metadata } of this.#runtime.cache.list(kind, filter)) wake(metadata);
      },
    };
    for (const source of this.#watches) source.subscribe(this.#runtime.cache, listener);
  }

  /** Logs each reconcile that is still under way though its signal has aborted. */
  reportStuck(): void {
    for (const [object, { run }] of this.#active) if (run.signal.aborted) this.#runtime.log.error({ object }, STUCK);
  }

  async #dispatch(signal: AbortSignal): Promise<void> {
    const running = new Set<Promise<unknown>>();
    for (;;) {
      await this.#pool.vacancy();
      const key = await this.#queue.take();
      if (key === undefined || signal.aborted) break;
      if (this.#handler.postpones(key)) continue;
      const work: Promise<unknown> = this.#work(key, signal).then(() => running.delete(work));
      running.add(work);
    }
    await Promise.all(running);
  }

  async #work(key: string, signal: AbortSignal): Promise<void> {
    const job = this.#pool.begin(this.#runtime.isolateNamespaces ? groupOf(key) : undefined);
    const began = performance.now();
    const result = await this.#process(key, job, signal);
    const now = performance.now();
    this.#recordResult(result, (now - began) / 1000);
    if (now > this.#turnEndsAt) await (this.#nextTurn ??= this.#yield());
    job.end();
  }

  async #yield(): Promise<void> {
    await nextTurn();
    [this.#nextTurn, this.#turnEndsAt] = [undefined, performance.now() + MAX_TURN_MS];
  }

  async #process(key: string, job: Job, stopping: AbortSignal): Promise<ReconcileResult> {
    const [active, requeue] = [{ ...this.#begin(key), job }, this.#requeues.begin(key)];
    this.#active.set(key, active);
    this.#handler.begin(key);
    this.#tracer.begin(key, this.#queue.depth + this.#queue.debouncing === 0);
    try {
      await this.#reconcile(key, active, requeue.after);
      this.#queue.forget(key);
      this.#state.failures.forget(key);
      this.#tracer.succeeded(key, requeue.soonestMs);
      return requeue.soonestMs === undefined ? 'success' : 'requeue_after';
    } catch (error) {
      this.#tracer.failed(key, error);
      return stopping.aborted ? 'error' : this.#failed(key, error);
    } finally {
      requeue.end(active.writes.length > 0);
      // The worker moves on from a stuck reconcile, but its key stays held, so that no two run for one object.
      const { working } = active.run;
      if (working) void working.then(() => this.#end(key, active));
      else this.#end(key, active);
    }
  }

  #begin(key: string, timeoutMs = this.#options.timeoutMs): Active {
    const { log } = this.#runtime;
    const run = new ReconcileCall({
      timeoutMs,
      onSlow: () => log.warn({ object: key }, 'A reconcile has lasted a minute, and holds a worker'),
      onStuck: () => log.error({ object: key }, `${STUCK} The object waits until it returns.`),
      onLateFailure: (error) => {
        if (run.signal.aborted) return;
        this.#lateFailures.set(key, error);
        this.#failed(key, unawaitedError(error));
      },
    });
    // An unawaited call failed after its reconcile had passed as a success. Failing this one shows that on the object.
    if (this.#lateFailures.has(key)) run.fail(this.#lateFailures.get(key));
    this.#lateFailures.delete(key);
    return { run, writes: [] };
  }

  #end(key: string, { writes }: Active): void {
    this.#active.delete(key);
    this.#handler.end(key, writes);
    this.#queue.done(key);
  }

  #reconcile(key: string, { run, writes, job }: Active, requeueAfter: ReconcileRequest['requeueAfter']): Promise<void> {
    const warn = (text: string): void => this.#warn(text, key);
    const client = this.#runtime.client.scoped({
      signal: run.signal,
      onReply: job?.advance,
      onWarning: (text) => warn(`The API server warns: ${text}`),
      afterWrite: (write) => {
        writes.push(write);
        return this.#observe(key, write);
      },
    });
    const ownClient = client.scoped({ origin: this.#handler.originOf(key) });
    const request = { key, run, client: client.scoped({ onRequest: run.waitFor }), ownClient, requeueAfter, warn };
    return new Reconciliation(this.#options, this.#runtime, this.#state, request).run();
  }

  /** Shows a write in the cache, and in the history. */
  #observe(key: string, write: Write): Promise<void> {
    const { cache } = this.#runtime;
    const isCached = 'object' in write && cache.holds(write.kind);
    const cached = (): KubeObject | undefined => (isCached ? cache.peek(write.kind, write.object.metadata) : undefined);
    const previous = cached();
    const observed = cache.observe(write);
    const seen = 'object' in write ? this.#handler.changeThatLeft(key, write.object) : undefined;
    this.#tracer.wrote(key, write, seen ?? { previous, current: cached() });
    return observed;
  }

  readonly #retried = (key: string): void => this.#tracer.woken(key, 'a retry');

  #failed(key: string, error: unknown): ReconcileResult {
    this.#state.failures.add(key, error);
    if (error instanceof TerminalError) this.#queue.forget(key);
    // The object in the way is not watched, so the backoff would notice its removal late.
    else if (error instanceof OwnershipError)
      this.#queue.addAfter(key, this.#state.failures.recheckMs(key), this.#retried);
    else this.#queue.addRateLimited(key, this.#retried);
    return error instanceof TerminalError ? 'terminal' : 'error';
  }
}

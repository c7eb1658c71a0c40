import type { Logger } from 'pino';
import type { ApplyOptions } from '../apply/desired-state.ts';
import type { CacheReader } from '../cache/cache.ts';
import type { Client } from '../client/client.ts';
import type { Filter } from '../core/api/filter.ts';
import type { Frozen } from '../core/api/frozen.ts';
import type { Kind } from '../core/api/kind.ts';
import type { PolicyRule } from '../core/api/kinds.ts';
import type { Draft, KubeObject, ObjectRef } from '../core/api/object.ts';
import type { Union } from '../core/api/union.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import type { Contents, CopyOptions } from './children/copy.ts';
import { checkRetired, finalizerNamesOf } from './finalizer-names.ts';
import { withLogLevel } from './log-level.ts';
import type { OperatorContext } from './operator-context.ts';
import { withResync } from './resync.ts';
import { ControllerRunner, type Runner, type Runtime } from './runner.ts';
import type { Source } from './sources.ts';
import type { Cached, Watch } from './watch.ts';

/** Options of a reconciler's `apply`. */
export interface ChildOptions extends ApplyOptions {
  /**
   * False leaves the object in place when the one being reconciled is deleted. Default: true. Such a child is not
   * pruned either, and to own an adopted one later takes another `adopt`.
   */
  owned?: boolean;
  /** Writes with this user's rights, and not the operator's. It needs the right to `impersonate`. */
  impersonate?: string;
}

/** What a reconciler gets in a dry run. */
export interface DryRunContext {
  /** Notes a call to another system that would have been made. */
  record: (call: string) => void;
}

/** What a reconciler works with. Every member may be taken out by destructuring. */
export interface ReconcileContext<T extends KubeObject> extends OperatorContext {
  /**
   * Makes a child object hold every field of `draft`, and returns it. It sends nothing if that is already so.
   * The namespace defaults to the parent's. The parent owns the child, and is reconciled when the child changes.
   * It throws an `OwnershipError`, and writes nothing, if the name is taken by an object that is someone else's.
   */
  apply: <C extends KubeObject, D extends Draft>(
    kind: Kind<C, D>,
    draft: NoInfer<D>,
    options?: ChildOptions,
  ) => Promise<Frozen<C>>;
  /**
   * Deletes the object's children that this run has not applied, so call it after the last `apply`. It covers the kinds
   * in `owns`, or those given. Volumes, claims, namespaces and CRDs are covered only when given. It leaves what another
   * controller has applied. A Job's or a CronJob's pods go with it.
   */
  prune: (kinds?: readonly Kind[]) => Promise<void>;
  /**
   * Keeps a child as an exact copy of a ConfigMap or a Secret, and returns it. The copy is deleted once the source, or
   * every chosen key, has gone. Watch the source to follow its changes. Labels and annotations are not copied.
   */
  copy: <C extends KubeObject & Contents>(kind: Kind<C>, options: CopyOptions) => Promise<Frozen<C> | undefined>;
  /** Changes are written together when the reconcile ends, even if it throws. */
  status: StatusWriter<T>;
  cache: CacheReader;
  /** Calls the API server directly. Its calls end when `signal` aborts. */
  client: Client;
  /** Records an event on the object, in the background. Repeats raise the count of one Event. */
  event: (type: 'Normal' | 'Warning', reason: string, message: string) => void;
  /**
   * Asks for another reconcile within this time, for what cannot be watched. The soonest request wins. A time that has
   * passed means soon, and at most once a second if it keeps coming.
   */
  requeueAfter: (ms: number) => void;
  /** Whether writes are allowed at this instant. Only a controller with `everyReplica` need ask. */
  isLeader: () => boolean;
  /** Set only in a dry run. Writes to Kubernetes are then recorded for you; those to any other system are not. */
  dryRun?: DryRunContext;
  log: Logger;
  /** Aborts on shutdown, on losing the lease, and on the controller's timeout. */
  signal: AbortSignal;
}

/** What {@link defineController} takes. */
export interface ControllerOptions<T extends KubeObject> {
  /** The kind that this controller reconciles. */
  for: Kind<T>;
  /** For logs and metrics. Default: the kind, in lower case. */
  name?: string;
  /**
   * The name under which its fields in a child are kept apart from other controllers'. Controllers that hand children
   * over to each other share one. Default: `name`. The first to apply a child does so as the operator, and the others
   * as `OPERATOR/NAME`, so renaming one of those leaves its fields behind.
   */
  appliesAs?: string;
  /** Which objects of that kind. Default: all. */
  filter?: Filter;
  /** Whether an update to the object needs a reconcile. A deletion always does. Default: every update by someone else. */
  when?: (previous: Frozen<T>, current: Frozen<T>) => boolean;
  /** The kinds that it applies. Only the objects that this operator applied are cached. */
  owns?: readonly Kind[];
  /** Other kinds whose changes wake it. */
  watches?: readonly Watch[];
  /** Kinds that it reads from the cache, and that never wake it. */
  reads?: readonly (Kind | Cached)[];
  /** Events from outside the cluster that wake it. */
  sources?: readonly Source[];
  /** Rights beyond those that follow from the fields above. See `allow`. */
  rights?: readonly Right[];
  /** How many objects are reconciled at once. See also an operator's `isolateNamespaces`. Default: 4. */
  workers?: number;
  /**
   * Reconciles an object this long after the first event of a burst. Later events merge into that reconcile and never
   * delay it, and no worker waits. Start-up, retries and `requeueAfter` are not debounced. Default: 0.
   */
  debounceMs?: number;
  /**
   * Whether a successful reconcile sets `status.observedGeneration`, where the resource has it. Default: true. Turn it
   * off for a second controller of one kind.
   */
  observeGeneration?: boolean;
  /** False leaves the right to write status out of its RBAC, as for a kind that is someone else's. Default: true. */
  writesStatus?: boolean;
  /** Aborts a reconcile's signal after this long. Default: 10 minutes. `Infinity` sets no limit. */
  timeoutMs?: number;
  /** Reconciles every object at this interval too. Default: never. Under a minute draws a warning. */
  resyncMs?: number;
  /** Records an event on the object for each child that is created, updated or deleted, and for each failure to. */
  writeEvents?: boolean;
  /**
   * The type of a condition, such as `Degraded` or `SyncDegraded`, that is true with the error's text after a failure.
   * A success makes it false, unless that run set or removed it. Asking for a requeue is a success. Its reason is
   * `SyncError`, or a `TerminalError`'s own. It takes the place of `ReconcileError`.
   */
  degradedOnError?: string;
  /** Conditions that sum up the others after each reconcile, as `Degraded` does `FooDegraded` and `BarDegraded`. */
  unions?: readonly (Union | Union['type'])[];
  /**
   * The whole process's log level, as an object asks for it: `Debug`, `Trace`, `TraceAll`, or `Normal` or empty for the
   * level that it started with. `undefined` leaves the level alone. Any other text counts as `Normal`, with a Warning.
   */
  logLevel?: (object: Frozen<T>) => string | undefined;
  /** Runs on every replica, as a server's controller must. Status is still written only by the leader. */
  everyReplica?: boolean;
  /**
   * Brings the world in line with one object. It never learns why it was called, and its own `apply` and status writes
   * do not call it again. If it throws it is retried with backoff, unless the error is a `TerminalError`.
   *
   * A failure sets the condition `ReconcileError`, or `BackupReconcileError` for a second controller `backup`. Only a
   * controller that has set `Ready` makes that false. Five conflicts in a row are retried without a report. The backlog
   * at start-up and resyncs give way to fresh edits.
   */
  reconcile(object: Frozen<T>, context: ReconcileContext<T>): Promise<void> | void;
  /**
   * Holds each object's deletion until `cleanUp` has returned without throwing or asking for a requeue. If the spec is
   * invalid, reading it throws. An object that leaves `filter.selector` and lives on is let go with no clean-up.
   */
  finalizer?: { name: string; cleanUp(object: Frozen<T>, context: ReconcileContext<T>): Promise<void> | void };
  /**
   * Names that its finalizer once had. Each is swapped for `finalizer.name`, or gets `cleanUp` if its object is already
   * being deleted. With no `finalizer` they are only removed.
   */
  retiredFinalizers?: readonly string[];
  /** Called in place of `reconcile` for an object that is being deleted and that our finalizer does not hold. */
  whileDeleting?(object: Frozen<T>, context: ReconcileContext<T>): Promise<void> | void;
  /** Called when an object has gone, to drop what is kept in memory for it, such as a metric's series. */
  forget?(ref: ObjectRef, context: OperatorContext): Promise<void> | void;
}

/** An RBAC rule that an operator needs. Make one with `allow`. */
export interface Right {
  rule: PolicyRule;
  /** Whether it is needed across the cluster, even when the operator watches only some namespaces. */
  clusterWide: boolean;
}

/** A controller's description. Nothing runs until an operator that lists it does. */
export interface Controller {
  readonly name: string;
  readonly appliesAs: string;
  readonly kind: Kind;
  readonly filter: Filter | undefined;
  readonly owns: readonly Kind[];
  /** The kinds that it watches or reads. */
  readonly cached: readonly Cached[];
  readonly rights: readonly Right[];
  readonly hasFinalizer: boolean;
  readonly finalizerName: string | undefined;
  readonly retiredFinalizers: readonly string[];
  readonly writesStatus: boolean;
  readonly everyReplica: boolean;
  /** For the manager. */
  createRunner(runtime: Runtime): Runner;
}

/**
 * Describes a controller: one kind to reconcile, and what else it touches. Its RBAC follows from this. No two reconciles
 * run at once for one object, and each change is followed by one. It throws for a number that is out of range.
 */
export function defineController<T extends KubeObject>(options: ControllerOptions<T>): Controller {
  const { owns = [], watches = [], reads = [], rights = [], everyReplica = false } = options;
  const { name = options.for.kind.toLowerCase(), filter, workers = 4, timeoutMs = 10 * 60_000 } = options;
  const refuse = (rule: string, value: number): never => {
    throw new RangeError(`Controller ${name}: ${rule}, and is ${value}`);
  };
  if (!Number.isInteger(workers) || workers < 1) refuse('workers must be a whole number from 1', workers);
  if (!(timeoutMs > 0)) refuse('timeoutMs must be above 0, or Infinity for no limit', timeoutMs);
  for (const { debounceMs: ms = 0 } of [options, ...watches])
    if (!(Number.isFinite(ms) && ms >= 0)) refuse('debounceMs must be a finite number from 0', ms);
  checkRetired(name, options);
  checkFieldExits(name, options);
  const cached = [...watches, ...reads.map((read): Cached => ('plural' in read ? { kind: read } : read))];
  return {
    name,
    appliesAs: options.appliesAs ?? name,
    kind: options.for,
    filter,
    owns,
    cached,
    rights,
    everyReplica,
    writesStatus: options.writesStatus ?? true,
    hasFinalizer: finalizerNamesOf(options).length > 0,
    finalizerName: options.finalizer?.name,
    retiredFinalizers: options.retiredFinalizers ?? [],
    createRunner(runtime) {
      const extended = withResync(withLogLevel(options, runtime.log), runtime.log);
      return new ControllerRunner({ ...extended, name, workers, timeoutMs }, cached, runtime);
    },
  };
}

/** Only objects that leave a selector of labels are followed, and have their finalizer taken off. */
function checkFieldExits(name: string, { finalizer, filter }: { finalizer?: object; filter?: Filter }): void {
  if (!finalizer || !filter?.fields) return;
  throw new TypeError(
    `Controller ${name} has a finalizer, which an object would keep for ever once it left filter.fields. Check the fields in reconcile.`,
  );
}

import type { Client } from '../client/client.ts';
import { MANAGED_BY, passes } from '../core/api/filter.ts';
import type { Kind } from '../core/api/kind.ts';
import { type KubeObject, refOf } from '../core/api/object.ts';
import { hasConditions, isResource } from '../core/schema/resource.ts';
import { TerminalError } from '../core/values/errors.ts';
import { addFinalizer, removeFinalizer } from '../status/finalizers.ts';
import { StatusWriter } from '../status/status-writer.ts';
import { CheckedCache } from './children/checked-cache.ts';
import type { Appliers } from './children/field-managers.ts';
import { isControlledBy } from './children/ownership.ts';
import { collectOrphans } from './children/prune.ts';
import { createContext } from './context.ts';
import type { ControllerOptions } from './controller.ts';
import type { Failures } from './failures.ts';
import { describeFailure, READY, type Reporter, reportOutcome } from './outcome.ts';
import { ReconcileTimeout, type Run } from './reconcile-call.ts';
import type { Runtime } from './runner.ts';
import type { Departures } from './selector-exits.ts';
import { INVALID_SPEC, validate, type Validated } from './validation.ts';

/** One run for one key. */
export interface Job {
  key: string;
  run: Run;
  /** For the reconciler's own calls. */
  client: Client;
  /** For this run's `apply` and status writes, which do not wake its key. */
  ownClient: Client;
  requeueAfter: (ms: number) => void;
  /** Logs a text, unless this controller has done so before. */
  warn: (text: string) => void;
}

/** What lasts from one of a controller's runs to the next. */
export interface Memory<T extends KubeObject> {
  name: string;
  appliers: Appliers;
  spared: Set<string>;
  failures: Failures;
  /** The kinds for which the controller has a selector of its own. */
  selected: readonly Kind[];
  setsReady: boolean;
  /** For a controller that has a finalizer and a selector. */
  departures: Departures<T> | undefined;
}

const LATE_WRITE_MS = 5000;
const CLEAN_UP_AGAIN_MS = 30_000;

/** The steps around a reconciler: validation, the finalizer, the reconciler itself, and the status write. */
export class Reconciliation<T extends KubeObject> {
  readonly #options: ControllerOptions<T>;
  readonly #runtime: Runtime;
  readonly #memory: Memory<T>;
  readonly #job: Job;
  readonly #cache: CheckedCache;
  #isWaiting = false;

  constructor(options: ControllerOptions<T>, runtime: Runtime, memory: Memory<T>, job: Job) {
    this.#options = options;
    this.#runtime = runtime;
    this.#memory = memory;
    this.#cache = new CheckedCache(runtime.cache, job.client, {
      selected: memory.selected,
      reclaim: (kind, live) => this.#reclaim(kind, live, job.client),
    });
    const scope = { prepareWrite: this.#cache.confirmMisses };
    const requeueAfter = (ms: number): void => {
      job.requeueAfter(ms);
      this.#isWaiting = true;
    };
    this.#job = { ...job, client: job.client.scoped(scope), ownClient: job.ownClient.scoped(scope), requeueAfter };
  }

  async run(): Promise<void> {
    const { for: kind, filter } = this.#options;
    const cached: T | undefined = this.#runtime.cache.peek(kind, refOf(this.#job.key));
    const [{ departures }, { key, ownClient }] = [this.#memory, this.#job];
    const isOurs = cached !== undefined && (!filter || passes(filter, cached));
    if (isOurs) departures?.keys.delete(key);
    const object = isOurs ? cached : await departures?.settle(key, ownClient);
    if (!object) return this.#forget();
    const ready = await this.#prepare(object);
    if (ready) await this.#reconcile(ready.stored, ready.given);
  }

  /** An invalid object gets no finalizer: nothing has been done for it, and its clean-up could not read its spec. */
  async #prepare(object: T): Promise<{ stored: T; given: Validated<T> } | undefined> {
    const { for: kind, finalizer } = this.#options;
    const given = validate(kind, object);
    if (!finalizer || given.error) return { stored: object, given };
    const isHeld = object.metadata.finalizers?.includes(finalizer.name) ?? false;
    // Adding the finalizer and cleaning up are the leader's work, whose write then wakes a follower.
    if (!this.#runtime.isLeader() && isHeld === (object.metadata.deletionTimestamp !== undefined)) return undefined;
    const target = { client: this.#job.ownClient, kind, object };
    const stored = await addFinalizer(target, finalizer.name, {
      fieldManager: this.#memory.departures?.fieldManager,
    }).catch((error: unknown) => this.#fail(object, new StatusWriter(target, this.#runtime.isLeader), error));
    return stored && { stored, given: stored === object ? given : validate(kind, stored) };
  }

  async #reconcile(object: T, given: Validated<T>): Promise<void> {
    const [options, job] = [this.#options, this.#job];
    const { for: kind, finalizer, observeGeneration = true } = options;
    const { deletionTimestamp: deleting, finalizers = [] } = object.metadata;
    const holding = deleting && finalizer && finalizers.includes(finalizer.name) ? finalizer : undefined;
    const status = new StatusWriter({ client: job.ownClient, kind, object }, this.#runtime.isLeader);
    const { appliers, spared, failures } = this.#memory;
    const context = createContext(
      options,
      { object, status, cache: this.#cache, appliers, spared, isRetry: failures.has(job.key) },
      this.#runtime,
      job,
    );
    if (given.unknownField) job.warn(`${given.unknownField} is not in the ${kind.kind} schema, and is ignored`);
    if (!given.error && hasConditions(kind)) status.removeCondition(INVALID_SPEC);
    try {
      await job.run.perform(() => {
        if (holding) return holding.cleanUp(given.object, context);
        if (deleting) return options.whileDeleting?.(given.object, context);
        if (given.error) throw given.error;
        return options.reconcile(given.object, context);
      });
      await this.#cache.confirmMisses();
      const isCleanedUp = !this.#isWaiting;
      if (!deleting && observeGeneration && hasObservedGeneration(kind)) status.observeGeneration();
      if (!deleting || failures.has(job.key)) reportOutcome(options, status, this.#reporter(object, status));
      await this.#save(status);
      if (holding && isCleanedUp) await removeFinalizer({ client: job.client, kind, object }, holding.name);
    } catch (error) {
      await this.#fail(object, status, error);
    }
  }

  async #fail(object: T, status: StatusWriter<T>, thrown: unknown): Promise<never> {
    const { signal } = this.#job.run;
    const error: unknown = signal.reason instanceof ReconcileTimeout ? signal.reason : thrown;
    // A shutdown says nothing about the object.
    if (!signal.aborted || error instanceof ReconcileTimeout) await this.#report(object, status, error);
    throw error;
  }

  /** Shows a failure on the object, together with the status that the reconciler had set. */
  async #report(object: T, status: StatusWriter<T>, error: unknown): Promise<void> {
    const [options, { key, ownClient }, { failures }] = [this.#options, this.#job, this.#memory];
    const { events, isLeader } = this.#runtime;
    if (failures.isPassing(key, error)) return this.#save(status).catch(() => {});
    const failure = describeFailure(error);
    // Nothing may ever change again on an object that is being deleted.
    if (object.metadata.deletionTimestamp && error instanceof TerminalError) this.#job.requeueAfter(CLEAN_UP_AGAIN_MS);
    if (isLeader() && failures.isNews(key, error)) events.record(object, { type: 'Warning', ...failure });
    const save = (writer: StatusWriter<T>): Promise<void> => {
      if (failure.reason === INVALID_SPEC && hasConditions(options.for))
        writer.condition({ type: INVALID_SPEC, status: true, ...failure });
      reportOutcome(options, writer, this.#reporter(object, status), failure);
      return this.#save(writer);
    };
    // The reconciler's own changes may be what is refused, and its client may have been aborted.
    const saveAlone = (): Promise<void> => {
      const client = ownClient.scoped({ signal: AbortSignal.timeout(LATE_WRITE_MS), prepareWrite: undefined });
      const latest = this.#runtime.cache.peek(options.for, object.metadata);
      const target = latest?.metadata.uid === object.metadata.uid ? latest : object;
      return save(new StatusWriter({ client, kind: options.for, object: target }, isLeader));
    };
    await save(status)
      .catch(saveAlone)
      .catch((refusal: unknown) => {
        // A terminal error is not retried, so failing to store its status must be.
        if (error instanceof TerminalError) throw refusal;
      });
  }

  #reporter(object: T, status: StatusWriter<T>): Reporter {
    const { group, kind } = this.#options.for;
    const [memory, { key }] = [this.#memory, this.#job];
    const [first, second] = this.#runtime.controllers.filter(
      (one) => one.kind.kind === kind && one.kind.group === group && (!one.filter || passes(one.filter, object)),
    );
    memory.setsReady ||= status.mentions(READY);
    return {
      name: memory.name,
      isFirst: (first?.name ?? memory.name) === memory.name,
      ownsReady: memory.setsReady || !second,
      mayClear: () => memory.failures.mayClear(key),
    };
  }

  async #save(status: StatusWriter<T>): Promise<void> {
    await status.save();
    if (status.staleInMs !== undefined) this.#job.requeueAfter(status.staleInMs);
  }

  /** Puts back the label of a child that has lost it, and so has left the cache. Returns whether it was one. */
  async #reclaim(kind: Kind, child: KubeObject, client: Client): Promise<boolean> {
    const { cache, operator } = this.#runtime;
    const parent = cache.peek(this.#options.for, refOf(this.#job.key));
    const { labels, resourceVersion } = child.metadata;
    if (!parent || labels?.[MANAGED_BY] || !isControlledBy(child, parent)) return false;
    await client.patch(kind, child.metadata, { metadata: { resourceVersion, labels: { [MANAGED_BY]: operator } } });
    return true;
  }

  async #forget(): Promise<void> {
    const [options, { operator, cache, isLeader }] = [this.#options, this.#runtime];
    const owner = { kind: options.for, ref: refOf(this.#job.key) };
    if (options.forget) await this.#job.run.perform(() => options.forget?.(owner.ref));
    const pruner = { client: this.#job.ownClient, cache, operator };
    if (isLeader()) await collectOrphans(pruner, owner, options.owns ?? [], this.#job.requeueAfter);
  }
}

function hasObservedGeneration(kind: Kind): boolean {
  return isResource(kind) && 'observedGeneration' in (kind.definition.status?.shape ?? {});
}

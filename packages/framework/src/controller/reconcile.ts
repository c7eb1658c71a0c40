import type { Client } from '../client/client.ts';
import { MANAGED_BY, matchesFilter } from '../core/api/filter.ts';
import { isSameKind, type Kind } from '../core/api/kind.ts';
import { type KubeObject, refOf } from '../core/api/object.ts';
import { hasConditions, isResource } from '../core/schema/resource.ts';
import { TerminalError } from '../core/values/errors.ts';
import { addFinalizer, removeFinalizers } from '../status/finalizers.ts';
import { StatusWriter } from '../status/status-writer.ts';
import { type CheckedCache, checkedCache } from './children/checked-cache.ts';
import type { FieldManagers } from './children/field-managers.ts';
import { isControlledBy } from './children/ownership.ts';
import { collectOrphans } from './children/prune.ts';
import { createContext } from './context.ts';
import type { ControllerOptions } from './controller.ts';
import type { Failures } from './failures.ts';
import { finalizerNamesOf } from './finalizer-names.ts';
import { type ConditionScope, describeFailure, READY, reportOutcome } from './outcome.ts';
import { type ReconcileCall, ReconcileTimeout } from './reconcile-call.ts';
import type { Runtime } from './runner.ts';
import type { SelectorExits } from './selector-exits.ts';
import { INVALID_SPEC, validate, type Validated } from './validation.ts';

/** One run for one key. */
export interface ReconcileRequest {
  key: string;
  run: ReconcileCall;
  /** For the reconciler's own calls. */
  client: Client;
  /** For this run's `apply` and status writes, which do not wake its key. */
  ownClient: Client;
  requeueAfter: (ms: number) => void;
  /** Logs a text, unless this controller has done so before. */
  warn: (text: string) => void;
}

/** What lasts from one of a controller's runs to the next. */
export interface ControllerState<T extends KubeObject> {
  name: string;
  managers: FieldManagers;
  pruneExempt: Set<string>;
  failures: Failures;
  /** The kinds for which the controller has a selector of its own. */
  selected: readonly Kind[];
  setsReady: boolean;
  /** For a controller that has a finalizer and a selector. */
  exits: SelectorExits<T> | undefined;
}

const LATE_WRITE_MS = 5000;
const CLEAN_UP_AGAIN_MS = 30_000;

/** The steps around a reconciler: validation, the finalizer, the reconciler itself, and the status write. */
export class Reconciliation<T extends KubeObject> {
  readonly #options: ControllerOptions<T>;
  readonly #runtime: Runtime;
  readonly #state: ControllerState<T>;
  readonly #request: ReconcileRequest;
  readonly #cache: CheckedCache;
  #isWaiting = false;

  constructor(options: ControllerOptions<T>, runtime: Runtime, state: ControllerState<T>, request: ReconcileRequest) {
    this.#options = options;
    this.#runtime = runtime;
    this.#state = state;
    const { client, ownClient } = request;
    this.#cache = checkedCache(runtime.cache, client, state.selected, (kind, live) =>
      this.#relabel(kind, live, client),
    );
    const scope = { prepareWrite: this.#cache.confirmMisses };
    const requeueAfter = (ms: number): void => {
      request.requeueAfter(ms);
      this.#isWaiting = true;
    };
    this.#request = { ...request, client: client.scoped(scope), ownClient: ownClient.scoped(scope), requeueAfter };
  }

  async run(): Promise<void> {
    const { for: kind, filter } = this.#options;
    const cached: T | undefined = this.#runtime.cache.peek(kind, refOf(this.#request.key));
    const [{ exits }, { key, ownClient }] = [this.#state, this.#request];
    const isOurs = cached !== undefined && (!filter || matchesFilter(filter, cached));
    if (isOurs) exits?.keys.delete(key);
    const object = isOurs ? cached : await exits?.settle(key, ownClient);
    if (!object) return this.#forget();
    const ready = await this.#prepare(object);
    if (ready) await this.#reconcile(ready.stored, ready.given);
  }

  /** An invalid object gets no finalizer: nothing has been done for it, and its clean-up could not read its spec. */
  async #prepare(object: T): Promise<{ stored: T; given: Validated<T> } | undefined> {
    const { for: kind, finalizer } = this.#options;
    const given = validate(kind, object);
    const held = this.#heldBy(object);
    if (finalizer ? given.error : held.length === 0) return { stored: object, given };
    const isDeleting = object.metadata.deletionTimestamp !== undefined;
    // Changing finalizers and cleaning up are the leader's work, whose write then wakes a follower.
    const needsLeader = isDeleting ? held.length > 0 : held.length !== 1 || held[0] !== finalizer?.name;
    if (needsLeader && !this.#runtime.isLeader()) return undefined;
    const target = { client: this.#request.ownClient, kind, object };
    const stored = await this.#settleFinalizers(object).catch((error: unknown) =>
      this.#fail(object, new StatusWriter(target, this.#runtime.isLeader), error),
    );
    return stored && { stored, given: stored === object ? given : validate(kind, stored) };
  }

  /** Adds the finalizer in place of the retired ones, or with none only removes those. Gives nothing once it has gone. */
  async #settleFinalizers(object: T): Promise<T | undefined> {
    const [{ for: kind, finalizer }, { client, ownClient }] = [this.#options, this.#request];
    const replaces = finalizerNamesOf(this.#options).filter((name) => name !== finalizer?.name);
    const fieldManager = this.#state.exits?.fieldManager;
    if (finalizer) return addFinalizer({ client: ownClient, kind, object }, finalizer.name, { fieldManager, replaces });
    // This write may end a deletion, and must then wake the key, for `forget`.
    const stored = await removeFinalizers({ client, kind, object }, replaces);
    return stored?.metadata.deletionTimestamp ? undefined : stored;
  }

  #heldBy({ metadata: { finalizers = [] } }: T): string[] {
    return finalizerNamesOf(this.#options).filter((name) => finalizers.includes(name));
  }

  async #reconcile(object: T, given: Validated<T>): Promise<void> {
    const [options, request] = [this.#options, this.#request];
    const { for: kind, finalizer, observeGeneration = true } = options;
    const deleting = object.metadata.deletionTimestamp;
    const cleaning = deleting && this.#heldBy(object).length > 0 ? finalizer : undefined;
    const { cache, isLeader } = this.#runtime;
    const status = new StatusWriter({ client: request.ownClient, kind, object, cache }, isLeader);
    const subject = { object, status, cache: this.#cache.reader, state: this.#state };
    const context = createContext(options, subject, this.#runtime, request);
    if (given.unknownField) request.warn(`${given.unknownField} is not in the ${kind.kind} schema, and is ignored`);
    if (!given.error && hasConditions(kind)) status.removeCondition(INVALID_SPEC);
    try {
      await request.run.perform(() => {
        if (cleaning) return cleaning.cleanUp(given.object, context);
        if (deleting) return options.whileDeleting?.(given.object, context);
        if (given.error) throw given.error;
        return options.reconcile(given.object, context);
      });
      await this.#cache.confirmMisses();
      // A clean-up that asks for a requeue has not finished. Removing the finalizer now would leak what it guards.
      const isCleanedUp = !this.#isWaiting;
      if (!deleting && observeGeneration && hasObservedGeneration(kind)) status.observeGeneration();
      if (!deleting || this.#state.failures.has(request.key))
        reportOutcome(options, status, this.#conditionScope(object, status));
      await this.#save(status);
      if (cleaning && isCleanedUp)
        await removeFinalizers({ client: request.client, kind, object }, finalizerNamesOf(options));
    } catch (error) {
      await this.#fail(object, status, error);
    }
  }

  async #fail(object: T, status: StatusWriter<T>, thrown: unknown): Promise<never> {
    const { signal } = this.#request.run;
    const error: unknown = signal.reason instanceof ReconcileTimeout ? signal.reason : thrown;
    // A reconcile that a shutdown aborted has not failed, and must not mark its object as failing.
    if (!signal.aborted || error instanceof ReconcileTimeout) await this.#report(object, status, error);
    throw error;
  }

  /** Shows a failure on the object, together with the status that the reconciler had set. */
  async #report(object: T, status: StatusWriter<T>, error: unknown): Promise<void> {
    const [options, { key, ownClient }, { failures }] = [this.#options, this.#request, this.#state];
    const { events, isLeader, shared } = this.#runtime;
    if (failures.isTransientConflict(key, error)) return this.#save(status).catch(() => {});
    const { reason, message } = describeFailure(error);
    const failure = { reason, message: shared.withoutSecrets(message) };
    // A terminal error waits for an edit, which an object that is being deleted may never get. So the clean-up is retried.
    if (object.metadata.deletionTimestamp && error instanceof TerminalError)
      this.#request.requeueAfter(CLEAN_UP_AGAIN_MS);
    if (isLeader() && failures.shouldRecord(key, error)) events.record(object, { type: 'Warning', ...failure });
    const save = (writer: StatusWriter<T>): Promise<void> => {
      if (failure.reason === INVALID_SPEC && hasConditions(options.for))
        writer.condition({ type: INVALID_SPEC, status: true, ...failure });
      reportOutcome(options, writer, this.#conditionScope(object, status), failure);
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

  #conditionScope(object: T, status: StatusWriter<T>): ConditionScope {
    const [state, { key }] = [this.#state, this.#request];
    const [first, second] = this.#runtime.controllers.filter(
      (one) => isSameKind(one.kind, this.#options.for) && (!one.filter || matchesFilter(one.filter, object)),
    );
    state.setsReady ||= status.mentions(READY);
    return {
      name: state.name,
      isFirst: (first?.name ?? state.name) === state.name,
      ownsReady: state.setsReady || !second,
      mayClear: () => state.failures.mayClear(key),
    };
  }

  async #save(status: StatusWriter<T>): Promise<void> {
    await status.save();
    if (status.staleInMs !== undefined) this.#request.requeueAfter(status.staleInMs);
  }

  /** Puts back the label of a child that has lost it, and so has left the cache. Returns whether it was one. */
  async #relabel(kind: Kind, child: KubeObject, client: Client): Promise<boolean> {
    const { cache, operator } = this.#runtime;
    const parent = cache.peek(this.#options.for, refOf(this.#request.key));
    const { labels, resourceVersion } = child.metadata;
    if (!parent || labels?.[MANAGED_BY] || !isControlledBy(child, parent)) return false;
    await client.patch(kind, child.metadata, { metadata: { resourceVersion, labels: { [MANAGED_BY]: operator } } });
    return true;
  }

  async #forget(): Promise<void> {
    const [options, { operator, cache, isLeader, shared }] = [this.#options, this.#runtime];
    const owner = { kind: options.for, ref: refOf(this.#request.key) };
    if (options.forget) await this.#request.run.perform(() => options.forget?.(owner.ref, shared));
    const pruner = { client: this.#request.ownClient, cache, operator };
    if (isLeader()) await collectOrphans(pruner, owner, options.owns ?? [], this.#request.requeueAfter);
  }
}

function hasObservedGeneration(kind: Kind): boolean {
  return isResource(kind) && 'observedGeneration' in (kind.definition.status?.shape ?? {});
}

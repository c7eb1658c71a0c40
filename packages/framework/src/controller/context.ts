import { freeze } from '../api/frozen.ts';
import type { KubeObject, ObjectRef } from '../api/object.ts';
import { applyAs } from '../apply/apply.ts';
import type { Claimant } from '../apply/claim.ts';
import type { CacheReader } from '../cache/cache.ts';
import type { EventNote } from '../status/event-recorder.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import type { Appliers } from './appliers.ts';
import { asChild, standingOf } from './children.ts';
import type { ControllerOptions, ReconcileContext } from './controller.ts';
import { copyObject } from './copy.ts';
import { type ChildRef, ownerOf, prunable, pruneChildren, type Pruner, removeChild } from './prune.ts';
import type { Job } from './reconcile.ts';
import type { Runtime } from './runner.ts';

/** The object that is being reconciled, and what goes with it. */
export interface Subject<T extends KubeObject> {
  object: T;
  status: StatusWriter<T>;
  cache: CacheReader;
  appliers: Appliers;
  /** Whether its last reconcile failed. */
  isRetry: boolean;
}

/** What one run's reconciler works with. */
export function createContext<T extends KubeObject>(
  { for: ownerKind, owns, writeEvents }: ControllerOptions<T>,
  { object, status, cache, appliers, isRetry }: Subject<T>,
  { operator, events, log, isLeader, dryRun }: Runtime,
  { key, run, client, ownClient, requeueAfter }: Job,
): ReconcileContext<T> {
  const record = (note: EventNote): void => {
    if (isLeader()) events.record(object, note);
  };
  const pruner: Pruner = {
    operator,
    cache,
    client: ownClient,
    onWrite: writeEvents ? record : undefined,
    appliers: object.metadata.deletionTimestamp ? undefined : appliers,
  };
  const wanted: ChildRef[] = [];
  const apply: ReconcileContext<T>['apply'] = async (kind, draft, options = {}) => {
    const { owned = true, impersonate } = options;
    const parent = { operator, object, owns: owned };
    const child = asChild(kind, draft, parent);
    // Before the write, so that a child whose update failed is not pruned.
    wanted.push({ kind, ref: child.metadata });
    const claimant: Claimant = {
      identityFor: (live) => appliers.identityFor(live),
      // A further controller that takes no ownership only adds its own fields.
      standingOf: (live) => standingOf(live, child, parent, !owned && appliers.isFurther(live)),
      readsFirst: isRetry,
    };
    const writer = impersonate ? { ...pruner, client: ownClient.scoped({ impersonate }) } : pruner;
    return freeze((await applyAs(claimant, writer, kind, child, options)).object);
  };
  const placed = <Ref extends ObjectRef>(ref: Ref): Ref => ({
    ...ref,
    namespace: ref.namespace ?? object.metadata.namespace,
  });
  return {
    status,
    cache,
    client,
    signal: run.signal,
    requeueAfter,
    isLeader,
    dryRun,
    get log() {
      return log.child({ object: key });
    },
    event: (type, reason, message) => record({ type, reason, message }),
    apply: (kind, draft, options) => run.track(apply(kind, draft, options)),
    prune: (kinds = prunable(owns)) => run.track(pruneChildren(pruner, ownerOf(ownerKind, object), kinds, wanted)),
    copy(kind, { from, to, keys, adopt }) {
      const copying = copyObject(
        pruner,
        kind,
        { from: placed(from), to: placed(to), keys },
        {
          apply: (draft) => apply(kind, draft, { exact: ['data', 'binaryData'], recreate: true, adopt }),
          remove: (copy) => removeChild(pruner, ownerOf(ownerKind, object), kind, copy),
        },
      );
      return run.track(copying);
    },
  };
}

import { applyAs } from '../apply/apply.ts';
import { desiredOf } from '../apply/desired-state.ts';
import type { CacheReader } from '../cache/cache.ts';
import { freeze } from '../core/api/frozen.ts';
import type { Kind, ObjectOf } from '../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import { copyObject, type CopyWriter } from './children/copy.ts';
import { asChild } from './children/owner-links.ts';
import { childPolicy } from './children/ownership.ts';
import { childId, ownerOf, prunable, pruneChildren, type Pruner, removeChild } from './children/prune.ts';
import type { ControllerOptions, ReconcileContext } from './controller.ts';
import type { ControllerState, ReconcileRequest } from './reconcile.ts';
import type { Runtime } from './runner.ts';

/** The object that is being reconciled, and what goes with it. */
interface Subject<T extends KubeObject> {
  object: T;
  status: StatusWriter<T>;
  cache: CacheReader;
  state: ControllerState<T>;
}

/** What one run's reconciler works with. */
export function createContext<T extends KubeObject>(
  { for: ownerKind, owns, writeEvents }: ControllerOptions<T>,
  { object, status, cache, state: { managers, pruneExempt, failures } }: Subject<T>,
  { operator, events, log, isLeader, dryRun, shared }: Runtime,
  { key, run, client, ownClient, requeueAfter }: ReconcileRequest,
): ReconcileContext<T> {
  const record = (note: EventInfo): void => {
    if (isLeader()) events.record(object, { ...note, message: shared.withoutSecrets(note.message) });
  };
  const pruner: Pruner = {
    operator,
    cache,
    client: ownClient,
    onWrite: writeEvents ? record : undefined,
    managers: object.metadata.deletionTimestamp ? undefined : managers,
  };
  const owner = ownerOf(ownerKind, object);
  const [wanted, pruned] = [new Set<string>(), new Set<string>()];
  const want = (kind: Kind, ref: ObjectRef): void => {
    const id = childId(kind, ref);
    wanted.add(id);
    if (!pruned.delete(id)) return;
    pruneExempt.add(id);
    const message = `prune() deleted ${kind.kind} ${keyOf(ref)} before it was applied, and now spares it. Call prune() last.`;
    log.error({ object: key }, message);
    record({ type: 'Warning', reason: 'PrunedTooEarly', message });
  };
  const mayPrune = (id: string): boolean => {
    const isUnwanted = !wanted.has(id) && (!pruneExempt.has(id) || object.metadata.deletionTimestamp !== undefined);
    if (isUnwanted) pruned.add(id);
    return isUnwanted;
  };
  const apply: ReconcileContext<T>['apply'] = async (kind, draft, options = {}) => {
    const { owned = true, impersonate } = options;
    const parent = { operator, object, owns: owned };
    const child = asChild(kind, draft, parent);
    // Before the write, so that a child whose update failed is not pruned.
    want(kind, child.metadata);
    const policy = { ...childPolicy(parent, child, managers), readsFirst: failures.has(key) };
    const writer = impersonate ? { ...pruner, client: ownClient.scoped({ impersonate }) } : pruner;
    return freeze((await applyAs(policy, writer, desiredOf(kind, child, options))).object);
  };
  const placed = <R extends ObjectRef>(ref: R): R => ({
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
    settings: shared.settings,
    metric: shared.metric,
    withoutSecrets: shared.withoutSecrets,
    get log() {
      return log.child({ object: key });
    },
    event: (type, reason, message) => record({ type, reason, message }),
    apply: (kind, draft, options) => run.track(apply(kind, draft, options)),
    prune: (kinds = prunable(owns)) => run.track(pruneChildren(pruner, owner, kinds, mayPrune)),
    copy(kind, { from, to, keys, adopt }) {
      // Before the source is read, so that a prune meanwhile, or after a failure, spares the copy.
      want(kind, placed(to));
      const writer: CopyWriter<ObjectOf<typeof kind>> = {
        ...pruner,
        apply: (draft) => apply(kind, draft, { exact: ['data', 'binaryData'], recreate: true, adopt }),
        remove: (copy) => removeChild(pruner, owner, kind, copy),
      };
      return run.track(copyObject(writer, kind, { from: placed(from), to: placed(to), keys }));
    },
  };
}

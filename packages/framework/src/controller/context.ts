import { freeze } from '../api/frozen.ts';
import type { KubeObject, ObjectRef } from '../api/object.ts';
import { applyObject } from '../apply/apply.ts';
import type { CacheReader } from '../cache/cache.ts';
import type { EventNote } from '../status/event-recorder.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import { asChild } from './children.ts';
import type { ControllerOptions, ReconcileContext } from './controller.ts';
import { copyObject } from './copy.ts';
import { type ChildRef, prunable, pruneChildren } from './prune.ts';
import type { Job } from './reconcile.ts';
import type { Runtime } from './runner.ts';

/** What one run's reconciler works with. */
export function createContext<T extends KubeObject>(
  { for: ownerKind, owns, writeEvents }: ControllerOptions<T>,
  { object, status, cache }: { object: T; status: StatusWriter<T>; cache: CacheReader },
  { operator, events, log, isLeader, dryRun }: Runtime,
  { key, run, client, ownClient, requeueAfter }: Job,
): ReconcileContext<T> {
  const record = (note: EventNote): void => {
    if (isLeader()) events.record(object, note);
  };
  const applier = { client: ownClient, cache, fieldManager: operator, onWrite: writeEvents ? record : undefined };
  const wanted: ChildRef[] = [];
  const apply: ReconcileContext<T>['apply'] = async (kind, draft, options) => {
    const child = asChild(kind, draft, { operator, object, owns: options?.owned ?? true });
    // Before the write, so that a child whose update failed is not pruned.
    wanted.push({ kind, ref: child.metadata });
    const impersonate = options?.impersonate;
    const writer = impersonate ? { ...applier, client: ownClient.scoped({ impersonate }) } : applier;
    return freeze((await applyObject(writer, kind, child, options)).object);
  };
  return {
    status,
    cache,
    signal: run.signal,
    requeueAfter,
    isLeader,
    dryRun,
    client,
    apply: (kind, draft, options) => run.track(apply(kind, draft, options)),
    get log() {
      return log.child({ object: key });
    },
    event: (type, reason, message) => record({ type, reason, message }),
    prune: (kinds = prunable(owns)) => run.track(pruneChildren(applier, { kind: ownerKind, object }, kinds, wanted)),
    copy(kind, { from, to, keys }) {
      const placed = <Ref extends ObjectRef>(ref: Ref): Ref => ({
        ...ref,
        namespace: ref.namespace ?? object.metadata.namespace,
      });
      return run.track(
        copyObject(applier, kind, { from: placed(from), to: placed(to), keys }, (draft) =>
          apply(kind, draft, { exact: ['data', 'binaryData'], recreate: true }),
        ),
      );
    },
  };
}

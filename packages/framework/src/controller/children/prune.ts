import { holdsData } from '../../apply/apply-errors.ts';
import { deleteObject, type Writer } from '../../apply/write-events.ts';
import type { CacheReader } from '../../cache/cache.ts';
import type { Index } from '../../cache/indexed-map.ts';
import { hasStatus, isConflict } from '../../client/api-error.ts';
import { getManaged } from '../../client/managed-object.ts';
import { MANAGED_BY } from '../../core/api/filter.ts';
import type { Kind } from '../../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectMeta, type ObjectRef } from '../../core/api/object.ts';
import type { FieldManagers } from './field-managers.ts';
import { OWNER, ownerName } from './owner-links.ts';
import { isSavedCopy } from './ownership.ts';

/** What an operator's children are found and deleted with. */
export interface Pruner extends Writer {
  operator: string;
  cache: CacheReader;
  /** Spares what other controllers have applied. Left out, as when the parent is going, all is deleted. */
  managers?: FieldManagers;
}

/** A parent, as its children name it: by its uid, or by its name where they can have no owner reference. */
type Owner = readonly string[];

const ATTEMPTS = 4;
const STAMP_SLACK_MS = 5000;
/** How long a restored child waits for its parent, which a backup tool restores later. */
const RESTORE_MS = 60 * 60_000;

const byOwner: Index<KubeObject> = ({ metadata }) => {
  const owner = metadata.annotations?.[OWNER] ?? metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
  return owner ? [owner] : [];
};

export function childId(kind: Kind, ref: ObjectRef): string {
  return `${kind.group}/${kind.kind} ${keyOf(ref)}`;
}

export function ownerOf(kind: Kind, { metadata }: KubeObject): Owner {
  // After `kubectl delete --cascade=orphan` the user wants to keep the children, so the uid no longer selects them.
  const isOrphaning = metadata.deletionTimestamp && metadata.finalizers?.includes('orphan');
  return [...(isOrphaning ? [] : [metadata.uid]), ownerName(kind, metadata)];
}

/** The kinds that may be deleted without being asked for by name, last first: a workload goes before its account. */
export function prunable(owns: readonly Kind[] = []): Kind[] {
  return owns.filter((kind) => !holdsData(kind)).reverse();
}

/** Deletes the children of these kinds that this operator applied for `owner`, and that `mayPrune` passes by their {@link childId}. */
export async function pruneChildren(
  pruner: Pruner,
  owner: Owner,
  kinds: readonly Kind[],
  mayPrune: (id: string) => boolean,
): Promise<void> {
  for (const { kind, child } of childrenOf(pruner, kinds, owner))
    if (mayPrune(childId(kind, child.metadata))) await removeChild(pruner, owner, kind, child);
}

/**
 * Deletes what garbage collection cannot reach, once its owner has gone. Each child wakes its owner's key when the
 * operator starts, so this needs no finalizer to catch up with deletions that it missed.
 */
export async function collectOrphans(
  pruner: Pruner,
  parent: { kind: Kind; ref: ObjectRef },
  owns: readonly Kind[],
  requeueAfter: (ms: number) => void,
): Promise<void> {
  if (!parent.kind.namespaced || !parent.ref.namespace) return;
  const owner = [ownerName(parent.kind, parent.ref)];
  if (childrenOf(pruner, prunable(owns), owner).length === 0) return;
  try {
    // Only the server can say that the owner has gone. The cache also lacks one that is filtered out, or in a namespace
    // that another process serves, and deleting its children would break it.
    if (await pruner.client.get(parent.kind, parent.ref)) return;
  } catch (error) {
    if (hasStatus(error, 403)) return;
    throw error;
  }
  for (const { kind, child } of childrenOf(pruner, prunable(owns), owner)) {
    const leftMs = Date.parse(child.metadata.creationTimestamp ?? '') + RESTORE_MS - Date.now();
    const live = leftMs > 0 ? await getManaged(pruner.client, kind, child.metadata) : undefined;
    if (leftMs > 0 && isRestoredChild(pruner.operator, child, live?.managedFields)) requeueAfter(leftMs);
    else await removeChild(pruner, owner, kind, child);
  }
}

/** Whether a backup tool made this object. It drops our `managedFields` entry, or restores one older than the object. */
export function isRestoredChild(
  operator: string,
  { metadata }: KubeObject,
  managedFields: Record<string, unknown>[] = [],
): boolean {
  const isOurs = (manager: unknown): boolean => String(manager).split('/')[0] === operator;
  // The server stamps the entry a moment before the object, and both in whole seconds.
  const since = Date.parse(metadata.creationTimestamp ?? '') - STAMP_SLACK_MS;
  return !managedFields.some(({ manager, time }) => isOurs(manager) && Date.parse(String(time)) >= since);
}

/** Deletes an object if it is this owner's child. The cache may be late, so only the version that was checked can go. */
export async function removeChild(pruner: Pruner, owner: Owner, kind: Kind, seen: KubeObject): Promise<void> {
  const { client, managers } = pruner;
  let child: KubeObject | undefined = seen;
  for (let attempt = 1; child && isChild(pruner, owner, child); attempt++) {
    const metadata: ObjectMeta = child.metadata;
    try {
      if (!managers?.isShared(child))
        await deleteObject(pruner, kind, metadata, { resourceVersion: metadata.resourceVersion });
      else await removeOwnFields(pruner, managers, kind, child);
      return;
    } catch (error) {
      if (!isConflict(error) || attempt === ATTEMPTS) throw error;
    }
    child = await client.get(kind, metadata);
  }
}

/** Takes this controller's fields out of an object that another still applies. */
async function removeOwnFields(
  { client }: Writer,
  managers: FieldManagers,
  kind: Kind,
  child: KubeObject,
): Promise<void> {
  const { fieldManager, hashKey } = managers.identityFor(child);
  const { name, namespace, annotations = {} } = child.metadata;
  if (hashKey in annotations)
    await client.apply(kind, { metadata: { name, namespace } }, { fieldManager, expect: child.metadata });
}

/** Whether an object may be deleted as this owner's child. */
export function isChild({ operator }: Pick<Pruner, 'operator'>, owner: Owner, object: KubeObject): boolean {
  const { labels, deletionTimestamp } = object.metadata;
  if (labels?.[MANAGED_BY] !== operator || deletionTimestamp || isSavedCopy(object)) return false;
  return byOwner(object).some((id) => owner.includes(id));
}

function childrenOf(pruner: Pruner, kinds: readonly Kind[], owner: Owner): { kind: Kind; child: KubeObject }[] {
  return owner
    .flatMap((id) => kinds.flatMap((kind) => pruner.cache.lookup(kind, byOwner, id).map((child) => ({ kind, child }))))
    .filter(({ child }) => isChild(pruner, owner, child));
}

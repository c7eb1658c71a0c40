import type { Kind } from '../api/kind.ts';
import { MANAGED_BY } from '../api/labels.ts';
import { type KubeObject, keyOf, type ObjectRef } from '../api/object.ts';
import type { Applier } from '../apply/apply.ts';
import { holdsData } from '../apply/refusals.ts';
import { deleteObject } from '../apply/write-events.ts';
import type { CacheReader } from '../cache/cache.ts';
import type { Index } from '../cache/indexed-map.ts';
import { hasStatus } from '../client/api-error.ts';
import { OWNER, ownerName } from './children.ts';

/** An applier that has a cache, and whose field manager is the operator's name. */
export type Pruner = Applier & { cache: CacheReader };

/** A child, by its kind and name. */
export interface ChildRef {
  kind: Kind;
  ref: ObjectRef;
}

/** Finds a child by its owner's uid, or by its owner's name where it can have no owner reference. */
const byOwner: Index<KubeObject> = ({ metadata }) => {
  const owner = metadata.annotations?.[OWNER] ?? metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
  return owner ? [owner] : [];
};

const idOf = ({ kind, ref }: ChildRef): string => `${kind.group}/${kind.kind} ${keyOf(ref)}`;

/** The kinds that may be deleted without being asked for by name, last first: a workload goes before its account. */
export function prunable(owns: readonly Kind[] = []): Kind[] {
  return owns.filter((kind) => !holdsData(kind)).reverse();
}

/** Deletes the children of these kinds that this operator applied for `owner`, except those in `wanted`. */
export async function pruneChildren(
  pruner: Pruner,
  owner: { kind: Kind; object: KubeObject },
  kinds: readonly Kind[],
  wanted: readonly ChildRef[],
): Promise<void> {
  const { metadata } = owner.object;
  const kept = new Set(wanted.map(idOf));
  const children = [...find(pruner, kinds, metadata.uid), ...find(pruner, kinds, ownerName(owner.kind, metadata))];
  for (const child of children) if (!kept.has(idOf(child))) await deleteObject(pruner, child.kind, child.ref);
}

/**
 * Deletes what garbage collection cannot reach, once its owner has gone. Each child wakes its owner's key when the
 * operator starts, so this needs no finalizer to catch up with deletions that it missed.
 */
export async function collectOrphans(pruner: Pruner, owner: ChildRef, owns: readonly Kind[] = []): Promise<void> {
  if (!owner.kind.namespaced || !owner.ref.namespace) return;
  const orphans = find(pruner, prunable(owns), ownerName(owner.kind, owner.ref));
  if (orphans.length === 0) return;
  try {
    // The cache also lacks an owner that is filtered out, or in a namespace that another process serves.
    if (await pruner.client.get(owner.kind, owner.ref)) return;
  } catch (error) {
    if (hasStatus(error, 403)) return;
    throw error;
  }
  for (const { kind, ref } of orphans) await deleteObject(pruner, kind, ref);
}

function find(
  { cache, fieldManager }: Pruner,
  kinds: readonly Kind[],
  owner: string,
): { kind: Kind; ref: KubeObject['metadata'] }[] {
  return kinds.flatMap((kind) =>
    cache
      .lookup(kind, byOwner, owner)
      .filter(({ metadata }) => metadata.labels?.[MANAGED_BY] === fieldManager && !metadata.deletionTimestamp)
      .map(({ metadata }) => ({ kind, ref: metadata })),
  );
}

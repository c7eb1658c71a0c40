import type { Cache, CacheReader } from '../../cache/cache.ts';
import { ApiError } from '../../client/api-error.ts';
import type { Client } from '../../client/client.ts';
import { isSameKind, type Kind, metadataOnly } from '../../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../../core/api/object.ts';
import { childId } from './prune.ts';

/** One reconcile's view of the cache. */
export interface CheckedCache {
  reader: CacheReader;
  /** Rejects, from then on, once an object that `get` missed is found to exist. */
  confirmMisses: () => Promise<unknown> | undefined;
}

/**
 * A kind that is only in `owns` is cached only where the operator has applied it. A reconciler that takes a miss there
 * for absence could, for instance, replace a password. So each miss is checked with the server before the next write.
 *
 * Misses are expected for the kinds in `selected`, for which the controller has a selector of its own. `relabel` brings
 * a missed object into the cache if it is the parent's child, and returns whether it was.
 */
export function checkedCache(
  cache: Cache,
  client: Client,
  selected: readonly Kind[],
  relabel: (kind: Kind, live: KubeObject) => Promise<boolean>,
): CheckedCache {
  const misses = new Map<string, { kind: Kind; ref: ObjectRef }>();
  let checks: Promise<unknown> | undefined;

  async function confirm({ kind, ref }: { kind: Kind; ref: ObjectRef }): Promise<void> {
    const live = await client.get(metadataOnly(kind), ref);
    if (!live) return;
    const what = `${kind.kind} ${keyOf(live.metadata)}`;
    if (cache.covers(kind, live) || (await relabel(kind, live)))
      throw new ApiError(409, { reason: 'Conflict', message: `${what} had not reached the cache when it was read` });
    throw new Error(
      `${what} exists, but cache.get missed it, since \`owns\` caches only what this operator has applied. ` +
        `Add ${kind.kind} to the controller's reads or watches, or read it through client.`,
    );
  }

  const reader: CacheReader = {
    get(kind, ref) {
      const object = cache.get(kind, ref);
      const isExpected = object !== undefined || selected.some((one) => isSameKind(one, kind));
      if (!isExpected && cache.holdsOnlyChildren(kind, ref)) misses.set(childId(kind, ref), { kind, ref });
      return object;
    },
    peek: (kind, ref) => cache.peek(kind, ref),
    holds: (kind) => cache.holds(kind),
    serves: (kind) => cache.serves(kind),
    covers: (kind, object) => cache.covers(kind, object),
    list: (kind, filter) => cache.list(kind, filter),
    lookup: (kind, index, value, limit) => cache.lookup(kind, index, value, limit),
  };
  const confirmMisses = (): Promise<unknown> | undefined => {
    if (misses.size > 0) checks = Promise.all([checks, ...misses.values().map(confirm)]);
    misses.clear();
    return checks;
  };
  return { reader, confirmMisses };
}

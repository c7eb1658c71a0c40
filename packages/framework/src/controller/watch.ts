import type { Frozen } from '../api/frozen.ts';
import type { Kind } from '../api/kind.ts';
import { type KubeObject, keyOf, type ObjectRef } from '../api/object.ts';
import type { Cache, CacheReader } from '../cache/cache.ts';
import type { Change } from '../cache/store.ts';
import type { Filter } from '../client/client.ts';

/** A kind to cache, and optionally which of its objects. */
export interface Cached {
  kind: Kind;
  filter?: Filter;
}

/** Another kind whose changes wake a controller. Make one with {@link watch}. */
export interface Watch extends Cached {
  subscribe(cache: Cache, wake: (ref: ObjectRef, cause: Change<KubeObject>) => void): () => void;
}

/** Options of {@link watch}. */
export interface WatchOptions<T> {
  filter?: Filter;
  /** Whether an update matters. Additions and deletions always do. */
  when?: (previous: Frozen<T>, current: Frozen<T>) => boolean;
}

/**
 * Wakes the objects that `map` names whenever an object of `kind` changes. For an update `map` sees both the old and
 * the new object, so whatever lost the object is woken as well as whatever gained it.
 */
export function watch<T extends KubeObject>(
  kind: Kind<T>,
  map: (object: Frozen<T>, cache: CacheReader) => readonly ObjectRef[],
  { filter = {}, when }: WatchOptions<T> = {},
): Watch {
  return {
    kind,
    filter,
    subscribe: (cache, wake) =>
      cache.subscribe(kind, filter, (change) => {
        const { previous, current } = change;
        if (previous && previous.metadata.uid === current?.metadata.uid && when?.(previous, current) === false) return;
        const refs = [previous, current].flatMap((object) => (object ? map(object, cache) : []));
        // A worker takes the key at once, so waking it twice would reconcile it twice.
        for (const ref of new Map(refs.map((one) => [keyOf(one), one])).values()) wake(ref, change);
      }),
  };
}

/** A `when` that passes changes to the spec and the start of a deletion, and not changes to status or metadata. */
export function generationChanged(previous: KubeObject, current: KubeObject): boolean {
  return previous.metadata.generation !== current.metadata.generation;
}

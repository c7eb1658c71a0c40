import type { Cache, CacheReader } from '../cache/cache.ts';
import type { Change } from '../cache/store.ts';
import type { Filter } from '../core/api/filter.ts';
import type { Frozen } from '../core/api/frozen.ts';
import type { Kind } from '../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import { jsonEqual } from '../core/values/json.ts';

/** A kind to cache, and optionally which of its objects. */
export interface Cached {
  kind: Kind;
  filter?: Filter;
}

/** Another kind whose changes wake a controller. Make one with {@link watch}. */
export interface Watch extends Cached {
  debounceMs?: number;
  subscribe(cache: Cache, listener: WatchListener): () => void;
}

/** Hears from a {@link Watch}. */
export interface WatchListener {
  wake(ref: ObjectRef, cause: Change<KubeObject>, debounceMs?: number): void;
  /** The author's `when` or `map` has thrown. After `map` has, nothing says which objects to wake. */
  failed(part: 'when' | 'map', error: unknown, cause: Change<KubeObject>): void;
}

/** Options of {@link watch}. */
export interface WatchOptions<T> {
  filter?: Filter;
  /** Whether an update matters. Additions always do, and so does each step of a deletion. */
  when?: (previous: Frozen<T>, current: Frozen<T>) => boolean;
  /** Replaces the controller's `debounceMs` for this watch. With 0, its events wake at once. */
  debounceMs?: number;
}

/**
 * Wakes the objects that `map` names whenever an object of `kind` changes. For an update `map` sees both the old and
 * the new object, so whatever lost the object is woken as well as whatever gained it. It is also given
 * the whole change, in which an addition has no `previous` and a deletion no `current`.
 */
export function watch<T extends KubeObject>(
  kind: Kind<T>,
  map: (object: Frozen<T>, cache: CacheReader, change: Change<Frozen<T>>) => readonly ObjectRef[],
  { filter = {}, when, debounceMs }: WatchOptions<T> = {},
): Watch {
  const matters = (change: Change<Frozen<T>>, listener: WatchListener): boolean => {
    const { previous, current } = change;
    if (!when || !previous || previous.metadata.uid !== current?.metadata.uid || advancesDeletion(previous, current))
      return true;
    try {
      // A predicate that forgets to answer must not hide the change.
      const answer: unknown = when(previous, current);
      return answer !== false;
    } catch (error) {
      listener.failed('when', error, change);
      return true;
    }
  };
  return {
    kind,
    filter,
    debounceMs,
    subscribe: (cache, listener) =>
      cache.subscribe(kind, filter, (change) => {
        if (!matters(change, listener)) return;
        // A worker takes the key at once, so waking it twice would reconcile it twice.
        const refs = new Map<string, ObjectRef>();
        try {
          for (const object of [change.previous, change.current])
            for (const ref of object ? map(object, cache, change) : []) refs.set(keyOf(ref), ref);
        } catch (error) {
          listener.failed('map', error, change);
        }
        for (const ref of refs.values()) listener.wake(ref, change, debounceMs);
      }),
  };
}

function advancesDeletion({ metadata: old }: KubeObject, { metadata }: KubeObject): boolean {
  const isDeleting = metadata.deletionTimestamp !== undefined;
  return isDeleting && (old.deletionTimestamp === undefined || !jsonEqual(old.finalizers, metadata.finalizers));
}

/** A `when` that also passes the loss of a finalizer, so that it is put back. */
export function orFinalizerRemoved<T extends KubeObject>(
  when: (previous: T, current: T) => boolean,
  finalizer: string,
): (previous: T, current: T) => boolean {
  const hasFinalizer = ({ metadata }: T): boolean => metadata.finalizers?.includes(finalizer) ?? false;
  return (previous, current) => (hasFinalizer(previous) && !hasFinalizer(current)) || when(previous, current);
}

/**
 * A `when` that passes changes to the spec, and not changes to status or metadata. For a kind that has no generation,
 * such as ConfigMap, it compares the content. If only the metadata of such a kind is cached, every change passes.
 */
export function generationChanged(previous: KubeObject, current: KubeObject): boolean {
  if (current.metadata.generation) return previous.metadata.generation !== current.metadata.generation;
  const contentOf = (object: KubeObject): object => ({ ...object, metadata: undefined, status: undefined });
  const isOpaque = Object.keys(current).every((key) => ['apiVersion', 'kind', 'metadata'].includes(key));
  return isOpaque || !jsonEqual(contentOf(previous), contentOf(current));
}

import type { Logger } from 'pino';
import type { Client, Write } from '../client/client.ts';
import { formatFields } from '../core/api/field-selector.ts';
import { checkCacheFilter, type Filter, MANAGED_BY, matchesFilter } from '../core/api/filter.ts';
import type { Frozen } from '../core/api/frozen.ts';
import { isOfKind, type Kind } from '../core/api/kind.ts';
import { type Draft, keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import { formatSelector } from '../core/api/selector.ts';
import { MAX_DELAY_MS, untilAborted } from '../process/wait.ts';
import { candidatesFor } from './candidates.ts';
import { GuardedIndexes } from './guarded-indexes.ts';
import type { Index } from './indexed-map.ts';
import { Informer } from './informer.ts';
import { type Change, isNewer } from './store.ts';
import type { Trim } from './trim.ts';

/** Reads from memory. They see this process's own writes. The objects are frozen: change an `editable` copy. */
export interface CacheReader {
  /** Whether this kind is cached. Reading one that is not is an error. */
  holds(kind: Kind): boolean;
  /** Whether the cluster serves a cached kind now. It matters for one that is `optional` or `ifAllowed`. */
  serves(kind: Kind): boolean;
  /**
   * `undefined` means that the object does not exist, or does not pass the selectors that you gave for its kind. It
   * throws for a namespace or a name that is not watched. For a kind that is only in `owns`, a reconcile checks each
   * miss with the server before its next write, and fails if the object exists.
   */
  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined;
  /** Like `get`, but `undefined` means only that the object is not cached. It may exist. */
  peek<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined;
  /** Whether an object with this metadata would be cached. */
  covers(kind: Kind, object: Pick<Draft, 'metadata'>): boolean;
  /**
   * The cached objects that pass the filter, in no fixed order. A namespace, a name or a label's value is found through
   * an index. It throws for a namespace that is not watched.
   */
  list<T extends KubeObject>(kind: Kind<T>, filter?: Filter): Frozen<T>[];
  /** The cached objects for which `index` gives `value`: all, or any `limit` of them. */
  lookup<T extends KubeObject>(kind: Kind<T>, index: Index<Frozen<T>>, value: string, limit?: number): Frozen<T>[];
}

const idOf = ({ apiVersion, plural }: Kind, metadataOnly?: boolean): string =>
  `${apiVersion}/${plural}${metadataOnly ? ' metadata' : ''}`;

/** The informers of one process. Controllers that ask for the same kind and filter share one. */
export class Cache implements CacheReader {
  readonly #log: Logger;
  readonly #namespaces: readonly string[];
  /** By kind, then by filter. */
  readonly #informers = new Map<string, Map<string, Informer>>();
  readonly #indexes: GuardedIndexes;
  readonly #trims: readonly Trim[];
  readonly #objectsRead = new Map<Informer, number>();

  /** With `namespaces`, namespaced kinds are watched only there. */
  constructor(log: Logger, namespaces: readonly string[] = [], trims: readonly Trim[] = []) {
    this.#trims = trims;
    this.#log = log;
    this.#indexes = new GuardedIndexes(log);
    this.#namespaces = namespaces;
  }

  /** Asks for a kind to be cached. Call it before {@link run}. */
  include(kind: Kind, filter: Filter = {}): Informer[] {
    checkCacheFilter(kind, filter);
    const informers = this.#informers.get(idOf(kind, kind.metadataOnly)) ?? new Map<string, Informer>();
    this.#informers.set(idOf(kind, kind.metadataOnly), informers);
    const trim = this.#trims.find((one) => idOf(one.kind, one.kind.metadataOnly) === idOf(kind, kind.metadataOnly));
    const limited = kind.namespaced && !filter.namespace && this.#namespaces.length > 0;
    return (limited ? this.#namespaces : [filter.namespace]).map((namespace) => {
      const id = JSON.stringify([
        kind.optional,
        kind.ifAllowed,
        namespace,
        filter.name,
        formatSelector(filter.selector ?? {}),
        formatFields(filter.fields ?? {}),
      ]);
      const informer = informers.get(id) ?? new Informer(kind, { ...filter, namespace }, this.#log, trim);
      informers.set(id, informer);
      return informer;
    });
  }

  /** Reports the objects of an included kind and filter, and then their changes, until the result is called. */
  subscribe<T extends KubeObject>(
    kind: Kind<T>,
    filter: Filter,
    handler: (change: Change<Frozen<T>>) => void,
  ): () => void {
    const typed = (object: unknown): Frozen<T> | undefined => (isCached(kind, object) ? object : undefined);
    const ends = this.include(kind, filter).map((informer) =>
      informer.subscribe((change) =>
        handler({ ...change, previous: typed(change.previous), current: typed(change.current) }),
      ),
    );
    return () => ends.forEach((end) => end());
  }

  /** Runs every informer until `signal` aborts. */
  async run(client: Client, signal: AbortSignal): Promise<void> {
    await Promise.all(this.#all().map((informer) => informer.run(client, signal)));
  }

  /** Resolves when every informer has its first list, or when `signal` aborts. It throws after `timeoutMs`. */
  async synced(signal: AbortSignal, timeoutMs = MAX_DELAY_MS): Promise<void> {
    const deadline = AbortSignal.timeout(Math.min(timeoutMs, MAX_DELAY_MS));
    const lists = Promise.all(this.#all().map((informer) => informer.synced));
    await Promise.race([lists, untilAborted(signal), untilAborted(deadline)]);
    if (deadline.aborted)
      throw new Error('The caches did not fill in time. The log names each kind that failed, and why.');
  }

  /** Makes a write visible to the next read. Give it to a client as `afterWrite`. */
  readonly observe = async (write: Write): Promise<void> => {
    // The reply to a write through a kind's metadata holds no more than that.
    for (const metadataOnly of write.kind.metadataOnly && 'object' in write ? [true] : [false, true]) {
      for (const informer of this.#informers.get(idOf(write.kind, metadataOnly))?.values() ?? []) {
        const relisted = informer.observe(write);
        if (relisted) await relisted;
      }
    }
  };

  holds(kind: Kind): boolean {
    return this.#informers.has(idOf(kind, kind.metadataOnly));
  }

  serves(kind: Kind): boolean {
    return [...this.#informersOf(kind)].every(({ served }) => served);
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined {
    const object = this.peek(kind, ref);
    if (object) return object;
    if (kind.namespaced && !ref.namespace)
      throw new TypeError(`cache.get of ${kind.kind} ${ref.name} needs a namespace`);
    this.#watching(kind, ref);
    return undefined;
  }

  peek<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined {
    const key = kind.namespaced ? keyOf(ref) : ref.name;
    let newest: KubeObject | undefined;
    for (const { objects } of this.#informersOf(kind)) {
      const object = objects.get(key);
      if (object && supersedes(object, newest)) newest = object;
    }
    return isCached(kind, newest) ? newest : undefined;
  }

  covers(kind: Kind, object: Pick<Draft, 'metadata'>): boolean {
    return this.holds(kind) && [...this.#informersOf(kind)].some(({ filter }) => matchesFilter(filter, object));
  }

  /** Whether the operator's children of this name are cached, and some other objects would not be. */
  holdsOnlyChildren(kind: Kind, ref: ObjectRef): boolean {
    const informers = this.#watching(kind, ref);
    const isPartial = informers.every(({ filter, served }) => served && (filter.selector ?? filter.fields));
    return isPartial && informers.some(({ filter }) => filter.selector?.matchLabels?.[MANAGED_BY]);
  }

  list<T extends KubeObject>(kind: Kind<T>, filter: Filter = {}): Frozen<T>[] {
    checkCacheFilter(kind, filter);
    const namespace = kind.namespaced ? filter.namespace : undefined;
    if (namespace) this.#watching(kind, { namespace });
    return this.#collect(kind, filter, ({ objects }) => candidatesFor({ ...filter, namespace }, objects));
  }

  lookup<T extends KubeObject>(kind: Kind<T>, index: Index<Frozen<T>>, value: string, limit?: number): Frozen<T>[] {
    const guarded = this.#indexes.of(index);
    return this.#collect(kind, {}, ({ objects }) => objects.lookup(guarded, value), limit);
  }

  /** By kind, how many objects `list` and `lookup` have gone through. A scan shows here long before it shows in CPU. */
  objectsRead(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const [{ kind, objects }, read] of this.#objectsRead)
      counts.set(kind.kind, (counts.get(kind.kind) ?? 0) + read + objects.scanned);
    return counts;
  }

  #collect<T extends KubeObject>(
    kind: Kind<T>,
    filter: Filter,
    read: (informer: Informer) => Iterable<KubeObject>,
    limit = Infinity,
  ): Frozen<T>[] {
    const found = new Map<string, KubeObject>();
    for (const informer of this.#informersOf(kind)) {
      let count = this.#objectsRead.get(informer) ?? 0;
      for (const object of read(informer)) {
        if (found.size >= limit) break;
        const key = keyOf(object.metadata);
        if (supersedes(object, found.get(key))) found.set(key, object);
        count++;
      }
      this.#objectsRead.set(informer, count);
    }
    const objects: unknown[] = [...found.values()].filter((object) => matchesFilter(filter, object));
    return objects.filter((object) => isCached(kind, object));
  }

  /** The informers that watch this namespace and name. It throws if there are none, since a miss would mean nothing. */
  #watching(kind: Kind, { namespace, name }: Partial<ObjectRef>): Informer[] {
    const informers = [...this.#informersOf(kind)].filter(
      ({ filter }) =>
        (!kind.namespaced || (filter.namespace ?? namespace) === namespace) &&
        (!name || (filter.name ?? name) === name),
    );
    if (informers.length > 0) return informers;
    const what = name ? keyOf({ namespace, name }) : `in namespace ${namespace ?? ''}`;
    throw new Error(`${kind.kind} ${what} is outside what is watched. Widen the filter, or read it through client.`);
  }

  #informersOf(kind: Kind): Iterable<Informer> {
    const informers = this.#informers.get(idOf(kind, kind.metadataOnly));
    if (!informers) throw new Error(`${kind.kind} is not cached. Add it to a controller's owns, watches or reads.`);
    return informers.values();
  }

  #all(): Informer[] {
    return [...this.#informers.values()].flatMap((informers) => [...informers.values()]);
  }
}

/** The informers freeze all that they keep. */
function isCached<T extends KubeObject>(kind: Kind<T>, object: unknown): object is Frozen<T> {
  return isOfKind(kind, object);
}

/** Filters may overlap, and then the newest copy of an object wins. */
function supersedes({ metadata }: KubeObject, other: KubeObject | undefined): boolean {
  return !other || isNewer(metadata.resourceVersion, other.metadata.resourceVersion);
}

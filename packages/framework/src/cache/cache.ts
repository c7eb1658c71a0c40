import type { Logger } from 'pino';
import { checkFilter, passes } from '../api/filter.ts';
import { isOfKind, type Kind } from '../api/kind.ts';
import { type KubeObject, keyOf, type ObjectRef } from '../api/object.ts';
import { formatSelector } from '../api/selector.ts';
import type { Client, Filter, Write } from '../client/client.ts';
import { untilAborted } from '../time.ts';
import type { Index } from './indexed-map.ts';
import { Informer } from './informer.ts';
import { type Change, isNewer } from './store.ts';

/** Reads from memory. They see this process's own writes. The objects are shared: never change one. */
export interface CacheReader {
  /** Whether this kind is cached. Reading one that is not is an error. */
  holds(kind: Kind): boolean;
  /** Whether the cluster serves a cached kind now. It matters for an `optional` one. */
  serves(kind: Kind): boolean;
  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T | undefined;
  /** The objects that pass the filter, in no fixed order. */
  list<T extends KubeObject>(kind: Kind<T>, filter?: Filter): T[];
  /** The objects for which `index` gives `value`. */
  lookup<T extends KubeObject>(kind: Kind<T>, index: Index<T>, value: string): T[];
}

const byNamespace: Index<KubeObject> = ({ metadata }) => [metadata.namespace ?? ''];
const idOf = ({ apiVersion, plural }: Kind, metadataOnly?: boolean): string =>
  `${apiVersion}/${plural}${metadataOnly ? ' metadata' : ''}`;

/** The informers of one process. Controllers that ask for the same kind and filter share one. */
export class Cache implements CacheReader {
  readonly #log: Logger;
  readonly #namespaces: readonly string[];
  /** By kind, then by filter. */
  readonly #informers = new Map<string, Map<string, Informer>>();
  readonly #untypedIndexes = new WeakMap<object, Index<KubeObject>>();

  /** With `namespaces`, namespaced kinds are watched only there. */
  constructor(log: Logger, namespaces: readonly string[] = []) {
    this.#log = log;
    this.#namespaces = namespaces;
  }

  /** Asks for a kind to be cached. Call it before {@link run}. */
  include(kind: Kind, filter: Filter = {}): Informer[] {
    checkFilter(kind, filter);
    const informers = this.#informers.get(idOf(kind, kind.metadataOnly)) ?? new Map<string, Informer>();
    this.#informers.set(idOf(kind, kind.metadataOnly), informers);
    const limited = kind.namespaced && !filter.namespace && this.#namespaces.length > 0;
    return (limited ? this.#namespaces : [filter.namespace]).map((namespace) => {
      const id = JSON.stringify([kind.optional, namespace, filter.name, formatSelector(filter.selector ?? {})]);
      const informer = informers.get(id) ?? new Informer(kind, { ...filter, namespace }, this.#log);
      informers.set(id, informer);
      return informer;
    });
  }

  /** Reports the objects of an included kind and filter, and then their changes, until the result is called. */
  subscribe<T extends KubeObject>(kind: Kind<T>, filter: Filter, handler: (change: Change<T>) => void): () => void {
    const typed = (object: unknown): T | undefined => (isOfKind(kind, object) ? object : undefined);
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

  /** Resolves when every informer has its first list, or when `signal` aborts. */
  async synced(signal: AbortSignal): Promise<void> {
    await Promise.race([Promise.all(this.#all().map((informer) => informer.synced)), untilAborted(signal)]);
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

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T | undefined {
    const key = kind.namespaced ? keyOf(ref) : ref.name;
    let newest: T | undefined;
    for (const { objects } of this.#informersOf(kind)) {
      const object = objects.get(key);
      if (isOfKind(kind, object) && supersedes(object, newest)) newest = object;
    }
    return newest;
  }

  list<T extends KubeObject>(kind: Kind<T>, filter: Filter = {}): T[] {
    checkFilter(kind, filter);
    const namespace = kind.namespaced && filter.namespace;
    return this.#collect(kind, ({ objects }) =>
      namespace ? objects.lookup(byNamespace, namespace) : objects.values(),
    ).filter((object) => passes(filter, object));
  }

  lookup<T extends KubeObject>(kind: Kind<T>, index: Index<T>, value: string): T[] {
    const untyped = this.#untypedIndexes.get(index) ?? ((object) => (isOfKind(kind, object) ? index(object) : []));
    this.#untypedIndexes.set(index, untyped);
    return this.#collect(kind, ({ objects }) => objects.lookup(untyped, value));
  }

  #collect<T extends KubeObject>(kind: Kind<T>, read: (informer: Informer) => Iterable<KubeObject>): T[] {
    const found = new Map<string, T>();
    for (const informer of this.#informersOf(kind)) {
      for (const object of read(informer)) {
        const key = keyOf(object.metadata);
        if (isOfKind(kind, object) && supersedes(object, found.get(key))) found.set(key, object);
      }
    }
    return [...found.values()];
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

/** Filters may overlap, and then the newest copy of an object wins. */
function supersedes({ metadata }: KubeObject, other: KubeObject | undefined): boolean {
  return !other || isNewer(metadata.resourceVersion, other.metadata.resourceVersion);
}

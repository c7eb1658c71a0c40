import type { Cache, CacheReader } from '../../cache/cache.ts';
import type { Index } from '../../cache/indexed-map.ts';
import { ApiError } from '../../client/api-error.ts';
import type { Client } from '../../client/client.ts';
import type { Filter } from '../../core/api/filter.ts';
import type { Frozen } from '../../core/api/frozen.ts';
import { type Kind, metadataOnly } from '../../core/api/kind.ts';
import { type Draft, keyOf, type KubeObject, type ObjectRef } from '../../core/api/object.ts';

/** The controller that reads. */
export interface Reader {
  /** The kinds for which it has a selector of its own, and so expects misses. */
  selected: readonly Kind[];
  /** Brings an object that was missed into the cache, if it is the parent's child. Returns whether it was. */
  reclaim(kind: Kind, live: KubeObject): Promise<boolean>;
}

/**
 * One reconcile's view of the cache. A kind that is only in `owns` is cached only where the operator has applied it, so
 * a miss there does not show absence. Each is checked with the server before anything is written.
 */
export class CheckedCache implements CacheReader {
  readonly #cache: Cache;
  readonly #client: Client;
  readonly #reader: Reader;
  readonly #misses = new Map<string, { kind: Kind; ref: ObjectRef }>();
  #checks: Promise<unknown> | undefined;

  constructor(cache: Cache, client: Client, reader: Reader) {
    this.#reader = reader;
    this.#cache = cache;
    this.#client = client;
  }

  /** Rejects, from then on, once an object that `get` missed is found to exist. */
  readonly confirmMisses = (): Promise<unknown> | undefined => {
    if (this.#misses.size === 0) return this.#checks;
    const checks = [...this.#misses.values()].map(({ kind, ref }) => this.#confirm(kind, ref));
    this.#misses.clear();
    return (this.#checks = Promise.all([this.#checks, ...checks]));
  };

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined {
    const object = this.#cache.get(kind, ref);
    const isSelected = this.#reader.selected.some((one) => one.kind === kind.kind && one.group === kind.group);
    if (!object && !isSelected && this.#cache.holdsOnlyChildren(kind, ref))
      this.#misses.set(`${kind.group}/${kind.kind} ${keyOf(ref)}`, { kind, ref });
    return object;
  }

  peek<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined {
    return this.#cache.peek(kind, ref);
  }

  holds(kind: Kind): boolean {
    return this.#cache.holds(kind);
  }

  serves(kind: Kind): boolean {
    return this.#cache.serves(kind);
  }

  covers(kind: Kind, object: Pick<Draft, 'metadata'>): boolean {
    return this.#cache.covers(kind, object);
  }

  list<T extends KubeObject>(kind: Kind<T>, filter?: Filter): Frozen<T>[] {
    return this.#cache.list(kind, filter);
  }

  lookup<T extends KubeObject>(kind: Kind<T>, index: Index<Frozen<T>>, value: string): Frozen<T>[] {
    return this.#cache.lookup(kind, index, value);
  }

  async #confirm(kind: Kind, ref: ObjectRef): Promise<void> {
    const live = await this.#client.get(metadataOnly(kind), ref);
    if (!live) return;
    const what = `${kind.kind} ${keyOf(live.metadata)}`;
    if (this.#cache.covers(kind, live) || (await this.#reader.reclaim(kind, live)))
      throw new ApiError(409, { reason: 'Conflict', message: `${what} had not reached the cache when it was read` });
    throw new Error(
      `${what} exists, but cache.get missed it, since \`owns\` caches only what this operator has applied. ` +
        `Add ${kind.kind} to the controller's reads or watches, or read it through client.`,
    );
  }
}

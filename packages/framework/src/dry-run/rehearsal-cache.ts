import { Cache } from '../cache/cache.ts';
import type { Informer } from '../cache/informer.ts';
import type { Change } from '../cache/store.ts';
import { ignoreStatus } from '../client/api-error.ts';
import type { Client, Write } from '../client/client.ts';
import { type Filter, matchesFilter } from '../core/api/filter.ts';
import type { Frozen } from '../core/api/frozen.ts';
import { isOfKind, isSameKind, type Kind, optional } from '../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';

/** A dry run's cache. Its subscribers hear of the recorded writes, and not of what happens in the cluster meanwhile. */
export class RehearsalCache extends Cache {
  readonly #included = new Set<Informer>();
  readonly #subscribers = new Set<{ kind: Kind; tell: (ref: ObjectRef, origin: string | undefined) => void }>();

  /** A dry run often comes before an install, when some CRDs are not there yet. */
  override include(kind: Kind, filter?: Filter): Informer[] {
    const informers = super.include(optional(kind), filter);
    for (const informer of informers) this.#included.add(informer);
    return informers;
  }

  /** Throws at once for a kind that cannot be read. An informer would keep trying. */
  async checkAccess(client: Client): Promise<void> {
    const check = ({ kind, filter }: Informer): Promise<unknown> =>
      client.page(kind, filter, { limit: 1 }).catch(ignoreStatus(404, ...(kind.ifAllowed ? [403] : [])));
    await Promise.all([...this.#included].map(check));
  }

  override subscribe<T extends KubeObject>(
    kind: Kind<T>,
    filter: Filter,
    handler: (change: Change<Frozen<T>>) => void,
  ): () => void {
    const known = new Map<string, Frozen<T> | undefined>();
    for (const object of this.list(kind)) if (matchesFilter(filter, object)) known.set(keyOf(object.metadata), object);
    const tell = (ref: ObjectRef, origin: string | undefined): void => {
      const [previous, cached] = [known.get(keyOf(ref)), this.peek(kind, ref)];
      const current = cached && matchesFilter(filter, cached) ? cached : undefined;
      known.set(keyOf(ref), current);
      if (previous !== current) handler({ previous, current, origin });
    };
    const subscriber = { kind, tell };
    this.#subscribers.add(subscriber);
    return () => this.#subscribers.delete(subscriber);
  }

  /** A write through a kind's metadata reaches the caches of whole objects only by their watch, which a dry run lacks. */
  async observeWhole(object: unknown): Promise<void> {
    for (const { kind } of this.#included)
      if (isOfKind(kind, object)) await this.observe({ kind, object, origin: undefined });
  }

  /** Whether it holds a kind in any version, whole or as metadata. */
  caches(kind: Kind): boolean {
    return [...this.#included].some((informer) => isSameKind(informer.kind, kind));
  }

  /** Every cached object, of any kind. */
  everything(): KubeObject[] {
    return [...new Set([...this.#included].map(({ kind }) => kind))].flatMap((kind) => this.list(kind));
  }

  /** Tells subscribers of a write that the cache has observed, as a watch would. */
  announce(write: Write): void {
    const ref = 'ref' in write ? write.ref : write.object.metadata;
    for (const { kind, tell } of this.#subscribers) if (isSameKind(kind, write.kind)) tell(ref, write.origin);
  }
}

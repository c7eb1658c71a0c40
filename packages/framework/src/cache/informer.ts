import type { Logger } from 'pino';
import { ApiError, hasStatus, isNotFound, isVersionTooLarge, isWrongKind } from '../client/api-error.ts';
import { type Client, endsList, type Snapshot, type WatchEvent, type Write } from '../client/client.ts';
import { checkScope, decode } from '../client/decode.ts';
import { type Filter, matchesFilter } from '../core/api/filter.ts';
import { editable, freeze } from '../core/api/frozen.ts';
import { isOfKind, type Kind } from '../core/api/kind.ts';
import { keyOf, type KubeObject } from '../core/api/object.ts';
import { errorFields, messageOf } from '../core/values/errors.ts';
import { pause } from '../process/wait.ts';
import type { IndexedMap } from './indexed-map.ts';
import { type Change, isDecimal, isNewer, Store } from './store.ts';
import type { Trim } from './trim.ts';

const FIRST_RETRY_MS = 200;
const MAX_RETRY_MS = 15_000;
/** How often to look for a kind that is not served. Watching CRDs instead would need rights across the cluster. */
const ABSENT_POLL_MS = 3000;
/** While a kind is not served, how often to ask whether it is served under other names. */
const NAMES_POLL_MS = 30_000;
/** A watch that lasted this long was healthy, however it ended. */
const HEALTHY_MS = 10_000;

/** Keeps a copy of one kind's objects by listing and watching. It never gives up, and stays readable meanwhile. */
export class Informer<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  readonly filter: Filter;
  readonly #log: Logger;
  readonly #trim: Trim | undefined;
  readonly #store = new Store<T>();
  readonly #handlers = new Set<(change: Change<T>) => void>();
  readonly #firstList = Promise.withResolvers<undefined>();
  #awaitingNextList: (() => void)[] = [];
  readonly #servingHandlers = new Set<() => void>();
  #needsList = true;
  #served = false;
  /** Streaming lists that failed in a row. After the second, plain lists are used for good. */
  #failedStreams = 0;
  #attempt = new AbortController();
  /** Until when discovery need not be asked about a 404. */
  #trustedUntil = 0;

  constructor(kind: Kind<T>, filter: Filter, log: Logger, trim?: Trim) {
    this.#trim = trim;
    this.kind = kind;
    this.filter = filter;
    this.#log = log;
  }

  /** The cached objects. They are frozen. */
  get objects(): Pick<IndexedMap<T>, 'get' | 'values' | 'lookup' | 'scanned'> {
    return this.#store.objects;
  }

  /** Resolves once the first list is in the cache. */
  get synced(): Promise<void> {
    return this.#firstList.promise;
  }

  /** Whether the cluster served this kind when it was last asked. */
  get served(): boolean {
    return this.#served;
  }

  /** Calls `handler` when the kind comes or goes. Returns a function that ends the calls. */
  onServedChange(handler: () => void): () => void {
    this.#servingHandlers.add(handler);
    return () => this.#servingHandlers.delete(handler);
  }

  /** Reports each cached object as an addition, and then every change. Returns a function that ends the reports. */
  subscribe(handler: (change: Change<T>) => void): () => void {
    this.#handlers.add(handler);
    for (const current of this.#store.objects.values()) this.#notify(handler, { current, replayed: true });
    return () => this.#handlers.delete(handler);
  }

  /** Makes a write of ours visible to the next read. */
  observe(write: Write): Promise<void> | undefined {
    if (!('object' in write)) this.#store.deleted(write.ref, write.deletedUid);
    else if (!isDecimal(write.object.metadata.resourceVersion)) return this.#listAgain();
    else {
      // The writer keeps the reply, and may change it.
      const object = decode(this.kind, editable(write.object));
      this.#store.wrote(this.#kept(object), matchesFilter(this.filter, object), write.origin);
    }
    return undefined;
  }

  /** Runs until `signal` aborts. */
  async run(client: Client, signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.#attempt.abort(), { once: true });
    let failures = 0;
    while (!signal.aborted) {
      const attempt = (this.#attempt = new AbortController());
      const began = performance.now();
      const trustsKinds = began < this.#trustedUntil;
      try {
        await this.#listAndWatch(client.scoped({ signal: attempt.signal, trustsKinds }));
      } catch (error) {
        if (attempt.signal.aborted) continue;
        if (isNotFound(error) && !trustsKinds) this.#trustedUntil = began + NAMES_POLL_MS;
        this.#failed(error);
      }
      failures = performance.now() - began > HEALTHY_MS ? 0 : failures + 1;
      const longest = this.kind.optional && !this.#served ? ABSENT_POLL_MS / 2 : MAX_RETRY_MS;
      const backoff = Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), longest);
      if (failures > 0) await pause(backoff * (1 + Math.random()), attempt.signal);
    }
    for (const resolve of this.#awaitingNextList) resolve();
  }

  #failed(error: unknown): void {
    if (isWrongKind(error)) {
      this.#needsList = true;
      this.#log.error({ kind: this.kind.kind }, error.message);
      return;
    }
    this.#needsList ||= hasStatus(error, 410, 404) || isVersionTooLarge(error);
    const tolerated = isNotFound(error) ? this.kind.optional : hasStatus(error, 403) && this.kind.ifAllowed;
    if (tolerated || (isNotFound(error) && this.#served)) {
      this.#beginList()({ items: [], resourceVersion: '0' }, { served: false });
    }
    if (tolerated) return;
    const message = isNotFound(error) ? 'This kind is not served; install its CRD' : 'Watch failed; trying again';
    this.#log[hasStatus(error, 410) ? 'debug' : 'warn']({ kind: this.kind.kind, error: messageOf(error) }, message);
  }

  async #listAndWatch(client: Client): Promise<void> {
    if (this.#needsList || (await this.#serverWentBack(client))) {
      if (this.#failedStreams < 2 && (await this.#stream(client))) return;
      const finishList = this.#beginList();
      const list = await client.snapshot(this.kind, this.filter);
      if (list.items[0]) checkScope(this.kind, list.items[0]);
      finishList({ ...list, items: list.items.map((item) => this.#kept(item)) });
    }
    await client.watch(this.kind, { ...this.filter, resourceVersion: this.#store.version }, this.#onEvent);
  }

  /**
   * Lists and watches in one request, which spares the server from building a list in memory. Nothing is published
   * before the list is whole. Returns false if the server cannot do it.
   */
  async #stream(client: Client): Promise<boolean> {
    const finishList = this.#beginList();
    const list: { items: T[] | undefined } = { items: [] };
    this.#failedStreams++;
    try {
      await client.watch(this.kind, this.filter, (event) => {
        if (!list.items) this.#onEvent(event);
        else if (event.type === 'ADDED') list.items.push(this.#kept(event.object));
        else if (endsList(event)) {
          finishList({ items: list.items, resourceVersion: event.object.metadata.resourceVersion });
          [list.items, this.#failedStreams] = [undefined, 0];
        } else throw new ApiError(400, 'The server took a streaming list for a plain watch');
      });
    } catch (error) {
      if (!list.items) throw error;
      // These say nothing of streaming; a plain list would fail in the same way.
      const unrelated =
        hasStatus(error, 401, 403, 404, 429) ||
        isWrongKind(error) ||
        (!(error instanceof ApiError) && list.items.length === 0);
      if (unrelated) this.#failedStreams--;
      if (unrelated || !(error instanceof ApiError)) throw error;
      this.#failedStreams = 2;
      return false;
    }
    return true;
  }

  readonly #onEvent = (event: WatchEvent<T>): void => {
    const change = this.#store.watched(
      event.type === 'BOOKMARK' ? event : { ...event, object: this.#kept(event.object) },
    );
    if (change) this.#report(Object.assign(change, { managedFields: event.managedFields }));
  };

  /** An object as it is cached. One that cannot be trimmed is kept whole, or it would seem not to exist. */
  #kept(whole: T): T {
    let kept: unknown;
    try {
      kept = this.#trim?.keep(whole);
    } catch (error) {
      const about = { kind: this.kind.kind, object: keyOf(whole.metadata), ...errorFields(error) };
      this.#log.error(about, 'A trim function threw, so this object is cached whole. Have it handle this object.');
    }
    const object = isOfKind(this.kind, kept) ? kept : whole;
    freeze(object);
    return object;
  }

  /** After etcd is restored, a watch from our newer version would wait in silence and miss changes. */
  async #serverWentBack(client: Client): Promise<boolean> {
    // Asking by name keeps the reply empty, whatever the kind holds.
    const probe = { namespace: this.filter.namespace, name: this.filter.name ?? 'none' };
    const { resourceVersion } = await client.page(this.kind, probe, { limit: 1 });
    return isDecimal(resourceVersion) && isNewer(this.#store.version, resourceVersion);
  }

  /** Call before asking for a list, and give the list to the result. */
  #beginList(): (list: Snapshot<T>, options?: { served: boolean }) => void {
    const waiting = this.#awaitingNextList.length;
    this.#needsList = true;
    this.#store.beginList();
    return ({ items, resourceVersion }, { served } = { served: true }) => {
      const servedChanged = served !== this.#served;
      this.#served = served;
      this.#needsList = !served || this.#awaitingNextList.length > waiting;
      for (const change of this.#store.replace(items, resourceVersion)) this.#report(change);
      if (servedChanged) for (const handler of this.#servingHandlers) handler();
      this.#firstList.resolve(undefined);
      for (const resolve of this.#awaitingNextList.splice(0, waiting)) resolve();
    };
  }

  /** When resource versions are not numbers, a reply cannot be ordered among events. Only a new list shows our write. */
  #listAgain(): Promise<void> {
    this.#needsList = true;
    this.#attempt.abort();
    return new Promise((resolve) => this.#awaitingNextList.push(resolve));
  }

  #report(change: Change<T>): void {
    for (const handler of this.#handlers) this.#notify(handler, change);
  }

  #notify(handler: (change: Change<T>) => void, change: Change<T>): void {
    try {
      handler(change);
    } catch (error) {
      this.#log.error({ kind: this.kind.kind, ...errorFields(error) }, 'A watch handler threw');
    }
  }
}

import type { WatchEvent } from '../client/client.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import { jsonEqual } from '../core/values/json.ts';
import { IndexedMap } from './indexed-map.ts';

/** A change to one object, in the order of the watch. An addition has no `previous`, and a deletion no `current`. */
export interface Change<T> {
  previous?: T;
  current?: T;
  /** Who wrote it, if this process did and said so. */
  origin?: string;
  /** Set when the object was already cached, and is only being shown to a new subscriber. */
  replayed?: boolean;
  /** Who owns which field of `current`, if a watch event said so. */
  managedFields?: unknown;
}

/** Writes of ours to one object that the watch has not delivered yet. */
interface Unconfirmed<T> {
  /** The object as the watch last showed it. */
  watched: T | undefined;
  /** The watch is level with us once it has reached this version and, if we deleted the object, shown that too. */
  awaited: { version: string; deletedUid?: string };
  /** The origin of each write, by its version. */
  origins: Map<string, string | undefined>;
  /** The number of lists that had begun at the latest write. */
  listsBegun: number;
}

/** Whether resource versions of this form can be ordered. */
export function isDecimal(version: string): boolean {
  return /^(0|[1-9]\d*)$/.test(version);
}

/** Orders two decimal resource versions of any length. */
export function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}

/**
 * The state of one informer, without its I/O: what the watch has shown, overlaid with the replies to our own writes.
 * Reads therefore never go back to before a write of ours, while changes are still reported in the watch's order.
 */
export class Store<T extends KubeObject> {
  readonly objects = new IndexedMap<T>();
  /** Where the watch stands. */
  version = '0';
  readonly #unconfirmed = new Map<string, Unconfirmed<T>>();
  #listsBegun = 0;

  /** Takes in a write's reply. `inScope` is false if the object does not match the informer's filter. */
  wrote(object: T, inScope: boolean, origin?: string): void {
    const { resourceVersion: version } = object.metadata;
    const key = keyOf(object.metadata);
    const earlier = this.#unconfirmed.get(key)?.awaited;
    const overtaken = earlier && (!isNewer(version, earlier.version) || earlier.deletedUid === object.metadata.uid);
    // Before the first list, everything is held: the list may have been read before this write.
    const unseen = inScope || this.objects.get(key) !== undefined || this.version === '0';
    if (!isNewer(version, this.version) || overtaken || !unseen) return;
    this.#await(key, { version }).origins.set(version, origin);
    this.objects.set(key, inScope ? object : undefined);
  }

  /** Takes in a deletion of ours, whose reply has no resource version. */
  deleted(ref: ObjectRef, uid: string): void {
    const key = keyOf(ref);
    const shown = this.objects.get(key)?.metadata;
    if (shown?.uid !== uid) return;
    this.#await(key, { version: shown.resourceVersion, deletedUid: uid });
    this.objects.set(key, undefined);
  }

  /** Takes in a watch event, and returns the change to report. */
  watched({ type, object }: WatchEvent<T>): Change<T> | undefined {
    const { resourceVersion: version, uid } = object.metadata;
    this.version = version;
    if (type === 'BOOKMARK') {
      this.#dropPassed();
      return undefined;
    }
    const key = keyOf(object.metadata);
    const current = type === 'DELETED' ? undefined : object;
    const ours = this.#unconfirmed.get(key);
    const previous = (ours ? ours.watched : this.objects.get(key)) ?? (current ? undefined : object);
    if (ours) {
      const { awaited } = ours;
      const reached = !isDecimal(version) || !isNewer(awaited.version, version);
      const level = reached && (awaited.deletedUid === undefined || (!current && uid === awaited.deletedUid));
      ours.watched = current;
      if (level) this.#unconfirmed.delete(key);
    }
    if (!this.#unconfirmed.has(key)) this.objects.set(key, current);
    return { previous, current, origin: ours?.origins.get(version) };
  }

  /** Call before asking for a list. The list holds every write made up to now, whatever their versions say. */
  beginList(): void {
    this.#listsBegun++;
  }

  /** Swaps in a list at once, and returns how it differs from what the watch had shown. */
  replace(items: readonly T[], version: string): Change<T>[] {
    const listed = new Map(items.map((item) => [keyOf(item.metadata), item]));
    const changes: Change<T>[] = [];
    for (const key of new Set([...listed.keys(), ...this.objects.keys(), ...this.#unconfirmed.keys()])) {
      const current = listed.get(key);
      const ours = this.#unconfirmed.get(key);
      const shown = this.objects.get(key);
      const watched = ours ? ours.watched : shown;
      const ahead = ours && this.#isAhead(ours, current, version);
      if (ahead) ours.watched = current;
      else {
        this.#unconfirmed.delete(key);
        this.objects.set(key, current);
      }
      if (!isSameState(watched, current)) changes.push({ previous: watched, current });
      // The watch never saw our write, and something has undone it.
      else if (ours && !ahead && !isSameState(shown, current)) changes.push({ previous: shown, current });
    }
    this.version = version;
    return changes;
  }

  #isAhead({ awaited, listsBegun }: Unconfirmed<T>, listed: T | undefined, listVersion: string): boolean {
    if (listsBegun < this.#listsBegun) return false;
    if (listed && listed.metadata.uid === awaited.deletedUid) return true;
    return isDecimal(listVersion) && isNewer(awaited.version, listVersion);
  }

  /** A write to an object that had already left the filter gets no event of its own. */
  #dropPassed(): void {
    for (const [key, { awaited, watched }] of this.#unconfirmed) {
      const isHidden = !watched && !this.objects.get(key);
      if (isHidden && !isNewer(awaited.version, this.version)) this.#unconfirmed.delete(key);
    }
  }

  #await(key: string, awaited: Unconfirmed<T>['awaited']): Unconfirmed<T> {
    const { watched, origins } = this.#unconfirmed.get(key) ?? { watched: this.objects.get(key), origins: new Map() };
    const ours: Unconfirmed<T> = { watched, origins, awaited, listsBegun: this.#listsBegun };
    this.#unconfirmed.set(key, ours);
    return ours;
  }
}

/** Equal versions do not prove it: a restored etcd gives out its versions a second time. */
function isSameState(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  return a?.metadata.resourceVersion === b?.metadata.resourceVersion && jsonEqual(a, b);
}

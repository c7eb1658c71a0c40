import { type CacheReader, keyOf, type ObjectRef, type Source } from '@ballast/framework';
import { CatalogSource, GLOBAL_CATALOG_NAMESPACE, OperatorGroup } from '@ballast/olm-api';
import { compareText } from '../../model/text.ts';
import type { Bundle, Catalog, Compatibility } from '../content/model.ts';

/** A catalog, and a digest that changes when its content does. */
export interface Content {
  catalog: Catalog;
  digest: string;
  /** Set if OLM read it from an image. */
  image?: { digest: string; folder: string | undefined };
}

/** The state of a CatalogSource after its first load, successful or not. */
interface Health {
  /** Its last good content. */
  content?: Content;
  /** Why the last load failed. */
  loadError?: string;
  /** Its spec names no content, so it is known to offer nothing. */
  isInvalid?: boolean;
}

interface Entry extends Health {
  uid: string;
  revision: number;
  /** What status recorded when the load began. The content is no older than that. */
  readAfter: string | undefined;
}

/** A catalog that a namespace may use, or why it cannot. `loading` is set until its first load has ended. */
export type CatalogLookup = { source: CatalogSource; catalog: Catalog } | { problem: string; loading?: boolean };

const EXCLUDE_GLOBAL = 'olm.operatorframework.io/exclude-global-namespace-resolution';

/** The loaded catalogs. Two CatalogSources never share content, or one tenant could read another's private image. */
export class CatalogStore {
  readonly compatibilityFromImages = new WeakMap<Bundle, Compatibility>();
  readonly #entries = new Map<string, Entry>();
  readonly #listeners = new Set<(namespace: string) => void>();
  #revision = 0;

  /** Changes with each catalog that the namespace sees, and with no other. */
  revisionFor(cache: CacheReader, namespace: string): string {
    return visibleSources(cache, namespace)
      .map(({ metadata }) => this.#entries.get(keyOf(metadata))?.revision)
      .join();
  }

  /** Nothing while the source is loading. That includes a replica which lacks what an earlier leader has acted on. */
  healthOf(source: CatalogSource): Health | undefined {
    const [entry, recorded] = [this.#entryOf(source), source.status?.contentDigest];
    return !recorded || recorded === entry?.readAfter || recorded === digestOf(entry?.content) ? entry : undefined;
  }

  /** The content that is held, even if status records newer. Show it, but never act on it. */
  heldFor(source: CatalogSource): Content | undefined {
    return this.#entryOf(source)?.content;
  }

  #entryOf({ metadata }: CatalogSource): Entry | undefined {
    const entry = this.#entries.get(keyOf(metadata));
    // A CatalogSource that was made again under the same name must not inherit the old one's content.
    return entry?.uid === metadata.uid ? entry : undefined;
  }

  /** Whether a catalog that the namespace sees has yet to finish its first load, and so may hold anything. */
  isLoading(cache: CacheReader, namespace: string): boolean {
    return visibleSources(cache, namespace).some((source) => !this.healthOf(source));
  }

  /** Records the result of a load. Without new content, the last good content stays, unless status records newer. */
  record(source: CatalogSource, { content = this.healthOf(source)?.content, loadError, isInvalid }: Health): void {
    const { metadata, status } = source;
    const [before, usable] = [this.#entries.get(keyOf(metadata)), this.healthOf(source)];
    const isSame = before && usable && before.content === content && before.loadError === loadError;
    if (before?.content !== content) before?.content?.catalog[Symbol.dispose]();
    const marks = { uid: metadata.uid, revision: isSame ? before.revision : ++this.#revision };
    this.#entries.set(keyOf(metadata), { ...marks, readAfter: status?.contentDigest, content, loadError, isInvalid });
    if (!isSame) this.#changed(metadata);
  }

  forget(ref: ObjectRef): void {
    this.#entries.get(keyOf(ref))?.content?.catalog[Symbol.dispose]();
    if (this.#entries.delete(keyOf(ref))) this.#changed(ref);
  }

  /** Records the install modes and `minKubeVersion` found in a bundle's image, for the next resolution. */
  recordCompatibility({ metadata }: CatalogSource, bundle: Bundle, compatibility: Compatibility): void {
    const entry = this.#entries.get(keyOf(metadata));
    if (!entry || this.compatibilityFromImages.has(bundle)) return;
    this.compatibilityFromImages.set(bundle, compatibility);
    entry.revision = ++this.#revision;
    this.#changed(metadata);
  }

  /** A catalog for use in namespace `from`. This keeps tenants out of each other's catalogs. */
  lookup(cache: CacheReader, ref: Required<ObjectRef>, from: string): CatalogLookup {
    const name = `CatalogSource ${keyOf(ref)}`;
    const visible = namespacesSeenFrom(cache, from);
    if (!visible.includes(ref.namespace)) {
      return { problem: `${name} is not visible here. Use a catalog in namespace ${visible.join(' or ')}.` };
    }
    const source = cache.get(CatalogSource, ref);
    if (!source)
      return { problem: `${name} does not exist. Create it, or correct spec.source and spec.sourceNamespace.` };
    const health = this.healthOf(source);
    if (!health) return { problem: `${name} is loading.`, loading: true };
    const { content, loadError = '' } = health;
    return content ? { source, catalog: content.catalog } : { problem: `${name} cannot be read: ${loadError}` };
  }

  /** Wakes the objects that `affected` names at each change. It is given the namespace of a tenant's catalog. */
  changes(affected: (cache: CacheReader, namespace?: string) => readonly ObjectRef[]): Source {
    return (wake, cache) => {
      const listener = (namespace: string): void =>
        affected(cache, namespace === GLOBAL_CATALOG_NAMESPACE ? undefined : namespace).forEach((ref) => wake(ref));
      this.#listeners.add(listener);
      return () => this.#listeners.delete(listener);
    };
  }

  #changed({ namespace = '' }: ObjectRef): void {
    for (const listener of this.#listeners) listener(namespace);
  }
}

/** As `status.contentDigest` has it. Only an image's digest has a colon. */
export function digestOf(content: Content | undefined): string | undefined {
  return content?.image?.digest ?? content?.digest;
}

/** A namespace's own catalogs and then the global ones, by name. */
export function visibleSources(cache: CacheReader, from: string): CatalogSource[] {
  return namespacesSeenFrom(cache, from).flatMap((namespace) =>
    cache.list(CatalogSource, { namespace }).sort((a, b) => compareText(a.metadata.name, b.metadata.name)),
  );
}

function namespacesSeenFrom(cache: CacheReader, namespace: string): string[] {
  const groups = cache.list(OperatorGroup, { namespace });
  const excludes = groups.some(({ metadata }) => metadata.annotations?.[EXCLUDE_GLOBAL] === 'true');
  return excludes || namespace === GLOBAL_CATALOG_NAMESPACE ? [namespace] : [namespace, GLOBAL_CATALOG_NAMESPACE];
}

import type { CacheReader, Client } from '@ballast/framework';
import type { CatalogStore } from '../catalog/sources/store.ts';

/** Where catalogs and installed operators are read from: OLM's own cache, or the console's snapshot of the cluster. */
export interface ViewContext {
  cache: CacheReader;
  client: Client;
  store: CatalogStore;
  signal: AbortSignal;
  /** Why a snapshot lacks some. What the user may not read must not pass for absent. */
  hiddenCatalogs?: string;
  hiddenOperators?: string;
}

/** Forbids the fallback to a catalog pod, for callers that must not write. */
export function withoutPods<T extends object>(context: T): T & { apply: () => never } {
  const apply = (): never => {
    throw new Error('only OLM starts those');
  };
  return { ...context, apply };
}

import { type CacheReader, waitFor } from '@ballast/framework';
import { CatalogSource, GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { usableChannels } from '../catalog/content/channel.ts';
import { type CatalogStore, visibleSources } from '../catalog/sources/store.ts';
import { compareText } from '../model/text.ts';
import { rankSources } from '../resolver/candidate-pool.ts';
import type { CatalogPackage } from './manifests.ts';
import { StatusError } from './status-error.ts';

const CATCH_UP_MS = 3000;

/**
 * Waits a moment for content that the leader has reported and this replica is still reading, since clients list packages
 * as soon as status says READY. A list of all namespaces waits for no tenant.
 */
export async function catchUp(namespace: string | undefined, cache: CacheReader, store: CatalogStore): Promise<void> {
  const isCaughtUp = (): boolean =>
    visibleSources(cache, namespace ?? GLOBAL_CATALOG_NAMESPACE).every(
      (source) => !source.status?.contentDigest || store.healthOf(source),
    );
  await waitFor('the catalogs', isCaughtUp, { timeoutMs: CATCH_UP_MS }).catch(() => {});
}

/** By name, and where two catalogs have one, in the resolver's order of preference. */
export function packagesIn(namespace: string | undefined, cache: CacheReader, store: CatalogStore): CatalogPackage[] {
  const visible = namespace ? visibleSources(cache, namespace) : cache.list(CatalogSource);
  if (visible.length > 0 && visible.every((source) => !store.healthOf(source) && !store.heldFor(source))) {
    throw new StatusError(503, 'ServiceUnavailable', 'The catalogs are not loaded yet');
  }
  const sources = visible.map((source) => ({ ...source.metadata, priority: source.spec.priority ?? 0, source }));
  return rankSources({ sources, namespace: namespace ?? '' }, undefined)
    .flatMap(({ source }) =>
      [...(store.heldFor(source)?.catalog.packages.values() ?? [])].map((owner) => ({ source, owner })),
    )
    .filter(({ owner }) => usableChannels(owner).length > 0)
    .sort((a, b) => compareText(a.owner.name, b.owner.name));
}

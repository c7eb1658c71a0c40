// Which cluster an object belongs to. The UUID tells, since a resource that is made again on its volumes has another UID.
import type { CacheReader } from '@ballast/framework';
import { CLUSTER_KINDS, type OpenSearchCluster } from '../api/cluster.ts';
import type { OpenSearchObject } from '../api/objects.ts';

/** It is `undefined` while a cluster that may be the same one has no UUID yet. An object that is not pinned takes any. */
export function isPinnedTo(
  { status }: OpenSearchObject,
  cluster: OpenSearchCluster,
  cache: CacheReader,
): boolean | undefined {
  const { metadata } = cluster;
  // A cluster that has moved between the two groups is still the same one.
  const uids = [
    metadata.uid,
    metadata.annotations?.['opensearch.org/source-uid'],
    cache.get(CLUSTER_KINDS[1], metadata)?.metadata.uid,
  ];
  if (!status?.managedCluster || uids.includes(status.managedCluster)) return true;
  if (!status.clusterUUID) return false;
  return cluster.status?.clusterUUID ? cluster.status.clusterUUID === status.clusterUUID : undefined;
}

/** Not by the reference, which may have been changed. */
export function pinnedCluster(object: OpenSearchObject, cache: CacheReader): OpenSearchCluster | undefined {
  const all = CLUSTER_KINDS.flatMap((kind) => cache.list(kind, { namespace: object.metadata.namespace }));
  return all.find((cluster) => object.status?.managedCluster && isPinnedTo(object, cluster, cache));
}

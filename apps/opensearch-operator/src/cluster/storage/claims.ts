// Volumes grow whatever the cluster's health, since a full disk is when that is needed most.
import { type CacheReader, hasStatus } from '@ballast/framework';
import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import type { NodePool } from '../../api/cluster-spec.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { claimName, podNames } from '../../model/names.ts';
import { bytesOf, diskSizeOf, type EffectiveSpec, storageOf } from '../../model/spec.ts';

/** A pool's claims are found by name, since those that the original made have other labels. */
export function claimsOf(cluster: EffectiveSpec, pool: NodePool, cache: CacheReader): PersistentVolumeClaim[] {
  const names = storageOf(pool) === 'pvc' ? podNames(cluster, pool).map(claimName) : [];
  return names.flatMap((name) => cache.get(PersistentVolumeClaim, { namespace: cluster.namespace, name }) ?? []);
}

/** Kubernetes resizes only a claim that is bound. */
function tooSmall(cluster: EffectiveSpec, pool: NodePool, cache: CacheReader): PersistentVolumeClaim[] {
  const wanted = bytesOf(diskSizeOf(pool));
  return claimsOf(cluster, pool, cache).filter(
    ({ spec, status }) => status?.phase === 'Bound' && bytesOf(spec?.resources?.requests?.storage) < wanted,
  );
}

const requestOf = (pool: NodePool): object => ({ spec: { resources: { requests: { storage: diskSizeOf(pool) } } } });

/**
 * Why a pool's volumes cannot grow to its size. A dry run asks the API server, so we need no RBAC for classes or
 * quotas.
 */
export async function expansionRefusal(pool: NodePool, context: ClusterContext): Promise<string | undefined> {
  const { cluster, cache, client } = context;
  try {
    for (const { metadata } of tooSmall(cluster, pool, cache))
      await client.patch(PersistentVolumeClaim, metadata, requestOf(pool), { dryRun: true });
    return undefined;
  } catch (error) {
    if (!hasStatus(error, 403, 422)) throw error;
    return error.message;
  }
}

/** Asks for the new size, and says which claims do not have it yet. */
export async function expandClaims({ cluster, cache, client, event }: ClusterContext): Promise<string[]> {
  const progress: string[] = [];
  for (const pool of cluster.nodePools) {
    for (const { metadata } of tooSmall(cluster, pool, cache)) {
      await client.patch(PersistentVolumeClaim, metadata, requestOf(pool));
      event('Normal', 'ExpandingVolume', `Claim ${metadata.name} is growing to ${diskSizeOf(pool)}`);
    }
    for (const { metadata, status } of claimsOf(cluster, pool, cache)) {
      const size = status?.capacity?.storage;
      const note = status?.conditions?.find(({ message }) => message)?.message;
      if (size && bytesOf(size) < bytesOf(diskSizeOf(pool)))
        progress.push(`${metadata.name} has ${size} of ${diskSizeOf(pool)}${note ? ` (${note})` : ''}`);
    }
  }
  return progress;
}

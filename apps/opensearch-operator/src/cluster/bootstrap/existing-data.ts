// Whether some cluster has been on the volumes. Founding a second one there would strand the data of the first.
import { PersistentVolumeClaim, type Pod } from '@ballast/framework/kinds';
import { isReachable } from '../../client/client.ts';
import { hasJoined } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { identityIn } from '../../model/identity.ts';
import { containerStatusOf, dataVolumeOf } from '../../model/live.ts';
import { claimName, clusterOf, identityName, poolOf, setName, wantedPods } from '../../model/names.ts';
import { hasVolumes } from '../../model/spec.ts';
import { EMPTY_VOLUME } from '../render/prepare-container.ts';

export interface ExistingData {
  /** Whether a pool, a data claim of one, or a record exists. */
  exists: boolean;
  /** Data claims of this cluster that no pool of the spec would mount, and that are not known to have been drained. */
  orphanedClaims: string[];
}

/** Claims are read live, since a stale "none" would found a second cluster. The pools' own are found by name. */
export async function existingDataOf(context: ClusterContext): Promise<ExistingData> {
  const { resource, cluster, live, identity, configMap } = context;
  if (resource.status?.initialized || live.sets.length > 0 || identity) return { exists: true, orphanedClaims: [] };
  const prefixes = cluster.nodePools.map((pool) => claimName(setName(cluster, pool)));
  const claims = await context.client.list(PersistentVolumeClaim, { namespace: cluster.namespace });
  if (claims.some(({ metadata }) => prefixes.includes(metadata.name.replace(/-\d+$/, ''))))
    return { exists: true, orphanedClaims: [] };
  const recorded = identityIn(await configMap(identityName(cluster)))?.pools.map(({ component }) => component);
  const orphanedClaims = claims.filter((claim) => {
    const pool = poolOf(claim);
    return (
      pool &&
      clusterOf(claim) === cluster.name &&
      !claim.metadata.deletionTimestamp &&
      (recorded?.includes(pool) ?? true)
    );
  });
  return { exists: false, orphanedClaims: orphanedClaims.map(({ metadata }) => metadata.name) };
}

function startedEmpty({ spec, status }: Pod): boolean {
  const reports = status?.initContainerStatuses?.map(({ state }) => state?.terminated?.message?.trim());
  return dataVolumeOf(spec)?.emptyDir !== undefined || (reports?.includes(EMPTY_VOLUME) ?? false);
}

/** Whether no node has any data: each began on an empty volume, is in its first run, and says that it has never joined. */
export async function areNodesEmpty({
  resource,
  cluster,
  live: { pods },
  identity,
  opensearch,
  observation,
}: ClusterContext): Promise<boolean> {
  // Volumes that held the cluster are empty only by accident, and a host's folder may just be on another host.
  const isAccident = resource.status?.initialized
    ? hasVolumes(cluster)
    : identity?.pools.some(({ persistence }) => persistence?.hostPath);
  if (observation || isAccident) return false;
  const isNew = (pod: Pod): boolean =>
    isReachable(pod) && startedEmpty(pod) && containerStatusOf(pod)?.restartCount === 0;
  if (!pods.every(isNew) || !wantedPods(cluster).every((name) => pods.some(({ metadata }) => metadata.name === name)))
    return false;
  return (await Promise.all(pods.map((pod) => hasJoined(opensearch, pod)))).every((answer) => answer === false);
}

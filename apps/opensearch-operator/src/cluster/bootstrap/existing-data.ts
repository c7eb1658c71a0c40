// Whether the volumes already hold a cluster. Bootstrapping a second one there would strand the data of the first.
import { PersistentVolumeClaim, type Pod } from '@ballast/framework/kinds';
import { isReachable } from '../../client/client.ts';
import { hasJoined } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { identityIn } from '../../model/identity.ts';
import { containerStatusOf, dataVolumeOf } from '../../model/live.ts';
import { claimName, clusterOf, identityName, nameOf, poolOf, setName, wantedPods } from '../../model/names.ts';
import { hasVolumes } from '../../model/spec.ts';
import { EMPTY_VOLUME } from '../render/prepare-container.ts';
import type { BootstrapFacts } from './decide.ts';

type ExistingData = Pick<BootstrapFacts, 'hasExistingData' | 'orphanedClaims'>;

/** Claims are listed live: a stale cache that shows none would bootstrap a second cluster. */
export async function existingDataOf(context: ClusterContext): Promise<ExistingData> {
  const { resource, cluster, live, identity, configMap, client } = context;
  if (resource.status?.initialized || live.sets.length > 0 || identity) return { hasExistingData: true };
  const prefixes = cluster.nodePools.map((pool) => claimName(setName(cluster, pool)));
  const claims = await client.list(PersistentVolumeClaim, { namespace: cluster.namespace });
  if (claims.some((claim) => prefixes.includes(nameOf(claim).replace(/-\d+$/, '')))) return { hasExistingData: true };
  const recorded = identityIn(await configMap(identityName(cluster)))?.pools.map(({ component }) => component);
  const ours = claims.filter((claim) => clusterOf(claim) === cluster.name && !claim.metadata.deletionTimestamp);
  // A pool that is missing from the record was drained before it was removed.
  const mayHoldData = (pool: string | undefined): unknown => pool && (recorded?.includes(pool) ?? true);
  return { hasExistingData: false, orphanedClaims: ours.filter((claim) => mayHoldData(poolOf(claim))).map(nameOf) };
}

/** The init container reports an empty volume in its termination message, its only channel to the pod's status. */
function startedEmpty({ spec, status }: Pod): boolean {
  const reports = status?.initContainerStatuses?.map(({ state }) => state?.terminated?.message?.trim());
  return dataVolumeOf(spec)?.emptyDir !== undefined || (reports?.includes(EMPTY_VOLUME) ?? false);
}

/** Whether no node has any data: each began on an empty volume, is in its first run, and says that it has never joined. */
export async function areNodesEmpty(context: ClusterContext): Promise<boolean> {
  const { resource, cluster, live, identity, opensearch, observation } = context;
  // If a volume that held the cluster looks empty, it may be mounted wrongly or on another host. The data may come back.
  const mayComeBack = resource.status?.initialized
    ? hasVolumes(cluster)
    : identity?.pools.some(({ persistence }) => persistence?.hostPath);
  if (observation || mayComeBack) return false;
  const isNew = (pod: Pod): boolean =>
    isReachable(pod) && startedEmpty(pod) && containerStatusOf(pod)?.restartCount === 0;
  const names = live.pods.map(nameOf);
  if (!live.pods.every(isNew) || !wantedPods(cluster).every((name) => names.includes(name))) return false;
  return (await Promise.all(live.pods.map((pod) => hasJoined(opensearch, pod)))).every((answer) => answer === false);
}

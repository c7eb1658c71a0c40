import { type Draft, jsonHash, type KubeObject } from '@ballast/framework';
import { PersistentVolumeClaim, Pod } from '@ballast/framework/kinds';
import type { Observation } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { bootstrapClaimName, bootstrapPodName, podNames } from '../../model/names.ts';
import { isManagerPool } from '../../model/roles.ts';
import { hasVolumes, storageOf } from '../../model/spec.ts';
import { belongsTo } from '../adoption/reconcile.ts';
import { bootstrapClaimOf, bootstrapPodOf } from '../render/workloads.ts';
import { forgetIdentity } from '../storage/identity.ts';
import { type BootstrapFacts, type BootstrapStep, type Membership, nextBootstrapStep } from './decide.ts';
import { areNodesEmpty, existingDataOf } from './existing-data.ts';

/** On the pod and on the claim. Neither can be edited, so one made from a spec that has since been corrected is replaced. */
const SPEC_HASH = 'ballast.dev/bootstrap-spec';

/** Takes the next step of founding the cluster, and returns it. */
export async function reconcileBootstrap(context: ClusterContext): Promise<BootstrapStep> {
  const { cluster, opensearch, resource } = context;
  if (resource.status?.initialized && (await areNodesEmpty(context))) return recoverEmptyDirs(context);
  const voting = '/_cluster/voting_config_exclusions';
  const { apply, cache, client, status } = context;
  const { namespace } = cluster;
  // Once the cluster has formed, the names are free, and whatever has them is about to be deleted.
  const own = <T extends KubeObject>(object: T | undefined): T | undefined =>
    object && belongsTo(cluster.name, object) ? object : undefined;
  const claim = own(cache.get(PersistentVolumeClaim, { namespace, name: bootstrapClaimName(cluster) }));
  const pod = own(cache.get(Pod, { namespace, name: bootstrapPodName(cluster) }));
  const facts = await factsOf(context, claim, pod);
  const step = nextBootstrapStep(facts);
  if (!facts.recordedUuid && (step.action === 'createClaim' || facts.claim === 'present'))
    await forgetIdentity(context);
  switch (step.action) {
    case 'createClaim':
      await createClaim(context);
      break;
    case 'startPod':
      await apply(Pod, hashed(bootstrapPodOf(cluster)));
      break;
    case 'excludePod':
      // It succeeds for an unknown name too, so the next pass confirms it.
      await opensearch.call(`${voting}?node_names=${bootstrapPodName(cluster)}&timeout=8s`, { method: 'POST' });
      break;
    case 'recordUuid':
      status.set({ clusterUUID: step.uuid, initialized: true });
      await status.save();
      context.event('Normal', 'Initialized', `The nodes formed cluster ${step.uuid}`);
      break;
    case 'deletePod':
      if (pod) await client.delete(Pod, pod.metadata);
      break;
    case 'clearExclusions':
      await opensearch.call(`${voting}?wait_for_removal=false`, { method: 'DELETE' });
      break;
    case 'deleteClaim':
      if (claim) await client.delete(PersistentVolumeClaim, claim.metadata);
      break;
    default:
  }
  return step;
}

async function factsOf(
  context: ClusterContext,
  claim: PersistentVolumeClaim | undefined,
  pod: Pod | undefined,
): Promise<BootstrapFacts> {
  const { cluster, resource, observation } = context;
  const recordedUuid = resource.status?.clusterUUID;
  const existing = recordedUuid ? undefined : await existingDataOf(context);
  return {
    podName: bootstrapPodName(cluster),
    managers: cluster.nodePools.filter(isManagerPool).flatMap((pool) => podNames(cluster, pool)),
    recordedUuid,
    membership: observation && membershipOf(observation),
    hasExistingData: existing?.exists ?? false,
    orphanedClaims: existing?.orphanedClaims,
    areNodesEmpty: !recordedUuid && !claim && (await areNodesEmpty(context)),
    claim:
      claim && presenceOf(claim) === 'present' && isStale(claim, existing?.exists, context)
        ? 'stale'
        : presenceOf(claim),
    pod: pod && presenceOf(pod) === 'present' && isBroken(pod, context) ? 'failed' : presenceOf(pod),
  };
}

function hashed<D extends Draft>(draft: D): D {
  return {
    ...draft,
    metadata: { ...draft.metadata, annotations: { ...draft.metadata.annotations, [SPEC_HASH]: jsonHash(draft) } },
  };
}

/** It may hold the only vote, so it outlives the resource as the data claims do. */
async function createClaim({ cluster, apply }: ClusterContext): Promise<void> {
  await apply(PersistentVolumeClaim, hashed(bootstrapClaimOf(cluster)), { owned: !hasVolumes(cluster) });
}

/** A claim that could not be bound and has been corrected, or that an earlier resource left and whose pools' volumes have gone. */
function isStale(
  { metadata, status }: PersistentVolumeClaim,
  hasExistingData: boolean | undefined,
  { cluster, resource }: ClusterContext,
): boolean {
  const hash = metadata.annotations?.[SPEC_HASH];
  if (status?.phase === 'Pending' && hash && hash !== jsonHash(bootstrapClaimOf(cluster))) return true;
  const isLeftOver = (metadata.creationTimestamp ?? '') < (resource.metadata.creationTimestamp ?? '');
  return isLeftOver && hasExistingData === false && cluster.nodePools.every((pool) => storageOf(pool) !== 'hostPath');
}

function isBroken({ metadata, status }: Pod, { cluster }: ClusterContext): boolean {
  const hashes = [cluster, { ...cluster, templateFormat: 1 as const }].map((one) => jsonHash(bootstrapPodOf(one)));
  return status?.phase === 'Failed' || !hashes.includes(metadata.annotations?.[SPEC_HASH] ?? '');
}

function presenceOf(object: KubeObject | undefined): 'absent' | 'present' | 'deleting' {
  if (!object) return 'absent';
  return object.metadata.deletionTimestamp ? 'deleting' : 'present';
}

function membershipOf({ uuid, members, voters, nonVoters }: Observation): Membership {
  const nameOf = (id: string): string => members.find((member) => member.id === id)?.name ?? id;
  return {
    uuid,
    nodes: members.map(({ name }) => name),
    managers: members.filter(({ isManager, isSilent }) => isManager && !isSilent).map(({ name }) => name),
    voters: voters.map(nameOf),
    excluded: nonVoters,
  };
}

async function recoverEmptyDirs(context: ClusterContext): Promise<BootstrapStep> {
  const { status, event } = context;
  await createClaim(context);
  status.set({ clusterUUID: undefined, initialized: false, ledger: undefined, newestVersion: undefined });
  await status.save();
  event(
    'Warning',
    'EmptyDirRecovery',
    'Every pod, and so all data, has been lost. An empty cluster is founded in its place',
  );
  return { action: 'createClaim' };
}

import { type Draft, jsonHash, type Kind, type KubeObject } from '@ballast/framework';
import { PersistentVolumeClaim, Pod } from '@ballast/framework/kinds';
import type { Observation } from '../../client/observe.ts';
import { clearVotingExclusions, excludeVoters } from '../../client/voting.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { bootstrapClaimName, bootstrapPodName, podNames } from '../../model/names.ts';
import { isManagerPool } from '../../model/roles.ts';
import { hasVolumes, storageOf } from '../../model/spec.ts';
import { belongsTo } from '../adoption/ownership.ts';
import { bootstrapClaimOf, bootstrapPodOf } from '../render/workloads.ts';
import { forgetIdentity } from '../storage/identity.ts';
import { type BootstrapFacts, type BootstrapStep, type Membership, nextBootstrapStep } from './decide.ts';
import { areNodesEmpty, existingDataOf } from './existing-data.ts';

/** On the bootstrap pod and claim. Neither can be edited, so one that was made from an earlier spec is replaced. */
const SPEC_HASH = 'ballast.dev/bootstrap-spec';

/** Takes the next step of bootstrap, and returns it. */
export async function reconcileBootstrap(context: ClusterContext): Promise<BootstrapStep> {
  const { cluster, opensearch, resource, apply, cache, client, status } = context;
  if (resource.status?.initialized && (await areNodesEmpty(context))) return recoverEmptyDirs(context);
  // After bootstrap these names are free for users, and the clean-up must not delete their pod or claim.
  const own = <T extends KubeObject>(kind: Kind<T>, name: string): T | undefined => {
    const object = cache.get(kind, { namespace: cluster.namespace, name });
    return object && belongsTo(cluster.name, object) ? object : undefined;
  };
  const [claim, pod] = [own(PersistentVolumeClaim, bootstrapClaimName(cluster)), own(Pod, bootstrapPodName(cluster))];
  const facts = await factsOf(context, claim, pod);
  const step = nextBootstrapStep(facts);
  const { action } = step;
  if (!facts.recordedUuid && (action === 'createClaim' || facts.claim === 'present')) await forgetIdentity(context);
  if (action === 'createClaim') await createClaim(context);
  if (action === 'startPod') await apply(Pod, withSpecHash(bootstrapPodOf(cluster)));
  if (action === 'excludePod') await excludeVoters(opensearch, [facts.podName]);
  if (action === 'recordUuid') {
    status.set({ clusterUUID: step.uuid, initialized: true });
    await status.save();
    context.event('Normal', 'Initialized', `The nodes formed cluster ${step.uuid}`);
  }
  if (action === 'deletePod' && pod) await client.delete(Pod, pod.metadata);
  if (action === 'clearExclusions') await clearVotingExclusions(opensearch);
  // The claim may hold the only vote. It goes only once the managers hold all votes, or if it is an earlier cluster's.
  if (action === 'deleteClaim' && claim) await client.delete(PersistentVolumeClaim, claim.metadata);
  return step;
}

async function factsOf(context: ClusterContext, claim?: PersistentVolumeClaim, pod?: Pod): Promise<BootstrapFacts> {
  const { cluster, resource, observation } = context;
  const recordedUuid = resource.status?.clusterUUID;
  const existing = recordedUuid ? undefined : await existingDataOf(context);
  return {
    ...existing,
    podName: bootstrapPodName(cluster),
    managers: cluster.nodePools.filter(isManagerPool).flatMap((pool) => podNames(cluster, pool)),
    recordedUuid,
    membership: observation && membershipOf(observation),
    areNodesEmpty: !recordedUuid && !claim && (await areNodesEmpty(context)),
    claim:
      claim && presenceOf(claim) === 'present' && isStaleClaim(claim, existing?.hasExistingData, context)
        ? 'stale'
        : presenceOf(claim),
    pod: pod && presenceOf(pod) === 'present' && mustReplace(pod, context) ? 'failed' : presenceOf(pod),
  };
}

function withSpecHash<D extends Draft>(draft: D): D {
  const annotations = { ...draft.metadata.annotations, [SPEC_HASH]: jsonHash(draft) };
  return { ...draft, metadata: { ...draft.metadata, annotations } };
}

/** The claim may hold the only vote. So, like the data claims, it has no owner and outlives the resource. */
async function createClaim({ cluster, apply }: ClusterContext): Promise<void> {
  await apply(PersistentVolumeClaim, withSpecHash(bootstrapClaimOf(cluster)), { owned: !hasVolumes(cluster) });
}

/**
 * Whether the bootstrap claim is safe to replace: it was never bound and its spec has been corrected, or an earlier
 * resource left it and the pools' volumes have gone. Any other may hold the only vote.
 */
export function isStaleClaim(
  claim: PersistentVolumeClaim,
  hasData: boolean | undefined,
  context: ClusterContext,
): boolean {
  const [{ metadata, status }, { cluster, resource }] = [claim, context];
  const hash = metadata.annotations?.[SPEC_HASH];
  if (status?.phase === 'Pending' && hash && hash !== jsonHash(bootstrapClaimOf(cluster))) return true;
  const isLeftOver = (metadata.creationTimestamp ?? '') < (resource.metadata.creationTimestamp ?? '');
  return isLeftOver && hasData === false && cluster.nodePools.every((pool) => storageOf(pool) !== 'hostPath');
}

function mustReplace({ metadata, status }: Pod, { cluster }: ClusterContext): boolean {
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

/** The only case in which a cluster is bootstrapped twice: all of its pods were on emptyDirs, and all have been lost. */
async function recoverEmptyDirs(context: ClusterContext): Promise<BootstrapStep> {
  const { status, event } = context;
  await createClaim(context);
  status.set({ clusterUUID: undefined, initialized: false, ledger: undefined, newestVersion: undefined });
  await status.save();
  event('Warning', 'EmptyDirRecovery', 'Every pod, and so all data, has been lost. An empty cluster takes its place');
  return { action: 'createClaim' };
}

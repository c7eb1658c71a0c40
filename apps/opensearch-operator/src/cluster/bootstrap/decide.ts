// The next step of bootstrap, as a pure function. The bootstrap claim is the only marker that bootstrap is under way:
// it is created before any pool and deleted last, so the operator may be killed between any two steps.

/** What OpenSearch says of itself. */
export interface Membership {
  uuid: string;
  /** The names of the nodes that have joined. */
  nodes: string[];
  /** The names of the nodes that have joined, and may vote. */
  managers: string[];
  /** The names of the voters. One that has left the cluster appears by its id. */
  voters: string[];
  /** The names that are excluded from voting. */
  excluded: string[];
}

export interface BootstrapFacts {
  podName: string;
  /** The manager nodes that the spec asks for. */
  managers: string[];
  recordedUuid: string | undefined;
  /** Whether a pool or a data claim exists, which means that some cluster has been here. */
  hasExistingData?: boolean;
  /** Whether every node has shown that it has no data. */
  areNodesEmpty?: boolean;
  /** This cluster's data claims that no pool of the spec would mount, and that are not known to have been drained. */
  orphanedClaims?: string[];
  /** A `stale` claim holds no wanted data, and must be replaced. */
  claim: 'absent' | 'present' | 'stale' | 'deleting';
  pod: 'absent' | 'present' | 'failed' | 'deleting';
  /** `undefined` when OpenSearch does not answer, or has no elected manager. */
  membership: Membership | undefined;
}

export type BootstrapStep =
  | { action: 'createClaim' | 'startPod' | 'excludePod' | 'deletePod' | 'clearExclusions' | 'deleteClaim' | 'done' }
  | { action: 'recordUuid'; uuid: string }
  /** With `holdsPools`, no pool may be created yet. */
  | { action: 'wait'; why: string; holdsPools?: true };

export function nextBootstrapStep(facts: BootstrapFacts): BootstrapStep {
  if (facts.recordedUuid) return cleanUp(facts);
  const { claim, pod, hasExistingData, orphanedClaims = [], membership } = facts;
  if (claim === 'stale') return { action: pod === 'present' || pod === 'failed' ? 'deletePod' : 'deleteClaim' };
  // A deleted claim lasts as long as its pod, which may hold the only vote. So the handover goes on.
  if (claim === 'present' || (claim === 'deleting' && hasExistingData && pod !== 'absent')) return handOver(facts);
  if (orphanedClaims.length > 0) {
    const why = `The claims ${orphanedClaims.join(', ')} hold an earlier cluster of this name. Give its pools their old names again, and rename them once it is Ready; or delete those claims to start empty`;
    return { action: 'wait', why, holdsPools: true };
  }
  if (claim === 'absent' && (!hasExistingData || facts.areNodesEmpty)) return { action: 'createClaim' };
  if (!hasExistingData)
    return { action: 'wait', why: 'Waiting for an earlier bootstrap claim to go', holdsPools: true };
  // Old volumes hold a cluster already, and a bootstrap pod would start a second, empty one.
  return membership
    ? { action: 'recordUuid', uuid: membership.uuid }
    : wait('the nodes to elect a manager from their volumes. That takes most of the managers that the cluster had');
}

/** Runs the bootstrap pod until the pools' managers hold all the votes. */
function handOver({ pod, podName, managers, membership }: BootstrapFacts): BootstrapStep {
  // The node's identity is on the claim, so a replacement pod is the same node, with the same vote.
  if (pod === 'failed') return { action: 'deletePod' };
  if (pod === 'absent') return { action: 'startPod' };
  if (!membership) return wait('the bootstrap pod to form the cluster');
  const { uuid, nodes, voters, excluded } = membership;
  const successors = membership.managers.filter((name) => name !== podName);
  // Once the UUID is recorded the pod never starts again. If it still had a vote then, the quorum could be lost for good.
  const isHandedOver = voters.length > 0 && voters.every((voter) => successors.includes(voter));
  // The pod need not be a member: old volumes may have elected a manager of their own.
  if (isHandedOver) return excluded.includes(podName) ? { action: 'recordUuid', uuid } : { action: 'excludePod' };
  // A majority will do. The others may not fit until the bootstrap pod has gone, or ever.
  if (successors.length * 2 <= managers.length)
    return wait(`${managers.filter((name) => !nodes.includes(name)).join(', ')} to join`);
  if (excluded.includes(podName)) return wait('the managers to take over the vote');
  return nodes.includes(podName) ? { action: 'excludePod' } : wait('the bootstrap pod to rejoin');
}

/** Exclusions are cleared only once the pod has left, or it could get its vote back and take the quorum with it. */
function cleanUp({ claim, pod, podName, membership }: BootstrapFacts): BootstrapStep {
  if (pod === 'present' || pod === 'failed') return { action: 'deletePod' };
  if (claim !== 'present' && claim !== 'stale' && !membership?.excluded.includes(podName)) return { action: 'done' };
  if (pod === 'deleting' || !membership || membership.nodes.includes(podName))
    return wait('the bootstrap pod to leave');
  return { action: membership.excluded.includes(podName) ? 'clearExclusions' : 'deleteClaim' };
}

function wait(what: string): BootstrapStep {
  return { action: 'wait', why: `Waiting for ${what}` };
}

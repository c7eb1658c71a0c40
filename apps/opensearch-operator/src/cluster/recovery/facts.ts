// What both recoveries know of the nodes.
import { abridge } from '@ballast/framework';
import { isStarted, type Observation, type ShardCopy } from '../../client/observe.ts';

/** A machine that has been away for long. Only a user can say that it is gone for good. */
export interface Loss {
  machine: string;
  /** Such as "has been deleted". */
  why: string;
  /** When it stopped being ready, if its Node still exists. */
  since?: number;
}

export interface NodeFacts {
  name: string;
  isManager: boolean;
  /** Whether its disk has a vote or shards, and so belongs to one cluster. */
  hasState: boolean;
  /** Whether its pool keeps its data on claims. */
  usesClaim: boolean;
  claim?: { name: string; uid: string; isBound: boolean; isDeleting: boolean };
  pod?: {
    uid: string;
    resourceVersion?: string;
    isScheduled: boolean;
    isTerminating: boolean;
    hasRun: boolean;
    /** Its machine is not ready, so its status may be out of date. */
    isCutOff: boolean;
  };
  /** Set if its data is tied to such a machine. */
  loss?: Loss;
  /** Set if only its pod is, and its volume can move. */
  stranded?: Loss;
}

/** What a request is bound to: the claim, or the pod whose own disk has the data. */
export const volumeUidOf = ({ usesClaim, claim, pod }: NodeFacts): string | undefined => (usesClaim ? claim : pod)?.uid;

/** The indices with a shard that is not started on a node that answers and stays. A lost disk may have its only copy. */
export function indicesAtRisk(
  { members }: Pick<Observation, 'members'>,
  copies: readonly ShardCopy[],
  leaving: readonly string[],
): string[] {
  const safe = new Set(
    members.filter(({ name, isSilent }) => !isSilent && !leaving.includes(name)).map(({ name }) => name),
  );
  const isSafe = (copy: ShardCopy): boolean => copy.isNew === true || (isStarted(copy) && safe.has(copy.node ?? ''));
  const served = new Set(copies.filter(isSafe).map(({ shard }) => shard));
  return [...new Set(copies.filter(({ shard }) => !served.has(shard)).map(({ index }) => index))].sort();
}

const MAX_NAMED = 10;

export function listed(names: readonly string[]): string {
  return abridge(names, MAX_NAMED).join(', ');
}

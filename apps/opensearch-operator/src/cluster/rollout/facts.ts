// What the decision about restarts and removals is made from, and what it gives.
import type { Ledger } from '../../api/cluster.ts';
import type { Allocation, Member, Observation } from '../../client/observe.ts';

export interface PodFacts {
  uid: string;
  resourceVersion?: string;
  isReady: boolean;
  isTerminating: boolean;
  isOutdated: boolean;
  /** Its container has crashed again and again, and is not running now. */
  isCrashLooping: boolean;
  /** Its data goes with it, or may be left behind on another host. */
  isEphemeral: boolean;
  /** Whether its container has ever started. */
  hasRun: boolean;
  /** When its container last started, or else when it was made. */
  since: number;
  /** Set only on evidence that the node has been in no cluster since its container started. Silence is none. */
  hasNeverJoined?: boolean;
  /** Why it does not start, or does not end. */
  trouble?: string;
}

export interface NodeFacts {
  name: string;
  pool: string;
  /** `leaves`: the spec no longer has it. `removed`: nor does its StatefulSet. */
  intent: 'stays' | 'leaves' | 'removed';
  /** By the spec. */
  isManager: boolean;
  /** Higher is hotter. Below zero, its roles hold no shards. */
  tier: number;
  /** Kubernetes restarts it by itself. */
  isRollingUpdate: boolean;
  /** Why the API server would refuse its next pod. */
  refusal?: string;
  pod?: PodFacts;
}

export interface Facts {
  now: number;
  /** By pool, and then highest ordinal first. */
  nodes: NodeFacts[];
  ledger: Ledger;
  /** Whether the cache shows every StatefulSet as its controller has last seen it. */
  isSettled: boolean;
  isBootstrapping: boolean;
  isUpgrade: boolean;
  drainsForRestart: boolean;
  skippedRules: string[];
  cluster?: Observation & Allocation;
}

export type Observed = Facts & Required<Pick<Facts, 'cluster'>>;

export type Step =
  | { action: 'deletePod'; node: string; uid: string; resourceVersion?: string }
  | { action: 'shrink'; pool: string; node: string }
  | { action: 'excludeVoters'; names: string[]; ids: string[] }
  | { action: 'clearVoters' };

/** The rule that keeps a node from being restarted or removed, and why. */
export interface Hold {
  node: string;
  rule: string;
  why: string;
}

export interface Decision {
  /** What should be in force in OpenSearch. A step is given only once what it needs was seen in force. */
  ledger: Ledger;
  step?: Step;
  hold?: Hold;
}

export function memberOf({ name }: NodeFacts, { cluster }: Facts): Member | undefined {
  return cluster?.members.find((member) => member.name === name);
}

/** An outdated member counts though it is not ready: its probe may be just what is being corrected. */
export function isHealthy(node: NodeFacts, facts: Facts): boolean {
  const { pod } = node;
  const answers = memberOf(node, facts)?.isSilent === false;
  return pod !== undefined && !pod.isTerminating && (pod.isReady || pod.isOutdated) && answers;
}

export function needsRestart({ intent, pod }: NodeFacts): boolean {
  return intent === 'stays' && pod?.isOutdated === true && !pod.isTerminating;
}

/** Says what a node that is not healthy is doing. */
export function describeWait({ name, pod }: NodeFacts): string {
  return pod?.trouble ?? `waiting for ${name} to ${pod?.isTerminating ? 'stop' : 'start and join'}`;
}

/** Says which member does not answer, if any. The cluster still counts on its shards and its vote, so nothing may go. */
export function describeUnresponsive({ cluster, nodes }: Facts): string | undefined {
  const isStopping = (name: string): boolean => nodes.some((node) => node.name === name && node.pod?.isTerminating);
  const silent = cluster?.members.find(({ name, isSilent }) => isSilent && !isStopping(name));
  return silent && `${silent.name} is in the cluster, but does not answer. It may be paused or overloaded`;
}

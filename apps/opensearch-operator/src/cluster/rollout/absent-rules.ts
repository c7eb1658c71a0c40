// Outdated pods that the cluster does not list. One may be broken by the very change that is being taken back, and must
// be replaced. Or it may be paused or cut off, with a vote or the only copy of a shard, and must be left alone.
import type { Ledger } from '../../api/cluster.ts';
import { shardAtRisk } from './drain.ts';
import {
  type Decision,
  describeUnresponsive,
  describeWait,
  type Facts,
  type Hold,
  isHealthy,
  memberOf,
  type NodeFacts,
  type PodFacts,
} from './facts.ts';

type Absent = NodeFacts & { pod: PodFacts };
type Rule = (node: Absent, facts: Facts) => string | false | undefined;

/** How long a node may take from its start to joining. */
const JOIN_MS = 60_000;
/** How long a node that has dropped out is given to come back. */
const REJOIN_MS = 5 * 60_000;

export const NO_ANSWER = { rule: 'ClusterAnswers', why: 'OpenSearch does not answer, or has no elected manager' };

/** Whatever the cluster would say, such a pod holds no vote and serves no shard now. */
const isProvablyDown = ({ hasRun, isCrashLooping }: PodFacts): boolean => !hasRun || isCrashLooping;

function describeRisk({ name }: Absent, { cluster, ...facts }: Facts): string | undefined {
  const shard = cluster && shardAtRisk(name, { ...facts, cluster });
  return shard && `shard ${shard} is started on no other node, and may be on its disk`;
}

/** This holds for a crash-looping pod too, since its disk goes with it. */
const DISK_RULES: Record<string, Rule> = {
  Drained(node, facts) {
    if (!node.pod.isEphemeral || !node.pod.hasRun) return false;
    const why = facts.cluster ? describeRisk(node, facts) : 'OpenSearch does not say which shards are on its disk';
    return why && `${why}. To give that data up, delete the pod yourself`;
  },
};

export const ABSENT_RULES: Record<string, Rule> = {
  ...DISK_RULES,
  NodesAnswer: (_, facts) => describeUnresponsive(facts),
  ClusterAnswers: ({ pod }, { cluster }) => !cluster && !pod.hasNeverJoined && NO_ANSWER.why,
  OneAtATime(node, facts) {
    const isRestarting = (other: NodeFacts): boolean => {
      const { pod } = other;
      if (!pod || pod.isTerminating) return other.intent !== 'leaves';
      return !isHealthy(other, facts) && !isProvablyDown(pod) && facts.now - pod.since < JOIN_MS;
    };
    const other = facts.nodes.find((one) => one.name !== node.name && isRestarting(one));
    return other && describeWait(other);
  },
  LastCopy: (node, facts) => !node.pod.hasNeverJoined && describeRisk(node, facts),
  Rejoined({ pod }, { now, ledger, cluster }) {
    if (pod.hasNeverJoined) return now - pod.since < JOIN_MS && 'it may still join';
    const since = ledger.outside?.uid === pod.uid ? ledger.outside.since : now;
    const why = 'it runs outside the cluster, and may be paused or cut off. It has five minutes to rejoin';
    return cluster && now - since < REJOIN_MS && why;
  },
};

function objectionTo(node: Absent, facts: Facts): Hold | undefined {
  for (const [rule, check] of Object.entries(isProvablyDown(node.pod) ? DISK_RULES : ABSENT_RULES)) {
    const why = !facts.skippedRules.includes(rule) && check(node, facts);
    if (why) return { node: node.name, rule, why };
  }
  return undefined;
}

/** Replaces the next such pod, or says what holds the first. */
export function planAbsent(facts: Facts): Omit<Decision, 'ledger'> & Pick<Ledger, 'outside'> {
  const { nodes, cluster, ledger, now } = facts;
  const absent = nodes.filter(
    (node): node is Absent =>
      node.pod?.isOutdated === true && !node.pod.isTerminating && !node.isRollingUpdate && !memberOf(node, facts),
  );
  const timed = cluster && absent.find(({ pod }) => !isProvablyDown(pod) && !pod.hasNeverJoined)?.pod.uid;
  const outside = timed ? { uid: timed, since: ledger.outside?.uid === timed ? ledger.outside.since : now } : undefined;
  const verdicts = absent.map((node) => ({ node, hold: objectionTo(node, facts) }));
  const next = verdicts.find(({ hold }) => !hold)?.node;
  if (!next) return { outside, hold: verdicts[0]?.hold };
  // The cache may be late. A pod that has started since it was read must not be deleted as one that never ran.
  const { uid, resourceVersion } = next.pod;
  return { outside, step: { action: 'deletePod', node: next.name, uid, resourceVersion } };
}

// The next step of a restart, an upgrade or a scale-down, as a pure function. It remembers no progress: the ledger says
// only which settings are the operator's, so the operator may be killed between any two calls.
import type { Ledger } from '../../api/cluster.ts';
import { NO_ANSWER, planAbsent } from './absent-rules.ts';
import {
  type Decision,
  describeUnresponsive,
  type Facts,
  isHealthy,
  memberOf,
  needsRestart,
  type NodeFacts,
  type Observed,
} from './facts.ts';
import { planRemoval } from './removal.ts';
import { planRestart } from './restart.ts';

/** Replicas are held back for at most this long while a node restarts. */
const LIMIT_MS = 10 * 60_000;

export function decide(facts: Facts): Decision {
  const { cluster } = facts;
  if (!facts.isSettled) return { ledger: facts.ledger };
  const { outside, step, hold } = planAbsent(facts);
  const ledger = { ...facts.ledger, outside };
  if (step || facts.isBootstrapping) return { ledger, step, hold };
  // A change of settings would also wait for the silent node, and status with it.
  const silence = !facts.skippedRules.includes('NodesAnswer') && describeUnresponsive(facts);
  if (cluster && !silence) {
    const decision = decideObserved({ ...facts, cluster });
    return { ledger: { ...decision.ledger, outside }, step: decision.step, hold: hold ?? decision.hold };
  }
  const waiting = facts.nodes.find((node) => node.intent === 'leaves' || needsRestart(node));
  const cause = silence ? { rule: 'NodesAnswer', why: silence } : NO_ANSWER;
  return { ledger, hold: hold ?? (waiting && { node: waiting.name, ...cause }) };
}

function decideObserved(facts: Observed): Decision {
  const kept = stillNeeded(facts);
  const old = facts.ledger;
  const planned = plan(facts);
  // What the last departure used is given back before the next begins, so that shards can recover in between.
  const isReturning =
    old.limit !== undefined && facts.nodes.every(({ pod }) => pod?.uid !== old.limit?.uid || pod?.isTerminating);
  const excluded = [...new Set([...(planned.ledger.excluded ?? []), ...(kept.excluded ?? [])])].sort();
  const ledger: Ledger = {
    ...planned.ledger,
    limit: isReturning ? kept.limit : planned.ledger.limit,
    excluded: excluded.length > 0 ? excluded : undefined,
    voting: planned.ledger.voting ?? kept.voting,
  };
  const step =
    isReturning && planned.step?.action === 'deletePod' && !facts.skippedRules.includes('OneAtATime')
      ? undefined
      : planned.step;
  if (!old.voting || ledger.voting || facts.cluster.nonVoters.length === 0) return { ledger, step, hold: planned.hold };
  return { ledger: { ...ledger, voting: true }, step: { action: 'clearVoters' }, hold: planned.hold };
}

/** Nodes that leave are not worth restarting, so removals go first. One that is stuck does not hold up restarts. */
function plan(facts: Observed): Decision {
  const removal = planRemoval(facts);
  if (!removal) return planRestart(facts);
  // A node that is to become a manager needs its restart before it can take over a vote.
  const isWaiting =
    removal.ledger.stuck !== undefined || (removal.hold?.rule === 'VoteHandedOver' && !removal.ledger.voting);
  if (!isWaiting) return removal;
  const restart = planRestart({
    ...facts,
    drainsForRestart: false,
    nodes: facts.nodes.map(exceptEphemeral),
    ledger: { ...facts.ledger, excluded: undefined },
  });
  return {
    ledger: { ...removal.ledger, limit: restart.ledger.limit, voting: restart.ledger.voting },
    step: restart.step,
    hold: removal.hold,
  };
}

/** Two drains at once could leave shards nowhere to go, so these wait for the removal. */
function exceptEphemeral(node: NodeFacts): NodeFacts {
  return node.pod?.isEphemeral ? { ...node, isRollingUpdate: true } : node;
}

/** What must stay in force for pods that have been told to go, and have not gone or come back yet. */
function stillNeeded(facts: Observed): Ledger {
  const { ledger, nodes, cluster, now } = facts;
  const isGoing = (node: NodeFacts): boolean =>
    node.intent === 'removed' || (node.pod ? node.pod.isTerminating : memberOf(node, facts) !== undefined);
  const going = nodes.filter(isGoing).map(({ name }) => name);
  const restarting = nodes.find(({ name, intent }) => name === ledger.limit?.node && intent === 'stays');
  const isStillRestarting =
    restarting &&
    !isHealthy(restarting, facts) &&
    !restarting.pod?.trouble &&
    now - (ledger.limit?.since ?? 0) < LIMIT_MS;
  return {
    limit: isStillRestarting ? ledger.limit : undefined,
    excluded: ledger.excluded?.filter((name) => going.includes(name)),
    voting: (ledger.voting && cluster.nonVoters.some((name) => going.includes(name))) || undefined,
  };
}

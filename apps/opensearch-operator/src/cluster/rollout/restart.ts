import type { Ledger } from '../../api/cluster.ts';
import { allocationLimit, allocationMode } from './allocation-settings.ts';
import { drain } from './drain.ts';
import { type Decision, firstHold, memberOf, needsRestart, type NodeFacts, type Observed } from './facts.ts';
import { isOrWillBeManager, ORDER_RULES, RESTART_RULES } from './restart-rules.ts';
import { handOverVote } from './voting.ts';

/** Restarts the next healthy pod that is outdated, or prepares for that. */
export function planRestart(facts: Observed): Decision {
  const rank = (node: NodeFacts): number =>
    (memberOf(node, facts)?.isElected ? 300 : 0) +
    (isOrWillBeManager(node, facts) ? (node.tier < 0 ? 200 : 100) : 0) +
    node.tier;
  const due = facts.nodes
    .filter((node) => needsRestart(node) && !node.isExempt && memberOf(node, facts))
    .sort((a, b) => rank(a) - rank(b));
  // A node whose drain has begun stays first, or its own moving shards would hold it back and undo the drain. It loses
  // that place only to an order rule, as when it is elected.
  const begun = due.find((node) => facts.ledger.excluded?.includes(node.name) && !firstHold(ORDER_RULES, node, facts));
  const candidates = begun ? [begun] : due;
  const holds = candidates.map((node) => firstHold(RESTART_RULES, node, facts));
  const next = candidates.find((_, index) => !holds[index]);
  if (next) return prepare(next, facts);
  const { excluded, drainSince, stuck } = facts.ledger;
  return { hold: holds[0], ledger: begun ? { excluded, drainSince } : { stuck: due.length > 0 ? stuck : undefined } };
}

function needsDrain(node: NodeFacts, { nodes, cluster, drainsForRestart, skippedRules }: Observed): boolean {
  const hasSomewhereToGo = nodes.some((other) => other !== node && other.intent === 'stays' && other.tier >= 0);
  const isWanted = node.pod?.isEphemeral === true || (drainsForRestart && hasSomewhereToGo);
  const mayHoldShards = node.tier >= 0 || cluster.copies.some((copy) => copy.node === node.name);
  return isWanted && mayHoldShards && !skippedRules.includes('Drained');
}

/** Drains the node, hands over its vote and limits allocation, as far as each is needed. Then it deletes the pod. */
function prepare(node: NodeFacts, facts: Observed): Decision {
  const { name, pod: { uid = '', isEphemeral } = {}, isManager } = node;
  const { cluster, skippedRules, now } = facts;
  const drained = needsDrain(node, facts) ? drain(name, [name], true, facts) : undefined;
  const ledger: Ledger = { ...drained?.ledger };
  if (drained?.why) return { ledger, hold: { node: name, rule: 'Drained', why: drained.why } };

  // This manager comes back without the role, or with an empty disk and so as another node. Its vote would be lost.
  if (memberOf(node, facts)?.isManager && (!isManager || isEphemeral) && !skippedRules.includes('VoteHandedOver')) {
    const { voting, step, why } = handOverVote(node, facts);
    ledger.voting = voting;
    if (why) return { ledger, step, hold: { node: name, rule: 'VoteHandedOver', why } };
  }
  // Replica allocation is paused, or OpenSearch would rebuild this node's shards elsewhere while it restarts.
  if (!isEphemeral && cluster.copies.some((copy) => copy.node === name)) {
    const isOpen = allocationMode(cluster.settings) === 'all';
    const known = facts.ledger.limit?.uid === uid ? facts.ledger.limit : undefined;
    ledger.limit = known ?? (isOpen ? allocationLimit(name, uid, now, cluster.settings) : undefined);
    if (isOpen) return { ledger };
  }
  return { ledger, step: { action: 'deletePod', node: name, uid } };
}

// A healthy pod is restarted only if no rule objects. Status shows the first that does, by its name.
import { allocationMode } from './allocation-settings.ts';
import { lastCopiesOn } from './drain.ts';
import { describeWait, type Hold, isHealthy, memberOf, needsRestart, type NodeFacts, type Observed } from './facts.ts';

type Rule = (node: NodeFacts, facts: Observed) => string | false | undefined;

export const isOrWillBeManager = (node: NodeFacts, facts: Observed): boolean =>
  node.isManager || memberOf(node, facts)?.isManager === true;

export const SAFETY_RULES: Record<string, Rule> = {
  OneAtATime(node, facts) {
    const isAway = (other: NodeFacts): boolean =>
      other.intent === 'stays' ? !isHealthy(other, facts) : other.intent === 'removed';
    const away = facts.nodes.find((other) => other !== node && isAway(other));
    return away && describeWait(away);
  },
  SuccessorAdmitted: ({ refusal }) => refusal && `its next pod would be refused: ${refusal}`,
  NotRed: (_, { cluster }) => cluster.health === 'red' && 'health is red. See _cluster/allocation/explain',
  ShardsSettled(node, { cluster, ledger }) {
    if (cluster.health === 'green') return false;
    const mode = allocationMode(cluster.settings);
    if (mode !== 'all' && ledger.limit?.node !== node.name)
      return ledger.limit
        ? 'shards are recovering'
        : `replicas are missing, and cluster.routing.allocation.enable is ${mode}. Remove that setting`;
    return cluster.isBusy && 'shards are recovering';
  },
  LastCopy({ name }, { cluster: { copies, unplaceable } }) {
    const wantsReplica = new Set(copies.filter(({ primary }) => !primary).map(({ shard }) => shard));
    const last = lastCopiesOn(name, copies).find(({ shard }) => wantsReplica.has(shard) && !unplaceable.has(shard));
    return (
      last && `it has the only started copy of shard ${last.shard}. See _cluster/allocation/explain for its replica`
    );
  },
  Quorum(node, facts) {
    const { voters, members } = facts.cluster;
    const id = memberOf(node, facts)?.id ?? '';
    const others = members.filter((member) => member.isManager && member.id !== id);
    const expected = facts.nodes.filter(
      (other) => other.name !== node.name && other.isManager && other.intent === 'stays',
    );
    // With one or two managers no quorum survives a restart, so there is nothing to wait for.
    if (Math.max(others.length, expected.length) < 2 || !voters.includes(id)) return false;
    return (
      others.filter((member) => voters.includes(member.id)).length * 2 <= voters.length &&
      'the other voters would be no majority'
    );
  },
};

export const ORDER_RULES: Record<string, Rule> = {
  ColdTiersFirst(node, facts) {
    const colder = facts.nodes.find(
      (other) => needsRestart(other) && !isOrWillBeManager(other, facts) && other.tier >= 0 && other.tier < node.tier,
    );
    return facts.isUpgrade && colder && `${colder.name} is in a colder tier, and goes first`;
  },
  ManagersLast(node, facts) {
    const other = facts.nodes.find((one) => needsRestart(one) && !isOrWillBeManager(one, facts));
    return isOrWillBeManager(node, facts) && other && `${other.name} is no manager, and goes first`;
  },
  ElectedLast(node, facts) {
    // A node that is to become a manager may be what the elected one waits for, so all others count.
    const other = facts.nodes.find((one) => one !== node && needsRestart(one));
    return memberOf(node, facts)?.isElected && other && `it is the elected manager, so ${other.name} goes first`;
  },
};

export function objectionTo(
  node: NodeFacts,
  facts: Observed,
  rules = { ...SAFETY_RULES, ...ORDER_RULES },
): Hold | undefined {
  for (const [rule, check] of Object.entries(rules)) {
    const why = !facts.skippedRules.includes(rule) && check(node, facts);
    if (why) return { node: node.name, rule, why };
  }
  return undefined;
}

import type { Ledger } from '../../api/cluster.ts';
import { drain } from './drain.ts';
import {
  type Decision,
  describeUnresponsive,
  describeWait,
  isHealthy,
  memberOf,
  type NodeFacts,
  type Observed,
} from './facts.ts';
import { isOrWillBeManager } from './restart-rules.ts';
import { handOverVote } from './voting.ts';

/** Drains the nodes that the spec no longer has, and removes them one at a time. No annotation skips these checks. */
export function planRemoval(facts: Observed): Decision | undefined {
  const { nodes, ledger: old } = facts;
  const leaving = nodes.filter(({ intent }) => intent === 'leaves');
  const rank = (node: NodeFacts): number => {
    const member = memberOf(node, facts);
    return member ? 1 + Number(member.isManager) + Number(member.isElected) : 0;
  };
  // A StatefulSet can lose only its last pod.
  const [node] = leaving
    .filter((one) => leaving.find(({ pool }) => pool === one.pool) === one)
    .sort((a, b) => rank(a) - rank(b));
  if (!node) return undefined;
  const held = (ledger: Ledger, rule: string, why: string): Decision => ({
    ledger,
    hold: { node: node.name, rule, why },
  });

  const silence = describeUnresponsive(facts);
  const { excluded, drainSince, stuck, voting: wasVoting } = old;
  if (silence) return held({ excluded, drainSince, stuck, voting: wasVoting }, 'NodesAnswer', silence);
  const unhealthy =
    memberOf(node, facts) && nodes.find((other) => other.intent === 'stays' && !isHealthy(other, facts));
  const hasBegun = leaving.some(({ name }) => old.excluded?.includes(name));
  if (unhealthy && !hasBegun) return held({ stuck: old.stuck }, 'NewNodesFirst', describeWait(unhealthy));
  // All leaving nodes are excluded together, or shards would move to the one that goes next.
  const names = leaving.map(({ name }) => name);
  const { ledger, why } = drain(node.name, names, false, facts);
  if (why) return held(ledger, 'Drained', why);
  const away = unhealthy ?? nodes.find(({ intent }) => intent === 'removed');
  if (away) return held(ledger, 'OneAtATime', describeWait(away));
  const shrink = { action: 'shrink', pool: node.pool, node: node.name } as const;
  if (!isOrWillBeManager(node, facts)) return { ledger, step: shrink };
  const { voting, step, why: waiting } = handOverVote(node, facts);
  return waiting
    ? { ...held({ ...ledger, voting }, 'VoteHandedOver', waiting), step }
    : { ledger: { ...ledger, voting }, step: shrink };
}

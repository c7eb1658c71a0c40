import { ABSENT } from '../../client/observe.ts';
import { describeWait, isHealthy, memberOf, type NodeFacts, type Observed, type Step } from './facts.ts';

interface Handover {
  step?: Step;
  /** Why the node's vote is not gone yet. */
  why?: string;
  /** Whether exclusions are, or are about to be, ours. */
  voting?: true;
}

/**
 * Takes a manager out of the voting configuration before it leaves for good. Otherwise its lost vote could end the
 * quorum.
 */
export function handOverVote(node: NodeFacts, facts: Observed): Handover {
  const { voters, nonVoters, members } = facts.cluster;
  const voting = facts.ledger.voting || undefined;
  const successors = otherManagers(node, facts);
  const unhealthy = successors.find((successor) => !isHealthy(successor, facts));
  if (unhealthy) return { voting, why: describeWait(unhealthy) };
  if (!successors.some((successor) => memberOf(successor, facts)?.isManager))
    return { voting, why: 'no other manager can take its vote. Add one' };
  const why = 'the other managers are taking over its vote';
  // OpenSearch allows only ten exclusions, so those of the last node to leave are cleared first.
  if (voting && nonVoters.some((name) => name !== node.name && name !== ABSENT))
    return { voting, why, step: { action: 'clearVoters' } };
  // Every remaining manager has joined, so a voter that is no member is gone for good. It would count against the quorum.
  const lost = voters.filter((id) => !members.some((member) => member.id === id));
  if (!nonVoters.includes(node.name))
    return { voting: true, why, step: { action: 'excludeVoters', names: [node.name], ids: [] } };
  if (lost.length > 0) return { voting: true, why, step: { action: 'excludeVoters', names: [], ids: lost } };
  return { voting: true, why: voters.includes(memberOf(node, facts)?.id ?? '') ? why : undefined };
}

/** The managers that the spec keeps, apart from this node. */
export function otherManagers({ name }: NodeFacts, { nodes }: Observed): NodeFacts[] {
  return nodes.filter((other) => other.intent === 'stays' && other.isManager && other.name !== name);
}

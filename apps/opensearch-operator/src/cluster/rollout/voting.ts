import { ABSENT } from '../../client/observe.ts';
import { describeWait, isHealthy, memberOf, type NodeFacts, type Observed, type Step } from './facts.ts';

export interface Handover {
  step?: Step;
  /** Why the node's vote is not gone yet. */
  why?: string;
  /** Whether exclusions are, or are about to be, ours. */
  voting?: true;
}

/** Takes a manager out of the voting configuration before it goes for good. */
export function handOverVote(node: NodeFacts, facts: Observed): Handover {
  const { voters, nonVoters, members } = facts.cluster;
  const voting = facts.ledger.voting || undefined;
  const successors = facts.nodes.filter(
    (other) => other.intent === 'stays' && other.isManager && other.name !== node.name,
  );
  const unhealthy = successors.find((successor) => !isHealthy(successor, facts));
  if (unhealthy) return { voting, why: describeWait(unhealthy) };
  if (!successors.some((successor) => memberOf(successor, facts)?.isManager))
    return { voting, why: 'no other manager can take its vote. Add one' };
  const why = 'the other managers are taking over its vote';
  // The list holds only ten, so it is emptied between two departures.
  if (voting && nonVoters.some((name) => name !== node.name && name !== ABSENT))
    return { voting, why, step: { action: 'clearVoters' } };
  // Every manager that stays is here, so a voter that is not is gone for good.
  const lost = voters.filter((id) => !members.some((member) => member.id === id));
  if (!nonVoters.includes(node.name))
    return { voting: true, why, step: { action: 'excludeVoters', names: [node.name], ids: [] } };
  if (lost.length > 0) return { voting: true, why, step: { action: 'excludeVoters', names: [], ids: lost } };
  return { voting: true, why: voters.includes(memberOf(node, facts)?.id ?? '') ? why : undefined };
}

// What status says of lost machines and of a lost quorum.
import { type LostNode, type QuorumRecovery, RECOVER_QUORUM, REPLACE_NODES } from '../../api/recovery.ts';
import type { ConditionReason } from '../../context/cluster-context.ts';
import { listed, type NodeFacts } from './facts.ts';
import type { QuorumDecision } from './quorum.ts';
import type { ReplaceStep } from './replace.ts';

/** More would not fit a condition. `status.lostNodes` has them all. */
const MAX_DESCRIBED = 5;
const RUNBOOK = 'docs/opensearch/recovery.md';

/** `steps` has the nodes whose replacement the user has asked for. */
export function describeLosses(
  nodes: readonly NodeFacts[],
  lost: readonly LostNode[],
  steps: ReadonlyMap<string, ReplaceStep>,
): ConditionReason | undefined {
  const lines = nodes.flatMap(({ name, loss, stranded }) => {
    const [entry, step] = [lost.find(({ pod }) => pod === name), steps.get(name)];
    if (stranded)
      return `${name} is on machine ${stranded.machine}, which ${stranded.why}. Its volume can move: turn the machine off, and delete its Node`;
    if (!entry || !loss) return [];
    const what = `${name} has ${entry.claim ? `claim ${entry.claim}` : 'its disk'} on machine ${loss.machine}, which ${loss.why}`;
    if (step)
      return `${what}. ${step.action === 'refuse' ? `It is not replaced: ${step.why}` : 'It is being replaced'}`;
    return `${what}. If that is gone for good, annotate this resource with ${REPLACE_NODES}=${entry.request}`;
  });
  const more = lines.length > MAX_DESCRIBED ? ['status.lostNodes has the others'] : [];
  const isRefused = [...steps.values()].some(({ action }) => action === 'refuse');
  const message = [...lines.slice(0, MAX_DESCRIBED), ...more].join('. ');
  return message ? { reason: isRefused ? 'ReplacementRefused' : 'MachineLost', message } : undefined;
}

export function describeOffer({ record, obstacle }: QuorumDecision): ConditionReason | undefined {
  if (record?.phase !== 'Offered') return undefined;
  const { lost, cancelled, request } = record;
  const names = listed(lost.map(({ pod }) => pod));
  const sentences = [
    'No manager can be elected: half or more of them are on lost machines, or have joined nothing for five minutes',
    names && `The lost machines have the data of ${names}`,
    cancelled && `The last recovery was cancelled: ${cancelled}`,
    obstacle ??
      `Bring them back if you can. If their data is gone for good, read in ${RUNBOOK} what may be lost, and annotate this resource with ${RECOVER_QUORUM}=${request}`,
  ];
  return { reason: 'QuorumLost', message: sentences.filter(Boolean).join('. ') };
}

/** `problem` is why a pod that the phase waits for does not run. */
export function describeRecovery(record: QuorumRecovery | undefined, problem?: string): ConditionReason | undefined {
  const chosen = record?.chosen ?? '';
  const doing: Record<string, string> = {
    Stopping: 'Stopping every node',
    Inspecting: 'Finding the manager with the freshest state',
    Detaching: `Detaching every node but ${chosen} from the old cluster`,
    Bootstrapping: `Making a new cluster from the state of ${chosen}`,
    Starting: 'Deleting the claims that were given up',
    Electing: `Waiting for ${chosen} to start and be elected`,
  };
  const message = doing[record?.phase ?? ''];
  return message ? { reason: 'RecoveringQuorum', message: problem ? `${message}. ${problem}` : message } : undefined;
}

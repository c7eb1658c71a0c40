// What is under way, for the condition Progressing.
import { findCondition, troubleWith } from '@ballast/framework';
import type { Note, Pass } from '../../context/cluster-context.ts';
import { describeSilence, describeWait, type Hold, isHealthy } from '../rollout/facts.ts';
import type { Progress } from '../rollout/reconcile.ts';
import type { Outcome } from './result.ts';

export function activityOf(pass: Pass, { founding, progress, expanding, waits }: Outcome): Note | undefined {
  const trouble =
    progress?.facts.nodes.find(({ pod }) => pod?.trouble)?.pod?.trouble ??
    pass.live.pods.map(troubleWith).find(Boolean);
  if (founding && founding.action !== 'done')
    return {
      reason: 'Bootstrapping',
      message: trouble ?? (founding.action === 'wait' ? founding.why : 'Founding the cluster'),
    };
  const change = progress && changeOf(progress, pass);
  return change ?? (expanding.length > 0 ? { reason: 'ExpandingVolumes', message: expanding.join('; ') } : waits[0]);
}

const describeHold = (hold: Hold | undefined): string =>
  hold ? `. ${hold.node} is held by the rule ${hold.rule}: ${hold.why}` : '';

function changeOf({ facts, hold, ledger }: Progress, { resource }: Pass): Note | undefined {
  const staying = facts.nodes.filter(({ fate }) => fate === 'stays');
  const [leaving, outdated] = [
    facts.nodes.filter(({ fate }) => fate !== 'stays'),
    staying.filter(({ pod }) => pod?.isOutdated),
  ];
  const detail = describeHold(hold);
  if (leaving.length > 0) {
    const trouble = leaving.find(({ pod }) => pod?.trouble);
    return {
      reason: 'ScalingDown',
      message: `Removing ${leaving.map(({ name }) => name).join(', ')}${detail || (trouble ? `. ${describeWait(trouble)}` : '')}`,
    };
  }
  const earlier = findCondition(resource, 'Progressing');
  const wasRolling = earlier?.status === 'True' && ['Upgrading', 'RollingRestart'].includes(earlier.reason ?? '');
  const reason = facts.isUpgrade || (wasRolling && earlier.reason === 'Upgrading') ? 'Upgrading' : 'RollingRestart';
  if (outdated.length > 0)
    return { reason, message: `${staying.length - outdated.length} of ${staying.length} pods are up to date${detail}` };
  const last = staying.find((node) => !node.pod?.isReady || (facts.cluster && !isHealthy(node, facts)));
  if (wasRolling && last)
    return { reason, message: `The last pod is restarting: ${describeSilence(facts) ?? describeWait(last)}` };
  if (ledger.limit ?? ledger.excluded ?? ledger.voting)
    return { reason: wasRolling ? reason : 'Finishing', message: 'Restoring the allocation settings and the votes' };
  return facts.isSettled
    ? undefined
    : { reason: wasRolling ? reason : 'Applying', message: 'Waiting for the StatefulSets to be updated' };
}

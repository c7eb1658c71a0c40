// What is under way, for the condition Progressing.
import { findCondition, troubleWith } from '@ballast/framework';
import type { ClusterContext, ConditionReason } from '../../context/cluster-context.ts';
import { describeUnresponsive, describeWait, type Hold, isHealthy } from '../rollout/facts.ts';
import type { Rollout } from '../rollout/reconcile.ts';
import type { ReconcileResult } from './result.ts';

export function progressingOf(
  context: ClusterContext,
  { bootstrap, progress, expanding, waits }: ReconcileResult,
): ConditionReason | undefined {
  const trouble =
    progress?.facts.nodes.find(({ pod }) => pod?.trouble)?.pod?.trouble ??
    context.live.pods.map(troubleWith).find(Boolean);
  if (bootstrap && bootstrap.action !== 'done')
    return {
      reason: 'Bootstrapping',
      message: trouble ?? (bootstrap.action === 'wait' ? bootstrap.why : 'Founding the cluster'),
    };
  const change = progress && changeOf(progress, context);
  return change ?? (expanding.length > 0 ? { reason: 'ExpandingVolumes', message: expanding.join('; ') } : waits[0]);
}

const describeHold = (hold: Hold | undefined): string =>
  hold ? `. ${hold.node} is held by the rule ${hold.rule}: ${hold.why}` : '';

function changeOf({ facts, hold, ledger }: Rollout, { resource }: ClusterContext): ConditionReason | undefined {
  const staying = facts.nodes.filter(({ intent }) => intent === 'stays');
  const [leaving, outdated] = [
    facts.nodes.filter(({ intent }) => intent !== 'stays'),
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
    return { reason, message: `The last pod is restarting: ${describeUnresponsive(facts) ?? describeWait(last)}` };
  if (ledger.limit ?? ledger.excluded ?? ledger.voting)
    return { reason: wasRolling ? reason : 'Finishing', message: 'Restoring the allocation settings and the votes' };
  return facts.isSettled
    ? undefined
    : { reason: wasRolling ? reason : 'Applying', message: 'Waiting for the StatefulSets to be updated' };
}

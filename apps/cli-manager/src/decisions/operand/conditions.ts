import { type ConditionUpdate, rolloutOf, describePodProblem } from '@ballast/framework';
import type { Deployment, Pod } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';

const reasonIf = (bad: boolean, reason: string): string => (bad ? reason : 'AsExpected');

/** The CliManager's Available, Progressing and Degraded. */
export function healthConditions(deployment: Deployment, pods: readonly Pod[]): ConditionUpdate[] {
  const { state, message } = rolloutOf(deployment);
  const replicaFailure = deployment.status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
  const podFailure = replicaFailure ?? pods.map(describePodProblem).sort().find(Boolean);
  const down = !deployment.status?.readyReplicas;
  const rolling = state === 'progressing';
  const degraded = state === 'stalled' || podFailure !== undefined;
  const reason = reasonIf(degraded, podFailure ? 'PodFailing' : 'RolloutStalled');
  return [
    { type: 'Available', status: !down, reason: reasonIf(down, 'NoReadyPod'), message },
    { type: 'Progressing', status: rolling, reason: reasonIf(rolling, 'RollingOut'), message },
    { type: 'Degraded', status: degraded, reason, message: podFailure ?? message },
  ];
}

/** `unknown` lists the overrides that have no effect. */
export function upgradeableCondition({ spec }: CliManager, unknown: readonly string[]): ConditionUpdate {
  const isOverridden = Object.keys(spec.unsupportedConfigOverrides ?? {}).length > 0;
  const blocked = isOverridden && spec.managementState !== 'Force';
  const notes = unknown.length > 0 ? [`These overrides have no effect: ${unknown.join(', ')}.`] : [];
  if (blocked)
    notes.unshift('Remove spec.unsupportedConfigOverrides before an upgrade, or set spec.managementState to Force.');
  const reason = reasonIf(blocked, 'UnsupportedConfigOverridesSet');
  return { type: 'Upgradeable', status: !blocked, reason, message: notes.join(' ') };
}

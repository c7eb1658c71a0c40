import { rolloutOf, troubleWith } from '@ballast/framework';
import { type Deployment, Pod } from '@ballast/framework/kinds';
import manifest from '../../package.json' with { type: 'json' };
import type { CliManager } from '../api/cli-manager.ts';
import { OPERAND_PODS } from '../api/names.ts';
import type { Context } from './context.ts';
import { GRANTED } from './outside-grants.ts';

const reasonIf = (bad: boolean, reason: string): string => (bad ? reason : 'AsExpected');

export function reportHealth(deployment: Deployment, { cache, status }: Context): void {
  const { state, message } = rolloutOf(deployment);
  const readyReplicas = deployment.status?.readyReplicas ?? 0;
  const pods = cache.list(Pod, { ...OPERAND_PODS, namespace: deployment.metadata.namespace });
  const refusal = deployment.status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
  const trouble = refusal ?? pods.map(troubleWith).sort().find(Boolean);
  const [down, rolling, degraded] = [
    readyReplicas === 0,
    state === 'progressing',
    state === 'stalled' || trouble !== undefined,
  ];
  status.set({ readyReplicas, ...(state === 'complete' && { version: manifest.version }) });
  status.condition({ type: 'Available', status: !down, reason: reasonIf(down, 'NoReadyPod'), message });
  status.condition({ type: 'Progressing', status: rolling, reason: reasonIf(rolling, 'RollingOut'), message });
  const reason = reasonIf(degraded, trouble ? 'PodFailing' : 'RolloutStalled');
  status.condition({ type: 'Degraded', status: degraded, reason, message: trouble ?? message });
}

/** `unknown` lists the overrides that have no effect. */
export function reportUpgradeable({ spec }: CliManager, unknown: readonly string[], { status }: Context): void {
  const isOverridden = Object.keys(spec.unsupportedConfigOverrides ?? {}).length > 0;
  const blocked = isOverridden && spec.managementState !== 'Force';
  const message = [
    ...(blocked
      ? ['Remove spec.unsupportedConfigOverrides before an upgrade, or set spec.managementState to Force.']
      : []),
    ...(unknown.length > 0 ? [`These overrides have no effect: ${unknown.join(', ')}.`] : []),
  ].join(' ');
  status.condition({
    type: 'Upgradeable',
    status: !blocked,
    reason: reasonIf(blocked, 'UnsupportedConfigOverridesSet'),
    message,
  });
}

export function reportUnmanaged({ status }: Context): void {
  status.condition({ type: 'Available', status: 'Unknown', reason: 'Unmanaged', message: 'The operand is left alone' });
  // Nothing would bring these up to date.
  for (const type of ['Progressing', 'Degraded', 'Upgradeable', GRANTED]) status.removeCondition(type);
}

export function reportRemoved({ status }: Context): void {
  status.set({ readyReplicas: 0, generations: undefined, indexURL: undefined, version: undefined });
  for (const type of ['Available', 'Progressing', 'Degraded'])
    status.condition({ type, status: false, reason: 'Removed' });
  status.removeCondition('Upgradeable');
}

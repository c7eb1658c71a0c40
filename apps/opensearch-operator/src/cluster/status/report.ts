// Writes status. A message stays the same for as long as its cause does, so that an idle cluster causes no writes.
import { isPodReady, messageOf } from '@ballast/framework';
import type { OpenSearchCluster } from '../../api/cluster.ts';
import { versionsIn } from '../../client/observe.ts';
import type { ClusterContext, ConditionReason, Context } from '../../context/cluster-context.ts';
import { liveOf } from '../../model/live.ts';
import { poolOf } from '../../model/names.ts';
import { compareVersions } from '../../model/versions.ts';
import { reportEvictions } from '../disruption/status.ts';
import { newestVersionOf, unconfirmedStartOf } from '../validation/upgrade-checks.ts';
import { conditionsOf, specHashOf } from './conditions.ts';
import type { ReconcileResult } from './result.ts';
import { securedOf } from './secured.ts';

export async function report(context: ClusterContext, result: ReconcileResult): Promise<void> {
  const { resource, status } = context;
  const { notices } = result;
  const { conditions, warnings, activity } = conditionsOf(context, result);
  const secured = await securedOf(context, result);
  for (const condition of [...conditions, { type: 'Secured', ...secured }]) status.condition(condition);
  status.flag(
    'FieldsIgnored',
    notices.length > 0 ? { reason: 'NoEffect', message: `${notices.join('. ')}.` } : undefined,
  );
  reportEvictions(result, context);
  for (const warning of [...warnings, secured.status === false && secured])
    if (warning) warnOnce(resource, warning, context);
  reportFields(context, result, activity);
}

/** For a reconcile that threw before it could report. The earlier conditions may be false by now, so they are replaced. */
export function reportFailure(resource: OpenSearchCluster, error: unknown, context: Context): void {
  const failure = { reason: 'ReconcileFailed', message: messageOf(error) };
  const { phase = 'PENDING', componentsStatus = [] } = resource.status ?? {};
  warnOnce(resource, failure, context);
  context.status.set({ phase, componentsStatus, health: 'unknown' });
  context.status.condition({ type: 'Ready', status: false, ...failure });
  context.status.condition({ type: 'Degraded', status: true, ...failure });
  context.status.condition({ type: 'Available', status: 'Unknown', ...failure });
}

function warnOnce({ status }: OpenSearchCluster, { reason, message }: ConditionReason, { event }: Context): void {
  if (!status?.conditions?.some((condition) => condition.reason === reason && condition.message === message))
    event('Warning', reason, message);
}

/** The original operator's status fields, and those that later reconciles read. */
function reportFields(context: ClusterContext, result: ReconcileResult, activity?: ConditionReason): void {
  const { cluster, resource, observation } = context;
  const { status } = resource;
  const [oldest] = versionsIn(observation).sort(compareVersions);
  const { reason = '', message = '' } = activity ?? {};
  const { sets, pods } = liveOf(cluster, context.cache);
  const isWhole = reason !== 'Upgrading' && observation?.members.every(({ isSilent }) => !isSilent);
  const isApplied = result.isApplied || (result.hold === 'AwaitingAdoption' && !status?.appliedSpec);
  context.status.set({
    phase: reason === 'Upgrading' ? 'UPGRADING' : sets.length > 0 || pods.some(poolOf) ? 'RUNNING' : 'PENDING',
    health: observation?.health ?? 'unknown',
    availableNodes: pods.filter((pod) => isPodReady(pod) && poolOf(pod)).length,
    componentsStatus: componentsOf(resource, reason, message),
    started: unconfirmedStartOf(context),
    ...(oldest && { newestVersion: newestVersionOf(context), version: isWhole ? oldest : (status?.version ?? oldest) }),
    ...(isApplied && { appliedSpec: specHashOf(resource) }),
  });
}

const COMPONENTS: Record<string, { component: string; status: string }> = {
  Upgrading: { component: 'Upgrader', status: 'Upgrading' },
  RollingRestart: { component: 'RollingRestart', status: 'InProgress' },
  ScalingDown: { component: 'Scaler', status: 'Running' },
};

function componentsOf({ status }: OpenSearchCluster, reason: string, description: string): Record<string, string>[] {
  const restart = status?.componentsStatus?.find((one) => one.component === 'RollingRestart');
  const finished = [{ component: 'RollingRestart', status: 'Finished' }];
  if (!COMPONENTS[reason]) return restart ? finished : [];
  // A finished restart outlasts other work, or it would depend on whether that work was ever reported.
  const hasFinished = restart?.status === 'Finished' && reason !== 'RollingRestart';
  return [{ ...COMPONENTS[reason], description }, ...(hasFinished ? finished : [])];
}

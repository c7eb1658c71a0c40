// Status. It comes from what runs. Its messages stay the same for as long as their cause does, so that it is not rewritten.
import { findCondition, isPodReady, jsonHash, messageOf, troubleWith } from '@ballast/framework';
import { ADOPT, isPaused, type OpenSearchCluster } from '../../api/cluster.ts';
import { versionsIn } from '../../client/observe.ts';
import type { ClusterContext, ConditionReason, Context } from '../../context/cluster-context.ts';
import { isClaimDeleted, isOutdated, liveOf } from '../../model/live.ts';
import { poolOf, wantedPods } from '../../model/names.ts';
import { compareVersions } from '../../model/versions.ts';
import { newestVersionOf, unconfirmedStartOf } from '../validation/upgrade-checks.ts';
import { progressingOf } from './progressing.ts';
import type { ReconcileResult } from './result.ts';
import { securedOf } from './secured.ts';

const HOLDS = {
  Paused: 'The operator changes nothing until the annotation is removed',
  AwaitingAdoption: `The original operator made these pods, and taking over restarts each once. See \`opensearch-operator plan\`, and then annotate this resource with ${ADOPT}=true`,
};
/** How long a pod may take to come and join before it counts as missing. */
const START_MS = 5 * 60_000;
const AS_EXPECTED = { reason: 'AsExpected', message: '' };

const hashOf = ({ spec }: OpenSearchCluster): string => jsonHash(spec).slice(0, 16);

export async function report(context: ClusterContext, result: ReconcileResult): Promise<void> {
  const { cluster, resource } = context;
  const { hold, refusal, failures, notices, userBudgets } = result;
  const [outage, activity, absence] = [
    outageOf(context),
    progressingOf(context, result),
    missingNodesOf(context, result),
  ];
  const held = hold && { reason: hold, message: HOLDS[hold] };
  const set = (
    type: string,
    note: ConditionReason | undefined,
    whenNoted: boolean,
    otherwise: ConditionReason,
  ): void => {
    const { reason, message } = note ?? otherwise;
    context.status.condition({ type, status: (note !== undefined) === whenNoted, reason, message });
  };
  const mention = (type: string, note: ConditionReason | false): void =>
    note ? context.status.condition({ type, status: true, ...note }) : context.status.removeCondition(type);

  const formed = { reason: 'ClusterFormed', message: `All ${wantedPods(cluster).length} nodes have joined` };
  const uuidChange = outage?.reason === 'ClusterUUIDChanged' ? outage : undefined;
  const pending =
    held && isPending(context)
      ? { ...held, message: `The pods may not run this spec yet. ${held.message}` }
      : undefined;
  const mismatch = activity || pending ? undefined : mismatchOf(context);
  set(
    'Ready',
    [uuidChange, refusal, failures[0], pending, activity, absence, outage, mismatch].find(Boolean),
    false,
    formed,
  );
  set('Available', outage, false, {
    reason: 'Answering',
    message: 'A manager is elected, and every primary shard is assigned',
  });
  set('Progressing', activity, true, held ?? AS_EXPECTED);
  const harm = resource.status?.initialized ? [outage, isNodeOverdue(context) ? absence : undefined] : [];
  set(
    'Degraded',
    [uuidChange, refusal, troubleOf(result), deletedClaimsOf(context), ...harm, mismatch].find(Boolean),
    true,
    AS_EXPECTED,
  );
  const secured = await securedOf(context, result);
  context.status.condition({ type: 'Secured', ...secured });
  mention('FieldsIgnored', notices.length > 0 && { reason: 'NoEffect', message: `${notices.join('. ')}.` });
  if (userBudgets) {
    const message = `Evictions are governed by PodDisruptionBudget ${userBudgets.join(', ')}. The operator keeps none of its own for the pools that this selects, so health does not hold their evictions back`;
    mention('BudgetYielded', userBudgets.length > 0 && { reason: 'OtherBudgetSelectsPods', message });
  }
  for (const note of [refusal, uuidChange, held, secured.status === false && secured])
    if (note) warnOnce(resource, note, context);
  reportFields(context, result, activity);
}

/** For a pass that ended before it could report. What status said before is no longer known to be true. */
export function reportFailure(resource: OpenSearchCluster, error: unknown, context: Context): void {
  const note = { reason: 'ReconcileFailed', message: messageOf(error) };
  const { phase = 'PENDING', componentsStatus = [] } = resource.status ?? {};
  warnOnce(resource, note, context);
  context.status.set({ phase, componentsStatus, health: 'unknown' });
  context.status.condition({ type: 'Ready', status: false, ...note });
  context.status.condition({ type: 'Degraded', status: true, ...note });
  context.status.condition({ type: 'Available', status: 'Unknown', ...note });
}

function warnOnce({ status }: OpenSearchCluster, { reason, message }: ConditionReason, { event }: Context): void {
  if (!status?.conditions?.some((condition) => condition.reason === reason && condition.message === message))
    event('Warning', reason, message);
}

/** Whether the spec has been edited since it was last acted on, or some pod has yet to restart for it. */
function isPending({ resource, live: { sets, pods } }: ClusterContext): boolean {
  // The original has applied the spec that is first seen. Behind a pause, nobody knows.
  const assumed = isPaused(resource) ? undefined : hashOf(resource);
  const isBehind = pods.some((pod) => sets.some((set) => poolOf(set) === poolOf(pod) && isOutdated(pod, set)));
  return isBehind || (resource.status?.appliedSpec ?? assumed) !== hashOf(resource);
}

function troubleOf({ failures, full }: ReconcileResult): ConditionReason | undefined {
  if (failures[0]) return { reason: failures[0].reason, message: failures.map(({ message }) => message).join(' ') };
  const message = `The disks of ${full.join(', ')} are filling. Raise the bounds in autoscaling`;
  return full.length > 0 ? { reason: 'AutoscalingLimit', message } : undefined;
}

function deletedClaimsOf({ live, cache }: ClusterContext): ConditionReason | undefined {
  const names = live.pods
    .filter((pod) => poolOf(pod) && isClaimDeleted(pod, cache))
    .map(({ metadata }) => metadata.name);
  const message = `The data claim of ${names.join(', ')} has been deleted, and goes with its pod. Restart that pool, which drains it first`;
  return names.length > 0 ? { reason: 'ClaimDeleted', message } : undefined;
}

function outageOf({ observation, resource, silence }: ClusterContext): ConditionReason | undefined {
  const recorded = resource.status?.clusterUUID;
  if (!observation) return { reason: 'Unreachable', message: silence };
  if (recorded && observation.uuid !== recorded)
    return {
      reason: 'ClusterUUIDChanged',
      message: `The nodes report cluster ${observation.uuid}, not ${recorded}. Check their volumes. To accept it, remove status.clusterUUID`,
    };
  return observation.health === 'red'
    ? { reason: 'HealthRed', message: 'A primary shard is unassigned. See _cluster/allocation/explain' }
    : undefined;
}

function missingNodesOf(
  { cluster, live, observation }: ClusterContext,
  { progress }: ReconcileResult,
): ConditionReason | undefined {
  const wanted = wantedPods(cluster);
  const silent = observation?.members.filter(({ isSilent }) => isSilent).map(({ name }) => name) ?? [];
  const unready = wanted.filter((name) => !live.pods.some((pod) => pod.metadata.name === name && isPodReady(pod)));
  const trouble = progress?.facts.nodes.find(({ pod }) => pod?.trouble)?.pod?.trouble;
  if (silent.length > 0 && !trouble)
    return { reason: 'NodesSilent', message: `${silent.sort().join(', ')} is in the cluster, but does not answer` };
  if (unready.length > 0) return { reason: 'PodsNotReady', message: trouble ?? `Waiting for ${unready.join(', ')}` };
  const outside = wanted.filter((name) => observation?.members.every((member) => member.name !== name));
  return outside.length > 0
    ? { reason: 'NodesMissing', message: `Waiting for ${outside.join(', ')} to join` }
    : undefined;
}

/** Whether a node is away, other than for the usual time of a restart or of its first start. */
function isNodeOverdue({ cluster, resource, live, observation }: ClusterContext): boolean {
  const isOld = (time: string | undefined): boolean => Date.now() - Date.parse(time ?? '') > START_MS;
  const ready = findCondition(resource, 'Ready');
  return wantedPods(cluster).some((name) => {
    const pod = live.pods.find(({ metadata }) => metadata.name === name);
    const member = observation?.members.find((one) => one.name === name);
    if (!pod) return ready?.reason === 'PodsNotReady' && isOld(ready.lastTransitionTime);
    if (pod.metadata.deletionTimestamp) return isOld(pod.metadata.deletionTimestamp);
    if (member?.isSilent || troubleWith(pod)) return true;
    return isPodReady(pod) ? !member : isOld(pod.metadata.creationTimestamp);
  });
}

function mismatchOf({ cluster: { general }, observation }: ClusterContext): ConditionReason | undefined {
  const others = versionsIn(observation).filter((version) => compareVersions(version, general.version) !== 0);
  const message = `Nodes run ${others.sort().join(', ')}, but spec.general.version is ${general.version}. Make that and spec.general.image agree`;
  return others.length > 0 ? { reason: 'VersionMismatch', message } : undefined;
}

/** The original's own fields, and what later passes rely on. */
function reportFields(
  context: ClusterContext,
  { isApplied, hold }: ReconcileResult,
  activity: ConditionReason | undefined,
): void {
  const { cluster, resource, observation } = context;
  const { status } = resource;
  const [oldest] = versionsIn(observation).sort(compareVersions);
  const { reason = '', message = '' } = activity ?? {};
  const { sets, pods } = liveOf(cluster, context.cache);
  const isWhole = reason !== 'Upgrading' && observation?.members.every(({ isSilent }) => !isSilent);
  context.status.set({
    phase: reason === 'Upgrading' ? 'UPGRADING' : sets.length > 0 || pods.some(poolOf) ? 'RUNNING' : 'PENDING',
    health: observation?.health ?? 'unknown',
    availableNodes: pods.filter((pod) => isPodReady(pod) && poolOf(pod)).length,
    componentsStatus: componentsOf(resource, reason, message),
    started: unconfirmedStartOf(context),
    ...(oldest && { newestVersion: newestVersionOf(context), version: isWhole ? oldest : (status?.version ?? oldest) }),
    ...((isApplied || (hold === 'AwaitingAdoption' && !status?.appliedSpec)) && { appliedSpec: hashOf(resource) }),
  });
}

const COMPONENTS: Record<string, { component: string; status: string }> = {
  Upgrading: { component: 'Upgrader', status: 'Upgrading' },
  RollingRestart: { component: 'RollingRestart', status: 'InProgress' },
  ScalingDown: { component: 'Scaler', status: 'Running' },
};

function componentsOf({ status }: OpenSearchCluster, reason: string, description: string): Record<string, string>[] {
  if (COMPONENTS[reason]) return [{ ...COMPONENTS[reason], description }];
  const hasRestarted = status?.componentsStatus?.some((one) => one.component === 'RollingRestart');
  return hasRestarted ? [{ component: 'RollingRestart', status: 'Finished' }] : [];
}

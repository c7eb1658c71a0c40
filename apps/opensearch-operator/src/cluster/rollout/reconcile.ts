// One step of a restart, an upgrade or a scale-down: gather the facts, call `decide`, and act on the decision.
import { jsonEqual } from '@ballast/framework';
import { StatefulSet } from '@ballast/framework/kinds';
import { type Ledger, skippedRulesOf } from '../../api/cluster.ts';
import type { OpenSearchClient } from '../../client/client.ts';
import { observeAllocation, type Settings } from '../../client/observe.ts';
import { observeZones } from '../../client/observe-zones.ts';
import { observeRunningSnapshots } from '../../client/running-snapshots.ts';
import { clearVotingExclusions, excludeVoters } from '../../client/voting.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { hasOtherVersion, liveOf, setOf } from '../../model/live.ts';
import { ordinalOf, poolOf } from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { admissionError } from './admission.ts';
import { mergeLedgers, settingsChange } from './allocation-settings.ts';
import { decide } from './decide.ts';
import { arePodsAsSeen, deletePod } from './delete-pods.ts';
import { type Decision, type Facts, needsRestart, type NodeFacts, type Step } from './facts.ts';
import { areSettled, nodesOf } from './nodes.ts';
import { cutOffAmong, outdatedOutside, unjoinedAmong } from './outside.ts';
import { isHalfDone, progressOf } from './progress.ts';

export interface Rollout extends Decision {
  facts: Facts;
}

interface RolloutOptions {
  /** No restart or removal begins. Settings that an earlier one changed are still restored. */
  isFrozen: boolean;
  isBootstrapping: boolean;
  /** Pods that must restart although their template is current. */
  stale: readonly string[];
  /** Pods on a cordoned machine that could start on no other. */
  stranded?: readonly string[];
  /** Adds what evictions need to the decision. While it is given, shards and settings are observed. */
  amend?: (decision: Decision, facts: Facts) => Decision;
  /** Called before a pod is stopped. If it returns false, the pod is not stopped in this reconcile. */
  holdEvictions: (rollout: Rollout) => Promise<boolean>;
  /** Called for a node that has been seen empty, just before its StatefulSet shrinks. */
  beforeRemoval?: (node: string, context: ClusterContext) => Promise<void>;
}

const changeBudgetOf = ({ updateStrategy }: EffectiveSpec): number => updateStrategy?.changeBudget?.maxUnavailable ?? 1;

export async function reconcileRollout(context: ClusterContext, options: RolloutOptions): Promise<Rollout> {
  const { kind, resource, cache, status, requeueAfter } = context;
  const facts = await gatherFacts(context, options);
  const planned = facts.cluster || needsDecision(facts) ? decide(facts) : { ledger: facts.ledger };
  const decision = options.amend?.(planned, facts) ?? planned;
  const { ledger, step } = decision;
  const old = cache.get(kind, resource.metadata)?.status?.rollout;
  // A rollout that a refusal has stopped halfway is stuck too.
  const progress =
    options.isFrozen && isHalfDone(context) ? old : await progressOf(old, { ...decision, facts }, context);
  // Stored before the first pod stops. After a crash, nothing else would show that there has been a restart to finish.
  const isReported = resource.status?.componentsStatus?.some(({ status }) => status === 'InProgress');
  if (isRollingRestart(step, facts) && !isReported)
    status.set({ componentsStatus: [{ component: 'RollingRestart', status: 'InProgress' }] });
  const record = async (value: Ledger): Promise<void> => {
    status.set({ ledger: jsonEqual(value, {}) ? undefined : value, rollout: progress });
    await status.save();
  };
  const change = facts.cluster ? settingsChange(facts.cluster.settings, facts.ledger, ledger) : {};
  if (facts.cluster && Object.keys(change).length > 0) {
    // The ledger is stored first. After a crash, a setting that it lacks would pass for a user's, and never be undone.
    await record(mergeLedgers(facts.ledger, ledger));
    await putSettings(context.opensearch, change, facts.cluster.settings);
    requeueAfter(0);
  }
  await record(ledger);
  const rollout = { ...decision, facts };
  if (step && (await mayTake(step, rollout, context, options))) {
    if (step.action === 'shrink') await options.beforeRemoval?.(step.node, context);
    await executeStep(step, context);
    requeueAfter(0);
  }
  return rollout;
}

function isRollingRestart(step: Step | undefined, { nodes, isUpgrade, isBootstrapping }: Facts): boolean {
  const stopsPods = step?.action === 'deletePod' || step?.action === 'deleteWave';
  const isOnlyChange = !isUpgrade && !isBootstrapping && nodes.every(({ intent }) => intent === 'stays');
  return stopsPods && isOnlyChange && nodes.some(({ pod }) => pod?.isOutdated);
}

/** A step that stops a pod comes after evictions are held, and after a last look at the pods. */
async function mayTake(
  step: Step,
  rollout: Rollout,
  context: ClusterContext,
  options: RolloutOptions,
): Promise<boolean> {
  if (step.action === 'clearVoters' || step.action === 'excludeVoters') return true;
  return (await options.holdEvictions(rollout)) && arePodsAsSeen(rollout.facts.nodes, context);
}

function needsDecision({ nodes, ledger }: Pick<Facts, 'nodes' | 'ledger'>): boolean {
  return !jsonEqual(ledger, {}) || nodes.some((node) => node.intent !== 'stays' || needsRestart(node));
}

async function gatherFacts(
  context: ClusterContext,
  { isFrozen, isBootstrapping, stale, stranded, amend }: RolloutOptions,
): Promise<Facts> {
  const { kind, resource, cluster, observation, opensearch, cache } = context;
  const members = observation?.members.map(({ name }) => name);
  const target = isFrozen ? undefined : cluster;
  const ledger = cache.get(kind, resource.metadata)?.status?.ledger ?? {};
  const before = nodesOf(target, liveOf(cluster, cache), { stale, members });
  const isNeeded = amend !== undefined || needsDecision({ nodes: before, ledger });
  const refusals = await refusalsOf(observation ? before : [], context);
  const outside = outdatedOutside(before, context);
  const [unjoined, cutOff] = [await unjoinedAmong(outside, context), await cutOffAmong(outside, context)];
  const { zones, snapshots } = before.some(needsRestart) ? await observeForRestart(context) : {};
  const allocation = isNeeded && observation ? await observeAllocation(opensearch, observation) : undefined;
  // Pods are read last. One that was replaced since the cluster was asked must not be taken for the member of its name.
  const live = liveOf(cluster, cache);
  const nodes = nodesOf(target, live, { stale, members, unjoined, cutOff });
  const isSamePod = ({ name, pod }: NodeFacts): boolean =>
    context.live.pods.find(({ metadata }) => metadata.name === name)?.metadata.uid === pod?.uid;
  const isConsistent = nodes.every(isSamePod) && (isNeeded || !needsDecision({ nodes, ledger }));
  return {
    nodes: nodes.map((node) => ({
      ...node,
      refusal: refusals.get(node.pool),
      isStranded: stranded?.includes(node.name),
    })),
    ledger,
    budget: changeBudgetOf(cluster),
    snapshots,
    isBootstrapping,
    isSettled: isConsistent && (isFrozen || areSettled(live, cluster)),
    isUpgrade: !isFrozen && live.pods.some((pod) => hasOtherVersion(pod, cluster)),
    now: Date.now(),
    drainsForRestart: cluster.general.drainDataNodes === true,
    skippedRules: skippedRulesOf(resource),
    cluster: observation && allocation && { ...observation, ...allocation, zones },
  };
}

async function observeForRestart({
  cluster,
  observation,
  opensearch,
}: ClusterContext): Promise<Pick<Facts, 'snapshots'> & { zones?: Map<string, string> }> {
  if (!observation) return {};
  return {
    zones: changeBudgetOf(cluster) > 1 ? await observeZones(opensearch) : undefined,
    // Failing to read them risks one backup and no data, so it holds no restart up.
    snapshots: await observeRunningSnapshots(opensearch).catch(() => []),
  };
}

/** Why each pool's next pod would be refused. The dry run is made only when a restart may be next. */
async function refusalsOf(nodes: NodeFacts[], context: ClusterContext): Promise<Map<string, string | undefined>> {
  const { cluster, cache, client } = context;
  const refusals = new Map<string, string | undefined>();
  const stopped = nodes.filter(({ intent, pod }) => intent === 'stays' && (!pod || pod.isTerminating));
  if (stopped.length >= changeBudgetOf(cluster)) return refusals;
  for (const set of liveOf(cluster, cache).sets) {
    const pool = poolOf(set) ?? '';
    if (nodes.some((node) => node.pool === pool && needsRestart(node)))
      refusals.set(pool, await admissionError(set, client));
  }
  return refusals;
}

async function putSettings(opensearch: OpenSearchClient, change: object, current: Settings): Promise<void> {
  // Settings that an upgrade has archived make every other update fail.
  const cleared = (settings: object): object =>
    Object.keys(settings).some((key) => key.startsWith('archived.')) ? { 'archived.*': null } : {};
  const body = { persistent: cleared(current.persistent), transient: { ...cleared(current.transient), ...change } };
  await opensearch.call('/_cluster/settings', { method: 'PUT', body, timeoutMs: 35_000 });
  // A flush only shortens the recovery, and goes on if we stop waiting. So its error is ignored, and it is not repeated:
  // OpenSearch waits a minute for a missing primary, in which we would not see the cluster.
  if (Object.values(change).includes('primaries'))
    await opensearch.call('/_flush', { method: 'POST', once: true }).catch(() => {});
}

async function executeStep(step: Step, context: ClusterContext): Promise<void> {
  const { cluster, opensearch, cache, client, event } = context;
  if (step.action === 'clearVoters') await clearVotingExclusions(opensearch);
  if (step.action === 'excludeVoters') await excludeVoters(opensearch, step.names, step.ids);
  if (step.action === 'shrink') {
    const set = setOf(liveOf(cluster, cache), step.pool);
    if (!set) return;
    // If the cache is behind, the preconditions fail the patch. It could otherwise shrink a set that we have not seen.
    const { uid, resourceVersion } = set.metadata;
    const patch = { metadata: { uid, resourceVersion }, spec: { replicas: ordinalOf(step.node) } };
    await client.patch(StatefulSet, set.metadata, patch);
    event('Normal', 'NodeRemoved', `${step.node} holds no shard and no vote, and is removed`);
  }
  if (step.action === 'deletePod') await deletePod(step, context);
  if (step.action === 'deleteWave') for (const pod of step.pods) await deletePod(pod, context);
}

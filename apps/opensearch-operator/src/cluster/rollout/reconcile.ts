// Gathers the facts, has the next step decided, and takes it.
import { jsonEqual } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import { type Ledger, skippedRulesOf } from '../../api/cluster.ts';
import { isReachable } from '../../client/client.ts';
import { hasJoined, observeAllocation, type Settings } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isClaimDeleted, liveOf, versionOf } from '../../model/live.ts';
import { ordinalOf, poolOf } from '../../model/names.ts';
import { compareVersions } from '../../model/versions.ts';
import { admissionError } from './admission.ts';
import { mergeLedgers, settingsChange } from './allocation-settings.ts';
import { decide } from './decide.ts';
import { type Decision, type Facts, needsRestart, type NodeFacts, type Step } from './facts.ts';
import { areSettled, nodesOf } from './nodes.ts';

export interface Rollout extends Decision {
  facts: Facts;
}

export interface RolloutOptions {
  /** Nothing new begins, and only what was borrowed is given back. */
  isFrozen: boolean;
  isBootstrapping: boolean;
  /** Pods that must restart although their template is current. */
  stale: readonly string[];
}

export async function reconcileRollout(context: ClusterContext, options: RolloutOptions): Promise<Rollout> {
  const { status, requeueAfter } = context;
  const facts = await gather(context, options);
  const decision = facts.cluster || needsDecision(facts) ? decide(facts) : { ledger: facts.ledger };
  const { ledger, step } = decision;
  const record = async (value: Ledger): Promise<void> => {
    status.set({ ledger: jsonEqual(value, {}) ? undefined : value });
    await status.save();
  };
  const change = facts.cluster ? settingsChange(facts.cluster.settings, facts.ledger, ledger) : {};
  if (facts.cluster && Object.keys(change).length > 0) {
    await record(mergeLedgers(facts.ledger, ledger));
    await putSettings(context, change, facts.cluster.settings);
    requeueAfter(0);
  }
  await record(ledger);
  if (step) {
    await take(step, context);
    requeueAfter(0);
  }
  return { ...decision, facts };
}

function needsDecision({ nodes, ledger }: Pick<Facts, 'nodes' | 'ledger'>): boolean {
  return !jsonEqual(ledger, {}) || nodes.some((node) => node.intent !== 'stays' || needsRestart(node));
}

async function gather(context: ClusterContext, { isFrozen, isBootstrapping, stale }: RolloutOptions): Promise<Facts> {
  const { resource, cluster, observation, opensearch } = context;
  const members = observation?.members.map(({ name }) => name);
  const read = (unjoined?: string[]): Pick<Facts, 'nodes' | 'isSettled' | 'isUpgrade'> => {
    const live = liveOf(resource.metadata, context.cache);
    const claimDeleted = live.pods
      .filter((pod) => isClaimDeleted(pod, context.cache))
      .map(({ metadata }) => metadata.name);
    return {
      nodes: nodesOf(isFrozen ? undefined : cluster, live, { stale, members, unjoined, claimDeleted }),
      isSettled: isFrozen || areSettled(live.sets, cluster),
      isUpgrade:
        !isFrozen &&
        live.pods.some(
          (pod) => compareVersions(versionOf(pod) ?? cluster.general.version, cluster.general.version) !== 0,
        ),
    };
  };
  const ledger = context.cache.get(context.kind, resource.metadata)?.status?.ledger ?? {};
  const { nodes } = read();
  const isNeeded = needsDecision({ nodes, ledger });
  const refusals = await refusalsOf(observation ? nodes : [], context);
  const unjoined = await unjoinedAmong(nodes, context);
  const allocation = isNeeded && observation ? await observeAllocation(opensearch, observation) : undefined;
  // Pods are read last. One that was replaced since the cluster was asked must not pass for the member of its name.
  const current = read(unjoined);
  const isSamePod = ({ name, pod }: Facts['nodes'][number]): boolean =>
    context.live.pods.find(({ metadata }) => metadata.name === name)?.metadata.uid === pod?.uid;
  return {
    ...current,
    nodes: current.nodes.map((node) => ({ ...node, refusal: refusals.get(node.pool) })),
    ledger,
    isBootstrapping,
    isSettled:
      current.isSettled && current.nodes.every(isSamePod) && (isNeeded || !needsDecision({ ...current, ledger })),
    now: Date.now(),
    drainsForRestart: cluster.general.drainDataNodes === true,
    skippedRules: skippedRulesOf(resource),
    cluster: observation && allocation && { ...observation, ...allocation },
  };
}

/** Asks each running pod that is outdated, and that the cluster does not list, for its own view. */
async function unjoinedAmong(
  nodes: readonly NodeFacts[],
  { live, opensearch, observation }: ClusterContext,
): Promise<string[]> {
  const isAsked = (name: string): boolean =>
    nodes.some((node) => node.name === name && node.pod?.isOutdated) &&
    !observation?.members.some((member) => member.name === name);
  const asked = live.pods.filter((pod) => isReachable(pod) && isAsked(pod.metadata.name));
  const answers = await Promise.all(asked.map((pod) => hasJoined(opensearch, pod)));
  return asked.filter((_, index) => answers[index] === false).map(({ metadata }) => metadata.name);
}

/** By pool. It is asked only when a restart may be next. */
async function refusalsOf(
  nodes: readonly NodeFacts[],
  { cluster, cache, client }: ClusterContext,
): Promise<Map<string, string | undefined>> {
  const refusals = new Map<string, string | undefined>();
  if (nodes.some(({ intent, pod }) => intent === 'stays' && (!pod || pod.isTerminating))) return refusals;
  for (const set of liveOf(cluster, cache).sets) {
    const pool = poolOf(set) ?? '';
    if (nodes.some((node) => node.pool === pool && needsRestart(node)))
      refusals.set(pool, await admissionError(set, client));
  }
  return refusals;
}

async function putSettings(
  { opensearch }: ClusterContext,
  change: Record<string, string | null>,
  { persistent, transient }: Settings,
): Promise<void> {
  // Settings that an upgrade has archived make every other update fail.
  const cleared = (settings: object): object =>
    Object.keys(settings).some((key) => key.startsWith('archived.')) ? { 'archived.*': null } : {};
  const body = { persistent: cleared(persistent), transient: { ...cleared(transient), ...change } };
  await opensearch.call('/_cluster/settings', { method: 'PUT', body, timeoutMs: 35_000 });
  // A flush only shortens the recovery, and some shard is often busy with one of its own.
  if (Object.values(change).includes('primaries'))
    await opensearch.call('/_flush', { method: 'POST', timeoutMs: 60_000 }).catch(() => {});
}

async function take(step: Step, { cluster, opensearch, cache, client, event }: ClusterContext): Promise<void> {
  const { namespace } = cluster;
  const voting = '/_cluster/voting_config_exclusions';
  if (step.action === 'clearVoters') await opensearch.call(`${voting}?wait_for_removal=false`, { method: 'DELETE' });
  if (step.action === 'excludeVoters') {
    const who =
      step.names.length > 0 ? `node_names=${step.names.join()}` : `node_ids=${step.ids.map(encodeURIComponent).join()}`;
    await opensearch.call(`${voting}?${who}&timeout=8s`, { method: 'POST' });
  }
  if (step.action === 'shrink') {
    const set = liveOf(cluster, cache).sets.find((one) => poolOf(one) === step.pool);
    if (!set) return;
    const { uid, resourceVersion } = set.metadata;
    await client.patch(StatefulSet, set.metadata, {
      metadata: { uid, resourceVersion },
      spec: { replicas: ordinalOf(step.node) },
    });
    event('Normal', 'NodeRemoved', `${step.node} holds no shard and no vote, and is removed`);
  }
  if (step.action === 'deletePod') {
    const { node: name, uid, resourceVersion } = step;
    if (await client.delete(Pod, { namespace, name, uid }, { resourceVersion }))
      event('Normal', 'Restarting', `Restarting ${name}`);
  }
}

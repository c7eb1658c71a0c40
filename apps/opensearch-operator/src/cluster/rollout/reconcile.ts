// Gathers the facts, has the next step decided, and takes it.
import { jsonEqual } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import { type Ledger, skippedRulesOf } from '../../api/cluster.ts';
import { isReachable } from '../../client/client.ts';
import { hasJoined, observeAllocation, type Settings } from '../../client/observe.ts';
import type { Pass } from '../../context/cluster-context.ts';
import { isClaimDoomed, liveOf, versionOf } from '../../model/live.ts';
import { ordinalOf, poolOf } from '../../model/names.ts';
import { compareVersions } from '../../model/versions.ts';
import { refusalOfPod } from './admission.ts';
import { claimedBy, settingsChange } from './allocation-settings.ts';
import { decide } from './decide.ts';
import { type Decision, type Facts, isDue, type NodeFacts, type Step } from './facts.ts';
import { areSettled, nodesOf } from './nodes.ts';

export interface Progress extends Decision {
  facts: Facts;
}

export interface Terms {
  /** Nothing new begins, and only what was borrowed is given back. */
  isFrozen: boolean;
  isFounding: boolean;
  /** Pods that must restart although their template is current. */
  stale: readonly string[];
}

export async function advanceChanges(pass: Pass, terms: Terms): Promise<Progress> {
  const { status, requeueAfter } = pass.context;
  const facts = await gather(pass, terms);
  const decision = facts.cluster || needsDecision(facts) ? decide(facts) : { ledger: facts.ledger };
  const { ledger, step } = decision;
  const record = async (value: Ledger): Promise<void> => {
    status.set({ ledger: jsonEqual(value, {}) ? undefined : value });
    await status.save();
  };
  const change = facts.cluster ? settingsChange(facts.cluster.settings, facts.ledger, ledger) : {};
  if (facts.cluster && Object.keys(change).length > 0) {
    await record(claimedBy(facts.ledger, ledger));
    await putSettings(pass, change, facts.cluster.settings);
    requeueAfter(0);
  }
  await record(ledger);
  if (step) {
    await take(step, pass);
    requeueAfter(0);
  }
  return { ...decision, facts };
}

function needsDecision({ nodes, ledger }: Pick<Facts, 'nodes' | 'ledger'>): boolean {
  return !jsonEqual(ledger, {}) || nodes.some((node) => node.fate !== 'stays' || isDue(node));
}

async function gather(pass: Pass, { isFrozen, isFounding, stale }: Terms): Promise<Facts> {
  const { resource, cluster, observation, link, context } = pass;
  const members = observation?.members.map(({ name }) => name);
  const read = (unjoined?: string[]): Pick<Facts, 'nodes' | 'isSettled' | 'isUpgrade'> => {
    const live = liveOf(resource.metadata, context.cache);
    const doomed = live.pods.filter((pod) => isClaimDoomed(pod, context.cache)).map(({ metadata }) => metadata.name);
    return {
      nodes: nodesOf(isFrozen ? undefined : cluster, live, { stale, members, unjoined, doomed }),
      isSettled: isFrozen || areSettled(live.sets, cluster),
      isUpgrade:
        !isFrozen &&
        live.pods.some(
          (pod) => compareVersions(versionOf(pod) ?? cluster.general.version, cluster.general.version) !== 0,
        ),
    };
  };
  const ledger = context.cache.get(pass.kind, resource.metadata)?.status?.ledger ?? {};
  const { nodes } = read();
  const isNeeded = needsDecision({ nodes, ledger });
  const refusals = await refusalsOf(observation ? nodes : [], pass);
  const unjoined = await unjoinedAmong(nodes, pass);
  const allocation = isNeeded && observation ? await observeAllocation(link, observation) : undefined;
  // Pods are read last. One that was replaced since the cluster was asked must not pass for the member of its name.
  const current = read(unjoined);
  const isSamePod = ({ name, pod }: Facts['nodes'][number]): boolean =>
    pass.live.pods.find(({ metadata }) => metadata.name === name)?.metadata.uid === pod?.uid;
  return {
    ...current,
    nodes: current.nodes.map((node) => ({ ...node, refusal: refusals.get(node.pool) })),
    ledger,
    isFounding,
    isSettled:
      current.isSettled && current.nodes.every(isSamePod) && (isNeeded || !needsDecision({ ...current, ledger })),
    now: Date.now(),
    drainsForRestart: cluster.general.drainDataNodes === true,
    skippedRules: skippedRulesOf(resource),
    cluster: observation && allocation && { ...observation, ...allocation },
  };
}

/** Asks each running pod that is outdated, and that the cluster does not list, for its own view. */
async function unjoinedAmong(nodes: readonly NodeFacts[], { live, link, observation }: Pass): Promise<string[]> {
  const isAsked = (name: string): boolean =>
    nodes.some((node) => node.name === name && node.pod?.isOutdated) &&
    !observation?.members.some((member) => member.name === name);
  const asked = live.pods.filter((pod) => isReachable(pod) && isAsked(pod.metadata.name));
  const answers = await Promise.all(asked.map((pod) => hasJoined(link, pod)));
  return asked.filter((_, index) => answers[index] === false).map(({ metadata }) => metadata.name);
}

/** By pool. It is asked only when a restart may be next. */
async function refusalsOf(
  nodes: readonly NodeFacts[],
  { cluster, context }: Pass,
): Promise<Map<string, string | undefined>> {
  const refusals = new Map<string, string | undefined>();
  if (nodes.some(({ fate, pod }) => fate === 'stays' && (!pod || pod.isTerminating))) return refusals;
  for (const set of liveOf(cluster, context.cache).sets) {
    const pool = poolOf(set) ?? '';
    if (nodes.some((node) => node.pool === pool && isDue(node)))
      refusals.set(pool, await refusalOfPod(set, context.client));
  }
  return refusals;
}

async function putSettings(
  { link }: Pass,
  change: Record<string, string | null>,
  { persistent, transient }: Settings,
): Promise<void> {
  // Settings that an upgrade has archived make every other update fail.
  const cleared = (settings: object): object =>
    Object.keys(settings).some((key) => key.startsWith('archived.')) ? { 'archived.*': null } : {};
  const body = { persistent: cleared(persistent), transient: { ...cleared(transient), ...change } };
  await link.call('/_cluster/settings', { method: 'PUT', body, timeoutMs: 35_000 });
  // A flush only shortens the recovery, and some shard is often busy with one of its own.
  if (Object.values(change).includes('primaries'))
    await link.call('/_flush', { method: 'POST', timeoutMs: 60_000 }).catch(() => {});
}

async function take(step: Step, { cluster, link, context }: Pass): Promise<void> {
  const { cache, client, event } = context;
  const { namespace } = cluster;
  const voting = '/_cluster/voting_config_exclusions';
  if (step.action === 'clearVoters') await link.call(`${voting}?wait_for_removal=false`, { method: 'DELETE' });
  if (step.action === 'excludeVoters') {
    const who =
      step.names.length > 0 ? `node_names=${step.names.join()}` : `node_ids=${step.ids.map(encodeURIComponent).join()}`;
    await link.call(`${voting}?${who}&timeout=8s`, { method: 'POST' });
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

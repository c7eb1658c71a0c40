// Reads the StatefulSets, pods, claims and machines into the facts that the recoveries need.
import { PersistentVolumeClaim, type Pod, type StatefulSet } from '@ballast/framework/kinds';
import { isReachable } from '../../client/client.ts';
import { ownViewOf } from '../../client/voting.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isDown, listMachines, type Machine, readMachine, readVolume } from '../../context/machines.ts';
import { containerStatusOf, hasRun, isEvicted, rolesOf } from '../../model/live.ts';
import { claimName, clusterOf, isPodOf, nameOf } from '../../model/names.ts';
import { holdsShards, isManagerPool } from '../../model/roles.ts';
import type { NodeFacts } from './facts.ts';
import { hostsOf, LONG_MS, lossOf, type Placement } from './loss.ts';
import type { View } from './quorum.ts';
import { sizeOf } from './stopped-sets.ts';

export function readNodes(context: ClusterContext): Promise<NodeFacts[]> {
  const { sets, pods } = context.live;
  const byName = new Map(pods.map((pod) => [nameOf(pod), pod]));
  const reads = sets.flatMap((set) => {
    const expected = Array.from({ length: sizeOf(set) }, (_, ordinal) => `${nameOf(set)}-${ordinal}`);
    const names = new Set([...expected, ...[...byName.keys()].filter((name) => isPodOf(set, name))]);
    return [...names].map((name) => readNode(name, set, byName.get(name), context));
  });
  return Promise.all(reads);
}

async function readNode(
  name: string,
  set: StatefulSet,
  pod: Pod | undefined,
  context: ClusterContext,
): Promise<NodeFacts> {
  const { cluster, cache } = context;
  const [roles, usesClaim] = [rolesOf(set.spec?.template), Boolean(set.spec?.volumeClaimTemplates?.length)];
  const ref = { namespace: cluster.namespace, name: claimName(name) };
  const claim = usesClaim ? cache.get(PersistentVolumeClaim, ref) : undefined;
  const machine = pod?.spec?.nodeName;
  const host = machine ? { name: machine, reading: await readMachine(machine, context) } : undefined;
  // A pod that a restart has deleted says nothing of how long its machine has been away.
  const isGivenUp = isEvicted(pod) || wasLost(name, context);
  const isAway = !host || isDown(host.reading);
  const where = isAway && (usesClaim ? await whereIs(claim, context) : { volume: 'own' as const, machines: [] });
  return {
    name,
    usesClaim,
    isManager: isManagerPool(roles),
    hasState: isManagerPool(roles) || holdsShards(roles),
    claim: claim && claimFactsOf(claim),
    pod: pod && podFactsOf(pod, host),
    // Another cluster's claim of the same name is never ours to give up.
    ...(where &&
      (!claim || (clusterOf(claim) ?? cluster.name) === cluster.name) &&
      lossOf({ ...where, host, isGivenUp, now: Date.now() })),
  };
}

const wasLost = (name: string, { resource }: ClusterContext): boolean =>
  resource.status?.lostNodes?.some(({ pod }) => pod === name) ?? false;

function podFactsOf(pod: Pod, host: Placement['host']): NodeFacts['pod'] {
  const { uid, resourceVersion, deletionTimestamp } = pod.metadata;
  return {
    uid,
    resourceVersion,
    isScheduled: host !== undefined,
    isTerminating: deletionTimestamp !== undefined,
    hasRun: hasRun(pod),
    isCutOff: isDown(host?.reading),
  };
}

function claimFactsOf({ metadata: { name, uid, deletionTimestamp }, spec }: PersistentVolumeClaim): NodeFacts['claim'] {
  return { name, uid, isBound: Boolean(spec?.volumeName), isDeleting: deletionTimestamp !== undefined };
}

async function whereIs(
  claim: PersistentVolumeClaim | undefined,
  context: ClusterContext,
): Promise<Pick<Placement, 'volume' | 'machines'>> {
  const name = claim?.status?.phase === 'Pending' ? undefined : claim?.spec?.volumeName;
  const volume = name ? await readVolume(name, context) : undefined;
  const cached = listMachines(context.cache);
  if (cached === 'unknown') return { machines: [] };
  // The cache may lack a machine that has just registered, so those that the volume names are confirmed.
  const hosts = typeof volume === 'object' ? hostsOf(volume) : [];
  const named = await Promise.all(hosts.map((host) => readMachine(host, context)));
  if (named.includes('unknown')) return { machines: [] };
  return { volume, machines: [...named.filter((one): one is Machine => typeof one === 'object'), ...cached] };
}

/** Asks each manager that may run for its own view. That the operator gets no answer proves nothing of an election. */
export async function readViews(
  nodes: readonly NodeFacts[],
  context: ClusterContext,
): Promise<Map<string, View | undefined>> {
  const viewOf = async ({ name, claim, usesClaim }: NodeFacts): Promise<View | undefined> => {
    const pod = context.live.pods.find((one) => nameOf(one) === name);
    if (!pod) return undefined;
    const { running } = containerStatusOf(pod)?.state ?? {};
    if (!running) return usesClaim && !claim?.isBound && isOld(pod.metadata.creationTimestamp) ? 'blank' : 'down';
    // Until the security plugin has read its index, it answers only the admin's certificate.
    const view = isReachable(pod) ? await ownViewOf(await context.connectAsAdmin(), pod) : undefined;
    if (!view) return undefined;
    return view.hasManager ? 'elected' : !view.hasJoined && isOld(running.startedAt) ? 'blank' : 'leaderless';
  };
  const asked = nodes.filter(({ isManager, loss, pod }) => isManager && !loss && !pod?.isCutOff);
  return new Map(await Promise.all(asked.map(async (node) => [node.name, await viewOf(node)] as const)));
}

const isOld = (time: string | undefined): boolean => Date.now() - Date.parse(time ?? '') > LONG_MS;

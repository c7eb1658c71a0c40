// The running pools, and whose budget governs each.
import { matchesSelector } from '@ballast/framework';
import { type Pod, PodDisruptionBudget, type StatefulSet } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isOurs, type Live } from '../../model/live.ts';
import { CLUSTER_LABEL, nameOf, poolOf, setName } from '../../model/names.ts';
import { ownersIn } from '../adoption/ownership.ts';
import { losesData } from '../rollout/nodes.ts';
import type { RunningPool } from './budgets.ts';

export function usersBudgets({ cluster, cache }: ClusterContext): PodDisruptionBudget[] {
  const declared = cluster.nodePools.filter(({ pdb }) => pdb?.enable).map((pool) => `${setName(cluster, pool)}-pdb`);
  const isUsers = (budget: PodDisruptionBudget): boolean =>
    ownersIn(budget, cluster.name).length === 0 || !(isOurs(budget) || declared.includes(nameOf(budget)));
  return cache.list(PodDisruptionBudget, { namespace: cluster.namespace }).filter(isUsers);
}

const podsOf = (set: StatefulSet, { pods }: Live): Pod[] => pods.filter((pod) => poolOf(pod) === poolOf(set));

/** The names of the budgets that select some pod of a pool. */
export function coverOf(set: StatefulSet, live: Live, budgets: readonly PodDisruptionBudget[]): string[] {
  const labels = [set.spec?.template, ...podsOf(set, live)].map((pod) => pod?.metadata?.labels);
  // A namespace may hold hundreds of other clusters' budgets.
  const mayCover = ({ spec }: PodDisruptionBudget): boolean => {
    const cluster = spec?.selector?.matchLabels?.[CLUSTER_LABEL];
    return cluster === undefined || labels.some((one) => one?.[CLUSTER_LABEL] === cluster);
  };
  return budgets
    .filter(mayCover)
    .filter(({ spec: { selector } = {} }) => selector && labels.some((one) => matchesSelector(selector, one)))
    .map(nameOf);
}

export function runningPoolOf(
  set: StatefulSet,
  live: Live,
  theirs: PodDisruptionBudget[],
  { cluster }: ClusterContext,
): RunningPool {
  const [component, next, pods] = [poolOf(set) ?? '', set.spec?.template.spec, podsOf(set, live)];
  return {
    component,
    pdb: cluster.nodePools.find((pool) => pool.component === component)?.pdb,
    isEphemeral:
      pods.some((pod) => live.claimDeleted.includes(nameOf(pod))) ||
      [{ spec: next }, ...pods].some((pod) => losesData(pod, next)),
    isCovered: coverOf(set, live, theirs).length > 0,
  };
}

// Reconciles the PodDisruptionBudgets. They follow the running pools and their health, even while the spec is refused.
import { matchesSelector } from '@ballast/framework';
import { type Pod, PodDisruptionBudget, type StatefulSet } from '@ballast/framework/kinds';
import { observeCopies } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isOurs, liveOf, rolesOf, setOf } from '../../model/live.ts';
import { nameOf, poolOf, setName } from '../../model/names.ts';
import { holdsShards } from '../../model/roles.ts';
import { ownersIn } from '../adoption/ownership.ts';
import { lastCopiesOn } from '../rollout/drain.ts';
import { losesData } from '../rollout/nodes.ts';
import { budgetsOf, type RunningPool } from './budgets.ts';

/** Returns the names of users' budgets that take the place of the operator's. */
export async function reconcileBudgets(context: ClusterContext): Promise<string[]> {
  const { cluster, opensearch, observation, isOtherCluster, cache } = context;
  const live = liveOf(cluster, cache);
  const { sets, pods, claimDeleted } = live;
  // A StatefulSet is missing for a moment while it is recreated. Budgets computed then would leave its pods uncovered.
  if (sets.length === 0 || !sets.every(isOurs) || pods.some((pod) => poolOf(pod) && !setOf(live, poolOf(pod))))
    return [];
  const isGreen =
    !isOtherCluster && observation?.health === 'green' && !observation.members.some((one) => one.isSilent);
  const declared = cluster.nodePools.filter(({ pdb }) => pdb?.enable).map((pool) => `${setName(cluster, pool)}-pdb`);
  const isUsers = (budget: PodDisruptionBudget): boolean =>
    ownersIn(budget, cluster.name).length === 0 || !(isOurs(budget) || declared.includes(nameOf(budget)));
  const theirs = cache.list(PodDisruptionBudget, { namespace: cluster.namespace }).filter(isUsers);
  const podsOf = (set: StatefulSet): typeof pods => pods.filter((pod) => poolOf(pod) === poolOf(set));
  const coverOf = (set: StatefulSet): string[] => {
    const labels = [set.spec?.template, ...podsOf(set)].map((pod) => pod?.metadata?.labels);
    return theirs
      .filter(({ spec: { selector } = {} }) => selector && labels.some((one) => matchesSelector(selector, one)))
      .map(nameOf);
  };
  const isEphemeral = (set: StatefulSet): boolean =>
    podsOf(set).some((pod) => claimDeleted.includes(nameOf(pod))) ||
    [{ spec: set.spec?.template.spec }, ...podsOf(set)].some((pod) => losesData(pod, set.spec?.template.spec));
  const mustAsk = isGreen && sets.some((set) => isEphemeral(set) && holdsShards(rolesOf(set.spec?.template)));
  const copies = mustAsk ? await observeCopies(opensearch, observation).catch(() => undefined) : undefined;
  const mayHoldLastCopy = (pod: Pod): boolean => !copies || lastCopiesOn(nameOf(pod), copies).length > 0;
  const pools = sets.map((set): RunningPool => {
    const [component, { roles }] = [poolOf(set) ?? '', rolesOf(set.spec?.template)];
    return {
      component,
      roles,
      replicas: set.spec?.replicas ?? 0,
      pdb: cluster.nodePools.find((pool) => pool.component === component)?.pdb,
      isEphemeral: isEphemeral(set),
      mayHoldLastCopy: holdsShards({ roles }) && podsOf(set).some(mayHoldLastCopy),
      isCovered: coverOf(set).length > 0,
    };
  });
  for (const budget of budgetsOf(cluster, { pools, isGreen, taken: theirs.map(nameOf) }))
    await context.apply(PodDisruptionBudget, budget, { exact: ['spec'] });
  await context.prune([PodDisruptionBudget]);
  return [...new Set(sets.flatMap(coverOf))].sort();
}

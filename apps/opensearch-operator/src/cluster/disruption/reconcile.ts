// Keeps the disruption budgets. They follow the pools as they run and their health, whatever becomes of the spec.
import { matchesSelector } from '@ballast/framework';
import { PodDisruptionBudget, type StatefulSet } from '@ballast/framework/kinds';
import { observeCopies } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isClaimDeleted, isOurs, liveOf, rolesOf } from '../../model/live.ts';
import { poolOf, setName } from '../../model/names.ts';
import { holdsShards } from '../../model/roles.ts';
import { ownersIn } from '../adoption/reconcile.ts';
import { lastCopiesOn } from '../rollout/drain.ts';
import { losesData } from '../rollout/nodes.ts';
import { budgetsOf, type RunningPool } from './budgets.ts';

/** Returns the names of users' budgets that take the place of the operator's. */
export async function reconcileBudgets(context: ClusterContext, isGreen: boolean): Promise<string[]> {
  const { cluster, opensearch, observation } = context;
  const { sets, pods } = liveOf(cluster, context.cache);
  // A set is away for a moment while it is made anew, and its pods must not be left uncovered.
  if (
    sets.length === 0 ||
    !sets.every(isOurs) ||
    pods.some((pod) => poolOf(pod) && !sets.some((set) => poolOf(set) === poolOf(pod)))
  )
    return [];
  const declared = cluster.nodePools.filter(({ pdb }) => pdb?.enable).map((pool) => `${setName(cluster, pool)}-pdb`);
  const theirs = context.cache
    .list(PodDisruptionBudget, { namespace: cluster.namespace })
    .filter(
      (budget) =>
        ownersIn(budget, cluster.name).length === 0 || !(isOurs(budget) || declared.includes(budget.metadata.name)),
    );
  const podsOf = (set: StatefulSet): typeof pods => pods.filter((pod) => poolOf(pod) === poolOf(set));
  const coverOf = (set: StatefulSet): string[] =>
    theirs
      .filter(
        ({ spec: { selector } = {} }) =>
          selector &&
          [set.spec?.template, ...podsOf(set)].some((pod) => matchesSelector(selector, pod?.metadata?.labels)),
      )
      .map(({ metadata }) => metadata.name);
  const isEphemeral = (set: StatefulSet): boolean =>
    podsOf(set).some((pod) => isClaimDeleted(pod, context.cache)) ||
    [{ spec: set.spec?.template.spec }, ...podsOf(set)].some((pod) => losesData(pod, set.spec?.template.spec));
  const mustAsk = sets.some((set) => isEphemeral(set) && holdsShards(rolesOf(set.spec?.template)));
  const copies =
    mustAsk && isGreen && observation ? await observeCopies(opensearch, observation).catch(() => undefined) : undefined;
  const pools = sets.map((set): RunningPool => {
    const [component, { roles }] = [poolOf(set) ?? '', rolesOf(set.spec?.template)];
    return {
      component,
      roles,
      replicas: set.spec?.replicas ?? 0,
      pdb: cluster.nodePools.find((pool) => pool.component === component)?.pdb,
      isEphemeral: isEphemeral(set),
      mayHoldLastCopy:
        holdsShards({ roles }) &&
        podsOf(set).some(({ metadata }) => !copies || lastCopiesOn(metadata.name, copies).length > 0),
      isCovered: coverOf(set).length > 0,
    };
  });
  for (const budget of budgetsOf(cluster, { pools, isGreen, taken: theirs.map(({ metadata }) => metadata.name) }))
    await context.apply(PodDisruptionBudget, budget, { exact: ['spec'] });
  await context.prune([PodDisruptionBudget]);
  return [...new Set(sets.flatMap(coverOf))].sort();
}

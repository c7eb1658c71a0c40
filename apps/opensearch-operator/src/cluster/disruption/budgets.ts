// Kubernetes evicts no pod that two budgets cover, so each pool is in at most one.
import type { DraftOf } from '@ballast/framework';
import type { PodDisruptionBudget } from '@ballast/framework/kinds';
import type { NodePool } from '../../api/cluster-spec.ts';
import { clusterLabels, POOL_LABEL, poolLabels, setName } from '../../model/names.ts';
import { isDataPool, isManagerPool } from '../../model/roles.ts';
import type { EffectiveSpec } from '../../model/spec.ts';

/** A pool as it runs. */
export interface RunningPool extends Pick<NodePool, 'component' | 'replicas' | 'roles' | 'pdb'> {
  /** Its pods' data goes with them. */
  isEphemeral: boolean;
  /** Whether some pod of it has the only started copy of a shard, or that is not known. */
  mayHoldLastCopy: boolean;
  /** Whether a budget that is not the operator's selects its pods. */
  isCovered: boolean;
}

interface BudgetFacts {
  pools: readonly RunningPool[];
  isGreen: boolean;
  /** The names of the budgets that are not the operator's. */
  taken: readonly string[];
}

type Budget = DraftOf<typeof PodDisruptionBudget>;

const nodesIn = (pools: readonly RunningPool[]): number => pools.reduce((sum, { replicas }) => sum + replicas, 0);

/** Whether evicting one of a pool's pods would lose data or stop the cluster, however healthy that is. */
function isIndispensable(pool: RunningPool, pools: readonly RunningPool[]): boolean {
  // Of two managers only one votes, and a vote on an ephemeral disk never comes back.
  if (pool.isEphemeral && (pool.mayHoldLastCopy || (isManagerPool(pool) && nodesIn(pools.filter(isManagerPool)) < 3)))
    return true;
  // A single-node cluster may be evicted: no moment is ever safer, so holding it would block node drains for ever.
  return nodesIn(pools) > 1 && [isManagerPool, isDataPool].some((has) => has(pool) && nodesIn(pools.filter(has)) === 1);
}

/** The pools' own budgets, and the operator's for the pools that have none. */
export function budgetsOf(cluster: Pick<EffectiveSpec, 'name'>, { pools, isGreen, taken }: BudgetFacts): Budget[] {
  const free = (name: string): string => (taken.includes(name) ? free(`${name}-operator`) : name);
  const open = pools.filter(({ isCovered }) => !isCovered);
  const own = open
    .filter(({ pdb }) => pdb?.enable)
    .map((pool): Budget => {
      const { minAvailable, maxUnavailable } = pool.pdb ?? {};
      const labels = poolLabels(cluster, pool);
      const name = free(`${setName(cluster, pool)}-pdb`);
      return { metadata: { name, labels }, spec: { minAvailable, maxUnavailable, selector: { matchLabels: labels } } };
    });
  const shared = (name: string, members: readonly RunningPool[], maxUnavailable: number): Budget[] => {
    const labels = clusterLabels(cluster);
    const values = members.map(({ component }) => component).sort();
    const requirement = members.length === pools.length ? { operator: 'Exists' } : { operator: 'In', values };
    const selector = { matchLabels: labels, matchExpressions: [{ key: POOL_LABEL, ...requirement }] };
    // An unready pod may only be slow. Evicting it past the budget would destroy its ephemeral disk.
    const policy = members.some(({ isEphemeral }) => isEphemeral) ? 'IfHealthyBudget' : 'AlwaysAllow';
    const spec = { selector, maxUnavailable, unhealthyPodEvictionPolicy: policy };
    return members.length > 0 ? [{ metadata: { name: free(name), labels }, spec }] : [];
  };
  const rest = open.filter(({ pdb }) => pdb?.enable === undefined);
  const mayEvict = isGreen || (nodesIn(pools) === 1 && !pools.some(({ isEphemeral }) => isEphemeral));
  const held = rest.filter((pool) => isIndispensable(pool, pools));
  if (!mayEvict || held.length === rest.length) return [...own, ...shared(`${cluster.name}-pdb`, rest, 0)];
  const evictable = rest.filter((pool) => !held.includes(pool));
  return [...own, ...shared(`${cluster.name}-pdb`, evictable, 1), ...shared(`${cluster.name}-pdb-held`, held, 0)];
}

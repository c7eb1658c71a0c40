// Keeps each pool's StatefulSet. It adds replicas at once; only a proven drain takes one away.
import { type DraftOf, isConflict, jsonEqual } from '@ballast/framework';
import { StatefulSet } from '@ballast/framework/kinds';
import type { NodePool } from '../../api/cluster-spec.ts';
import type { PoolStatus } from '../../api/cluster.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { hasRun, isOurPod, isOurs, rolesOf } from '../../model/live.ts';
import { ordinalOf, poolOf } from '../../model/names.ts';
import { holdsShards, isManagerPool } from '../../model/roles.ts';
import { bytesOf } from '../../model/spec.ts';
import { inStoredFormat } from '../render/template-format.ts';
import { statefulSetOf } from '../render/workloads.ts';
import { requireInputs } from './required-inputs.ts';

function draftFor(
  pool: NodePool,
  inputs: string,
  { cluster, resource, live }: ClusterContext,
): DraftOf<typeof StatefulSet> {
  const pods = live.pods.filter((pod) => poolOf(pod) === pool.component);
  const set = live.sets.find((one) => poolOf(one) === pool.component);
  const remembered = resource.status?.pools?.find(({ component }) => component === pool.component)?.replicas ?? 0;
  const running =
    set?.spec?.replicas ?? Math.max(remembered, ...pods.map(({ metadata }) => ordinalOf(metadata.name) + 1));
  const state = {
    inputs,
    replicas: Math.max(running, pool.replicas),
    hasVoter: pods.map(rolesOf).some((roles) => isManagerPool(roles) || holdsShards(roles)),
  };
  return inStoredFormat((one) => statefulSetOf(one, pool, state), cluster, {
    workload: set,
    pods: pods.filter(isOurPod),
  });
}

/** Kubernetes lets nobody edit claim templates, and the original's sets have fields that ours must not inherit. */
function mustRecreate(set: StatefulSet, draft: DraftOf<typeof StatefulSet>): boolean {
  const claimOf = ({ spec }: Pick<StatefulSet, 'spec'>): unknown => {
    const [claim] = spec?.volumeClaimTemplates ?? [];
    return [
      bytesOf(claim?.spec?.resources?.requests?.storage),
      claim?.metadata?.labels ?? {},
      claim?.metadata?.annotations ?? {},
    ];
  };
  return !isOurs(set) || !jsonEqual(claimOf(set), claimOf(draft));
}

/** Before any pod has run, a missing input harms nothing, and the pods can wait for it themselves. */
export async function requirePoolInputs(context: ClusterContext): Promise<void> {
  for (const [index, pool] of context.live.pods.some(hasRun) ? context.cluster.nodePools.entries() : []) {
    const pod = draftFor(pool, '', context).spec?.template.spec;
    // The settings are written only once this has passed, since a pod that restarts by itself would take them.
    const volumes = pod?.volumes?.filter(({ name }) => name !== 'config');
    await requireInputs(pod && { ...pod, volumes }, `spec.nodePools[${index}]`, context);
  }
}

export async function reconcileStatefulSets(context: ClusterContext, inputs: string): Promise<void> {
  const { cluster, live } = context;
  const { apply, client } = context;
  for (const pool of cluster.nodePools) {
    const [set, draft] = [live.sets.find((one) => poolOf(one) === pool.component), draftFor(pool, inputs, context)];
    if (set?.metadata.deletionTimestamp) continue;
    if (!set || !mustRecreate(set, draft)) {
      await apply(StatefulSet, draft);
      await recordPool(context, pool, { replicas: undefined });
      continue;
    }
    // The server finds the name taken only after it has found nothing else wrong.
    await client
      .create(
        StatefulSet,
        { ...draft, metadata: { ...draft.metadata, namespace: cluster.namespace } },
        { dryRun: true },
      )
      .catch((error: unknown) => {
        if (!isConflict(error)) throw error;
      });
    await recordPool(context, pool, { replicas: draft.spec?.replicas });
    // Its pods keep running, and the next set adopts them.
    await client.delete(StatefulSet, set.metadata, { propagation: 'Orphan' });
  }
  for (const set of live.sets.filter((one) => !cluster.nodePools.some(({ component }) => component === poolOf(one)))) {
    const isEmpty = set.spec?.replicas === 0 && !live.pods.some((pod) => poolOf(pod) === poolOf(set));
    if (!isEmpty) continue;
    await recordPool(context, { component: poolOf(set) ?? '' }, { replicas: undefined, autoscaled: undefined });
    await client.delete(StatefulSet, set.metadata);
  }
}

/** Stores a fact about a pool in status, before what depends on it is done. */
export async function recordPool(
  { kind, resource, cache, status }: ClusterContext,
  { component }: Pick<NodePool, 'component'>,
  fields: Partial<PoolStatus>,
): Promise<void> {
  const stored = cache.get(kind, resource.metadata)?.status?.pools ?? [];
  const old = stored.find((pool) => pool.component === component) ?? { component };
  const next = { ...old, ...fields };
  if (jsonEqual(old, next)) return;
  const pools = [...stored.filter((pool) => pool !== old), ...(jsonEqual(next, { component }) ? [] : [next])];
  status.set({ pools: pools.length > 0 ? pools : undefined });
  await status.save();
}

// A ConfigMap that records which cluster is on the volumes, and outlives the resource as they do. Without it, a
// resource that is recreated could start an older version on the data, or bootstrap a second cluster beside it.
import { parseWith, z } from '@ballast/framework';
import type { ConfigMap } from '@ballast/framework/kinds';
import { type NodePool, nodePool } from '../api/cluster-spec.ts';
import { isOurs } from './live.ts';
import { ordinalOf, podNames } from './names.ts';
import { type EffectiveSpec, storageOf } from './spec.ts';

export const IDENTITY_FILE = 'identity.json';

const identitySchema = z.object({
  uuid: z.string(),
  /** The newest that has started on the volumes. */
  version: z.string().optional(),
  image: z.string().optional(),
  secured: z.boolean(),
  setVMMaxMapCount: z.boolean(),
  /** Each pool that has a StatefulSet, with that set's size. */
  pools: z.array(nodePool),
});
export type Identity = z.output<typeof identitySchema>;

export function identityIn(configMap: ConfigMap | undefined): Identity | undefined {
  if (!configMap) return undefined;
  const what = `ConfigMap ${configMap.metadata.name}`;
  if (!isOurs(configMap)) throw new Error(`${what} is not the operator's, which needs that name. Rename it.`);
  const stored: unknown = JSON.parse(configMap.data?.[IDENTITY_FILE] ?? '{}');
  return parseWith(identitySchema, stored, `${what}, which the operator writes; restore or delete it`);
}

/** The record without the pools whose volumes have gone, or nothing if that is all of them. */
export function onVolumes(
  identity: Identity,
  { name, nodePools }: Pick<EffectiveSpec, 'name' | 'nodePools'>,
  hasClaim: (pod: string) => boolean,
): Identity | undefined {
  const pools = identity.pools.flatMap((pool) => {
    const path = pool.persistence?.hostPath?.path;
    if (path) return nodePools.some(({ persistence }) => persistence?.hostPath?.path === path) ? [pool] : [];
    const last = storageOf(pool) === 'pvc' && podNames({ name }, pool).findLast(hasClaim);
    return last ? [{ ...pool, replicas: ordinalOf(last) + 1 }] : [];
  });
  return pools.length > 0 ? { ...identity, pools } : undefined;
}

/**
 * The pools that bring the recorded cluster back. Its voters and shards are on the old volumes, so pools that have been
 * renamed or shrunk run as they did until a manager is elected. They are then drained like any that leave.
 */
export function withRecordedPools(pools: readonly NodePool[], { pools: recorded }: Identity): NodePool[] {
  const isSame = (a: NodePool, b: NodePool): boolean =>
    a.component === b.component ||
    (storageOf(a) === 'hostPath' && a.persistence?.hostPath?.path === b.persistence?.hostPath?.path);
  const sized = pools.map((pool) => {
    const old = recorded.find((one) => one.component === pool.component) ?? recorded.find((one) => isSame(one, pool));
    return { ...pool, replicas: Math.max(pool.replicas, old?.replicas ?? 0) };
  });
  return [...sized, ...recorded.filter((old) => !pools.some((pool) => isSame(old, pool)))];
}

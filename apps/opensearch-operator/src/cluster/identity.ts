// Volumes outlive the resource, and so does this record of the cluster that is on them. With it, a resource that is made
// again gets that cluster back, and cannot start an older version or found a second cluster.
import { MANAGED_BY, parseWith, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { type Blueprint, type NodePool, nodePool } from '../api/cluster-spec.ts';
import { tlsOf } from '../security/settings.ts';
import { liveOf } from './live.ts';
import { clusterLabels, identityName, ordinalOf, podNames, poolOf } from './names.ts';
import type { Pass } from './pass.ts';
import { imageOf } from './render/node-pod.ts';
import { hasVolumes, storageOf } from './spec/blueprint.ts';

const FILE = 'identity.json';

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
  if (!configMap.metadata.labels?.[MANAGED_BY])
    throw new Error(`${what} is not the operator's, which needs that name. Rename it.`);
  return parseWith(
    identitySchema,
    JSON.parse(configMap.data?.[FILE] ?? '{}'),
    `${what}, which the operator writes; restore or delete it`,
  );
}

/** The record without the pools whose volumes have gone, or nothing if that is all of them. */
export function onVolumes(
  identity: Identity,
  { name, nodePools }: Pick<Blueprint, 'name' | 'nodePools'>,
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

/** `isApplied` says that the StatefulSets are as the spec has them. Otherwise the pools stay as they were recorded. */
export async function recordIdentity(pass: Pass, version: string | undefined, isApplied: boolean): Promise<void> {
  const { cluster, resource, context } = pass;
  const [uuid, name] = [resource.status?.clusterUUID, identityName(cluster)];
  const old = identityIn(context.cache.peek(ConfigMap, { namespace: cluster.namespace, name }));
  const known = [...(isApplied || !old ? cluster.nodePools : []), ...(old?.pools ?? [])];
  const { sets } = liveOf(cluster, context.cache);
  // A set is away for a moment while it is made anew.
  const components = [...new Set([...sets.map(poolOf), ...cluster.nodePools.map(({ component }) => component)])].sort();
  const pools = components.flatMap((component) => {
    const pool = known.find((one) => one.component === component);
    const replicas = sets.find((set) => poolOf(set) === component)?.spec?.replicas;
    return pool ? [{ ...pool, replicas: replicas ?? pool.replicas }] : [];
  });
  if (!uuid || (!old && !(isApplied && hasVolumes({ nodePools: pools })))) return;
  // One that is someone else's is not in the cache.
  if (!old) identityIn(await pass.configMap(name));
  const { setVMMaxMapCount } = cluster.general;
  const image = isApplied ? imageOf(cluster) : old?.image;
  const identity: Identity = { uuid, version, image, secured: tlsOf(cluster) !== undefined, setVMMaxMapCount, pools };
  const draft = { metadata: { name, labels: clusterLabels(cluster) }, data: { [FILE]: JSON.stringify(identity) } };
  await context.apply(ConfigMap, draft, { owned: false });
}

/** A new cluster is being founded, so what is recorded is of volumes that have gone. */
export async function forgetIdentity({ cluster, context: { cache, client } }: Pass): Promise<void> {
  const stale = cache.peek(ConfigMap, { namespace: cluster.namespace, name: identityName(cluster) });
  if (stale) await client.delete(ConfigMap, stale.metadata);
}

// Grows a pool's volumes, and then its replicas, as its disks fill. What it adds is in status, and the spec is left alone.
import { parseDuration, timestamp, z } from '@ballast/framework';
import type { NodePool } from '../../api/cluster-spec.ts';
import { poolStatusOf } from '../../api/cluster.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { podNames } from '../../model/names.ts';
import { bytesOf, diskSizeOf, storageOf } from '../../model/spec.ts';
import { recordPool } from '../pools/statefulsets.ts';
import { expansionRefusal } from './claims.ts';

const GIB = 2 ** 30;
const allocationReply = z.array(z.object({ node: z.string(), 'disk.percent': z.string().nullish() }));

interface Usage {
  /** How full each node's disk is, in percent. */
  percents: number[];
  canExpand: boolean;
  sinceLastMs: number;
}

/** `full` says that the pool needs more, and has reached its bounds. */
export function growthFor(
  pool: NodePool,
  { percents, canExpand, sinceLastMs }: Usage,
): { diskSize: string } | { replicas: number } | 'full' | undefined {
  const { autoscaling, replicas } = pool;
  if (!autoscaling || percents.length < replicas || Math.max(...percents) < autoscaling.thresholdPercent)
    return undefined;
  if (sinceLastMs < (parseDuration(autoscaling.cooldown) ?? 0)) return undefined;
  const [size, most] = [bytesOf(diskSizeOf(pool)), bytesOf(autoscaling.maxDiskSize)];
  if (canExpand && size < most) {
    const gibibytes = Math.ceil((size * (100 + autoscaling.growthPercent)) / 100 / GIB);
    return { diskSize: gibibytes * GIB < most ? `${gibibytes}Gi` : String(autoscaling.maxDiskSize) };
  }
  // A further node does not help one that is full while the others have room.
  if (percents.reduce((sum, percent) => sum + percent, 0) / percents.length < autoscaling.thresholdPercent)
    return undefined;
  return replicas < (autoscaling.maxReplicas ?? 0) ? { replicas: replicas + 1 } : 'full';
}

/** Call it only while no volume is growing. Returns the pools that are full and at their bounds. */
export async function autoscale(context: ClusterContext, isStable: boolean): Promise<string[]> {
  const { cluster, resource, opensearch, observation } = context;
  const pools = cluster.confMgmt?.autoScaler && observation ? cluster.nodePools.filter((pool) => pool.autoscaling) : [];
  if (pools.length === 0) return [];
  const disks = allocationReply.parse(await opensearch.get('/_cat/allocation?format=json&h=node,disk.percent'));
  const full: string[] = [];
  for (const pool of pools) {
    const { autoscaled } = poolStatusOf(resource, pool.component) ?? {};
    const percents = disks
      .filter((disk) => podNames(cluster, pool).includes(disk.node) && disk['disk.percent'])
      .map((disk) => Number(disk['disk.percent']));
    const sinceLastMs = autoscaled ? Date.now() - Date.parse(autoscaled.at) : Infinity;
    const usage = { percents, sinceLastMs, canExpand: storageOf(pool) === 'pvc' };
    let growth = growthFor(pool, usage);
    if (typeof growth === 'object' && (await expansionRefusal({ ...pool, ...growth }, context)))
      growth = growthFor(pool, { ...usage, canExpand: false });
    if (growth === 'full') full.push(pool.component);
    // Until shards have spread over the last new node, its pool still looks full.
    if (typeof growth !== 'object' || ('replicas' in growth && (!isStable || observation?.isBusy))) continue;
    await recordPool(context, pool, { autoscaled: { ...autoscaled, ...growth, at: timestamp() } });
    const what = 'replicas' in growth ? `${growth.replicas} nodes` : `volumes of ${growth.diskSize}`;
    context.event('Normal', 'Autoscaled', `Pool ${pool.component} is ${Math.max(...percents)}% full, and gets ${what}`);
    context.requeueAfter(0);
  }
  return full;
}

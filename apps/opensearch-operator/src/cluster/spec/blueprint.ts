import { parseQuantity } from '@ballast/framework';
import type { Blueprint, NodePool, NodeSettings } from '../../api/cluster-spec.ts';
import type { PoolStatus } from '../../api/cluster.ts';

export const diskSizeOf = ({ diskSize }: NodePool): string => String(diskSize || '30Gi');
export const bytesOf = (size: string | number | undefined): number => parseQuantity(size ?? 0) ?? 0;

/** Where a pool's data is. */
export function storageOf({ persistence = {} }: Pick<NodePool, 'persistence'>): 'pvc' | 'emptyDir' | 'hostPath' {
  if (persistence.pvc) return 'pvc';
  return persistence.hostPath ? 'hostPath' : persistence.emptyDir ? 'emptyDir' : 'pvc';
}

/** The user's value for a setting or a variable of a pool's nodes. A variable beats the file. */
export function settingOf({ general }: Blueprint, pool: NodeSettings | undefined, name: string): string | undefined {
  return (
    pool?.env?.findLast((variable) => variable.name === name)?.value ??
    pool?.additionalConfig?.[name] ??
    general.additionalConfig?.[name]
  );
}

/** Whether some of the data outlives the pods. */
export function hasVolumes({ nodePools }: Pick<Blueprint, 'nodePools'>): boolean {
  return nodePools.some((pool) => storageOf(pool) !== 'emptyDir');
}

/** With what the autoscaler has added. A volume never shrinks, and replicas stay while the pool's bounds allow them. */
export function grown(pool: NodePool, { autoscaled }: Partial<PoolStatus> = {}): NodePool {
  if (!autoscaled) return pool;
  const replicas = Math.max(pool.replicas, Math.min(autoscaled.replicas ?? 0, pool.autoscaling?.maxReplicas ?? 0));
  return {
    ...pool,
    replicas,
    diskSize: bytesOf(autoscaled.diskSize) > bytesOf(diskSizeOf(pool)) ? autoscaled.diskSize : pool.diskSize,
  };
}

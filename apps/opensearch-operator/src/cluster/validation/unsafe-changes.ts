// Changes that a running cluster could not survive, or that Kubernetes cannot make.
import { jsonEqual } from '@ballast/framework';
import type { PersistentVolumeClaim, StatefulSet } from '@ballast/framework/kinds';
import type { NodePool } from '../../api/cluster-spec.ts';
import { dataVolumeOf, rolesOf } from '../../model/live.ts';
import { poolOf } from '../../model/names.ts';
import { ELASTICSEARCH_TIERS, holdsShards, isDataPool } from '../../model/roles.ts';
import { bytesOf, diskSizeOf, type EffectiveSpec, storageOf } from '../../model/spec.ts';
import { claimTemplateOf } from '../render/workloads.ts';

const REPLACE = 'or add a new pool and remove this one';

/** `recorded` stands in for a pool whose volumes are there without its StatefulSet. */
export function unsafeChanges(
  cluster: EffectiveSpec,
  sets: readonly StatefulSet[],
  recorded: readonly NodePool[] = [],
): string[] {
  return cluster.nodePools.flatMap((pool, index) => {
    const set = sets.find((one) => poolOf(one) === pool.component);
    const [claim] = set?.spec?.volumeClaimTemplates ?? [];
    const template = set?.spec?.template;
    const before = set
      ? { ...rolesOf(template), persistence: claim ? {} : dataVolumeOf(template?.spec) }
      : recorded.find(({ component }) => component === pool.component);
    const changes = before ? poolChanges(pool, before) : [];
    const all = [...changes, ...(claim && storageOf(pool) === 'pvc' ? claimChanges(pool, claim) : [])];
    return all.map((line) => `spec.nodePools[${index}].${line}`);
  });
}

function poolChanges(pool: NodePool, before: Pick<NodePool, 'roles' | 'persistence'>): string[] {
  const [storage, path] = [storageOf(before), before.persistence?.hostPath?.path];
  if (storage !== storageOf(pool)) return [`persistence: the data is on ${storage}; set it back, ${REPLACE}`];
  if (path && path !== pool.persistence?.hostPath?.path)
    return [`persistence.hostPath.path: the data is in ${path}; set it back, ${REPLACE}`];
  const roles = pool.env?.findLast(({ name }) => name === 'node.roles')?.value?.split(/\s*,\s*/) ?? pool.roles;
  const tier = roles.find((role) => ELASTICSEARCH_TIERS.includes(role));
  return [isDataPool, holdsShards].some((has) => has(before) && !has({ roles }))
    ? [
        `roles: a node that has held shards cannot start without a data role${tier ? `, and ${tier} is none in OpenSearch` : ''}; set them back, ${REPLACE}`,
      ]
    : [];
}

function claimChanges(pool: NodePool, claim: Pick<PersistentVolumeClaim, 'spec'>): string[] {
  const changes: string[] = [];
  const { storageClassName = '', accessModes, resources } = claim.spec ?? {};
  const [wanted, size] = [claimTemplateOf(pool).spec, resources?.requests?.storage];
  if (bytesOf(diskSizeOf(pool)) < bytesOf(size))
    changes.push(`diskSize: a volume cannot shrink; set it back to ${size ?? ''}, ${REPLACE}`);
  if (!jsonEqual([storageClassName, accessModes], [wanted?.storageClassName ?? '', wanted?.accessModes]))
    changes.push(`persistence.pvc: a volume's class and access modes cannot change; set them back, ${REPLACE}`);
  return changes;
}

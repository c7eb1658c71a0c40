import { type CacheReader, findCondition } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import { type ClusterServiceVersion, OperatorCondition } from '@ballast/olm-api';
import type { Refusal } from './membership.ts';
import { ownedBy } from './ownership.ts';

const UPGRADEABLE = 'Upgradeable';

/**
 * Why a CSV may not start yet: the operator that it replaces has set Upgradeable to False, as during a migration. An
 * upgrade that has begun is not held.
 */
export function upgradeHold(csv: ClusterServiceVersion, cache: CacheReader): Refusal | undefined {
  const { namespace } = csv.metadata;
  const old = csv.spec.replaces && cache.get(OperatorCondition, { namespace, name: csv.spec.replaces });
  const hasBegun =
    (csv.status?.phase ?? 'Pending') !== 'Pending' || cache.list(Deployment, { ...ownedBy(csv), namespace }).length > 0;
  if (!old || hasBegun) return undefined;
  const find = (
    conditions: NonNullable<OperatorCondition['spec']>['overrides'],
  ): { status?: string; message?: string } | undefined => conditions?.find(({ type }) => type === UPGRADEABLE);
  const [override, own] = [find(old.spec?.overrides), find(old.spec?.conditions) ?? findCondition(old, UPGRADEABLE)];
  if (override ? override.status === 'True' : own?.status !== 'False') return undefined;
  const remedy = override ? 'Change' : 'Wait, or set Upgradeable to True in';
  return {
    reason: 'OperatorConditionNotUpgradeable',
    message: `${old.metadata.name} is not upgradeable: "${(override ?? own)?.message ?? ''}". ${remedy} spec.overrides of its OperatorCondition.`,
  };
}

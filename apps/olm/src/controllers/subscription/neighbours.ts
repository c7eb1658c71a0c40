// Which Subscriptions of other namespaces a change concerns. An operator there may provide an API here, or rely on one.
import { type CacheReader, findCondition, type ObjectRef } from '@ballast/framework';
import { type ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { csvsIn, someCsvsNamed } from '../../model/chain.ts';
import { membersOf } from '../../model/installed.ts';
import { refsOf } from '../../model/kinds.ts';
import { membershipIn } from '../../model/membership.ts';
import { isGlobal, neighboursOf } from '../../model/neighbours.ts';
import { capabilitiesOf } from '../../model/properties.ts';

export function affectedByCsv(csv: ClusterServiceVersion, cache: CacheReader): ObjectRef[] {
  const { namespace } = csv.metadata;
  const csvs = [csv, ...csvsIn(cache, namespace)];
  return cache.list(OperatorGroup, { namespace }).flatMap((group) => affectedBy(group, csvs, cache));
}

/** A group matters to others only through its CSVs. A second group in its namespace voids the first. */
export function affectedByGroup(group: OperatorGroup, cache: CacheReader): ObjectRef[] {
  const { namespace } = group.metadata;
  const csvs = csvsIn(cache, namespace);
  if (csvs.length === 0) return [];
  return [group, ...cache.list(OperatorGroup, { namespace })].flatMap((one) => affectedBy(one, csvs, cache));
}

/**
 * A global group overlaps every tenant, so resolving it reads them all. It is spared that when a tenant gains or loses
 * only what another tenant has too. A message may name the tenant, so a Subscription that has one is always woken.
 */
function affectedBy(group: OperatorGroup, csvs: readonly ClusterServiceVersion[], cache: CacheReader): ObjectRef[] {
  const hasMessage = (one: Subscription): boolean =>
    ['ResolutionFailed', 'UpgradeHeldBack'].some((type) => findCondition(one, type));
  return neighboursOf(group, cache).flatMap((other) => {
    const all = cache.list(Subscription, { namespace: other.metadata.namespace });
    const isNothingNew =
      all.length > 0 && isGlobal(other) && !isGlobal(group) && csvs.every((csv) => hasTwin(csv, cache));
    return refsOf(isNothingNew ? all.filter(hasMessage) : all);
  });
}

/** Whether another tenant runs the same bundle. For a member that must be an older one, or two new ones would both pass. */
function hasTwin(csv: ClusterServiceVersion, cache: CacheReader): boolean {
  const { name, namespace, creationTimestamp = '' } = csv.metadata;
  const [own, isMember] = [capabilitiesOf(csv), isTenantsMember(csv, cache)];
  return someCsvsNamed(name, cache).some(
    (twin) =>
      twin.metadata.namespace !== namespace &&
      (!isMember || (twin.metadata.creationTimestamp ?? '') < creationTimestamp) &&
      capabilitiesOf(twin).version === own.version &&
      capabilitiesOf(twin).propertiesJson === own.propertiesJson &&
      isTenantsMember(twin, cache),
  );
}

function isTenantsMember({ metadata: { namespace, name } }: ClusterServiceVersion, cache: CacheReader): boolean {
  const membership = membershipIn(cache, namespace);
  if (!membership || 'reason' in membership || isGlobal(membership.group)) return false;
  return membersOf(membership, cache).some(({ metadata }) => metadata.name === name);
}

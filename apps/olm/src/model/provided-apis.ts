// Two operators must never own one API in the same namespace, or they would fight over its objects. A group claims its
// APIs in an annotation, and the first claim wins.
import { type CacheReader, keyOf } from '@ballast/framework';
import { ClusterServiceVersion, OperatorGroup } from '@ballast/olm-api';
import { isInstalled } from './chain.ts';
import { ALL_NAMESPACES, type Membership, overlap, type Refusal } from './membership.ts';
import { neighboursOf } from './neighbours.ts';
import { apiName } from './requirement.ts';
import { compareText, listOf } from './text.ts';

export const PROVIDED_APIS = 'olm.providedAPIs';

/** The reasons for which a CSV is no member of its group, and so provides nothing. */
const REJECTION_REASONS = [
  'NoOperatorGroup',
  'TooManyOperatorGroups',
  'NoTargetNamespaces',
  'InvalidInstallModes',
  'UnsupportedOperatorGroup',
  'InterOperatorGroupOwnerConflict',
  'CannotModifyStaticOperatorGroupProvidedAPIs',
];

export function isRejectedByGroup({ status }: ClusterServiceVersion): boolean {
  return status?.phase === 'Failed' && REJECTION_REASONS.includes(status.reason ?? '');
}

export function apisOwnedBy({ spec }: ClusterServiceVersion): string[] {
  const crds = (spec.customresourcedefinitions?.owned ?? []).map((crd) => ({
    ...crd,
    group: crd.name.replace(/^[^.]*\./, ''),
  }));
  return [...new Set([...crds, ...(spec.apiservicedefinitions?.owned ?? [])].map(apiName))];
}

export function ownsCrd({ spec }: ClusterServiceVersion, crd: string): boolean {
  return spec.customresourcedefinitions?.owned?.some(({ name }) => name === crd) === true;
}

const crdsOwnedBy = ({ spec }: ClusterServiceVersion): string[] =>
  spec.customresourcedefinitions?.owned?.map(({ name }) => name) ?? [];

/** The installed CSVs, of every namespace, that own a CRD. */
export function ownersOfCrd(crd: string, cache: CacheReader): ClusterServiceVersion[] {
  return cache.lookup(ClusterServiceVersion, crdsOwnedBy, crd).filter(isInstalled);
}

export function claimsOf({ metadata }: OperatorGroup): string[] {
  return (metadata.annotations?.[PROVIDED_APIS] ?? '').split(/[\s,]+/).filter(Boolean);
}

/** Why a group may not provide these APIs, if it may not. */
export function apiConflict(apis: readonly string[], ours: Membership, cache: CacheReader): Refusal | undefined {
  const { group } = ours;
  const claimed = claimsOf(group);
  // Two groups claim one API if their targets came to overlap later. The static group wins, and then the older.
  const rank = ({ metadata, spec }: OperatorGroup): string =>
    `${spec.staticProvidedAPIs ? 0 : 1} ${metadata.creationTimestamp ?? ''} ${keyOf(metadata)}`;
  const rivals = ours.targets.includes(ALL_NAMESPACES)
    ? apis.flatMap((api) => cache.lookup(OperatorGroup, claimsOf, api))
    : neighboursOf(group, cache, ours.targets);
  for (const other of rivals.sort((a, b) => compareText(rank(a), rank(b)))) {
    const lost = claimsOf(other).filter(
      (api) => apis.includes(api) && (!claimed.includes(api) || rank(other) < rank(group)),
    );
    if (lost.length === 0 || other.metadata.namespace === group.metadata.namespace) continue;
    if (!overlap(ours, { group: other, targets: other.status?.namespaces ?? [] })) continue;
    const message =
      `OperatorGroup ${keyOf(other.metadata)} already provides ${listOf(lost)} for a namespace that this group has too. ` +
      'Uninstall one of the two operators, or give the groups different targets.';
    return { reason: 'InterOperatorGroupOwnerConflict', message };
  }
  const missing = apis.filter((api) => !claimed.includes(api));
  if (missing.length === 0 || !group.spec.staticProvidedAPIs) return undefined;
  const message = `OperatorGroup ${group.metadata.name} has staticProvidedAPIs. Add ${listOf(missing)} to its annotation ${PROVIDED_APIS}.`;
  return { reason: 'CannotModifyStaticOperatorGroupProvidedAPIs', message };
}

// Two operators never own one API for the same namespace. A group's claims are in an annotation, and the first wins.
import { type CacheReader, type Client, keyOf } from '@ballast/framework';
import { type ClusterServiceVersion, OperatorGroup } from '@ballast/olm-api';
import { apiName } from './requirement.ts';
import { listOf } from './text.ts';
import { type Membership, overlap, type Refusal } from './membership.ts';

const PROVIDED_APIS = 'olm.providedAPIs';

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

export function claimsOf({ metadata }: OperatorGroup): string[] {
  return (metadata.annotations?.[PROVIDED_APIS] ?? '').split(/[\s,]+/).filter(Boolean);
}

/** Why a group may not provide these APIs, if it may not. */
export function apiConflict(apis: readonly string[], ours: Membership, cache: CacheReader): Refusal | undefined {
  const { group } = ours;
  const claimed = claimsOf(group);
  // Both hold a claim only if their targets have come to overlap since.
  const rank = ({ metadata, spec }: OperatorGroup): string =>
    `${spec.staticProvidedAPIs ? 0 : 1} ${metadata.creationTimestamp ?? ''} ${keyOf(metadata)}`;
  for (const other of apis.length > 0 ? cache.list(OperatorGroup) : []) {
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

/** Sets a group's claims, on condition that it has not changed since it was read. */
export async function setClaims(group: OperatorGroup, apis: readonly string[], client: Client): Promise<void> {
  const value = [...new Set(apis)].sort().join(',');
  if (value === claimsOf(group).sort().join(',') || group.spec.staticProvidedAPIs) return;
  const { resourceVersion } = group.metadata;
  await client.patch(OperatorGroup, group.metadata, {
    metadata: { resourceVersion, annotations: { [PROVIDED_APIS]: value } },
  });
}

/** Makes claims one at a time, so that two CSVs cannot both find an API free. */
export class ApiClaims {
  #last: Promise<unknown> = Promise.resolve();

  claim(
    apis: readonly string[],
    { group: known, targets }: Membership,
    cache: CacheReader,
    client: Client,
  ): Promise<Refusal | undefined> {
    const attempt = async (): Promise<Refusal | undefined> => {
      const group = cache.get(OperatorGroup, known.metadata) ?? known;
      const conflict = apiConflict(apis, { group, targets }, cache);
      if (!conflict) await setClaims(group, [...claimsOf(group), ...apis], client);
      return conflict;
    };
    const result = this.#last.then(attempt);
    this.#last = result.catch(() => {});
    return result;
  }
}

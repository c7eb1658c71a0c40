import { type CacheReader, type Draft, jsonHash, type StatusOf } from '@ballast/framework';
import { type ClusterServiceVersion, COPIED_FROM, OLMConfig } from '@ballast/olm-api';
import { NamespaceMetadata } from '../../model/kinds.ts';
import { ALL_NAMESPACES, membershipIn } from '../../model/membership.ts';
import { componentLabelsOf } from '../../model/names.ts';
import { isRejectedByGroup } from '../../model/provided-apis.ts';

/** Says what a copy was made from, so that its content need not be cached to know that it is current. */
export const COPY_HASH = 'ballast.dev/copy-hash';

/** Never copied: they would show one tenant the namespaces of others. */
const PRIVATE_ANNOTATIONS = ['olm.targetNamespaces', 'kubectl.kubernetes.io/last-applied-configuration'];

export interface Copy {
  draft: Draft & Pick<ClusterServiceVersion, 'spec'>;
  status: StatusOf<ClusterServiceVersion>;
}

function copiesAreDisabled(cache: CacheReader): boolean {
  return cache.get(OLMConfig, { name: 'cluster' })?.spec?.features?.disableCopiedCSVs === true;
}

/** The targets in which a CSV is advertised, as in a group's status. It is `undefined` while they are not known. */
export function copyTargetsOf(csv: ClusterServiceVersion, cache: CacheReader): string[] | undefined {
  const membership = membershipIn(cache, csv.metadata.namespace);
  if (!membership) return undefined;
  if ('reason' in membership || isRejectedByGroup(csv)) return [];
  return membership.targets.includes(ALL_NAMESPACES) && copiesAreDisabled(cache) ? [] : membership.targets;
}

/** The namespaces that get a copy of a CSV: all of them, or those that are `among` some. */
export function copyNamespacesOf(
  csv: ClusterServiceVersion,
  cache: CacheReader,
  among?: readonly string[],
): Set<string> | undefined {
  const targets = copyTargetsOf(csv, cache);
  if (!targets) return undefined;
  const named = targets.includes(ALL_NAMESPACES) ? among : (among?.filter((name) => targets.includes(name)) ?? targets);
  const namespaces =
    named?.flatMap((name) => cache.get(NamespaceMetadata, { name }) ?? []) ?? cache.list(NamespaceMetadata);
  const names = namespaces.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  return new Set(names.filter((name) => name !== csv.metadata.namespace));
}

/** Its status has the phase and the times. The hash leaves out the times, so that a change of message rewrites no copy. */
export function copyOf(csv: ClusterServiceVersion): Copy {
  const { metadata, spec } = csv;
  const without = (all: Record<string, string> = {}, keys: readonly string[]): Record<string, string> =>
    Object.fromEntries(Object.entries(all).filter(([key]) => !keys.includes(key)));
  const annotations = without(metadata.annotations, PRIVATE_ANNOTATIONS);
  const labels = {
    ...without(metadata.labels, componentLabelsOf(csv)),
    'olm.managed': 'true',
    [COPIED_FROM]: metadata.namespace,
  };
  const message = `The operator runs in namespace ${metadata.namespace}, and serves this one too`;
  const { phase, lastUpdateTime, lastTransitionTime } = csv.status ?? {};
  const status = { phase, reason: 'Copied', message };
  const hash = jsonHash([labels, annotations, spec, status]).slice(0, 32);
  return {
    draft: { metadata: { name: metadata.name, annotations, labels: { ...labels, [COPY_HASH]: hash } }, spec },
    status: { ...status, lastUpdateTime, lastTransitionTime },
  };
}

// Which groups have a namespace in common. Only these can affect each other's operators, so nothing looks further.
//
// Sharding is not built. A shard would cache and reconcile only its own namespaces, and groups that overlap must share
// one, since API claims are made one at a time in one process. A global group overlaps all, so its claims, its copies
// and the catalogs' status would stay with one leader. Shared CRDs and roles need no lock, as their writes are
// conditional, but the rules that ask who else owns them would need every CSV's metadata on each shard.
import type { CacheReader } from '@ballast/framework';
import { OperatorGroup } from '@ballast/olm-api';
import { ALL_NAMESPACES } from './membership.ts';

const reachOf = ({ metadata, status }: OperatorGroup): string[] => [metadata.namespace, ...(status?.namespaces ?? [])];

export function isGlobal({ status }: OperatorGroup): boolean {
  return status?.namespaces?.includes(ALL_NAMESPACES) === true;
}

/** The groups that are in a namespace or list it as a target. For `ALL_NAMESPACES`, the global ones. */
export function groupsReaching(namespace: string, cache: CacheReader): OperatorGroup[] {
  return cache.lookup(OperatorGroup, reachOf, namespace);
}

/** The groups of other namespaces that overlap one. For a global group, that is all of them. */
export function neighboursOf(
  group: OperatorGroup,
  cache: CacheReader,
  targets = group.status?.namespaces ?? [],
): OperatorGroup[] {
  const found = targets.includes(ALL_NAMESPACES)
    ? cache.list(OperatorGroup)
    : [...new Set([ALL_NAMESPACES, group.metadata.namespace, ...targets])].flatMap((name) =>
        groupsReaching(name, cache),
      );
  return [...new Set(found)].filter(({ metadata }) => metadata.namespace !== group.metadata.namespace);
}

export function namespacesOf(groups: readonly OperatorGroup[]): string[] {
  return [...new Set(groups.map(({ metadata }) => metadata.namespace))];
}

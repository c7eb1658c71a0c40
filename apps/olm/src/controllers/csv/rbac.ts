// Keeps a CSV's RBAC in step with its group's targets. model/grant.ts says when OLM may.

import {
  type AnyKind,
  defineKind,
  type CacheReader,
  type Client,
  type Kind,
  type KubeObject,
  type ObjectRef,
} from '@ballast/framework';
import { ServiceAccount, Role } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { accountsOf, PERMISSIONS_HASH, permissionsOf } from '../../model/generated-rbac.ts';
import { AccountMetadata, RBAC_KINDS } from '../../model/kinds.ts';
import { activeTargets, ALL_NAMESPACES } from '../../model/membership.ts';
import { childMeta, childrenOf } from '../../model/ownership.ts';
import { isHeld } from '../../model/rbac-rules.ts';
import type { Installation } from './installation.ts';

/** Writes the accounts and rights that are missing, as after the group has gained a target. */
export async function reconcileRbac({ csv, membership, context: { cache }, writer, put }: Installation): Promise<void> {
  const { namespace } = csv.metadata;
  for (const name of accountsOf(csv).filter(
    (one) => one !== 'default' && !cache.get(AccountMetadata, { namespace, name: one }),
  )) {
    await writer.create(ServiceAccount, { metadata: childMeta(csv, name, namespace) });
  }
  for (const permission of permissionsOf(csv, activeTargets(membership.targets, cache))) {
    if (isHeld(permission, namespace, cache)) continue;
    const { where, manifests } = permission;
    for (const { metadata, ...manifest } of manifests) {
      const kind: AnyKind = defineKind({
        group: Role.group,
        version: Role.version,
        kind: manifest.kind,
        namespaced: where !== ALL_NAMESPACES,
      });
      const owned = childMeta(csv, metadata.name, metadata.namespace);
      await put(
        kind,
        { ...manifest, metadata: { ...owned, labels: { ...owned.labels, ...metadata.labels } } },
        { recreate: true },
      );
    }
  }
}

/** Deletes a CSV's generated RBAC in namespaces that are no longer among `targets`, so that it cannot act there. */
export async function revokeTargetRbac(
  csv: ClusterServiceVersion,
  targets: readonly string[],
  { cache, client }: { cache: CacheReader; client: Client },
): Promise<void> {
  for (const { kind, metadata } of rbacOutside(csv, targets, cache)) await client.delete(kind, metadata);
}

export function rbacOutside(
  csv: ClusterServiceVersion,
  targets: readonly string[],
  cache: CacheReader,
): { kind: Kind; metadata: ObjectRef }[] {
  const own = csv.metadata.namespace;
  const generated = (kind: (typeof RBAC_KINDS)[number]): KubeObject[] =>
    childrenOf(csv, kind, cache).filter(({ metadata }) => metadata.labels?.[PERMISSIONS_HASH] !== undefined);
  // The ClusterRole for "all namespaces" has its Role's name. That tells it from `clusterPermissions`, which must stay.
  const mirrored = new Set([
    ...generated(Role).map(({ metadata }) => metadata.name),
    ...permissionsOf(csv, []).flatMap(({ where, manifests }) =>
      where === own ? manifests.map((one) => one.metadata.name) : [],
    ),
  ]);
  const isOutside = ({ namespace = ALL_NAMESPACES, name }: ObjectRef): boolean =>
    namespace !== own && !targets.includes(namespace) && mirrored.has(name);
  return RBAC_KINDS.flatMap((kind) =>
    generated(kind).flatMap(({ metadata }) => (isOutside(metadata) ? { kind, metadata } : [])),
  );
}

// OLM keeps up a CSV's rights only if an InstallPlan granted exactly those. The record is in the CSV's status, and is
// signed; labels and annotations count for nothing.
import { type AnyKind, type CacheReader, type Client, defineKind, jsonHash, type KubeObject } from '@ballast/framework';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { AccountMetadata, NamespaceMetadata } from './kinds.ts';
import { ALL_NAMESPACES, type Membership } from './membership.ts';
import { accountsOf, type Permission, PERMISSIONS_HASH, permissionsOf } from './generated-rbac.ts';
import type { GrantKey } from '../controllers/services/grant-key.ts';
import type { Installation } from '../controllers/csv/installation.ts';
import { childMeta, childrenOf } from './ownership.ts';
import { capabilitiesOf } from './properties.ts';
import { covers, rulesHeld } from './rbac-rules.ts';

/** Bindings first, which is the order for deleting. */
export const RBAC_KINDS = [ClusterRoleBinding, RoleBinding, ClusterRole, Role];

export function grantFor({ spec }: ClusterServiceVersion): string {
  const { permissions, clusterPermissions } = spec.install.spec ?? {};
  const apis = [spec.customresourcedefinitions?.owned, spec.apiservicedefinitions?.owned];
  return jsonHash([
    permissions,
    clusterPermissions,
    apis.map((all) => all?.map(({ name, version, kind }) => [name, version, kind])),
  ]);
}

/** The grant on record. A CSV that the original installed from a catalog, and that we have not seen yet, gets one. */
export function recordedGrant(csv: ClusterServiceVersion): string | undefined {
  const { grant, phase, observedGeneration } = csv.status ?? {};
  const isInherited = phase !== undefined && phase !== 'Pending' && observedGeneration === undefined;
  return grant ?? (isInherited && capabilitiesOf(csv).packageName ? grantFor(csv) : undefined);
}

/** Whether the record, which may be forged, is of the rights that the CSV now asks for. */
export function claimsGrant(csv: ClusterServiceVersion): boolean {
  return recordedGrant(csv) === grantFor(csv);
}

/** Whether a plan has finished writing this CSV's rights in this cluster. */
export function isSigned({ metadata, status }: ClusterServiceVersion, key: GrantKey): boolean {
  return status?.grant !== undefined && status.grantSignature === key.sign(metadata.uid, status.grant);
}

/** Whether a CSV from before signatures gets one. It must hold all its rights already, so a forged record gains none. */
export function inheritsGrant(
  csv: ClusterServiceVersion,
  { targets }: Membership,
  key: GrantKey,
  cache: CacheReader,
): boolean {
  const { namespace, creationTimestamp = '' } = csv.metadata;
  return (
    !csv.status?.grantSignature &&
    creationTimestamp <= key.createdAt &&
    claimsGrant(csv) &&
    permissionsOf(csv, activeTargets(targets, cache)).every((permission) => isHeld(permission, namespace, cache))
  );
}

function isHeld({ account, rules, where }: Permission, namespace: string, cache: CacheReader): boolean {
  const held = rulesHeld(cache, { name: account, namespace }, where);
  return rules.every((rule) => covers(held, rule));
}

/** The namespaces among a group's targets in which objects can be made. */
export function activeTargets(targets: readonly string[], cache: CacheReader): string[] {
  return targets.filter((name) => {
    const namespace = cache.get(NamespaceMetadata, { name });
    return name === ALL_NAMESPACES || (namespace !== undefined && !namespace.metadata.deletionTimestamp);
  });
}

/** Writes the accounts and rights that are missing, as after the group has gained a target. */
export async function reconcileRbac({ csv, membership, context: { cache }, put }: Installation): Promise<void> {
  const { namespace } = csv.metadata;
  for (const name of accountsOf(csv).filter(
    (one) => one !== 'default' && !cache.get(AccountMetadata, { namespace, name: one }),
  )) {
    await put(ServiceAccount, { metadata: childMeta(csv, name, namespace) });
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

/** Deletes the mirrors of a CSV's permissions in namespaces that are not among `targets`. */
export async function revokeTargetRbac(
  csv: ClusterServiceVersion,
  targets: readonly string[],
  { cache, client }: { cache: CacheReader; client: Client },
): Promise<void> {
  const own = csv.metadata.namespace;
  const generated = (kind: (typeof RBAC_KINDS)[number]): KubeObject[] =>
    childrenOf(csv, kind, cache).filter(({ metadata }) => metadata.labels?.[PERMISSIONS_HASH] !== undefined);
  // A mirror for all namespaces has the name of its Role, which tells it from the cluster permissions.
  const mirrored = new Set([
    ...generated(Role).map(({ metadata }) => metadata.name),
    ...permissionsOf(csv, []).flatMap(({ where, manifests }) =>
      where === own ? manifests.map((one) => one.metadata.name) : [],
    ),
  ]);
  for (const kind of RBAC_KINDS) {
    for (const { metadata } of generated(kind)) {
      const { namespace: where = ALL_NAMESPACES, name } = metadata;
      if (where !== own && !targets.includes(where) && mirrored.has(name)) await client.delete(kind, metadata);
    }
  }
}

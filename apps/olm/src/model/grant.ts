// OLM maintains a CSV's RBAC only if an InstallPlan granted exactly that. Otherwise whoever may write a CSV could give
// themselves any right. The grant is recorded and signed in the CSV's status; labels and annotations prove nothing.
import { type CacheReader, jsonHash } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { permissionsOf } from './generated-rbac.ts';
import { activeTargets, type Membership } from './membership.ts';
import { capabilitiesOf } from './properties.ts';
import { isHeld } from './rbac-rules.ts';

export interface GrantKey {
  createdAt: string;
  /** A signature holds for one CSV's uid, so it cannot be copied. */
  sign(uid: string, grant: string): string;
}

/** A hash of the rights that a CSV asks for, and of the APIs that it owns. */
export function grantFor({ spec }: ClusterServiceVersion): string {
  const { permissions, clusterPermissions } = spec.install.spec ?? {};
  const apis = [spec.customresourcedefinitions?.owned, spec.apiservicedefinitions?.owned];
  return jsonHash([
    permissions,
    clusterPermissions,
    apis.map((all) => all?.map(({ name, version, kind }) => [name, version, kind])),
  ]);
}

/**
 * The recorded grant. A status with no `observedGeneration` is the Go OLM's: if that installed the CSV from a catalog,
 * its current spec counts as granted.
 */
export function recordedGrant(csv: ClusterServiceVersion): string | undefined {
  const { grant, phase, observedGeneration } = csv.status ?? {};
  const isInherited = phase !== undefined && phase !== 'Pending' && observedGeneration === undefined;
  return grant ?? (isInherited && capabilitiesOf(csv).packageName ? grantFor(csv) : undefined);
}

/** Whether the recorded grant matches the spec. It may be forged, so check `isSigned` before giving rights. */
export function claimsGrant(csv: ClusterServiceVersion): boolean {
  return recordedGrant(csv) === grantFor(csv);
}

/** Whether a plan has finished writing this CSV's rights in this cluster. */
export function isSigned({ metadata, status }: ClusterServiceVersion, key: GrantKey): boolean {
  return status?.grant !== undefined && status.grantSignature === key.sign(metadata.uid, status.grant);
}

/**
 * Whether a CSV that is older than the signing key may be signed with no plan. Its accounts must hold all its rights
 * already, so a forged status gains nothing.
 */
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

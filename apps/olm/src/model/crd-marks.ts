// The annotations that say which bundles brought a CRD.

import { type CacheReader, refOf } from '@ballast/framework';
import type { CustomResourceDefinition } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { isHandedOver } from './adoption.ts';
import { replacesChainOf } from './chain.ts';
import { componentLabelsOf, fnv } from './names.ts';
import { isOlmManaged } from './ownership.ts';
import { capabilitiesOf } from './properties.ts';
import { isNewer } from './version-order.ts';

export const INSTALLED_ALONGSIDE = 'operatorframework.io/installed-alongside-';
/** `PACKAGE VERSION` of the bundle whose spec a CRD has. It is on the CRD, since a restore may bring the CSV later. */
export const WRITTEN_BY = 'ballast.dev/bundle-version';

/** The annotation that says that a CRD came in a CSV's bundle. */
export function installedAlongside({
  metadata: { namespace, name },
}: ClusterServiceVersion): [key: string, value: string] {
  return [INSTALLED_ALONGSIDE + fnv(`${namespace}/${name}`), `${namespace}/${name}`];
}

/** The CSVs, as `NAMESPACE/NAME`, whose bundles held a CRD. */
export function installers(crd: CustomResourceDefinition): [annotation: string, csv: string][] {
  return Object.entries(crd.metadata.annotations ?? {}).filter(([name]) => name.startsWith(INSTALLED_ALONGSIDE));
}

/**
 * Whether a later version of the CSV's package wrote the CRD, and the CSV can run on it. Writing the older schema would
 * then drop the values of newer fields.
 */
export function isAheadOf(csv: ClusterServiceVersion, live: CustomResourceDefinition, cache: CacheReader): boolean {
  const { namespace } = csv.metadata;
  const own = capabilitiesOf(csv);
  const [packageName, version = ''] = live.metadata.annotations?.[WRITTEN_BY]?.split(' ') ?? [];
  const others = installers(live).flatMap(([, ref]) => cache.get(ClusterServiceVersion, refOf(ref)) ?? []);
  // A channel may upgrade to a lower version number, so a version that this CSV replaces is not later.
  const replaced = [...replacesChainOf(csv, cache)]
    .flatMap((name) => cache.get(ClusterServiceVersion, { namespace, name }) ?? [])
    .map((one) => capabilitiesOf(one).version);
  const isLater = [{ packageName, version }, ...others.map(capabilitiesOf)].some(
    (one) =>
      one.packageName === own.packageName && isNewer(one.version, own.version) && !replaced.includes(one.version),
  );
  const needed = csv.spec.customresourcedefinitions?.owned?.filter(({ name }) => name === live.metadata.name) ?? [];
  return (
    isLater && needed.every((api) => live.spec.versions.some(({ name, served }) => served && name === api.version))
  );
}

/** A CRD with none of OLM's marks was made by hand or by Helm. Changing it could break whoever did. */
export function isForeignCrd(live: CustomResourceDefinition, csv: ClusterServiceVersion): boolean {
  const isMarked = installers(live).length > 0 || isOlmManaged(live) || componentLabelsOf(live).length > 0;
  return !isMarked && !isHandedOver(live, csv);
}

/** Whether only this namespace's bundles have brought a CRD. */
export function isOnlyOf(namespace: string, crd: CustomResourceDefinition): boolean {
  const csvs = installers(crd).map(([, ref]) => refOf(ref));
  return csvs.length > 0 && csvs.every((csv) => csv.namespace === namespace);
}

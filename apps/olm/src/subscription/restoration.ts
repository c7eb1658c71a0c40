// A restored CSV has no signed grant, and perhaps no rights. It gets them from its bundle, never from its own spec.
import type { CacheReader } from '@ballast/framework';
import type { Subscription } from '@ballast/olm-api';
import type { Catalog } from '../catalog/model.ts';
import { isNewer } from '../catalog/version-order.ts';
import { inheritsGrant, isSigned } from '../csv/grant.ts';
import type { GrantKey } from '../csv/grant-key.ts';
import { installedCsvOf } from '../csv/installed.ts';
import { asInstalled } from '../csv/properties.ts';
import { targetsUnderWay } from '../install-plan/progress.ts';
import type { PlanTarget } from '../install-plan/target.ts';
import type { Membership } from '../operator-group/membership.ts';
import { recordOf } from './record.ts';

/** The target of a plan that does so, if one is needed and the catalog has the bundle. */
export function restorationFor(
  subscription: Subscription,
  { catalog, membership, key }: { catalog: Catalog; membership: Membership; key: GrantKey },
  cache: CacheReader,
): PlanTarget | undefined {
  const { metadata, spec } = subscription;
  const csv = installedCsvOf(spec.name, metadata.namespace, cache);
  if (!csv || isSigned(csv, key) || inheritsGrant(csv, membership, key, cache)) return undefined;
  const { name, version } = asInstalled(csv);
  const isBeingWritten = targetsUnderWay(cache, metadata.namespace).some((target) => target.packageName === spec.name);
  // A backup from the middle of an upgrade has the successor too.
  const isSuperseded = isNewer(recordOf(subscription)?.version ?? '', version);
  if (isBeingWritten || isSuperseded || !catalog.packages.get(spec.name)?.bundles.has(name)) return undefined;
  return {
    catalog: { name: spec.source, namespace: spec.sourceNamespace },
    packageName: spec.name,
    channel: spec.channel ?? '',
    csv: name,
    replaces: csv.spec.replaces,
    subscription: metadata.name,
    restores: true,
  };
}

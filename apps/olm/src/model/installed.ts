// Which version of each package a namespace has.
import type { CacheReader } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { csvsIn } from './chain.ts';
import { oldestFirst } from './kinds.ts';
import { installModeRefusal, type Membership } from './membership.ts';
import { capabilitiesOf } from './properties.ts';
import { isRejectedByGroup } from './provided-apis.ts';
import { isNewer } from './version-order.ts';

/**
 * The CSVs of a namespace that no other replaces. Of two of one package only the higher version counts, since an old
 * backup can bring back a CSV whose direct successor has long gone.
 */
export function latestCsvsIn(cache: CacheReader, namespace: string): ClusterServiceVersion[] {
  const csvs = csvsIn(cache, namespace);
  const replaced = new Set(
    csvs.flatMap(({ metadata, spec }) => (spec.replaces === metadata.name ? [] : spec.replaces)),
  );
  const ends = csvs.filter(({ metadata }) => !replaced.has(metadata.name)).sort(oldestFirst);
  const byPackage = Map.groupBy(ends.map(capabilitiesOf), ({ packageName }) => packageName);
  return ends.filter((csv) => {
    const { packageName, version } = capabilitiesOf(csv);
    return !packageName || !byPackage.get(packageName)?.some((one) => isNewer(one.version, version));
  });
}

/** The latest CSVs that are members of their group. Overlapping groups must reckon with these. */
export function membersOf(membership: Membership, cache: CacheReader): ClusterServiceVersion[] {
  return latestCsvsIn(cache, membership.group.metadata.namespace).filter(
    (csv) => !isRejectedByGroup(csv) && !installModeRefusal(csv, membership),
  );
}

export function installedCsvOf(
  packageName: string,
  namespace: string,
  cache: CacheReader,
): ClusterServiceVersion | undefined {
  return latestCsvsIn(cache, namespace).find((csv) => capabilitiesOf(csv).packageName === packageName);
}

// Which version of each package a namespace has.
import type { CacheReader } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { csvsIn, successorsOf } from './chain.ts';
import { oldestFirst } from './kinds.ts';
import { capabilitiesOf } from './properties.ts';
import { isNewer } from './version-order.ts';

/**
 * The CSVs of a namespace that no other replaces. Of two of one package only the higher version counts, since an old
 * backup can bring back a CSV whose direct successor has long gone.
 */
export function latestCsvsIn(cache: CacheReader, namespace: string): ClusterServiceVersion[] {
  const csvs = csvsIn(cache, namespace);
  const ends = csvs.filter((csv) => successorsOf(csv, csvs).length === 0).sort(oldestFirst);
  return ends.filter((csv) => {
    const { packageName, version } = capabilitiesOf(csv);
    return (
      !packageName ||
      !ends.map(capabilitiesOf).some((one) => one.packageName === packageName && isNewer(one.version, version))
    );
  });
}

export function installedCsvOf(
  packageName: string,
  namespace: string,
  cache: CacheReader,
): ClusterServiceVersion | undefined {
  return latestCsvsIn(cache, namespace).find((csv) => capabilitiesOf(csv).packageName === packageName);
}

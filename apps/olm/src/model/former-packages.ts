// A Subscription whose `spec.name` is changed stays in charge of its old operator, until a successor takes over.
import type { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { formerCsvOf } from './installed-record.ts';
import { capabilitiesOf } from './properties.ts';

/** The Subscriptions and CSVs of one namespace. */
export interface Installs {
  subscriptions: readonly Subscription[];
  csvs: readonly ClusterServiceVersion[];
}

/** The packages that a Subscription has left and that are still installed, unless another Subscription follows them. */
export function formerPackagesOf(subscription: Subscription, { subscriptions, csvs }: Installs): string[] {
  const { spec, status } = subscription;
  // Only a signed CSV is recorded, and the record moves to the successor before that runs.
  const names = [
    formerCsvOf(subscription),
    status?.lastInstalledCSV,
    status?.installedCSV,
    ...csvs.filter((csv) => capabilitiesOf(csv).packageName === spec.name).map((csv) => csv.spec.replaces),
  ];
  return csvs
    .filter(({ metadata }) => names.includes(metadata.name))
    .map((csv) => capabilitiesOf(csv).packageName)
    .filter((name) => name && !subscriptions.some((one) => one.spec.name === name));
}

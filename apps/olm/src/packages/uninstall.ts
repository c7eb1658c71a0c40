import { type Client, keyOf, type ObjectRef, waitFor } from '@ballast/framework';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import type { Capabilities } from '../model/capabilities.ts';
import { formerPackagesOf } from '../model/former-packages.ts';
import { ORIGINALS } from '../model/kinds.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { testFor } from '../model/requirement.ts';
import { listOf } from '../model/text.ts';
import { hasBundleObjects, removeBundleCatalog } from './bundle-catalog.ts';
import type { Reporter } from './install.ts';
import { noSuchSubscription, subscriptionNamed } from './observe.ts';

/** Removes an operator, and keeps its CRDs. `name` is its Subscription's, its package's, or its CSV's. */
export async function uninstall(
  client: Client,
  { namespace, name }: Required<ObjectRef>,
  flags: { force?: boolean; timeout: number },
  report: Reporter = () => {},
): Promise<void> {
  const installed = (): Promise<ClusterServiceVersion[]> =>
    client.list(ClusterServiceVersion, { ...ORIGINALS, namespace });
  const all = await installed();
  const subscriptions = await client.list(Subscription, { namespace });
  const isGone = !subscriptionNamed(subscriptions, name) && !all.some((csv) => isNamed(csv, name));
  // An interrupted command may have left only what was made for a lone bundle.
  if (isGone && (await hasBundleObjects(client, { namespace, name }))) {
    await removeBundleCatalog(client, { namespace, name }, report);
    report(`Uninstalled ${name}.`);
    return;
  }
  const { subscription, isOfOperator } = planUninstall({ namespace, name }, { subscriptions, csvs: all }, flags.force);
  // The Subscription goes first, or OLM would put the CSV back.
  if (subscription) {
    await client.delete(Subscription, subscription.metadata);
    report(`Deleted Subscription ${keyOf(subscription.metadata)}.`);
  }
  // Listed again each time, since a plan that was in progress may yet write a CSV.
  const deleteAll = async (): Promise<boolean> => {
    const csvs = (await installed()).filter(isOfOperator);
    for (const { metadata } of csvs.filter((csv) => !csv.metadata.deletionTimestamp)) {
      if (await client.delete(ClusterServiceVersion, metadata)) report(`Deleting ${metadata.name}.`);
    }
    return csvs.length === 0;
  };
  if (!(await deleteAll()) && flags.timeout > 0)
    await waitFor('OLM to clean up', deleteAll, { timeoutMs: flags.timeout, intervalMs: 250 });
  const packages = all.filter(isOfOperator).map((csv) => capabilitiesOf(csv).packageName);
  for (const packageName of new Set([subscription?.spec.name, ...packages]))
    if (packageName) await removeBundleCatalog(client, { namespace, name: packageName }, report);
  const owned = all.filter(isOfOperator).flatMap(({ spec }) => spec.customresourcedefinitions?.owned ?? []);
  const crds = owned.map((crd) => crd.name);
  report(`Uninstalled ${name}.${crds.length > 0 ? ` Kept, with their objects: ${listOf(crds)}.` : ''}`);
}

function isNamed(csv: ClusterServiceVersion, name: string): boolean {
  return [capabilitiesOf(csv).packageName, csv.metadata.name].includes(name);
}

/** Says what to delete. It throws if OLM would only install the operator again. */
export function planUninstall(
  ref: Required<ObjectRef>,
  { subscriptions, csvs }: { subscriptions: Subscription[]; csvs: ClusterServiceVersion[] },
  force = false,
): { subscription: Subscription | undefined; isOfOperator: (csv: ClusterServiceVersion) => boolean } {
  const subscription = subscriptionNamed(subscriptions, ref.name);
  const name = subscription?.spec.name ?? ref.name;
  const former = subscription ? formerPackagesOf(subscription, { subscriptions, csvs }) : [];
  const isOfOperator = (csv: ClusterServiceVersion): boolean =>
    isNamed(csv, name) || former.includes(capabilitiesOf(csv).packageName);
  const leaving = csvs.filter(isOfOperator).map(capabilitiesOf);
  const staying = csvs.filter((csv) => !isOfOperator(csv)).map(capabilitiesOf);
  // After an interrupted uninstall, only the CSV is left.
  if (!subscription && leaving.length === 0) noSuchSubscription(subscriptions, ref);
  const owner = subscriptions.find(({ spec }) => leaving.some(({ packageName }) => packageName === spec.name));
  if (owner && !subscription)
    throw new Error(`Subscription ${owner.metadata.name} would install ${name} again. Uninstall that in its place.`);
  const isLost = (meets: (other: Capabilities) => boolean): boolean => leaving.some(meets) && !staying.some(meets);
  const dependants = staying.filter(({ requirements }) => requirements.some((one) => isLost(testFor(one))));
  if (dependants.length === 0 || force) return { subscription, isOfOperator };
  const names = listOf(dependants.map((operator) => operator.name));
  throw new Error(
    `${ref.name} is required by ${names}, for which OLM would install it again. Uninstall that first, or pass --force.`,
  );
}

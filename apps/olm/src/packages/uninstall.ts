import { type Client, keyOf, type ObjectRef, waitFor } from '@ballast/framework';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { testFor } from '../model/requirement.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { ORIGINALS } from '../model/kinds.ts';
import { listOf } from '../model/text.ts';
import { findSubscription } from './observe.ts';
import type { Reporter } from './install.ts';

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
  const isOf =
    (packageName: string) =>
    (csv: ClusterServiceVersion): boolean =>
      capabilitiesOf(csv).packageName === packageName || csv.metadata.name === packageName;
  // After an interrupted uninstall, only the CSV is left.
  const subscription = await findSubscription(client, namespace, name).catch((error: unknown) => {
    if (!all.some(isOf(name))) throw error;
  });
  const isIts = isOf(subscription?.spec.name ?? name);
  const dependants = dependantsOf(
    all.filter(isIts),
    all.filter((csv) => !isIts(csv)),
  );
  if (dependants.length > 0 && !flags.force) {
    throw new Error(
      `${name} is required by ${listOf(dependants)}, for which OLM would install it again. Uninstall that first, or pass --force.`,
    );
  }
  if (subscription) {
    await client.delete(Subscription, subscription.metadata);
    report(`Deleted Subscription ${keyOf(subscription.metadata)}.`);
  }
  const deleteAll = async (): Promise<boolean> => {
    const csvs = (await installed()).filter(isIts);
    for (const { metadata } of csvs.filter((csv) => !csv.metadata.deletionTimestamp)) {
      if (await client.delete(ClusterServiceVersion, metadata)) report(`Deleting ${metadata.name}.`);
    }
    return csvs.length === 0;
  };
  if (!(await deleteAll()) && flags.timeout > 0)
    await waitFor('OLM to clean up', deleteAll, { timeoutMs: flags.timeout, intervalMs: 250 });
  const crds = all
    .filter(isIts)
    .flatMap(({ spec }) => spec.customresourcedefinitions?.owned ?? [])
    .map((crd) => crd.name);
  report(`Uninstalled ${name}.${crds.length > 0 ? ` Kept, with their objects: ${listOf(crds)}.` : ''}`);
}

function dependantsOf(leaving: readonly ClusterServiceVersion[], staying: readonly ClusterServiceVersion[]): string[] {
  const [gone, kept] = [leaving.map(capabilitiesOf), staying.map(capabilitiesOf)];
  const losesOne = ({ requirements }: (typeof kept)[number]): boolean =>
    requirements.map((requirement) => testFor(requirement)).some((meets) => gone.some(meets) && !kept.some(meets));
  return kept.filter(losesOne).map((operator) => operator.name);
}

import type { Client, ObjectRef } from '@ballast/framework';
import { ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { formerPackagesOf } from '../model/former-packages.ts';
import { ORIGINALS } from '../model/kinds.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { listOf } from '../model/text.ts';
import { diagnose, type Diagnosis, type Observed } from './diagnosis.ts';
import { unlessStatus } from './status-error.ts';

/** The Subscription of this name, or else the one to this package. */
export function subscriptionNamed(all: readonly Subscription[], name: string): Subscription | undefined {
  return all.find(({ metadata }) => metadata.name === name) ?? all.find(({ spec }) => spec.name === name);
}

export function noSuchSubscription(all: readonly Subscription[], { namespace, name }: Required<ObjectRef>): never {
  const names = all.map(({ metadata }) => metadata.name);
  const choice = names.length > 0 ? `Name ${listOf(names, 'or')}` : 'Choose another with --namespace';
  throw new Error(`Namespace ${namespace} has no Subscription to ${name}. ${choice}.`);
}

/** Reads a Subscription's current plan and CSV, and says where it stands. */
export async function observe(
  client: Client,
  subscription: Subscription,
): Promise<Observed & { diagnosis: Diagnosis }> {
  const { namespace } = subscription.metadata;
  const { installPlanRef, installedCSV } = subscription.status ?? {};
  const [plan, csv] = await Promise.all([
    installPlanRef?.name ? client.get(InstallPlan, { namespace, name: installPlanRef.name }) : undefined,
    installedCSV ? client.get(ClusterServiceVersion, { namespace, name: installedCSV }) : undefined,
  ]);
  return { subscription, plan, csv, diagnosis: diagnose({ subscription, plan, csv }) };
}

/** The name of a Subscription's CSV. After a change of `spec.name`, that is the old package's until the new has one. */
export async function installedNameOf(client: Client, subscription: Subscription): Promise<string | undefined> {
  const { metadata, status } = subscription;
  if (status?.installedCSV) return status.installedCSV;
  const { namespace } = metadata;
  const [subscriptions, csvs] = await Promise.all([
    client.list(Subscription, { namespace }).catch(unlessStatus(403)),
    client.list(ClusterServiceVersion, { ...ORIGINALS, namespace }).catch(unlessStatus(403)),
  ]);
  if (!subscriptions || !csvs) return undefined;
  const former = formerPackagesOf(subscription, { subscriptions, csvs });
  return csvs.map(capabilitiesOf).find(({ packageName }) => former.includes(packageName))?.name;
}

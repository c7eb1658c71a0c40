import type { Client } from '@ballast/framework';
import { ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import type { Observed } from './diagnosis.ts';
import { listOf } from '../model/text.ts';

/** The Subscription of this name, or else the one to this package. */
export async function findSubscription(client: Client, namespace: string, name: string): Promise<Subscription> {
  const all = await client.list(Subscription, { namespace });
  const found = all.find(({ metadata }) => metadata.name === name) ?? all.find(({ spec }) => spec.name === name);
  if (found) return found;
  const choice =
    all.length > 0
      ? `Name ${listOf(
          all.map(({ metadata }) => metadata.name),
          'or',
        )}`
      : 'Choose another with --namespace';
  throw new Error(`Namespace ${namespace} has no Subscription to ${name}. ${choice}.`);
}

export async function observe(client: Client, subscription: Subscription): Promise<Observed> {
  const { namespace } = subscription.metadata;
  const { installPlanRef, installedCSV } = subscription.status ?? {};
  const [plan, csv] = await Promise.all([
    installPlanRef?.name ? client.get(InstallPlan, { namespace, name: installPlanRef.name }) : undefined,
    installedCSV ? client.get(ClusterServiceVersion, { namespace, name: installedCSV }) : undefined,
  ]);
  return { subscription, plan, csv };
}

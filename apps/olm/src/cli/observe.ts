import { type Client, keyOf, pause } from '@ballast/framework';
import { ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { diagnose, type Diagnosis, type Observed } from '../packages/diagnosis.ts';
import { listOf } from '../model/text.ts';
import { plain, print } from './output.ts';

const POLL_MS = 250;
/** Something that mends itself, such as a group that is not seen yet, looks stuck for a moment. */
const STUCK_MS = 3000;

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

/** Prints each change until the operator is ready or needs approval. It throws if it is stuck, or time runs out. */
export async function follow(client: Client, { metadata }: Subscription, timeoutMs: number): Promise<Diagnosis> {
  const deadline = performance.now() + timeoutMs;
  let [said, since] = ['', 0];
  for (;;) {
    const subscription = await client.get(Subscription, metadata);
    if (!subscription) throw new Error(`Subscription ${keyOf(metadata)} has been deleted.`);
    const observed = await observe(client, subscription);
    const diagnosis = diagnose(observed);
    const { state, summary } = diagnosis;
    // The Subscription shows a finished plan's CSV a moment after the plan does.
    const isBehind = state === 'Ready' && subscription.status?.state !== 'AtLatestKnown';
    const isNews = summary !== said && !isBehind;
    if (isNews) [said, since] = [summary, performance.now()];
    if (isNews && state !== 'Stuck') await print([plain(summary)]);
    // The next hop's plan follows a success at once, so one more look is taken.
    if (!isNews && !isBehind && (state === 'Ready' || state === 'NeedsApproval')) return diagnosis;
    if (state === 'Stuck' && performance.now() - since > STUCK_MS)
      throw new Error(`${plain(summary)}\nOLM goes on trying.`);
    if (performance.now() > deadline) throw new Error(`Gave up waiting, and OLM goes on. ${plain(summary)}`);
    await pause(POLL_MS);
  }
}

// Installed operators, with the same states and messages as `olm status`.
import type { Client } from '@ballast/framework';
import { ClusterServiceVersion, COPIED_FROM, type InstallPlan, Subscription } from '@ballast/olm-api';
import { ORIGINALS } from '../model/kinds.ts';
import { isManual, targetsOf } from '../model/plan-target.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { isRollback, rollbackNoteOf } from '../model/rollback.ts';
import { compareText } from '../model/text.ts';
import { visibleApis } from '../packages/apis.ts';
import type { OperatorDetails, OperatorRow } from '../packages/contract.ts';
import { csvState } from '../packages/diagnosis.ts';
import { observe } from '../packages/observe.ts';
import { StatusError } from '../packages/status-error.ts';
import { servedApi } from './edit-versions.ts';

interface Installed {
  row: OperatorRow;
  csv: ClusterServiceVersion | undefined;
}

async function subscribed(client: Client, subscription: Subscription): Promise<Installed> {
  const { csv, plan, diagnosis } = await observe(client, subscription);
  const { metadata, spec, status } = subscription;
  const waiting = diagnosis.state === 'NeedsApproval' ? plan : undefined;
  const row = {
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid,
    isSubscribed: true,
    isManual: isManual(subscription),
    isDeleting: metadata.deletionTimestamp !== undefined,
    versionRange: spec.versionRange,
    displayName: csv?.spec.displayName || spec.name,
    version: csv?.spec.version ?? '',
    package: spec.name,
    channel: spec.channel ?? '',
    availableVersion: status?.availableVersion,
    plan: waiting && describePlan(waiting),
  };
  // The page has a button in place of the command.
  const summary = diagnosis.summary.replace(/`olm approve [^`]*`/, 'approval');
  return { csv, row: { ...row, ...diagnosis, summary } };
}

function describePlan(plan: InstallPlan): OperatorRow['plan'] {
  const { name, uid } = plan.metadata;
  // The preview already has the notes on a rollback.
  const notes = targetsOf(plan).flatMap((target) => rollbackNoteOf(target) ?? []);
  const findings = notes.reduce((message, note) => message.replace(note, ''), plan.status?.message ?? '').trim();
  return { name, uid, isRollback: isRollback(plan), findings };
}

/** A CSV that was applied by hand, or the copy of one that serves this namespace from another. */
function unsubscribed(csv: ClusterServiceVersion): Installed {
  const { namespace, name, uid, labels, deletionTimestamp } = csv.metadata;
  const { displayName, version = '' } = csv.spec;
  const [state, summary] = csvState({ csv });
  const row = {
    namespace,
    name,
    uid,
    isSubscribed: false,
    isManual: false,
    isDeleting: deletionTimestamp !== undefined,
    displayName,
    version,
    state,
    summary,
    package: capabilitiesOf(csv).packageName,
    channel: '',
    notes: [],
    installedIn: labels?.[COPIED_FROM],
  };
  return { csv, row };
}

export async function listOperators(client: Client, namespace: string | undefined): Promise<OperatorRow[]> {
  const [subscriptions, csvs] = await Promise.all([
    client.list(Subscription, { namespace }),
    client.list(ClusterServiceVersion, namespace ? { namespace } : ORIGINALS),
  ]);
  const followed = await Promise.all(subscriptions.map((subscription) => subscribed(client, subscription)));
  const isFollowed = ({ row: other }: Installed): boolean =>
    followed.some(
      ({ row, csv }) =>
        row.namespace === other.namespace &&
        (csv?.metadata.name === other.name || (row.package === other.package && !other.installedIn)),
    );
  return [...followed, ...csvs.map(unsubscribed).filter((one) => !isFollowed(one))]
    .map(({ row }) => row)
    .sort((a, b) => compareText(`${a.namespace} ${a.displayName}`, `${b.namespace} ${b.displayName}`));
}

export async function findOperator(client: Client, ref: { namespace: string; name: string }): Promise<Installed> {
  const subscription = await client.get(Subscription, ref);
  if (subscription) return subscribed(client, subscription);
  const csv = await client.get(ClusterServiceVersion, ref);
  if (!csv) throw new StatusError(404, 'NotFound', `Namespace ${ref.namespace} has no operator ${ref.name}`);
  return unsubscribed(csv);
}

export async function detailsOf(client: Client, { row, csv }: Installed): Promise<OperatorDetails> {
  const apis = (csv ? visibleApis(csv) : []).map(async (api) => {
    // An aggregated API that is down must not take its operator's page along.
    const served = csv && (await servedApi(client, csv, api).catch(() => undefined));
    return { ...(served?.api ?? api), namespaced: served?.kind.namespaced ?? true };
  });
  // A copy does not say which other namespaces its operator serves.
  const targets = row.installedIn ? row.namespace : (csv?.metadata.annotations?.['olm.targetNamespaces'] ?? '');
  return {
    ...row,
    description: csv?.spec.description ?? '',
    icon: csv?.spec.icon?.find(({ base64data }) => base64data),
    apis: await Promise.all(apis),
    targets: targets.split(',').filter(Boolean),
  };
}

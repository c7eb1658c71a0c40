// Installs, approves and rolls back. Each previews once more first, and writes only what the user has seen.
import { type Client, type ObjectRef, type z } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { endOf, lastGoodRun } from '../model/history.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { isNewer, newestFirst } from '../model/version-order.ts';
import { isVersion } from '../model/version-range.ts';
import {
  type consentSchema,
  faultOfNamespaces,
  type groupSchema,
  type installSchema,
  type Need,
  packageSchema,
  type Preview,
  previewSchema,
  type rollbackChoicesSchema,
  type rollbackSchema,
} from '../packages/contract.ts';
import { readHistory } from '../packages/history.ts';
import { approvePlan, subscribe } from '../packages/install.ts';
import { planFingerprintIn } from '../packages/preview.ts';
import { checkedPlan, lowerRange, restoreRange, rollbackOf } from '../packages/rollback.ts';
import { StatusError, unlessStatus } from '../packages/status-error.ts';
import { inPlainWords, plainMessageOf, refusalOf } from './access.ts';
import type { PackageReader } from './packages.ts';

export interface Services {
  client: Client;
  packages: PackageReader;
}

type Consent = z.output<typeof consentSchema>;
type Ref = Required<ObjectRef>;
type Query = Record<string, string | undefined>;

const PLAN_MS = 60_000;

const changed = (what: string): StatusError =>
  new StatusError(409, 'Conflict', `${what} has changed since it was shown, so nothing was done.`);

/** `name` is the package's, and matters only for an install. */
export async function readPreview(packages: PackageReader, { namespace, name }: Ref, given: Query): Promise<Preview> {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(given)) if (value) query.set(key, value);
  const preview = previewSchema.safeParse(await packages.get({ namespace, name, subresource: 'preview', query })).data;
  // An older package server would pass over the version that was chosen, and describe another.
  if (!preview) throw new Error("The cluster's OLM is of another version than this console. Use the same for both.");
  for (const bundle of [...preview.bundles, ...preview.later]) bundle.unreadable &&= inPlainWords(bundle.unreadable);
  return preview;
}

async function checkPreview(packages: PackageReader, of: Ref, query: Query, seen: string): Promise<void> {
  const { problem, fingerprint } = await readPreview(packages, of, query);
  if (problem) throw new StatusError(409, 'Conflict', problem);
  if (fingerprint !== seen) throw changed('What it would install');
}

/** What an install into a namespace would find there. */
export async function describeNamespace(client: Client, namespace: string): Promise<z.output<typeof groupSchema>> {
  const [group] = await client.list(OperatorGroup, { namespace });
  const isNewNamespace = !group && !(await client.get(Namespace, { name: namespace }).catch(orPresent));
  const needs: Need[] = [Subscription, ...(group ? [] : [OperatorGroup])].map(({ group: apiGroup, plural }) => ({
    verb: 'create',
    group: apiGroup,
    resource: plural,
    namespace,
  }));
  if (isNewNamespace) needs.push({ verb: 'create', resource: Namespace.plural });
  const targets = group && (group.status?.namespaces ?? group.spec.targetNamespaces ?? []).filter(Boolean);
  return { targets, isNewNamespace, refusal: await refusalOf(client, needs) };
}

/** A user who has rights in a namespace may still not read the Namespace itself. */
function orPresent(error: unknown): true {
  unlessStatus(403)(error);
  return true;
}

/** Gives the Subscription's name. */
export async function install(
  { client, packages }: Services,
  namespace: string,
  { package: name, catalog, targets, fingerprint, manual, ...wanted }: z.output<typeof installSchema>,
): Promise<string> {
  const fault = faultOfNamespaces([namespace, ...(targets ?? [])]);
  if (fault) throw new StatusError(400, 'BadRequest', fault);
  await checkPreview(packages, { namespace, name }, { ...wanted, catalog, targets: targets?.join() }, fingerprint);
  // The last comma keeps a namespace that is named "all" from standing for all of them.
  const listed = targets && (targets.length > 0 ? `${targets.join()},` : 'all');
  const flags = { ...wanted, manual, source: catalog, targets: listed };
  return (await subscribe(client, { namespace, name }, flags)).metadata.name;
}

export async function approve({ client, packages }: Services, ref: Ref, { uid, fingerprint }: Consent): Promise<void> {
  const plan = await client.get(InstallPlan, ref);
  if (plan?.metadata.uid !== uid) throw changed('The plan');
  await checkPreview(packages, ref, { plan: ref.name }, fingerprint);
  await approvePlan(client, ref, uid);
}

async function subscriptionAt(client: Client, ref: Ref, uid?: string): Promise<Subscription> {
  const subscription = await client.get(Subscription, ref);
  if (!subscription || (uid !== undefined && subscription.metadata.uid !== uid)) throw changed('The Subscription');
  return subscription;
}

/** The older versions of its channel, and those that have run here. */
export async function rollbackChoices(
  { client, packages }: Services,
  ref: Ref,
): Promise<z.output<typeof rollbackChoicesSchema>> {
  const subscription = await subscriptionAt(client, ref);
  const { name, channel, source, sourceNamespace } = subscription.spec;
  const { runs, installed } = await readHistory(client, subscription);
  if (!installed) return { versions: [] };
  const query = new URLSearchParams({ catalog: `${sourceNamespace}/${source}` });
  const { channels } = packageSchema.parse(await packages.get({ ...ref, name, subresource: 'details', query }));
  const notes = new Map<string, string>();
  for (const { graph } of channels.filter((one) => !channel || one.name === channel))
    for (const { version, skipped } of graph.nodes) notes.set(version ?? '', skipped ? 'withdrawn' : '');
  for (const [index, run] of runs.entries()) {
    const wasLeft = endOf(run, runs[index + 1]) === 'RolledBack';
    notes.set(run.version, run.problem ? 'had a problem here' : wasLeft ? 'was rolled back' : 'ran here');
  }
  const current = capabilitiesOf(installed).version;
  const older = [...notes].filter(([version]) => isVersion(version) && isNewer(current, version));
  return {
    versions: newestFirst(older.map(([version, note]) => ({ version, note }))),
    suggested: lastGoodRun(runs, current)?.version,
  };
}

/** As `olm rollback`: lowers the range, and approves the plan. On a refusal it puts the range back. */
export async function rollBack(
  services: Services,
  ref: Ref,
  { uid, fingerprint, version }: z.output<typeof rollbackSchema>,
): Promise<void> {
  const { client, packages } = services;
  const subscription = await subscriptionAt(client, ref, uid);
  const query = { subscription: ref.name, versionRange: version };
  await checkPreview(packages, { ...ref, name: subscription.spec.name }, query, fingerprint);
  const rollback = await rollbackOf(client, subscription, version);
  const generation = await lowerRange(client, rollback);
  try {
    const { metadata } = (await checkedPlan(client, rollback, { generation, timeoutMs: PLAN_MS })).plan;
    await approve(services, metadata, { uid: metadata.uid, fingerprint: planFingerprintIn(fingerprint) });
  } catch (cause) {
    await restoreRange(client, rollback);
    throw new Error(`${plainMessageOf(cause)} The Subscription is as it was.`, { cause });
  }
}

/** Removes the `versionRange`. */
export async function allowUpgrades({ client, packages }: Services, ref: Ref, consent: Consent): Promise<void> {
  const { metadata, spec } = await subscriptionAt(client, ref, consent.uid);
  await checkPreview(packages, { ...ref, name: spec.name }, { subscription: ref.name }, consent.fingerprint);
  await client.patch(Subscription, ref, { metadata: { uid: metadata.uid }, spec: { versionRange: null } });
}

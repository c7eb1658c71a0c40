// `olm uninstall`, its dry run and the console's button. They act with the user's own rights.
import {
  addFinalizer,
  type Client,
  findCondition,
  jsonHash,
  keyOf,
  type ObjectRef,
  pause,
  waitFor,
} from '@ballast/framework';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import {
  asksForUninstall,
  DESPITE,
  overridesOf,
  UNINSTALL_BLOCKED,
  UNINSTALL_FINALIZER,
  WAITS,
} from '../model/deletion-policy.ts';
import { ORIGINALS } from '../model/kinds.ts';
import { capabilitiesOf } from '../model/properties.ts';
import { listOf } from '../model/text.ts';
import { hasBundleObjects, removeBundleCatalog, unusedBundleObjects } from './bundle-catalog.ts';
import type { UninstallPreview } from './contract.ts';
import type { Reporter } from './install.ts';
import { noSuchSubscription } from './observe.ts';
import { StatusError, unlessStatus } from './status-error.ts';
import { readFacts, type UninstallFacts } from './uninstall-facts.ts';
import { type CrdObjects, readObjects } from './uninstall-objects.ts';
import type { Operator } from './uninstall-operators.ts';
import { releaseObjects, SETTLE_MS, TAKEN_BACK } from './uninstall-owners.ts';
import { planUninstall, undecidedIn, type UninstallPlan } from './uninstall-plan.ts';
import { describeEntry, describeUnread, obstaclesTo, whatGoes, whatMayGo, whatStays } from './uninstall-report.ts';
import { subjectOf } from './uninstall-subject.ts';

interface UninstallFlags {
  force?: boolean;
  timeout: number;
  /** Of the preview that the user agreed to. */
  fingerprint?: string;
  /** Asked after any warning, before the first write. */
  confirm?: () => Promise<boolean>;
}

interface Survey {
  facts: UninstallFacts;
  plan: UninstallPlan;
  /** Those that go, or may. */
  operators: Operator[];
  crds: CrdObjects[];
  preview: UninstallPreview;
  packages: string[];
}

interface Outlook extends UninstallPreview {
  operators: Operator[];
  /** The UIDs of the CRDs and custom resources that are first freed from owners that go. */
  freed: Set<string>;
}

const POLL_MS = 250;

/** What {@link uninstall} would do. It writes nothing. */
export async function previewUninstall(client: Client, ref: Required<ObjectRef>, force = false): Promise<Outlook> {
  const { plan, operators, crds, preview, packages } = await survey(client, ref, force);
  const leaving = plan.goes.flatMap(({ subscriptions, csvs }) => [...subscriptions, ...csvs]);
  const unused = await Promise.all(packages.map((name) => unusedBundleObjects(client, { ...ref, name }, leaving)));
  const objects = new Map(
    unused.flat().map(([{ kind }, { metadata }]) => [metadata.uid, { kind, name: metadata.name }]),
  );
  const freed = crds.flatMap(({ crd, objects: all = [], strays }) => [...(crd ? [crd] : []), ...all, ...strays]);
  return {
    ...preview,
    goes: [...preview.goes, ...objects.values()],
    operators,
    freed: new Set(freed.map(({ metadata }) => metadata.uid)),
  };
}

/** Removes an operator, and keeps its CRDs. `name` is its Subscription's, its package's, or its CSV's. */
export async function uninstall(
  client: Client,
  ref: Required<ObjectRef>,
  flags: UninstallFlags,
  report: Reporter = () => {},
): Promise<void> {
  const { facts, plan, crds, preview, packages } = await survey(client, ref, flags.force);
  const { warnings } = preview;
  checkPreview(preview, flags.fingerprint);
  for (const warning of warnings) report(`Warning: ${warning}`);
  if (warnings.length > 0 && (await flags.confirm?.()) === false) throw new Error('Nothing was uninstalled.');

  const { subscription } = plan;
  if (subscription && asksForUninstall(subscription)) {
    await leaveToOlm(client, subscription, flags, report);
    if (flags.timeout === 0) return;
    // OLM knows the catalogs, and so may keep other dependencies than we expected.
    for (const { metadata } of [...plan.goes, ...plan.kept.map(({ operator }) => operator)].flatMap(
      ({ csvs }) => csvs,
    )) {
      const stays = preview.stays.find(({ name }) => name === metadata.name);
      if (!(await client.get(ClusterServiceVersion, metadata))) report(`Deleted ${metadata.name}.`);
      else report(`Kept ${stays ? describeEntry(stays) : metadata.name}.`);
    }
  } else {
    if (await releaseObjects(client, plan.goes, crds)) {
      await pause(SETTLE_MS);
      if (await releaseObjects(client, plan.goes, await readObjects(client, plan, facts))) throw new Error(TAKEN_BACK);
    }
    await remove(client, plan, flags.timeout, report);
    for (const entry of preview.stays.filter(({ kind }) => kind === ClusterServiceVersion.kind))
      report(`Kept ${describeEntry(entry)}.`);
  }
  for (const name of packages) await removeBundleCatalog(client, { ...ref, name }, report);
  const kept = crds.filter(({ isOwned }) => isOwned).map(({ name }) => name);
  if (subscription && plan.goes.length === 0) return;
  report(`Uninstalled ${ref.name}.${kept.length > 0 ? ` Kept, with their objects: ${listOf(kept)}.` : ''}`);
}

function checkPreview({ obstacles, fingerprint }: UninstallPreview, agreed: string | undefined): void {
  if (agreed !== undefined && agreed !== fingerprint)
    throw new StatusError(409, 'Conflict', 'The operator has changed meanwhile, so nothing was uninstalled.');
  // Only the command can force it.
  const remedy = agreed === undefined ? ['To go ahead anyway, pass --force.'] : [];
  if (obstacles.length > 0) throw new Error([...obstacles, ...remedy].join(' '));
}

async function survey(client: Client, ref: Required<ObjectRef>, force = false): Promise<Survey> {
  const { namespace, name } = ref;
  const facts = await readFacts(client, namespace);
  const plan = planUninstall(subjectOf(name, facts), facts);
  const { subscription, goes } = plan;
  // An interrupted command may have left only its CSV, or only what was made for a lone bundle.
  if (!subscription && !goes[0]?.csvs.length && !(await hasBundleObjects(client, ref)))
    noSuchSubscription(facts.subscriptions, ref);
  const undecided = undecidedIn(plan);
  const mayGo = undecided.map(({ operator }) => operator);
  const [certain, possible] = await Promise.all([
    readObjects(client, plan, facts),
    readObjects(client, { ...plan, goes: mayGo }, facts),
  ]);
  const crds = [...certain, ...possible];

  const audience = { namespace, seesAll: true };
  const isLeftToOlm = subscription !== undefined && asksForUninstall(subscription);
  // Without a deletion policy the command does not wait for finalizers: scripts rely on it to keep such objects.
  const ignored = force ? WAITS : isLeftToOlm ? overridesOf(subscription) : ['finalizers'];
  const { obstacles = [], warnings = [] } = Object.groupBy(obstaclesTo(plan, certain, audience), ({ type }) =>
    ignored.includes(type) ? 'warnings' : 'obstacles',
  );
  // These hold the uninstall up only if OLM decides to remove their operator.
  warnings.push(...obstaclesTo(plan, possible, audience).filter(({ type }) => type === 'finalizers'));
  const servesOthers = facts.targets.some((target) => target !== namespace);
  const unseen = servesOthers && !facts.served ? 'You may not see which operators of other namespaces require it.' : [];
  const shown = {
    goes: [...whatGoes(plan), ...whatMayGo(undecided, audience)],
    stays: whatStays({ ...plan, kept: plan.kept.filter((one) => !undecided.includes(one)) }, crds, audience),
    obstacles: obstacles.map(({ message }) => message),
    warnings: [...warnings.map(({ message }) => message), describeUnread(crds) ?? [], unseen].flat(),
  };
  const operators = [...goes, ...mayGo];
  const leaving = [subscription, ...operators.flatMap(({ subscriptions, csvs }) => [...subscriptions, ...csvs])];
  const preview = { ...shown, fingerprint: jsonHash([shown, leaving.map((one) => one?.metadata.uid ?? '')]) };
  const packages = (goes[0]?.csvs ?? []).map((csv) => capabilitiesOf(csv).packageName);
  const named = subscription?.spec.name ?? (packages.length > 0 ? '' : name);
  return { facts, plan, operators, crds, preview, packages: [...new Set([named, ...packages])].filter(Boolean) };
}

async function remove(client: Client, plan: UninstallPlan, timeoutMs: number, report: Reporter): Promise<void> {
  const { subscription, goes } = plan;
  // The Subscription goes first, or OLM would put the CSV back.
  if (subscription) {
    await client.delete(Subscription, subscription.metadata);
    report(`Deleted Subscription ${keyOf(subscription.metadata)}.`);
  }
  const [operator] = goes;
  if (!operator) return;
  const isOfOperator = (csv: ClusterServiceVersion): boolean =>
    capabilitiesOf(csv).packageName === operator.name ||
    operator.csvs.some(({ metadata }) => metadata.name === csv.metadata.name);
  // Listed again each time, since a plan that was in progress may yet write a CSV.
  const deleteAll = async (): Promise<boolean> => {
    const all = await client.list(ClusterServiceVersion, { ...ORIGINALS, namespace: operator.namespace });
    const csvs = all.filter(isOfOperator);
    for (const { metadata } of csvs.filter((csv) => !csv.metadata.deletionTimestamp)) {
      if (await client.delete(ClusterServiceVersion, metadata)) report(`Deleting ${metadata.name}.`);
    }
    return csvs.length === 0;
  };
  if (!(await deleteAll()) && timeoutMs > 0)
    await waitFor('OLM to clean up', deleteAll, { timeoutMs, intervalMs: POLL_MS });
}

/** Deletes a Subscription whose deletion uninstalls, and waits until OLM has let it go. */
async function leaveToOlm(
  client: Client,
  object: Subscription,
  flags: UninstallFlags,
  report: Reporter,
): Promise<void> {
  const { metadata } = object;
  // OLM may not have seen the policy yet.
  await addFinalizer({ client, kind: Subscription, object }, UNINSTALL_FINALIZER);
  await client.delete(Subscription, metadata);
  report(`Deleting Subscription ${keyOf(metadata)}.`);
  // Only after the delete, or a refused one would leave this for a later uninstall.
  const annotations = { [DESPITE]: (flags.force ? WAITS : [...new Set(['rename', ...overridesOf(object)])]).join() };
  await client
    .patch(Subscription, metadata, { metadata: { uid: metadata.uid, annotations } })
    .catch(flags.force ? unlessStatus(404) : unlessStatus(403, 404));
  let said = flags.force ? findCondition(object, UNINSTALL_BLOCKED)?.message : undefined;
  const isGone = async (): Promise<boolean> => {
    const live = await client.get(Subscription, metadata);
    const { message } = findCondition(live, UNINSTALL_BLOCKED) ?? {};
    if (message && message !== said) report(`Waiting: ${(said = message)}`);
    return live?.metadata.uid !== metadata.uid;
  };
  if (flags.timeout > 0) await waitFor('OLM to uninstall', isGone, { timeoutMs: flags.timeout, intervalMs: POLL_MS });
}

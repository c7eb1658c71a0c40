// Runs a plan whose steps hold manifests: one made by hand, or one that the Go OLM left unfinished. It passes the same
// checks as a plan from a catalog.
import {
  type CacheReader,
  Discovery,
  fieldsOf,
  jsonEqual,
  keyOf,
  type Manifest,
  type ReconcileContext,
  TerminalError,
  timestamp,
} from '@ballast/framework';
import { ClusterServiceVersion, type InstallPlan, type PlanStep, Subscription } from '@ballast/olm-api';
import { normalised, type ResolvedObject, resolveKind } from '../../bundle/normalise.ts';
import { describe, planFailure } from '../../bundle/plan-failure.ts';
import { grantFor, type GrantKey } from '../../model/grant.ts';
import { accountRefusal, membershipIn } from '../../model/membership.ts';
import { supersederOf } from '../../model/plan-progress.ts';
import { GENERATED_BY, subscriptionsOf } from '../../model/plan-target.ts';
import { annotatedPackageOf } from '../../model/properties.ts';
import { check, checkObjects, type PlanContext, stageOf, stepsOf } from './check.ts';
import { reportComplete, reportSuperseded } from './completion.ts';
import { execute, executeObjects } from './execute.ts';
import { writeOwnerless } from './ownerless.ts';
import { crdPolicyFor, labelledCsv, planContextFor, type PlanServices } from './plan-context.ts';
import { kindOf, type ManifestStep, readSteps } from './step-manifests.ts';
import type { Outcome } from './write.ts';

type Context = ReconcileContext<InstallPlan>;

/** Checked objects, and what writes them in that order. */
interface Batch {
  objects: ResolvedObject[];
  write: (context: PlanContext, key: GrantKey) => Promise<Outcome[]>;
}

/** A refusal is tried again for this long, as by the Go OLM. Its clients take `Failed` for final. */
const GRACE_MS = 60_000;
const RETRY_MS = 3000;

export async function runManifests(plan: InstallPlan, services: PlanServices, context: Context): Promise<void> {
  const { cache, status } = context;
  const report = (phase: string, reason: string, message: string): void => {
    status.set({ phase, message });
    status.condition({ type: 'Installed', status: false, reason, message });
  };
  const membership = membershipIn(cache, plan.metadata.namespace);
  if (!membership) return;
  const usable = 'reason' in membership ? membership : (accountRefusal(membership.group, cache) ?? membership);
  if ('reason' in usable) {
    report('Installing', 'InstallCheckFailed', usable.message);
    context.requeueAfter(RETRY_MS);
    return;
  }

  const startTime = plan.status?.startTime ?? timestamp();
  status.set({ startTime });
  try {
    await install(plan, planContextFor(plan, usable, services, context), services, context);
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    const isOver = Date.now() - Date.parse(startTime) >= GRACE_MS;
    report(isOver ? 'Failed' : 'Installing', error.reason, error.message);
    if (isOver) context.event('Warning', error.reason, error.message);
    else context.requeueAfter(RETRY_MS);
  }
}

async function install(
  plan: InstallPlan,
  planContext: PlanContext,
  services: PlanServices,
  context: Context,
): Promise<void> {
  const { cache, client, status } = context;
  const { namespace } = plan.metadata;
  const steps = await readSteps(plan, client);
  const csvs = steps.map(({ object }) => object).filter(({ kind }) => kind === ClusterServiceVersion.kind);
  // An old plan may have been restored. Running it would put back old CRDs.
  const [superseder] = csvs.flatMap((csv) => supersederOf(csv, namespace, cache) ?? []);
  if (superseder) {
    reportSuperseded(status, superseder);
    return;
  }

  const findings: string[] = [];
  const checking = { ...planContext, warn: (finding: string) => void findings.push(finding) };
  const batches: Batch[] = [];
  const wanted = steps.filter(({ object }) => !isSubscribed(object, namespace, cache));
  for (const [owner, own] of Map.groupBy(wanted, (step) => ownerOf(step, csvs))) {
    const objects = own.map(({ object }) => object);
    batches.push(await checkBatch(owner, objects, plan, checking));
  }

  const key = await services.grantKeys.get(context);
  const outcomes = new Map<string, Outcome | undefined>();
  for (const { objects, write } of batches) {
    const written = await write(planContext, key);
    objects.forEach(({ object }, index) => outcomes.set(describe(object), written[index]));
  }
  const finished = (step: PlanStep): PlanStep => {
    if (['Created', 'Present'].includes(step.status)) return step;
    const outcome = outcomes.get(describe({ kind: kindOf(step), metadata: step.resource }));
    return { ...step, status: outcome ?? 'NotCreated' };
  };
  status.set({ message: findings.join(' ') || undefined, plan: plan.status?.plan?.map(finished) });
  reportComplete(status);
}

/** A second Subscription to a dependency would stop the namespace's resolution. */
function isSubscribed({ kind, spec }: Manifest, namespace: string, cache: CacheReader): boolean {
  const all = kind === Subscription.kind ? cache.list(Subscription, { namespace }) : [];
  return all.some((one) => one.spec.name === fieldsOf(spec).name);
}

/** The name of the CSV that a step's object is to belong to. */
function ownerOf({ step, object }: ManifestStep, csvs: readonly Manifest[]): string | undefined {
  if (object.kind === ClusterServiceVersion.kind) return object.metadata.name;
  const referenced = object.metadata.ownerReferences?.find(({ kind }) => kind === ClusterServiceVersion.kind);
  return step.resolving || (referenced?.name ?? (csvs.length === 1 ? csvs[0]?.metadata.name : undefined));
}

async function checkBatch(
  owner: string | undefined,
  manifests: readonly Manifest[],
  plan: InstallPlan,
  context: PlanContext,
): Promise<Batch> {
  const { cache, client, membership } = context;
  const { namespace } = plan.metadata;
  const csv = manifests.find(({ kind }) => kind === ClusterServiceVersion.kind);
  const subscriptions = manifests.filter(({ kind }) => kind === Subscription.kind).map((one) => generated(one, plan));
  const others = manifests.filter(({ kind }) => kind !== ClusterServiceVersion.kind && kind !== Subscription.kind);
  const terms = {
    policy: crdPolicyFor({ csv: owner ?? '' }, subscriptionsOf(plan, cache)),
    former: () => Promise.resolve([]),
  };
  if (csv) {
    const labelled = labelledCsv(csv, annotatedPackageOf(csv.metadata), membership);
    const bundle = await check({ ...terms, csv: labelled, others, subscriptions }, context);
    const live = cache.get(ClusterServiceVersion, { namespace, name: csv.metadata.name });
    // The plan signs the step's rights. If the CSV has others, OLM would no longer keep those up.
    if (live && grantFor(live) !== grantFor(bundle.parsed))
      throw planFailure(`${describe(csv)} exists with other permissions. Delete it, or take it out of the plan.`);
    return { objects: stepsOf(bundle), write: (writing, key) => execute(bundle, writing, key) };
  }

  const discovery = new Discovery(client);
  const given = [...others.map((object) => normalised(object, namespace)), ...subscriptions];
  if (owner === undefined) return checkOwnerless(given, discovery, context);
  const live = cache.get(ClusterServiceVersion, { namespace, name: owner });
  if (!live) throw planFailure(`The steps belong to the CSV ${keyOf({ namespace, name: owner })}. Create it.`);
  const checked = await checkObjects(given, live, { ...terms, discovery }, context);
  return { objects: [...checked.crds, ...checked.rest], write: (writing) => executeObjects(checked, writing) };
}

async function checkOwnerless(given: readonly Manifest[], discovery: Discovery, context: PlanContext): Promise<Batch> {
  const [twice] = [...Map.groupBy(given, describe).values()].flatMap(([first, ...rest]) =>
    rest.filter((one) => !jsonEqual(one, first)),
  );
  if (twice) throw planFailure(`${describe(twice)} is in the plan twice, with other content. Remove one of the steps.`);
  const objects: ResolvedObject[] = [];
  for (const object of given.toSorted((a, b) => stageOf(a) - stageOf(b)))
    objects.push(await resolveKind(object, context.membership.group.metadata.namespace, discovery));
  const writeAll = async (writing: PlanContext, dryRun: boolean): Promise<Outcome[]> => {
    const outcomes: Outcome[] = [];
    for (const object of objects) outcomes.push(await writeOwnerless(object, writing, { dryRun }));
    return outcomes;
  };
  await writeAll(context, true);
  return { objects, write: (writing) => writeAll(writing, false) };
}

function generated(subscription: Manifest, plan: InstallPlan): Manifest {
  const annotations = { ...subscription.metadata.annotations, [GENERATED_BY]: plan.metadata.name };
  return { ...subscription, metadata: { ...subscription.metadata, annotations } };
}

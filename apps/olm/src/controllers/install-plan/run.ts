import {
  type CacheReader,
  fieldsOf,
  type Manifest,
  type ReconcileContext,
  TerminalError,
  timestamp,
} from '@ballast/framework';
import { ClusterServiceVersion, type InstallPlan, type PlanStep } from '@ballast/olm-api';
import { planFailure } from '../../bundle/plan-failure.ts';
import type { Bundle } from '../../catalog/content/model.ts';
import type { FetchedBundle } from '../../catalog/sources/fetch-bundle.ts';
import { accountRefusal, type Membership } from '../../model/membership.ts';
import { dependencySubscription, isManual, type PlanTarget, subscriptionsOf } from '../../model/plan-target.ts';
import { propertiesAnnotation } from '../../model/properties.ts';
import { isRollbackCsv, ROLLBACK_LABEL, rollbackNoteOf } from '../../model/rollback.ts';
import { isRetiring, moveToEnd } from './chain-order.ts';
import { check, type CheckedBundle, stepsOf } from './check.ts';
import { reportComplete } from './completion.ts';
import { execute } from './execute.ts';
import { crdPolicyFor, labelledCsv, planContextFor, type PlanServices } from './plan-context.ts';
import { areCurrent, isStillRequested } from './preconditions.ts';
import type { WriteContext } from './write.ts';

const LATE_CACHE_MS = 100;

/** One target, with its bundle at hand. */
export interface PlannedBundle extends FetchedBundle {
  target: PlanTarget;
  bundle: Bundle;
  former: WriteContext['former'];
}

/** Checks every bundle, and if the plan is approved, installs them in order. Returns whether it is complete. */
export async function runPlan(
  plan: InstallPlan,
  parts: readonly PlannedBundle[],
  services: PlanServices & { membership: Membership },
  context: ReconcileContext<InstallPlan>,
): Promise<boolean> {
  const { membership } = services;
  const { cache, status, event } = context;
  const owners = subscriptionsOf(plan, cache);
  const noAccount = accountRefusal(membership.group, cache);
  if (noAccount) throw new TerminalError('InstallCheckFailed', noAccount.message);
  const planContext = planContextFor(plan, membership, services, context);

  const findings: string[] = [];
  const checking = { ...planContext, warn: (finding: string) => void findings.push(finding) };
  const checked: { target: PlanTarget; bundle: CheckedBundle }[] = [];
  for (const part of parts) {
    const { target } = part;
    const subscriptions = target.subscription ? [] : [dependencySubscription(target, plan, owners.some(isManual))];
    const policy = crdPolicyFor(target, owners);
    checked.push({
      target,
      bundle: await check(
        { ...part.objects, csv: prepareCsv(part, membership, cache), subscriptions, policy, former: part.former },
        checking,
      ),
    });
  }
  // CRD warnings go into status now, so that whoever approves the plan sees them.
  const notes = plan.spec.approved ? [] : parts.flatMap(({ target }) => rollbackNoteOf(target) ?? []);
  const message = [...notes, ...findings].join(' ') || undefined;
  if (message !== plan.status?.message) for (const finding of findings) event('Warning', 'CRDValidation', finding);
  status.set({
    message,
    bundleLookups: parts.map(({ path, target }) => ({
      path,
      identifier: target.csv,
      replaces: target.replaces ?? '',
      catalogSourceRef: target.catalog,
    })),
    plan: checked.flatMap(({ target, bundle }) => describeSteps(bundle, target, [])),
  });
  if (!plan.spec.approved) {
    status.set({ phase: 'RequiresApproval' });
    status.removeCondition('Installed');
    return false;
  }

  const key = await services.grantKeys.get(context);
  const moving = checked.flatMap(({ target, bundle }) => (target.restores ? [] : bundle.parsed));
  // The checks take a while, and a Subscription may have changed meanwhile. Nothing is written on a stale request.
  if (moving.some((csv) => isRetiring(csv, cache)) || !(await areCurrent(owners, plan, context))) {
    context.requeueAfter(LATE_CACHE_MS);
    return false;
  }
  if (!(await isStillRequested(plan, membership, services, context))) return false;
  status.set({ phase: 'Installing', startTime: plan.status?.startTime ?? timestamp() });
  // Saved before the first write. After a crash, only `startTime` tells a half-done plan from an old, restored one, and
  // only this says which steps and image digests the plan had.
  await status.save();
  const done: PlanStep[] = [];
  for (const { target, bundle } of checked) {
    if (!target.restores) await moveToEnd(bundle.parsed, context);
    done.push(...describeSteps(bundle, target, await execute(bundle, planContext, key)));
  }
  status.set({ plan: done });
  reportComplete(status);
  return true;
}

/**
 * Labels the CSV, and points `replaces` at what is really installed, so that a skipped version retires like any other.
 */
function prepareCsv(
  { objects: { csv }, bundle, target: { replaces, rollback, restores } }: PlannedBundle,
  membership: Membership,
  cache: CacheReader,
): Manifest {
  if (csv.metadata.name !== bundle.name) {
    throw planFailure(
      `The catalog calls the bundle ${bundle.name}, and its CSV is ${csv.metadata.name}. Make them agree.`,
    );
  }
  const restored =
    restores && cache.get(ClusterServiceVersion, { namespace: membership.group.metadata.namespace, name: bundle.name });
  const { [ROLLBACK_LABEL]: mark, ...labels } = csv.metadata.labels ?? {};
  if (rollback ?? (restored && isRollbackCsv(restored))) labels[ROLLBACK_LABEL] = 'true';
  const metadata = {
    ...csv.metadata,
    labels,
    annotations: { ...csv.metadata.annotations, ...propertiesAnnotation(bundle) },
  };
  return labelledCsv({ ...csv, metadata, spec: { ...fieldsOf(csv.spec), replaces } }, bundle.packageName, membership);
}

function describeSteps(bundle: CheckedBundle, { csv, catalog }: PlanTarget, outcomes: readonly string[]): PlanStep[] {
  const source = { sourceName: catalog.name, sourceNamespace: catalog.namespace };
  return stepsOf(bundle).map(({ kind: { group, version, kind }, object }, index) => ({
    resolving: csv,
    status: outcomes[index] ?? 'Unknown',
    resource: {
      group,
      version,
      kind: kind === 'Secret' ? 'BundleSecret' : kind,
      name: object.metadata.name,
      ...source,
    },
  }));
}

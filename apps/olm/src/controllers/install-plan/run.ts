import { fieldsOf, type Manifest, type ReconcileContext, TerminalError, timestamp } from '@ballast/framework';
import { ServiceAccount } from '@ballast/framework/kinds';
import { type InstallPlan, type PlanStep, type Subscription } from '@ballast/olm-api';
import { planFailure } from '../../bundle/plan-failure.ts';
import type { Bundle } from '../../catalog/content/model.ts';
import type { FetchedBundle } from '../../catalog/sources/fetch-bundle.ts';
import { restoreTimeLeftMs } from '../../model/installed-record.ts';
import { accountRefusal, groupAnnotations, type Membership } from '../../model/membership.ts';
import { componentLabel, operatorName } from '../../model/names.ts';
import { dependencySubscription, isManual, type PlanTarget, subscriptionsOf } from '../../model/plan-target.ts';
import { propertiesAnnotation } from '../../model/properties.ts';
import type { OlmServices } from '../services/services.ts';
import { check, type CheckedBundle, stepsOf } from './check.ts';
import { ACCEPT_CRDS, type CrdPolicy, STRICT_CRDS } from './crd-rules.ts';
import { execute } from './execute.ts';
import { areCurrent, isStillRequested } from './preconditions.ts';
import type { SchemaChecker } from './schema-checker.ts';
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
  services: OlmServices & { schemaChecker: SchemaChecker; membership: Membership },
  context: ReconcileContext<InstallPlan>,
): Promise<boolean> {
  const { schemaChecker, counters, membership } = services;
  const { cache, client, status, event } = context;
  const { namespace } = plan.metadata;
  const owners = subscriptionsOf(plan, cache);
  const noAccount = accountRefusal(membership.group, cache);
  if (noAccount) throw new TerminalError('InstallCheckFailed', noAccount.message);
  const account = membership.group.spec.serviceAccountName;
  status.set({
    attenuatedServiceAccountRef: account
      ? { apiVersion: 'v1', kind: ServiceAccount.kind, namespace, name: account }
      : undefined,
  });

  const findings: string[] = [];
  const planContext = {
    cache,
    client,
    membership,
    schemaChecker,
    warn: (finding: string) => void findings.push(finding),
  };
  const checked: { target: PlanTarget; bundle: CheckedBundle }[] = [];
  for (const part of parts) {
    const { target } = part;
    const subscription = target.subscription ? undefined : dependencySubscription(target, plan, owners.some(isManual));
    const policy = crdPolicyFor(target, owners);
    checked.push({
      target,
      bundle: await check(
        { ...part.objects, csv: prepareCsv(part, membership), subscription, policy, former: part.former },
        planContext,
      ),
    });
  }
  // CRD warnings go into status now, so that whoever approves the plan sees them.
  const message = findings.join(' ') || undefined;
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
  // The checks take a while, and a Subscription may have changed meanwhile. Nothing is written on a stale request.
  if (!(await areCurrent(owners, plan, context))) {
    context.requeueAfter(LATE_CACHE_MS);
    return false;
  }
  if (!(await isStillRequested(plan, membership, services, context))) return false;
  status.set({ phase: 'Installing', startTime: plan.status?.startTime ?? timestamp() });
  // Save `startTime` before the first write. After a crash, only that tells a half-done plan from an old, restored one.
  if (parts.length > 1) await status.save();
  const warn = (warning: string): void => {
    counters.warnings.inc();
    event('Warning', 'AppliedWithWarnings', warning);
  };
  const done: PlanStep[] = [];
  for (const { target, bundle } of checked)
    done.push(...describeSteps(bundle, target, await execute(bundle, { ...planContext, warn }, key)));
  status.set({ phase: 'Complete', plan: done });
  status.condition({ type: 'Installed', status: true, reason: 'AllStepsDone' });
  return true;
}

/** A new dependency has no Subscription yet, so any Subscription of the plan may accept its CRD changes. */
function crdPolicyFor({ subscription, csv }: PlanTarget, all: readonly Subscription[]): CrdPolicy {
  const deciding = all.map(({ metadata }) => metadata).filter(({ name }) => (subscription ?? name) === name);
  return {
    strict: deciding.some(({ annotations }) => annotations?.[STRICT_CRDS] === 'true'),
    accepted: deciding.some(({ annotations }) => annotations?.[ACCEPT_CRDS]?.split(/[\s,]+/).includes(csv)),
    isRestoring: all.some((one) => restoreTimeLeftMs(one) > 0),
    subscription: deciding[0]?.name ?? 'NAME',
  };
}

/**
 * Labels the CSV, and points `replaces` at what is really installed, so that a skipped version retires like any other.
 */
function prepareCsv(
  { objects: { csv }, bundle, target: { replaces } }: PlannedBundle,
  membership: Membership,
): Manifest {
  if (csv.metadata.name !== bundle.name) {
    throw planFailure(
      `The catalog calls the bundle ${bundle.name}, and its CSV is ${csv.metadata.name}. Make them agree.`,
    );
  }
  const component = componentLabel(operatorName(bundle.packageName, membership.group.metadata.namespace));
  const labels = { ...csv.metadata.labels, 'olm.managed': 'true', [component]: '' };
  const annotations = { ...csv.metadata.annotations, ...propertiesAnnotation(bundle), ...groupAnnotations(membership) };
  return {
    ...csv,
    metadata: { ...csv.metadata, labels, annotations },
    spec: { ...fieldsOf(csv.spec), replaces },
  };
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

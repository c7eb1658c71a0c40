// What plans from a catalog and plans that hold manifests are both run with.
import type { Manifest, ReconcileContext } from '@ballast/framework';
import { ServiceAccount } from '@ballast/framework/kinds';
import type { InstallPlan, Subscription } from '@ballast/olm-api';
import { restoreTimeLeftMs } from '../../model/installed-record.ts';
import { groupAnnotations, type Membership } from '../../model/membership.ts';
import { componentLabel, operatorName } from '../../model/names.ts';
import type { PlanTarget } from '../../model/plan-target.ts';
import { PlanWarnings } from '../services/metrics.ts';
import type { OlmServices } from '../services/services.ts';
import type { PlanContext } from './check.ts';
import { ACCEPT_CRDS, type CrdPolicy, STRICT_CRDS } from './crd-rules.ts';
import type { Obstacles } from './obstacles.ts';
import type { SchemaChecker } from './schema-checker.ts';

export type PlanServices = OlmServices & { schemaChecker: SchemaChecker; obstacles: Obstacles };

/**
 * Also says in status whose rights the plan runs with. That field is never read, since a forged one could name any
 * account.
 */
export function planContextFor(
  plan: InstallPlan,
  membership: Membership,
  { schemaChecker, obstacles }: PlanServices,
  { cache, client, status, event, metric }: ReconcileContext<InstallPlan>,
): PlanContext {
  const { metadata, spec } = membership.group;
  const account = { apiVersion: 'v1', kind: ServiceAccount.kind, namespace: metadata.namespace };
  status.set({
    attenuatedServiceAccountRef: spec.serviceAccountName ? { ...account, name: spec.serviceAccountName } : undefined,
  });
  const warn = (warning: string): void => {
    metric(PlanWarnings).inc({});
    event('Warning', 'AppliedWithWarnings', warning);
  };
  return {
    cache,
    client,
    membership,
    schemaChecker,
    warn,
    checking: (object, check) => obstacles.during(plan.metadata, object, check),
  };
}

/** A new dependency has no Subscription yet, so any Subscription of the plan may accept its CRD changes. */
export function crdPolicyFor(
  { subscription, csv, rollback }: Pick<PlanTarget, 'subscription' | 'csv' | 'rollback'>,
  all: readonly Subscription[],
): CrdPolicy {
  const deciding = all.map(({ metadata }) => metadata).filter(({ name }) => (subscription ?? name) === name);
  return {
    strict: deciding.some(({ annotations }) => annotations?.[STRICT_CRDS] === 'true'),
    accepted: deciding.some(({ annotations }) => annotations?.[ACCEPT_CRDS]?.split(/[\s,]+/).includes(csv)),
    goesBack: rollback !== undefined,
    isRestoring: all.some((one) => restoreTimeLeftMs(one) > 0),
    subscription: deciding[0]?.name ?? 'NAME',
  };
}

/** The CSV with the marks of its group, and of its package's Operator. */
export function labelledCsv(csv: Manifest, packageName: string | undefined, membership: Membership): Manifest {
  const component = packageName && componentLabel(operatorName(packageName, membership.group.metadata.namespace));
  const labels = { ...csv.metadata.labels, 'olm.managed': 'true', ...(component && { [component]: '' }) };
  const annotations = { ...csv.metadata.annotations, ...groupAnnotations(membership) };
  return { ...csv, metadata: { ...csv.metadata, labels, annotations } };
}

import { findCondition, keyOf, type ReconcileContext, timestamp } from '@ballast/framework';
import { CatalogSource, type InstallPlan, OperatorGroup, type Subscription } from '@ballast/olm-api';
import type { Package } from '../../catalog/content/model.ts';
import { type CatalogLookup, type CatalogStore, visibleSources } from '../../catalog/sources/store.ts';
import { targetsOf } from '../../model/plan-target.ts';

type Context = ReconcileContext<Subscription>;

export function reportPlan(
  { metadata, spec }: Subscription,
  plan: InstallPlan | undefined,
  installedCSV: string | undefined,
  context: Context,
): void {
  const phase = plan ? (plan.status?.phase ?? 'InstallPlanNotYetReconciled') : 'Complete';
  const pending = plan && phase !== 'Complete' ? targetsOf(plan) : [];
  const currentCSV = pending.find(({ packageName }) => packageName === spec.name)?.csv ?? installedCSV;
  const groups = context.cache.list(OperatorGroup, { namespace: metadata.namespace });
  const failsForward = groups.some((group) => group.spec.upgradeStrategy === 'TechPreviewUnsafeFailForward');
  const waiting = phase === 'Failed' && failsForward ? 'UpgradeFailed' : 'UpgradePending';
  const reference = plan && { apiVersion: plan.apiVersion, kind: plan.kind, name: plan.metadata.name };
  context.status.set({
    state: currentCSV && (currentCSV === installedCSV ? 'AtLatestKnown' : waiting),
    ...(installedCSV && { lastInstalledCSV: installedCSV }),
    currentCSV,
    installedCSV,
    installPlanGeneration: plan?.spec.generation,
    installPlanRef: reference && { ...reference, namespace: metadata.namespace, uid: plan.metadata.uid },
    installplan: reference && { ...reference, uuid: plan.metadata.uid },
  });
  context.status.setOnChange({ lastUpdated: timestamp() });
  flagPlan(plan, phase, context);
  // Only the Go OLM sets this. One that it left would stay true for ever.
  context.status.removeCondition('InstallPlanMissing');
}

function flagPlan(plan: InstallPlan | undefined, phase: string, context: Context): void {
  const message = plan?.status?.message;
  const failure = findCondition(plan, 'Installed')?.reason ?? 'InstallPlanFailed';
  context.status.flag('InstallPlanFailed', phase === 'Failed' ? { reason: failure, message } : undefined);
  for (const reason of ['BundleUnpacking', 'BundleUnpackFailed'])
    context.status.flag(reason, failure === reason ? { reason, message } : undefined);
  context.status.flag(
    'InstallPlanPending',
    ['Failed', 'Complete'].includes(phase) ? undefined : { reason: phase, message },
  );
}

/** Covers every catalog that the namespace sees, since any of them may hold a dependency. */
export function reportCatalogs(
  subscription: Subscription,
  own: CatalogLookup,
  store: CatalogStore,
  context: Context,
): void {
  const { metadata, spec, status } = subscription;
  const problems = 'problem' in own ? [own.problem] : [];
  const catalogHealth = visibleSources(context.cache, metadata.namespace).flatMap((source) => {
    const { name, namespace, uid } = source.metadata;
    const known = status?.catalogHealth?.find(({ catalogSourceRef }) => catalogSourceRef.uid === uid);
    const health = store.healthOf(source);
    if (!health) return known ?? [];
    const isOwn = name === spec.source && namespace === spec.sourceNamespace;
    const effect = health.content ? 'serves its last good content' : 'is left out';
    // Another catalog's error stays in its own status: it changes with each retry, and may be private to its namespace.
    const reason = isOwn ? `: ${health.loadError ?? ''}` : '. Its status says why.';
    if (health.loadError && (health.content ?? !isOwn))
      problems.push(`CatalogSource ${keyOf(source.metadata)} ${effect}${reason}`);
    const healthy = health.loadError === undefined;
    const catalogSourceRef = { apiVersion: CatalogSource.apiVersion, kind: CatalogSource.kind, name, namespace, uid };
    return known?.healthy === healthy ? known : { catalogSourceRef, healthy, lastUpdated: timestamp() };
  });
  const isUnhealthy = problems.length > 0;
  const stillLoading = store.isLoading(context.cache, metadata.namespace);
  context.status.set({ catalogHealth });
  if (stillLoading && findCondition(subscription, 'CatalogSourcesUnhealthy')) return;
  context.status.condition({
    type: 'CatalogSourcesUnhealthy',
    status: isUnhealthy,
    reason: isUnhealthy ? 'UnhealthyCatalogSourceFound' : 'AllCatalogSourcesHealthy',
    message: isUnhealthy ? problems.join(' ') : undefined,
  });
}

/** These have no reason, as in the Go OLM. */
export function reportDeprecations(
  { spec }: Subscription,
  owner: Package | undefined,
  csv: string | undefined,
  context: Context,
): void {
  const notes = [
    { type: 'PackageDeprecated', subject: `olm.package/${spec.name}`, text: owner?.deprecation },
    {
      type: 'ChannelDeprecated',
      subject: `olm.channel/${spec.channel ?? ''}`,
      text: owner?.channels.get(spec.channel ?? '')?.deprecation,
    },
    { type: 'BundleDeprecated', subject: `olm.bundle/${csv ?? ''}`, text: owner?.bundles.get(csv ?? '')?.deprecation },
  ].map(({ type, subject, text }) => ({ type, message: csv && text && `${subject}: ${text}` }));
  const all = notes.flatMap(({ message }) => message || []).join('; ');
  for (const { type, message } of [...notes, { type: 'Deprecated', message: all }]) {
    context.status.flag(type, message ? { reason: '', message } : undefined);
  }
}

import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  generationChanged,
  jsonEqual,
  keyOf,
  type KubeObject,
  type ObjectRef,
  type ReconcileContext,
  timestamp,
  watch,
} from '@ballast/framework';
import {
  CatalogSource,
  GLOBAL_CATALOG_NAMESPACE,
  InstallPlan,
  Operator,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import type { Catalog } from '../../catalog/content/model.ts';
import { UNINSTALL_FINALIZER } from '../../model/deletion-policy.ts';
import { isSigned } from '../../model/grant.ts';
import { recordInstalled, restoreTimeLeftMs } from '../../model/installed-record.ts';
import { installedCsvOf } from '../../model/installed.ts';
import { watchCsvs } from '../../model/kinds.ts';
import { type Membership, membershipIn } from '../../model/membership.ts';
import { isRejectedByGroup } from '../../model/provided-apis.ts';
import { VERSION_RECHECK_MS } from '../services/cluster-version.ts';
import type { OlmServices } from '../services/services.ts';
import { propagateApproval } from './approval.ts';
import { dependantsElsewhere } from './dependencies.ts';
import { replaceGenerated } from './generated.ts';
import { affectedByCsv, affectedByGroup } from './neighbours.ts';
import { ensureOperator } from './operator-object.ts';
import { currentPlanOf, reconcilePlan, reconcileRestorePlan } from './plans.ts';
import type { Verdict } from './readiness.ts';
import { LOADING, reportDeletion, reportReadiness, verdictOf } from './ready-status.ts';
import { restoreTargetsOf } from './restore.ts';
import { reportCatalogs, reportDeprecations, reportPlan } from './status.ts';

type Context = ReconcileContext<Subscription>;

const all = (cache: CacheReader, namespace?: string): ObjectRef[] =>
  cache.list(Subscription, { namespace }).map(({ metadata }) => metadata);
const inSameNamespace = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] => all(cache, metadata.namespace);

/** Resolves each namespace, and makes one InstallPlan for each upgrade step of each group of dependent operators. */
export function subscriptionController({ store, counters, resolutions, grantKeys }: OlmServices): Controller {
  async function follow(
    subscription: Subscription,
    catalog: Catalog,
    membership: Membership,
    context: Context,
  ): Promise<Verdict> {
    const { cache, client } = context;
    const { namespace, name } = subscription.metadata;
    await replaceGenerated(subscription, cache, client);
    await propagateApproval(namespace, cache, client);
    const key = await grantKeys.get(context);
    await reconcileRestorePlan(
      subscription,
      restoreTargetsOf(subscription, { catalog, membership, key }, cache),
      context,
    );
    const resolution = await resolutions.of(membership, context);
    const { outcomes, groups, dependsOnKubeVersion } = resolution;
    const { failure, heldBack, isUnknown } = outcomes.get(name) ?? {};
    // A failure that a loading catalog may yet cure is not reported.
    if (isUnknown && store.isLoading(cache, namespace))
      return { unknown: { reason: LOADING, message: 'A catalog that may hold what it needs is loading.' } };

    const reason = isUnknown ? 'ErrorPreventedResolution' : 'ConstraintsNotSatisfiable';
    context.status.flag('ResolutionFailed', failure ? { reason, message: failure } : undefined);
    context.status.flag('UpgradeHeldBack', heldBack ? { reason, message: heldBack } : undefined);
    if (dependsOnKubeVersion && (failure ?? heldBack)) context.requeueAfter(VERSION_RECHECK_MS);
    await reconcilePlan(subscription, groups, { cache, store, outcomes }, context);
    return verdictOf(subscription, resolution, context);
  }

  return defineController({
    for: Subscription,
    // Subscriptions share plans, so two workers could make the same one twice.
    workers: 1,
    watches: [
      watch(InstallPlan, inSameNamespace),
      watch(Subscription, inSameNamespace, { when: generationChanged }),
      watchCsvs(inSameNamespace),
      watchCsvs(
        affectedByCsv,
        (old, csv) => generationChanged(old, csv) || isRejectedByGroup(old) !== isRejectedByGroup(csv),
      ),
      watchCsvs(
        dependantsElsewhere,
        (old, csv) => old.status?.phase !== csv.status?.phase || old.status?.message !== csv.status?.message,
      ),
      watch(OperatorGroup, affectedByGroup, { when: (old, group) => !jsonEqual(old.status, group.status) }),
      watch(OperatorGroup, inSameNamespace),
      watch(Operator, ({ metadata }, cache) => all(cache, metadata.name.replace(/^.*\./, '')), { when: () => false }),
      watch(
        CatalogSource,
        ({ metadata: { namespace } }, cache) =>
          all(cache, namespace === GLOBAL_CATALOG_NAMESPACE ? undefined : namespace),
        { when: generationChanged },
      ),
    ],
    // A catalog that loads or changes wakes every tenant. Those that have no operator yet go first.
    sources: [
      (wake, cache, context) =>
        store.changes(all)(
          (ref) => wake(ref, cache.get(Subscription, ref)?.status?.installedCSV ? 'low' : undefined),
          cache,
          context,
        ),
    ],
    rights: [
      allow(InstallPlan, ['create', 'patch', 'delete']),
      allow(Subscription, ['patch', 'delete']),
      allow(Operator, ['create']),
    ],
    async reconcile(subscription, context) {
      const { cache } = context;
      const { metadata, spec } = subscription;
      counters.syncs.set(keyOf(metadata), (counters.syncs.get(keyOf(metadata)) ?? 0) + 1);
      const lookup = store.lookup(cache, { name: spec.source, namespace: spec.sourceNamespace }, metadata.namespace);
      const membership = membershipIn(cache, metadata.namespace);
      // Every path reports it, since the framework then records this generation as observed.
      let plan: InstallPlan | undefined;
      const report = (verdict: Verdict): void => {
        plan = currentPlanOf(subscription, verdict.next?.csv, cache);
        reportReadiness(subscription, { verdict, lookup, plan }, context);
        context.status.setOnChange({ lastUpdated: timestamp() });
      };
      const loading = 'problem' in lookup && lookup.loading && { reason: LOADING, message: lookup.problem };
      if (loading || !membership) {
        report({
          unknown: loading || { reason: 'Installing', message: "Its OperatorGroup's targets are not known yet." },
        });
        return;
      }

      // The record stands in for approval after a restore, so only a CSV that a plan has signed is recorded.
      const csv = installedCsvOf(spec.name, metadata.namespace, cache);
      if (csv && isSigned(csv, await grantKeys.get(context))) await recordInstalled(subscription, csv, context);
      if (restoreTimeLeftMs(subscription) > 0) context.requeueAfter(restoreTimeLeftMs(subscription));

      // A missing catalog or group says nothing about what is wanted, so an open plan waits for it.
      const prevented = async (message: string, verdict: Verdict): Promise<Verdict> => {
        context.status.flag('ResolutionFailed', { reason: 'ErrorPreventedResolution', message });
        await reconcilePlan(subscription, [], { cache, store }, context);
        return verdict;
      };
      const failure = 'reason' in membership ? membership : undefined;
      if ('problem' in lookup)
        report(
          await prevented(lookup.problem, {
            failure,
            unknown: { reason: 'CatalogUnavailable', message: lookup.problem },
          }),
        );
      else if ('reason' in membership) report(await prevented(membership.message, { failure }));
      else report(await follow(subscription, lookup.catalog, membership, context));

      // The CSV is found by package, not through our status, so a Subscription that is deleted and made again adopts
      // it.
      const installedCSV = installedCsvOf(spec.name, metadata.namespace, cache)?.metadata.name;
      reportPlan(subscription, plan, installedCSV, context);
      reportCatalogs(subscription, lookup, store, context);
      if ('catalog' in lookup)
        reportDeprecations(subscription, lookup.catalog.packages.get(spec.name), installedCSV, context);
      await context.status.save();
      await ensureOperator(subscription, cache, context.client);
    },
    whileDeleting(subscription, context) {
      if (subscription.metadata.finalizers?.includes(UNINSTALL_FINALIZER)) reportDeletion(subscription, context);
    },
    forget(ref) {
      resolutions.forget(ref.namespace ?? '');
      counters.syncs.delete(keyOf(ref));
    },
  });
}

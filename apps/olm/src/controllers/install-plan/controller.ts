import {
  allow,
  type Controller,
  defineController,
  defineKind,
  isConflict,
  keyOf,
  messageOf,
  type ReconcileContext,
  TerminalError,
} from '@ballast/framework';
import {
  ClusterRole,
  CustomResourceDefinition,
  Deployment,
  NetworkPolicy,
  Pod,
  Role,
  Service,
} from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { BUNDLE_KINDS } from '../../bundle/kinds.ts';
import { compatibilityOf } from '../../catalog/content/bundle-content.ts';
import {
  BundleReadError,
  fetchBundle,
  type FetchedBundle,
  replacedBundleObjects,
} from '../../catalog/sources/fetch-bundle.ts';
import { SERVING_PODS } from '../../catalog/sources/serving-pod.ts';
import { ConfigMapMetadata } from '../../catalog/sources/settings.ts';
import { isSigned } from '../../model/grant.ts';
import { membershipIn } from '../../model/membership.ts';
import { runsManifests, supersedingCsvOf, writtenCsvsOf } from '../../model/plan-progress.ts';
import { targetsOf } from '../../model/plan-target.ts';
import type { OlmServices } from '../services/services.ts';
import { reportAlreadyWritten, reportSuperseded } from './completion.ts';
import { Obstacles } from './obstacles.ts';
import type { PlanServices } from './plan-context.ts';
import { isStillRequested } from './preconditions.ts';
import { runManifests } from './run-manifests.ts';
import { type PlannedBundle, runPlan } from './run.ts';
import { SchemaChecker, TRIAL_GROUP } from './schema-checker.ts';
import { planWatches, unfinished } from './watches.ts';

type Context = ReconcileContext<InstallPlan>;

/**
 * Bundles that were read through a pod, by plan and image. They are kept while a plan awaits approval, so the pod can
 * go.
 */
type Served = Map<string, Map<string | undefined, FetchedBundle>>;

const RETRY_MS = 30_000;

const everythingIn = (group: string): ReturnType<typeof defineKind> =>
  defineKind({ group, version: 'v1', kind: '*', plural: '*', namespaced: false });

/** Checks each plan as a whole, waits for its approval, and carries it out. A failed plan is tried again. */
export function installPlanController(services: OlmServices): Controller {
  const served: Served = new Map();
  const [sharedChecker, obstacles] = [new SchemaChecker(), new Obstacles()];
  return defineController({
    for: InstallPlan,
    owns: [Deployment, Service, NetworkPolicy],
    workers: 8,
    watches: planWatches(obstacles),
    reads: [CatalogSource, ConfigMapMetadata, { kind: Pod, filter: SERVING_PODS }],
    sources: [services.store.changes(unfinished)],
    rights: [
      ...[ClusterServiceVersion, Subscription].map((kind) => allow(kind, ['get', 'create'])),
      ...BUNDLE_KINDS.map((kind) => allow(kind, ['get', 'create', 'patch'], { clusterWide: true })),
      // An upgrade changes owner references, which a strict API server allows only to those who may delete.
      ...BUNDLE_KINDS.filter(({ namespaced }) => namespaced).map((kind) =>
        allow(kind, ['delete'], { clusterWide: true }),
      ),
      // Before a CRD changes, its objects are read and tried against the new schema.
      allow(everythingIn('*'), ['list']),
      allow(everythingIn(TRIAL_GROUP), ['create']),
      allow(CustomResourceDefinition, ['delete']),
      // OLM grants operators rights that it has no use for itself.
      ...[Role, ClusterRole].map((kind) => allow(kind, ['escalate', 'bind'], { clusterWide: true })),
    ],
    reconcile: services.runningPlans.track(async (plan, context) => {
      const schemaChecker = context.dryRun ? new SchemaChecker(context.dryRun) : sharedChecker;
      obstacles.forget(plan.metadata);
      if (runsManifests(plan, context.cache))
        return runManifests(plan, { ...services, schemaChecker, obstacles }, context);
      const targets = targetsOf(plan);
      if (plan.status?.phase === 'Complete' || targets.length === 0 || isWaiting(plan)) return context.prune();
      const { status, requeueAfter } = context;
      status.set({ catalogSources: [...new Set(targets.map(({ catalog }) => catalog.name))] });
      try {
        if (await reconcilePlan(plan, { ...services, served, schemaChecker, obstacles }, context))
          served.delete(keyOf(plan.metadata));
      } catch (error) {
        if (isConflict(error)) throw error;
        const refused = error instanceof TerminalError;
        const message = messageOf(error);
        status.set({ phase: refused ? 'Failed' : plan.spec.approved ? 'Installing' : 'Planning', message });
        const reason = refused || error instanceof BundleReadError ? error.reason : 'Retrying';
        status.condition({ type: 'Installed', status: false, reason, message });
        requeueAfter(RETRY_MS);
        throw error;
      }
    }),
    forget(ref) {
      served.delete(keyOf(ref));
      obstacles.forget(ref);
    },
  });
}

/** Returns whether the plan is complete. */
async function reconcilePlan(
  plan: InstallPlan,
  services: PlanServices & { served: Served },
  context: Context,
): Promise<boolean> {
  const { cache, status } = context;
  const key = await services.grantKeys.get(context);
  const superseding = supersedingCsvOf(plan, cache);
  // A restored plan has no status. If the cluster is at or past its versions, running it again would downgrade CRDs.
  if (plan.spec.approved && (superseding || writtenCsvsOf(plan, cache).every((csv) => csv && isSigned(csv, key)))) {
    status.set({ message: undefined });
    if (superseding) reportSuperseded(status, superseding);
    else reportAlreadyWritten(status, plan);
    await context.prune();
    return true;
  }
  const membership = membershipIn(cache, plan.metadata.namespace);
  if (!membership) return false;
  if ('reason' in membership) throw new TerminalError('InstallCheckFailed', membership.message);
  if (plan.spec.approved && !(await isStillRequested(plan, membership, services, context))) return false;
  const bundles = await fetchBundles(plan, services, context);
  return bundles !== undefined && runPlan(plan, bundles, { ...services, membership }, context);
}

/**
 * Whether a checked plan only awaits approval. A plan of the Go OLM's, whose steps hold manifests, is not checked yet.
 */
function isWaiting({ spec, status }: InstallPlan): boolean {
  return (
    !spec.approved && status?.phase === 'RequiresApproval' && !status.plan?.some(({ resource }) => resource.manifest)
  );
}

/** Returns `undefined` while a catalog is loading. */
async function fetchBundles(
  plan: InstallPlan,
  { store, olmImage, served }: OlmServices & { served: Served },
  context: Context,
): Promise<PlannedBundle[] | undefined> {
  const bundles: PlannedBundle[] = [];
  const key = keyOf(plan.metadata);
  for (const target of targetsOf(plan)) {
    const lookup = store.lookup(context.cache, target.catalog, plan.metadata.namespace);
    if ('problem' in lookup && lookup.loading) return undefined;
    if ('problem' in lookup) throw new TerminalError('InstallCheckFailed', lookup.problem);
    const bundle = lookup.catalog.packages.get(target.packageName)?.bundles.get(target.csv);
    if (!bundle) throw new TerminalError('InstallCheckFailed', `The catalog no longer has ${target.csv}.`);
    const known = served.get(key) ?? new Map<string | undefined, FetchedBundle>();
    const fetched =
      known.get(bundle.image) ?? (await fetchBundle({ plan, bundle, source: lookup.source, olmImage }, context));
    if (fetched.throughPod && !known.has(bundle.image)) {
      served.set(key, known.set(bundle.image, fetched));
      // This run has applied the pod, so only the next can prune it.
      context.requeueAfter(0);
    }
    const old = lookup.catalog.packages.get(target.packageName)?.bundles.get(target.replaces ?? '');
    const former = replacedBundleObjects(old, lookup.source, plan.metadata.namespace, context);
    bundles.push({ ...fetched, target, bundle, former });
    // A catalog may not say that a bundle cannot run on this cluster. The resolver learns that here, and chooses again.
    if (bundle.image) store.recordCompatibility(lookup.source, bundle, compatibilityOf(fetched.objects.csv.spec));
  }
  await context.prune();
  return bundles;
}

// A dry run of an install, an approval or a change of range, by the resolver that makes the plans. It writes nothing.
import { type CacheReader, Discovery, jsonHash, keyOf, type ObjectRef } from '@ballast/framework';
import { type CatalogSource, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { installedCsvOf } from '../model/installed.ts';
import { storedRuns } from '../model/history.ts';
import { ALL_NAMESPACES, type Membership, membershipIn } from '../model/membership.ts';
import { targetsOf } from '../model/plan-target.ts';
import { requestFor } from '../resolver/cluster-request.ts';
import { after } from '../resolver/look-ahead.ts';
import { type Request, type Step, type SubscriptionRequest, targetFor } from '../resolver/request.ts';
import { resolveAsync } from '../resolver/resolve.ts';
import { BundleInspector } from './bundle-preview.ts';
import type { BundlePreview, Preview } from './contract.ts';
import type { ViewContext } from './view-context.ts';

interface InstallRequest {
  namespace: string;
  source: CatalogSource;
  /** For a namespace that has no OperatorGroup yet. Empty for all namespaces. */
  targets: string[];
  wanted: Pick<SubscriptionRequest, 'packageName' | 'channel' | 'startingCSV' | 'versionRange'>;
}

const PREVIEWED = 'the new subscription';
/** Each later version is an image to pull. */
const MAX_HOPS = 20;

const refused = (problem: string): Preview => ({ problem, caveats: [], bundles: [], later: [], fingerprint: '' });

/** Without the reasons, which a plan does not record. So a forecast and its plan have the same hash. */
const hashOf = (bundles: BundlePreview[]): string =>
  jsonHash(bundles.map(({ why, unreadable, ...rest }) => [rest, unreadable !== undefined]));

function previewOf(bundles: BundlePreview[], later: BundlePreview[], caveats: (string | undefined)[]): Preview {
  const fingerprint = later.length > 0 ? `${hashOf(bundles)}.${hashOf(later)}` : hashOf(bundles);
  return { bundles, later, caveats: caveats.flatMap((one) => one ?? []), fingerprint };
}

/** From a forecast's fingerprint, that of its first plan. */
export const planFingerprintIn = (fingerprint: string): string => fingerprint.replace(/\..*/, '');

function membershipFor(namespace: string, targets: string[], cache: CacheReader): Membership | string {
  const found = membershipIn(cache, namespace) ?? { message: `The OperatorGroup of ${namespace} has no targets yet.` };
  if ('group' in found) return found;
  if (cache.list(OperatorGroup, { namespace }).length > 0) return found.message;
  const { apiVersion, kind } = OperatorGroup;
  const metadata = { namespace, name: namespace, uid: '', resourceVersion: '' };
  const group = { apiVersion, kind, metadata, spec: { upgradeStrategy: 'Default' as const } };
  return { group, targets: targets.length > 0 ? targets : [ALL_NAMESPACES] };
}

export async function previewInstall(
  { namespace, source, targets, wanted }: InstallRequest,
  context: ViewContext,
): Promise<Preview> {
  const membership = membershipFor(namespace, targets, context.cache);
  if (typeof membership === 'string') return refused(membership);
  const request = requestFor(membership, context.cache, context.store);
  if (request.subscriptions.some(({ packageName }) => packageName === wanted.packageName))
    return refused(`Namespace ${namespace} already has a Subscription to ${wanted.packageName}.`);
  const loaded = request.sources.find((one) => keyOf(one) === keyOf(source.metadata));
  const added = { ...wanted, name: PREVIEWED, source: loaded ?? { problem: `${source.metadata.name} is not loaded.` } };
  return forecast({ ...request, subscriptions: [...request.subscriptions, added] }, PREVIEWED, membership, context);
}

/** What a Subscription would do with another `versionRange`, or with none. A lower one is a rollback. */
export async function previewRange(
  { namespace, name }: Required<ObjectRef>,
  versionRange: string | undefined,
  context: ViewContext,
): Promise<Preview> {
  const { cache, store, hiddenCatalogs } = context;
  const [membership, subscription] = [
    membershipFor(namespace, [], cache),
    cache.get(Subscription, { namespace, name }),
  ];
  if (typeof membership === 'string') return refused(membership);
  if (!subscription) return refused(`Subscription ${name} is gone.`);
  if (hiddenCatalogs && subscription.spec.sourceNamespace !== namespace) return refused(hiddenCatalogs);
  const request = requestFor(membership, cache, store);
  const change = {
    versionRange,
    csvUid: installedCsvOf(subscription.spec.name, namespace, cache)?.metadata.uid,
    hasRun: storedRuns(subscription)?.map(({ csv }) => csv),
  };
  const subscriptions = request.subscriptions.map((one) => (one.name === name ? { ...one, ...change } : one));
  return forecast({ ...request, subscriptions }, name, membership, context);
}

export async function previewPlan(ref: Required<ObjectRef>, context: ViewContext): Promise<Preview> {
  const plan = context.cache.get(InstallPlan, ref);
  if (!plan) return refused(`InstallPlan ${ref.name} is gone.`);
  if (targetsOf(plan).length === 0) return previewOf(namedIn(plan, context.cache), [], []);
  const membership = membershipFor(ref.namespace, [], context.cache);
  if (typeof membership === 'string') return refused(membership);
  const inspector = new BundleInspector(membership, context, plan);
  const bundles: BundlePreview[] = [];
  for (const target of targetsOf(plan)) bundles.push(await inspector.inspect(target));
  return previewOf(bundles, [], []);
}

/** Of the Go OLM's plan, only the names of its CSVs are known. */
function namedIn({ metadata, spec }: InstallPlan, cache: CacheReader): BundlePreview[] {
  const subscriptions = cache.list(Subscription, { namespace: metadata.namespace });
  const unreadable = `Another OLM made InstallPlan ${metadata.name}. Read its steps with kubectl.`;
  return spec.clusterServiceVersionNames.map((name) => {
    const owner = subscriptions.find(({ status }) => status?.currentCSV === name);
    const replaces = owner?.status?.installedCSV === name ? undefined : owner?.status?.installedCSV;
    return {
      name,
      packageName: owner?.spec.name ?? '',
      replaces,
      why: '',
      unreadable,
      rights: [],
      crds: [],
      objects: [],
    };
  });
}

/** Resolves hop after hop, for one Subscription and the dependencies that it brings. */
async function forecast(start: Request, name: string, membership: Membership, context: ViewContext): Promise<Preview> {
  let request: Request = { ...start, kubeVersion: await new Discovery(context.client).serverVersion() };
  const inspector = new BundleInspector(membership, context);
  const unrelated = new Set(start.subscriptions.map((one) => one.name).filter((other) => other !== name));
  const caveats = [context.hiddenCatalogs, context.hiddenOperators];
  const hops: BundlePreview[][] = [];
  for (;;) {
    const { groups, outcomes } = await resolveAsync(request, context.signal);
    const { failure, heldBack } = outcomes.get(name) ?? {};
    if (failure && hops.length === 0) return refused([failure, ...caveats].filter(Boolean).join(' '));
    const steps: Step[] = groups
      .filter(({ subscriptions }) => subscriptions.some((one) => !unrelated.has(one)))
      .flatMap((group) => group.steps);
    if (steps.length === 0 || hops.length > MAX_HOPS) {
      const isPinned = request.subscriptions.some((one) => one.name === name && one.versionRange);
      const more = `Only the first ${MAX_HOPS} upgrades are shown. More follow.`;
      caveats.push(steps.length > 0 ? more : (failure ?? (isPinned ? undefined : heldBack)));
      return previewOf(hops[0] ?? [], hops.slice(1).flat(), caveats);
    }
    const bundles: BundlePreview[] = [];
    for (const step of steps) bundles.push(await inspector.inspect(targetFor(step), step.why));
    if (inspector.refusal && hops.length === 0) return refused(inspector.refusal);
    hops.push(bundles);
    request = after(request, steps);
  }
}

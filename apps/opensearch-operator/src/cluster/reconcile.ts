// One pass over a cluster. Each small reconciler runs whatever the others do, unless it needs what one of them gives.
import { hasStatus, isConflict, messageOf } from '@ballast/framework';
import { ConfigMap, Deployment, Service, ServiceMonitor } from '@ballast/framework/kinds';
import { isPaused } from '../api/cluster.ts';
import type { OpenSearchClient } from '../client/client.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { clusterLabels, poolOf } from '../model/names.ts';
import { isTlsOnly } from '../model/security-mode.ts';
import { tlsOf } from '../model/tls.ts';
import { newestOf } from '../model/versions.ts';
import { awaitsApproval, inheritSettings, relabelPods, takeOwnership } from './adoption/reconcile.ts';
import { reconcileBootstrap } from './bootstrap/reconcile.ts';
import { reconcileDashboards } from './dashboards/reconcile.ts';
import { reconcileBudgets } from './disruption/reconcile.ts';
import { reconcileServiceMonitor } from './monitoring/service-monitor.ts';
import { inputsChecksum } from './pools/inputs-checksum.ts';
import { reconcileStatefulSets, requirePoolInputs } from './pools/statefulsets.ts';
import { CONFIG_FILE, configsOf } from './render/config.ts';
import { servicesOf } from './render/services.ts';
import { type Facts, isHealthy } from './rollout/facts.ts';
import { reconcileRollout } from './rollout/reconcile.ts';
import { type Certificates, reconcileCertificates } from './security/certificates.ts';
import { reconcileCredentials } from './security/credentials.ts';
import { verifyReload } from './security/hot-reload.ts';
import { applySecurityConfig, reconcileSeed } from './security/security-config.ts';
import { removeFormerUsers } from './security/users.ts';
import type { ReconcileResult } from './status/result.ts';
import { autoscale } from './storage/autoscaler.ts';
import { expandClaims } from './storage/claims.ts';
import { recordIdentity } from './storage/identity.ts';
import { reconcileRepositories } from './storage/snapshot-repositories.ts';
import { ignoredFields } from './validation/ignored-fields.ts';
import { newestVersionOf, unconfirmedStartOf } from './validation/upgrade-checks.ts';
import { validate } from './validation/validate.ts';

/** Runs one reconciler. A failure is noted, and gives `undefined`. */
type Attempt = <T>(step: string, work: () => Promise<T>) => Promise<T | undefined>;

export async function reconcileCluster(
  context: ClusterContext,
  securityLink: () => Promise<OpenSearchClient>,
): Promise<ReconcileResult> {
  const { resource, cluster, observation } = context;
  const result: ReconcileResult = {
    isApplied: false,
    expanding: [],
    waits: [],
    failures: [],
    full: [],
    notices: ignoredFields(cluster),
  };
  if (isPaused(resource)) return { ...result, hold: 'Paused' };
  const attempt: Attempt = (step, work) =>
    work().catch((error: unknown) => {
      // A stale read is no fault of the cluster's, and the next pass has a fresh one.
      if (isConflict(error) || context.signal.aborted) throw error;
      result.failures.push({
        step,
        reason: hasStatus(error, 400, 403, 422) ? 'ObjectRefused' : `${step}Failed`,
        message: messageOf(error),
      });
      return undefined;
    });

  const { refusal, existing } = await validate(context);
  result.refusal = refusal;
  result.hold = awaitsApproval(context) ? 'AwaitingAdoption' : undefined;
  const isValid = refusal?.isValid ?? true;
  if (isValid) await takeOwnership(existing, context);
  await attempt('Adoption', () => inheritSettings(context));
  const recorded = resource.status?.clusterUUID;
  const isOtherCluster = observation !== undefined && recorded !== undefined && observation.uuid !== recorded;
  // A refused change must not let certificates run out.
  const stale = !result.hold && isValid ? await keepTls(context, result, attempt) : [];
  const { certificates } = result;

  const mayChange = !refusal && !result.hold && !isOtherCluster;
  result.isApplied =
    mayChange && certificates !== undefined && (await keepWorkloads(context, certificates, result, attempt));
  const options = {
    isFrozen: !result.isApplied,
    isBootstrapping: result.bootstrap !== undefined && result.bootstrap.action !== 'done',
    stale,
  };
  if (!isOtherCluster) result.progress = await attempt('Changes', () => reconcileRollout(context, options));
  if (!result.hold) await keepSafeguards(context, isOtherCluster, result, attempt);
  if (mayChange) await keepTheRest(context, securityLink, result, attempt);
  return result;
}

/** What protects the data even while the spec is refused. */
async function keepSafeguards(
  context: ClusterContext,
  isOtherCluster: boolean,
  result: ReconcileResult,
  attempt: Attempt,
): Promise<void> {
  const { observation } = context;
  const isGreen =
    !isOtherCluster && observation?.health === 'green' && observation.members.every(({ isSilent }) => !isSilent);
  result.userBudgets = await attempt('Budgets', () => reconcileBudgets(context, isGreen));
  if (isOtherCluster || (result.bootstrap && result.bootstrap.action !== 'done') || result.refusal?.isValid === false)
    return;
  const version = newestOf([newestVersionOf(context), unconfirmedStartOf(context)?.version]);
  await attempt('Identity', () => recordIdentity(context, version, result.isApplied));
}

/** Returns the pods that must restart for their certificates. */
async function keepTls(context: ClusterContext, result: ReconcileResult, attempt: Attempt): Promise<string[]> {
  const certificates = await attempt('TLS', () => reconcileCertificates(context));
  const delivery = certificates && (await attempt('TLS', () => verifyReload(context, certificates)));
  result.certificates = certificates;
  result.unverified = delivery?.unverified;
  result.waits.push(...(delivery?.waits ?? []));
  return delivery?.stale ?? [];
}

/** The objects that pods read, and the Services that lead to them. Returns what decides restarts beside the spec. */
async function keepInputs(context: ClusterContext, certificates: Certificates): Promise<string> {
  const { cluster } = context;
  const stamp = await inputsChecksum(context, cluster.general.additionalVolumes, cluster.general.keystore);
  await reconcileCredentials(context);
  await reconcileSeed(context);
  await requirePoolInputs(context);
  for (const { configMap: name, text } of configsOf(cluster))
    await context.apply(ConfigMap, {
      metadata: { name, labels: clusterLabels(cluster) },
      data: { [CONFIG_FILE]: text },
    });
  for (const service of servicesOf(cluster)) await context.apply(Service, service);
  return stamp + certificates.restartChecksum;
}

/** Returns whether the StatefulSets now say what the spec does. */
async function keepWorkloads(
  context: ClusterContext,
  certificates: Certificates,
  result: ReconcileResult,
  attempt: Attempt,
): Promise<boolean> {
  const inputs = await attempt('Settings', async () => {
    await relabelPods(context);
    return keepInputs(context, certificates);
  });
  const expanding = await attempt('Volumes', () => expandClaims(context));
  result.expanding = expanding ?? [];
  if (inputs === undefined) return false;
  const bootstrap = await attempt('Bootstrap', () => reconcileBootstrap(context));
  result.bootstrap = bootstrap;
  // The bootstrap pod comes before the pools, whose pods could use up a quota and then wait for it for ever.
  if (bootstrap?.action === 'createClaim') {
    context.requeueAfter(0);
    return false;
  }
  if (!bootstrap || !expanding || (bootstrap.action === 'wait' && bootstrap.holdsPools)) return false;
  return (await attempt('StatefulSets', () => reconcileStatefulSets(context, inputs).then(() => true))) ?? false;
}

async function keepTheRest(
  context: ClusterContext,
  securityLink: () => Promise<OpenSearchClient>,
  result: ReconcileResult,
  attempt: Attempt,
): Promise<void> {
  const facts = result.progress?.facts;
  const isStable =
    facts?.nodes.every(
      (node) =>
        node.intent === 'stays' &&
        node.pod?.isReady &&
        !node.pod.isOutdated &&
        (!facts.cluster || isHealthy(node, facts)),
    ) ?? false;
  const isBootstrapped = context.observation !== undefined && result.bootstrap?.action === 'done';
  await keepAccess(context, securityLink, result, attempt);
  // Until every node has the plugin and the settings that a repository needs, it cannot be verified.
  if (isBootstrapped && (isStable || context.dryRun))
    await attempt('Repositories', () => reconcileRepositories(context));
  result.notices.push(...((await attempt('Monitoring', () => reconcileServiceMonitor(context))) ?? []));
  if (isBootstrapped && result.expanding.length === 0)
    result.full = (await attempt('Autoscaler', () => autoscale(context, isStable))) ?? [];
  if (result.failures.length === 0) await pruneLeftovers(context, facts);
}

/** The security configuration, and Dashboards, which logs in by it. */
async function keepAccess(
  context: ClusterContext,
  securityLink: () => Promise<OpenSearchClient>,
  result: ReconcileResult,
  attempt: Attempt,
): Promise<void> {
  const hasLogins = context.observation && tlsOf(context.cluster)?.http && !isTlsOnly(context.cluster);
  const seeding = hasLogins
    ? await attempt('SecurityConfig', async () => applySecurityConfig(context, await securityLink()))
    : undefined;
  const rolling = await attempt('Dashboards', () => reconcileDashboards(context));
  result.waits.push(...(seeding ?? []), ...(rolling ?? []));
  // Until it has rolled, Dashboards logs in as its earlier user.
  const areInPlace = seeding?.length === 0 && (rolling?.length === 0 || context.dryRun);
  if (areInPlace && result.bootstrap?.action === 'done')
    result.demoUsers = await attempt('Logins', async () => removeFormerUsers(context, await securityLink()));
}

/** An old pod may still mount a ConfigMap that the spec no longer needs. Secrets are never pruned. */
async function pruneLeftovers(context: ClusterContext, facts: Facts | undefined): Promise<void> {
  const { cluster, live } = context;
  const hasOldPods =
    !facts?.isSettled ||
    facts.nodes.some(({ pod }) => pod?.isOutdated) ||
    live.sets.some((set) => !cluster.nodePools.some(({ component }) => component === poolOf(set)));
  await context.prune([...(hasOldPods && !context.dryRun ? [] : [ConfigMap, Service]), Deployment, ServiceMonitor]);
}

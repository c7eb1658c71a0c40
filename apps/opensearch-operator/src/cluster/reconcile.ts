// One pass over a cluster. Each small reconciler runs whatever the others do, unless it needs what one of them gives.
import { hasStatus, isConflict, messageOf } from '@ballast/framework';
import { ConfigMap, Deployment, Service, ServiceMonitor } from '@ballast/framework/kinds';
import { isPaused } from '../api/cluster.ts';
import type { Link } from '../client/client.ts';
import type { Pass } from '../context/cluster-context.ts';
import { clusterLabels, poolOf } from '../model/names.ts';
import { isTlsOnly } from '../model/security-mode.ts';
import { tlsOf } from '../model/tls.ts';
import { newestOf } from '../model/versions.ts';
import { awaitsApproval, inheritSettings, relabelPods, takeOwnership } from './adoption/reconcile.ts';
import { takeBootstrapStep } from './bootstrap/reconcile.ts';
import { keepDashboards } from './dashboards/reconcile.ts';
import { keepBudgets } from './disruption/reconcile.ts';
import { keepMonitor } from './monitoring/service-monitor.ts';
import { inputsStamp } from './pools/inputs-checksum.ts';
import { keepSets, requirePoolInputs } from './pools/statefulsets.ts';
import { CONFIG_FILE, configsOf } from './render/config.ts';
import { servicesOf } from './render/services.ts';
import { type Facts, isHealthy } from './rollout/facts.ts';
import { advanceChanges } from './rollout/reconcile.ts';
import { type Certificates, keepCertificates } from './security/certificates.ts';
import { keepCredentials } from './security/credentials.ts';
import { deliverCertificates } from './security/hot-reload.ts';
import { applySecurityConfig, keepSeed } from './security/security-config.ts';
import { retireLogins } from './security/users.ts';
import type { Outcome } from './status/result.ts';
import { autoscale } from './storage/autoscaler.ts';
import { expandClaims } from './storage/claims.ts';
import { recordIdentity } from './storage/identity.ts';
import { keepRepositories } from './storage/snapshot-repositories.ts';
import { noticesFor } from './validation/ignored-fields.ts';
import { newestVersionOf, unconfirmedStartOf } from './validation/upgrade-checks.ts';
import { review } from './validation/validate.ts';

/** Runs one reconciler. A failure is noted, and gives `undefined`. */
type Attempt = <T>(step: string, work: () => Promise<T>) => Promise<T | undefined>;

export async function converge(pass: Pass, securityLink: () => Promise<Link>): Promise<Outcome> {
  const { resource, cluster, observation, context } = pass;
  const outcome: Outcome = {
    isApplied: false,
    expanding: [],
    waits: [],
    failures: [],
    full: [],
    notices: noticesFor(cluster),
  };
  if (isPaused(resource)) return { ...outcome, hold: 'Paused' };
  const attempt: Attempt = (step, work) =>
    work().catch((error: unknown) => {
      // A stale read is no fault of the cluster's, and the next pass has a fresh one.
      if (isConflict(error) || context.signal.aborted) throw error;
      outcome.failures.push({
        step,
        reason: hasStatus(error, 400, 403, 422) ? 'ObjectRefused' : `${step}Failed`,
        message: messageOf(error),
      });
      return undefined;
    });

  const { refusal, existing } = await review(pass);
  outcome.refusal = refusal;
  outcome.hold = awaitsApproval(pass) ? 'AwaitingAdoption' : undefined;
  const isSound = refusal?.isSound ?? true;
  if (isSound) await takeOwnership(existing, pass);
  await attempt('Adoption', () => inheritSettings(pass));
  const recorded = resource.status?.clusterUUID;
  const isStranger = observation !== undefined && recorded !== undefined && observation.uuid !== recorded;
  // A refused change must not let certificates run out.
  const stale = !outcome.hold && isSound ? await keepTls(pass, outcome, attempt) : [];
  const { certificates } = outcome;

  const mayChange = !refusal && !outcome.hold && !isStranger;
  outcome.isApplied =
    mayChange && certificates !== undefined && (await keepWorkloads(pass, certificates, outcome, attempt));
  const terms = {
    isFrozen: !outcome.isApplied,
    isFounding: outcome.founding !== undefined && outcome.founding.action !== 'done',
    stale,
  };
  if (!isStranger) outcome.progress = await attempt('Changes', () => advanceChanges(pass, terms));
  if (!outcome.hold) await keepSafeguards(pass, isStranger, outcome, attempt);
  if (mayChange) await keepTheRest(pass, securityLink, outcome, attempt);
  return outcome;
}

/** What protects the data even while the spec is refused. */
async function keepSafeguards(pass: Pass, isStranger: boolean, outcome: Outcome, attempt: Attempt): Promise<void> {
  const { observation } = pass;
  const isGreen =
    !isStranger && observation?.health === 'green' && observation.members.every(({ isSilent }) => !isSilent);
  outcome.yieldedTo = await attempt('Budgets', () => keepBudgets(pass, isGreen));
  if (isStranger || (outcome.founding && outcome.founding.action !== 'done') || outcome.refusal?.isSound === false)
    return;
  const version = newestOf([newestVersionOf(pass), unconfirmedStartOf(pass)?.version]);
  await attempt('Identity', () => recordIdentity(pass, version, outcome.isApplied));
}

/** Returns the pods that must restart for their certificates. */
async function keepTls(pass: Pass, outcome: Outcome, attempt: Attempt): Promise<string[]> {
  const certificates = await attempt('TLS', () => keepCertificates(pass));
  const delivery = certificates && (await attempt('TLS', () => deliverCertificates(pass, certificates)));
  outcome.certificates = certificates;
  outcome.unverified = delivery?.unverified;
  outcome.waits.push(...(delivery?.waits ?? []));
  return delivery?.stale ?? [];
}

/** The objects that pods read, and the Services that lead to them. Returns what decides restarts beside the spec. */
async function keepInputs(pass: Pass, certificates: Certificates): Promise<string> {
  const { cluster, context } = pass;
  const stamp = await inputsStamp(pass, cluster.general.additionalVolumes, cluster.general.keystore);
  await keepCredentials(pass);
  await keepSeed(pass);
  await requirePoolInputs(pass);
  for (const { configMap: name, text } of configsOf(cluster))
    await context.apply(ConfigMap, {
      metadata: { name, labels: clusterLabels(cluster) },
      data: { [CONFIG_FILE]: text },
    });
  for (const service of servicesOf(cluster)) await context.apply(Service, service);
  return stamp + certificates.restartStamp;
}

/** Returns whether the StatefulSets now say what the spec does. */
async function keepWorkloads(
  pass: Pass,
  certificates: Certificates,
  outcome: Outcome,
  attempt: Attempt,
): Promise<boolean> {
  const inputs = await attempt('Settings', async () => {
    await relabelPods(pass);
    return keepInputs(pass, certificates);
  });
  const expanding = await attempt('Volumes', () => expandClaims(pass));
  outcome.expanding = expanding ?? [];
  if (inputs === undefined) return false;
  const founding = await attempt('Bootstrap', () => takeBootstrapStep(pass));
  outcome.founding = founding;
  // The bootstrap pod comes before the pools, whose pods could use up a quota and then wait for it for ever.
  if (founding?.action === 'createClaim') {
    pass.context.requeueAfter(0);
    return false;
  }
  if (!founding || !expanding || (founding.action === 'wait' && founding.holdsPools)) return false;
  return (await attempt('StatefulSets', () => keepSets(pass, inputs).then(() => true))) ?? false;
}

async function keepTheRest(
  pass: Pass,
  securityLink: () => Promise<Link>,
  outcome: Outcome,
  attempt: Attempt,
): Promise<void> {
  const facts = outcome.progress?.facts;
  const isStable =
    facts?.nodes.every(
      (node) =>
        node.fate === 'stays' &&
        node.pod?.isReady &&
        !node.pod.isOutdated &&
        (!facts.cluster || isHealthy(node, facts)),
    ) ?? false;
  const isFounded = pass.observation !== undefined && outcome.founding?.action === 'done';
  await keepAccess(pass, securityLink, outcome, attempt);
  // Until every node has the plugin and the settings that a repository needs, it cannot be verified.
  if (isFounded && (isStable || looksAhead(pass))) await attempt('Repositories', () => keepRepositories(pass));
  outcome.notices.push(...((await attempt('Monitoring', () => keepMonitor(pass))) ?? []));
  if (isFounded && outcome.expanding.length === 0)
    outcome.full = (await attempt('Autoscaler', () => autoscale(pass, isStable))) ?? [];
  if (outcome.failures.length === 0) await pruneLeftovers(pass, facts);
}

/** A dry run sees no pod restart, and shows what would follow once they have. */
const looksAhead = ({ context }: Pass): boolean => context.dryRun !== undefined;

/** The security configuration, and Dashboards, which logs in by it. */
async function keepAccess(
  pass: Pass,
  securityLink: () => Promise<Link>,
  outcome: Outcome,
  attempt: Attempt,
): Promise<void> {
  const hasLogins = pass.observation && tlsOf(pass.cluster)?.http && !isTlsOnly(pass.cluster);
  const seeding = hasLogins
    ? await attempt('SecurityConfig', async () => applySecurityConfig(pass, await securityLink()))
    : undefined;
  const rolling = await attempt('Dashboards', () => keepDashboards(pass));
  outcome.waits.push(...(seeding ?? []), ...(rolling ?? []));
  // Until it has rolled, Dashboards logs in as its earlier user.
  const areInPlace = seeding?.length === 0 && (rolling?.length === 0 || looksAhead(pass));
  if (areInPlace && outcome.founding?.action === 'done')
    outcome.demoUsers = await attempt('Logins', async () => retireLogins(pass, await securityLink()));
}

/** An old pod may still mount a ConfigMap that the spec no longer needs. Secrets are never pruned. */
async function pruneLeftovers(pass: Pass, facts: Facts | undefined): Promise<void> {
  const { cluster, live, context } = pass;
  const hasOldPods =
    !facts?.isSettled ||
    facts.nodes.some(({ pod }) => pod?.isOutdated) ||
    live.sets.some((set) => !cluster.nodePools.some(({ component }) => component === poolOf(set)));
  await context.prune([...(hasOldPods && !looksAhead(pass) ? [] : [ConfigMap, Service]), Deployment, ServiceMonitor]);
}

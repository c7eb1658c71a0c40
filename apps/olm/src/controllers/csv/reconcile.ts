// One reconcile of a CSV: its group's checks, its RBAC, its requirements, and then everything that runs it.
import { Discovery, hasStatus, jsonHash, OwnershipError, type Rollout } from '@ballast/framework';
import { ClusterServiceVersion, type RequirementStatus, Subscription } from '@ballast/olm-api';
import { configFor } from '../../bundle/config.ts';
import { apiServiceConflict } from '../../bundle/registration-objects.ts';
import { specRefusal } from '../../bundle/validate-csv.ts';
import { csvsIn } from '../../model/chain.ts';
import { claimsGrant, grantFor, inheritsGrant, isSigned } from '../../model/grant.ts';
import {
  accountRefusal,
  groupAnnotations,
  installModeRefusal,
  type Membership,
  membershipIn,
} from '../../model/membership.ts';
import { isPausedBy } from '../../model/pause.ts';
import { apisOwnedBy } from '../../model/provided-apis.ts';
import { isMet } from '../../model/requirement-status.ts';
import { upgradeHold } from '../../model/upgrade-hold.ts';
import type { OlmServices } from '../services/services.ts';
import { shutDown } from './cleanup.ts';
import { type Context, type Installation, installationOf } from './installation.ts';
import { applyCondition } from './operator-condition.ts';
import { markPaused, PausedError, pausedPhase } from './pause.ts';
import {
  installTimeLeftMs,
  ownerConflict,
  type PhaseResult,
  replacementPhase,
  requirementsPhase,
  rolloutPhase,
  stalledEarlier,
} from './phases.ts';
import { reconcileRbac, revokeTargetRbac } from './rbac.ts';
import { register } from './registrations.ts';
import { cachedRequirements, discoveredRequirements } from './requirements.ts';
import { observeRollouts, podProblemRequirements, unavailableDeployments } from './rollouts.ts';
import { missingInputs, runDeployments } from './run-deployments.ts';
import { reconcileServingCerts } from './serving-certs.ts';

/** Polls what is not watched: the cluster's version and APIs, users' Secrets, and a scoped account's rights. */
const RECHECK_MS = 30_000;

/** Returns `undefined` if the stored phase stands, as while the group's targets are not known. */
export async function reconcileCsv(
  stored: ClusterServiceVersion,
  services: OlmServices,
  context: Context,
): Promise<PhaseResult | undefined> {
  const { cache, client, requeueAfter } = context;
  const csvs = csvsIn(cache, stored.metadata.namespace);
  const isPaused = isPausedBy(cache.list(Subscription, { namespace: stored.metadata.namespace }), stored);
  if (isPaused) await markPaused(stored, context);
  // An operator that holds its upgrade still runs, so it does not count as replaced yet.
  const replacement = replacementPhase(
    stored,
    csvs.filter((other) => other.spec.replaces !== stored.metadata.name || !upgradeHold(other, cache)),
  );
  if (replacement) return replacement;

  const membership = membershipIn(cache, stored.metadata.namespace);
  if (!membership) return undefined;
  if ('reason' in membership) {
    if (membership.reason === 'NoTargetNamespaces') await revokeTargetRbac(stored, [], context);
    return { phase: 'Failed', ...membership };
  }
  const csv = await annotated(stored, membership, context);
  await revokeTargetRbac(csv, membership.targets, context);
  const unfit = installModeRefusal(csv, membership);
  if (unfit) return { phase: 'Failed', ...unfit };
  const conflict = await services.apiClaims.claim(apisOwnedBy(csv), membership, cache, client);
  if (conflict) await shutDown(csv, context);
  const refusal = conflict ?? specRefusal(csv) ?? ownerConflict(csv, csvs) ?? apiServiceConflict(csv, cache);
  if (refusal) {
    await recordRequirements(csv, context);
    return { phase: 'Failed', ...refusal };
  }
  const hold = upgradeHold(csv, cache);
  if (hold) return { phase: 'Pending', ...hold };
  const noAccount = accountRefusal(membership.group, cache);
  if (noAccount) return { phase: 'Failed', reason: 'InstallComponentFailed', message: noAccount.message };

  try {
    return await install(installationOf(csv, membership, context), services, isPaused);
  } catch (error) {
    // The Subscription's event is on its way, unless the pause ends first.
    if (error instanceof PausedError) {
      requeueAfter(RECHECK_MS);
      return undefined;
    }
    if (!hasStatus(error, 400, 403, 422, 500) && !(error instanceof OwnershipError)) throw error;
    requeueAfter(RECHECK_MS);
    const reason = hasStatus(error, 403) ? 'InstallComponentFailedNoRetry' : 'InstallComponentFailed';
    return { phase: 'Failed', reason, message: error.message };
  }
}

async function annotated(
  csv: ClusterServiceVersion,
  membership: Membership,
  { client }: Context,
): Promise<ClusterServiceVersion> {
  const annotations = groupAnnotations(membership);
  const current = Object.entries(annotations).every(([key, value]) => csv.metadata.annotations?.[key] === value);
  return current ? csv : client.patch(ClusterServiceVersion, csv.metadata, { metadata: { annotations } });
}

async function install(
  installation: Installation,
  services: OlmServices,
  isPaused: boolean,
): Promise<PhaseResult | undefined> {
  const { csv, membership, context } = installation;
  const { cache, status } = context;
  const key = await services.grantKeys.get(context);
  const inherits = inheritsGrant(csv, membership, key, cache);
  if (inherits) status.set({ grantSignature: key.sign(csv.metadata.uid, grantFor(csv)) });
  // Only a signed grant for this very spec gets RBAC. An edited or hand-made CSV would give its author any right.
  if (inherits || (isSigned(csv, key) && claimsGrant(csv))) await reconcileRbac(installation);
  const requirements = await recordRequirements(csv, context);
  return requirementsPhase(requirements) ?? (isPaused ? runPaused(installation) : run(installation, requirements));
}

/** Certificates are still renewed, or a long pause would end with expired ones. The pods roll to them when it ends. */
async function runPaused(installation: Installation): Promise<PhaseResult | undefined> {
  await reconcileServingCerts(installation);
  return pausedPhase(installation.csv, unavailableDeployments(installation));
}

async function recordRequirements(csv: ClusterServiceVersion, context: Context): Promise<RequirementStatus[]> {
  const { cache, client, status, requeueAfter } = context;
  const discovered = await discoveredRequirements(csv, new Discovery(client));
  if (!discovered.every(isMet)) requeueAfter(RECHECK_MS);
  const requirementStatus = [...discovered, ...cachedRequirements(csv, cache)];
  status.set({ requirementStatus });
  return requirementStatus;
}

async function run(installation: Installation, requirements: RequirementStatus[]): Promise<PhaseResult> {
  const { csv, context } = installation;
  const config = configFor(csv, context.cache);
  const endpoints = await reconcileServingCerts(installation);
  const caCerts = new Map(endpoints.map(({ deployment, keys }) => [deployment, keys.ca]));
  // Deployments first, since pods take far longer to start than the rest takes to write.
  const { deployments, changed } = await runDeployments(installation, config, caCerts);
  await applyCondition(csv, context);
  // After a crash the Deployments may be written already, and still be rolling to this config or back from a pause.
  const configHash = jsonHash(config);
  const isNew = csv.status?.configHash !== configHash || csv.status.paused === true;
  const rollouts = await observeRollouts(installation, { deployments, changed: changed || isNew });
  const rolledOut = rollouts.every(({ state }) => state === 'complete');
  const apis = await register(installation, { endpoints, rolledOut, annotations: config.annotations });

  const rotated = endpoints.some(({ renewed }) => renewed);
  const timeLeftMs = installTimeLeftMs(changed ? {} : csv.status, Date.now());
  const current = rollouts.map((rollout): Rollout => {
    const deployment = deployments.find(({ metadata }) => metadata.name === rollout.name);
    return rollout.state === 'stalled' && deployment && stalledEarlier(deployment, csv.status)
      ? { state: 'progressing', message: `Deployment ${rollout.name} has made no progress yet` }
      : rollout;
  });
  const result = rolloutPhase([...current, ...apis], timeLeftMs <= 0);
  if (result.phase === 'Installing') context.requeueAfter(timeLeftMs);
  const missing = rolledOut ? [] : await missingInputs(installation, deployments);
  if (missing.length > 0) context.requeueAfter(RECHECK_MS);
  const unmet = [...podProblemRequirements(rollouts), ...missing];
  context.status.set({ requirementStatus: [...requirements, ...unmet], configHash, paused: undefined });
  return {
    ...result,
    message: [...new Set([result, ...unmet].map(({ message }) => message))].join('. '),
    cause: rotated ? 'rotation' : changed ? 'change' : rolledOut ? 'api' : undefined,
  };
}

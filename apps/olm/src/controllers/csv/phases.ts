// A CSV's phase is a pure function of what exists. Its stored phase only shapes the history and settles conflicts.
import type { Rollout, StatusOf } from '@ballast/framework';
import type { ClusterServiceVersion, RequirementStatus } from '@ballast/olm-api';
import type { Refusal } from '../../model/membership.ts';
import { webhookFault } from '../../bundle/webhook-rules.ts';
import { successorsOf } from '../../model/chain.ts';
import { isMet } from './requirements.ts';

export interface Verdict extends Refusal {
  phase: 'Pending' | 'InstallReady' | 'Installing' | 'Succeeded' | 'Failed' | 'Replacing' | 'Deleting';
  /** Why a CSV that was running is installing again. Default: a Deployment is unready. */
  cause?: 'rotation' | 'change' | 'api';
}

type Status = StatusOf<ClusterServiceVersion>;

const HISTORY_LENGTH = 20;
const INSTALL_MS = 5 * 60_000;

/** Whether another CSV has taken over. A broken CSV can be replaced like any other. */
export function replacementVerdict(
  csv: ClusterServiceVersion,
  neighbours: readonly ClusterServiceVersion[],
): Verdict | undefined {
  const successors = successorsOf(csv, neighbours);
  const [next] = successors;
  if (!next) return undefined;
  // The oldest goes first, so that the rest of the chain stays linked.
  const isOldest = !neighbours.some(({ metadata }) => metadata.name === csv.spec.replaces);
  return isOldest && successors.some(({ status }) => status?.phase === 'Succeeded')
    ? { phase: 'Deleting', reason: 'Replaced', message: `Replaced by ${next.metadata.name}` }
    : { phase: 'Replacing', reason: 'BeingReplaced', message: `Being replaced by ${next.metadata.name}` };
}

/** What is wrong with a CSV in itself. */
export function specRefusal(csv: ClusterServiceVersion): Refusal | undefined {
  const { metadata, spec } = csv;
  if (spec.install.strategy !== 'deployment') {
    return {
      reason: 'InvalidInstallStrategy',
      message: `${metadata.name}: spec.install.strategy must be "deployment".`,
    };
  }
  const fault = webhookFault(csv);
  return fault ? { reason: 'InvalidWebhookDescription', message: `${metadata.name}: ${fault}.` } : undefined;
}

/** Whether an earlier CSV, outside this one's chain, already owns one of its CRDs or Deployments. */
export function ownerConflict(
  csv: ClusterServiceVersion,
  neighbours: readonly ClusterServiceVersion[],
): Refusal | undefined {
  const claims = ({ spec }: ClusterServiceVersion): string[] => [
    ...(spec.customresourcedefinitions?.owned ?? []).map(({ name }) => `CRD ${name}`),
    ...(spec.install.spec?.deployments ?? []).map(({ name }) => `Deployment ${name}`),
  ];
  // One that has lost stays behind, or it would win as soon as an upgrade made the owner the younger.
  const rank = ({ metadata, status }: ClusterServiceVersion): string =>
    `${status?.reason === 'OwnerConflict' ? 1 : 0} ${metadata.creationTimestamp ?? ''} ${metadata.name}`;
  const others = neighbours.filter(({ metadata }) => metadata.name !== csv.metadata.name);
  for (const other of others.filter((neighbour) => rank(neighbour) < rank(csv))) {
    const shared = claims(other).find((claim) => claims(csv).includes(claim));
    if (shared && successorsOf(other, neighbours).length === 0) {
      return {
        reason: 'OwnerConflict',
        message: `${other.metadata.name} already owns ${shared}. Uninstall one of the two.`,
      };
    }
  }
  return undefined;
}

export function requirementsVerdict(requirements: readonly RequirementStatus[]): Verdict | undefined {
  const problems = requirements.filter((requirement) => !isMet(requirement)).map(({ message }) => message);
  return problems.length > 0
    ? { phase: 'Pending', reason: 'RequirementsNotMet', message: problems.join(' ') }
    : undefined;
}

/** Judges the Deployments and APIServices. `overdue` is set once they have had their time. */
export function rolloutVerdict(rollouts: readonly Rollout[], overdue = false): Verdict {
  const stalled = rollouts.find(({ state }) => state === 'stalled');
  const waiting = rollouts.find(({ state }) => state === 'progressing');
  const failed = stalled ?? (overdue ? waiting : undefined);
  if (failed) return { phase: 'Failed', reason: 'InstallCheckFailed', message: failed.message };
  if (waiting) return { phase: 'Installing', reason: 'InstallWaiting', message: waiting.message };
  return { phase: 'Succeeded', reason: 'InstallSucceeded', message: 'Every Deployment is available' };
}

/** How long a CSV has left to install. It has none once it has failed that check, until something is changed. */
export function installTimeLeftMs({ phase, reason, lastTransitionTime }: Status = {}, now: number): number {
  if (phase === 'Failed' && reason === 'InstallCheckFailed') return 0;
  return phase === 'Installing' && lastTransitionTime ? Date.parse(lastTransitionTime) + INSTALL_MS - now : INSTALL_MS;
}

/** The phases from the stored one to the verdict. Several pass within one reconcile, and clients look for them. */
export function transitionsTo({ cause, ...verdict }: Verdict, { phase, reason }: Status = {}): Verdict[] {
  if (phase === verdict.phase && reason === verdict.reason && cause !== 'rotation') return [];
  const step = (to: Verdict['phase'], why: string, message = verdict.message): Verdict => ({
    phase: to,
    reason: why,
    message,
  });
  const install = [
    step('InstallReady', 'AllRequirementsMet', 'All requirements are met'),
    step('Installing', 'InstallSucceeded', 'The Deployments are written'),
  ];
  const first = phase ? [] : [step('Pending', 'RequirementsUnknown', 'Requirements are not checked yet')];
  if (verdict.phase !== 'Installing' && verdict.phase !== 'Succeeded') {
    const lost = phase === 'Succeeded' && verdict.phase === 'Pending' ? [step('Failed', verdict.reason)] : [];
    return [...first, ...lost, verdict];
  }
  if (!phase || phase === 'Pending') return [...first, ...install, verdict];
  if (cause === 'rotation')
    return [step('Pending', 'NeedsCertRotation', 'A certificate was renewed'), ...install, verdict];
  if (verdict.phase === 'Succeeded' || phase === 'Installing') return [verdict];
  const again = [step('Pending', 'NeedsReinstall'), ...install, verdict];
  if (phase !== 'Succeeded') return again;
  if (cause === 'change') return [step('InstallReady', 'ComponentUnhealthy', 'A Deployment has changed'), verdict];
  return [step('Failed', cause === 'api' ? 'APIServiceResourceIssue' : 'ComponentUnhealthy'), ...again];
}

/** The status fields that record a verdict. */
export function statusAfter(verdict: Verdict, status: Status = {}, now: string): Status {
  const transitions = transitionsTo(verdict, status);
  if (transitions.length === 0)
    return verdict.message === status.message ? {} : { message: verdict.message, lastUpdateTime: now };
  const moved = transitions.some(({ phase }) => phase !== status.phase);
  const times = { lastUpdateTime: now, lastTransitionTime: moved ? now : status.lastTransitionTime };
  const history = [...(status.conditions ?? []), ...transitions.map((transition) => ({ ...transition, ...times }))];
  const { phase, reason, message } = verdict;
  return { phase, reason, message, ...times, conditions: history.slice(-HISTORY_LENGTH) };
}

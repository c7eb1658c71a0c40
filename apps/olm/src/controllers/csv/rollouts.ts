// What holds up a CSV's Deployments, and how its status records that.
import { readRollout, type Rollout } from '@ballast/framework';
import { Deployment, Pod } from '@ballast/framework/kinds';
import type { RequirementStatus } from '@ballast/olm-api';
import { reportedPodProblem } from '../../model/requirement-status.ts';
import type { Installation } from './installation.ts';

// Pods are polled, and only while a rollout is open. To watch them OLM would have to cache every pod of the cluster,
// or add a label to the pod templates, which would restart every operator.
const INSTALLING_POLL_MS = 2000;
const FAILED_POLL_MS = 10_000;

export interface NamedRollout extends Rollout {
  name: string;
}

/** The rollout of each Deployment. Those in trouble come first, since they are the ones to name. */
export async function observeRollouts(
  { csv: { status }, context }: Installation,
  deployments: readonly Deployment[],
): Promise<NamedRollout[]> {
  const rollouts = await Promise.all(
    deployments.map(async (deployment) => {
      const { name } = deployment.metadata;
      const entry = status?.requirementStatus?.find((one) => one.kind === Deployment.kind && one.name === name);
      return { name, ...(await readRollout(context.client, deployment, entry && reportedPodProblem(entry))) };
    }),
  );
  if (rollouts.some(({ state }) => state !== 'complete'))
    context.requeueAfter(status?.phase === 'Failed' ? FAILED_POLL_MS : INSTALLING_POLL_MS);
  return [...rollouts.filter(({ podProblem }) => podProblem), ...rollouts.filter(({ podProblem }) => !podProblem)];
}

/** An entry of `status.requirementStatus` for each Deployment in trouble. Its first dependent has the cause. */
export function podProblemRequirements(rollouts: readonly NamedRollout[]): RequirementStatus[] {
  const { group, version, kind } = Deployment;
  const pod = { group: Pod.group, version: Pod.version, kind: Pod.kind };
  return rollouts.flatMap(({ name, message, podProblem }) => {
    if (!podProblem) return [];
    const dependents = [podProblem.summary, podProblem.detail]
      .filter(Boolean)
      .map((text) => ({ ...pod, status: podProblem.cause, message: text }));
    return [{ group, version, kind, name, status: 'PresentNotAvailable', message, dependents }];
  });
}

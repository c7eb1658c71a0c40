// Reads the entries of a CSV's `status.requirementStatus`.

import { type PodProblem, isPodProblemCause } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import type { RequirementStatus } from '@ballast/olm-api';

export function isMet({ status }: RequirementStatus): boolean {
  return status === 'Present' || status === 'DeploymentFound';
}

/** The pod problem that a Deployment's entry records. */
export function reportedPodProblem({ dependents: [first, second] = [] }: RequirementStatus): PodProblem | undefined {
  return first?.kind === Pod.kind && isPodProblemCause(first.status)
    ? { cause: first.status, summary: first.message ?? '', detail: second?.message ?? '' }
    : undefined;
}

// Reads the entries of a CSV's `status.requirementStatus`.

import { type Trouble, isTroubleCause } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import type { RequirementStatus } from '@ballast/olm-api';

export function isMet({ status }: RequirementStatus): boolean {
  return status === 'Present' || status === 'DeploymentFound';
}

/** The trouble that such an entry records. */
export function reportedTrouble({ dependents: [first, second] = [] }: RequirementStatus): Trouble | undefined {
  return first?.kind === Pod.kind && isTroubleCause(first.status)
    ? { cause: first.status, summary: first.message ?? '', detail: second?.message ?? '' }
    : undefined;
}

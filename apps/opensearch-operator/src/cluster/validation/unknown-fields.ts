// An edit that was refused for an unknown field stays refused. A newer CRD prunes that field without a new generation,
// and what is left, such as `resources: {}`, would restart the pods with a spec that nobody wrote.
import { findCondition } from '@ballast/framework';
import type { OpenSearchCluster } from '../../api/cluster.ts';
import type { ConditionReason } from '../../context/cluster-context.ts';

export const EDIT_HELD = 'EditHeld';

/** The API server marks this refusal only in its text. */
const WORKLOAD_REFUSED = /typed patch object \([^)]*Kind=(StatefulSet|Deployment|Pod)\)/;
const UNKNOWN_FIELD = /\S+(?=: field not declared in schema)/g;

/** Why this generation is held, if it is. It has its own condition, since a pause or a failure rewrites the others. */
export function heldEditOf(resource: OpenSearchCluster): ConditionReason | undefined {
  const [held, degraded = ''] = [EDIT_HELD, 'Degraded'].map((type) => {
    const condition = findCondition(resource, type);
    return condition?.observedGeneration === resource.metadata.generation ? condition?.message : undefined;
  });
  if (held) return { reason: 'UnknownField', message: held };
  const fields = WORKLOAD_REFUSED.test(degraded) && degraded.match(UNKNOWN_FIELD);
  if (!fields) return undefined;
  const message = `spec: it gave a workload the unknown field ${fields.join(', ')}, which the CRD may have pruned since; write it correctly, or make any other edit of the spec to go on without it`;
  return { reason: 'UnknownField', message };
}

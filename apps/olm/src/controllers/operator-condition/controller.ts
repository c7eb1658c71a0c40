import { defineController, timestamp } from '@ballast/framework';
import { OperatorCondition } from '@ballast/olm-api';

/** Mirrors what an operator writes to its spec into status. */
export const operatorConditionController = defineController({
  for: OperatorCondition,
  reconcile({ metadata, spec, status: stored }, { status }) {
    // An operator on v1 writes status itself, and has no generation there.
    const isMirrored = stored?.conditions?.every(({ observedGeneration }) => observedGeneration !== undefined);
    if (!spec?.conditions && !isMirrored) return;
    const conditions = spec?.conditions?.map((condition) => ({
      lastTransitionTime:
        stored?.conditions?.find(({ type }) => type === condition.type)?.lastTransitionTime ?? timestamp(),
      ...condition,
      observedGeneration: metadata.generation,
    }));
    status.set({ conditions });
  },
});

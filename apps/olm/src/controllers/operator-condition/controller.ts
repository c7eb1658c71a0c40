import { type Client, defineController, fieldsOf, getManaged, type ObjectRef, timestamp } from '@ballast/framework';
import { OperatorCondition } from '@ballast/olm-api';
import { isOlmManager } from '../../model/names.ts';

/** Mirrors what an operator writes to its spec into status. */
export const operatorConditionController = defineController({
  for: OperatorCondition,
  async reconcile({ metadata, spec, status: stored }, { client, status }) {
    // An operator on v1 writes status itself. Clearing that would let an upgrade through that it has refused.
    if (!spec?.conditions && !(stored?.conditions && (await isMirrored(metadata, client)))) return;
    const conditions = spec?.conditions?.map((condition) => ({
      lastTransitionTime:
        stored?.conditions?.find(({ type }) => type === condition.type)?.lastTransitionTime ?? timestamp(),
      ...condition,
      observedGeneration: metadata.generation,
    }));
    status.set({ conditions });
  },
});

/** Whether an OLM was the last to write the conditions in status. */
async function isMirrored(ref: ObjectRef, client: Client): Promise<boolean> {
  const { managedFields = [] } = (await getManaged(client, OperatorCondition, ref)) ?? {};
  return managedFields.some(
    ({ manager, fieldsV1 }) => isOlmManager(manager) && 'f:conditions' in fieldsOf(fieldsOf(fieldsV1)['f:status']),
  );
}

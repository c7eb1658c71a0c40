import { defineResource, type ObjectOf, z } from '@ballast/framework';
import { OLM, olmConditions, texts } from './fields.ts';

const shared = {
  ...OLM,
  kind: 'OperatorCondition',
  description: 'Where an operator tells OLM about itself.',
  shortNames: ['condition'],
  status: z.object({
    conditions: olmConditions.describe('An Upgradeable condition from another generation holds back the upgrade too.'),
  }),
};
const spec = z.object({
  deployments: texts,
  serviceAccounts: texts,
  overrides: olmConditions.describe("An administrator's conditions, which win over the operator's."),
});

/** Where an operator tells OLM about itself, as that it must not be upgraded now. It has its CSV's name. */
export const OperatorCondition = defineResource({
  ...shared,
  version: 'v2',
  spec: spec
    .extend({
      conditions: olmConditions.describe(
        "The operator's own. Upgradeable=False holds back its upgrade. Its pods find this object by OPERATOR_CONDITION_NAME.",
      ),
    })
    .optional(),
});
export type OperatorCondition = ObjectOf<typeof OperatorCondition>;

/** The older version of {@link OperatorCondition}, whose operators write their conditions to its status. */
export const OperatorConditionV1 = defineResource({ ...shared, version: 'v1', spec: spec.optional() });

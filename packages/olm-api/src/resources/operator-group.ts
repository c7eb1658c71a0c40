import { conditionsSchema, defineResource, type ObjectOf, z } from '@ballast/framework';
import * as k8s from '@ballast/framework/schemas';
import { AS_STORED, objectReference, OLM, text, texts } from './fields.ts';

/** Says which namespaces the operators of its own namespace serve. */
export const OperatorGroup = defineResource({
  ...OLM,
  version: 'v1',
  kind: 'OperatorGroup',
  description: 'Says which namespaces the operators of its own namespace serve.',
  shortNames: ['og'],
  spec: z
    .object({
      targetNamespaces: texts.describe('The namespaces to serve. With neither this nor a selector, all.'),
      selector: k8s.labelSelector(AS_STORED).optional().describe('Selects the namespaces to serve, by their labels.'),
      serviceAccountName: text.describe("OLM installs with this account's rights, and grants no others."),
      staticProvidedAPIs: z.boolean().optional().describe('Reserves the APIs in the annotation olm.providedAPIs.'),
      upgradeStrategy: z.enum(['Default', 'TechPreviewUnsafeFailForward']).default('Default'),
    })
    .default({ upgradeStrategy: 'Default' }),
  status: z.object({
    namespaces: texts.describe('Those that it serves now. One empty name means all.'),
    serviceAccountRef: objectReference.optional(),
    conditions: conditionsSchema.optional(),
    lastUpdated: text,
  }),
});
export type OperatorGroup = ObjectOf<typeof OperatorGroup>;

/** The older version of {@link OperatorGroup}, which has the same fields. */
export const OperatorGroupV1alpha2 = defineResource({ ...OperatorGroup.definition, version: 'v1alpha2' });

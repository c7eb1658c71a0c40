import { conditionsSchema, defineResource, type ObjectOf, z } from '@ballast/framework';
import { OLM, text } from './fields.ts';

/** OLM's own settings. Only the one named `cluster` counts. */
export const OLMConfig = defineResource({
  ...OLM,
  version: 'v1',
  kind: 'OLMConfig',
  description: 'Settings of OLM itself. Only the one named "cluster" counts.',
  scope: 'Cluster',
  spec: z
    .object({
      features: z
        .object({
          disableCopiedCSVs: z
            .boolean()
            .optional()
            .describe('Stops copying the CSVs of operators that serve all namespaces.'),
          packageServerSyncInterval: text.describe('No effect, since packages are always current.'),
        })
        .optional(),
    })
    .optional(),
  status: z.object({ conditions: conditionsSchema.optional() }),
});
export type OLMConfig = ObjectOf<typeof OLMConfig>;

import { defineResource, type ObjectOf, opaque, z } from '@ballast/framework';
import type { LabelSelector } from '@ballast/framework/kinds';
import { objectReference, OLM, olmConditions } from './fields.ts';

/** Lists the objects that make up one installed operator. It is named `<package>.<namespace>`. */
export const Operator = defineResource({
  ...OLM,
  version: 'v1',
  kind: 'Operator',
  description: 'Lists the objects that make up one installed operator.',
  scope: 'Cluster',
  spec: z.object({}).optional(),
  status: z.object({
    components: z
      .object({
        labelSelector: opaque<LabelSelector>(),
        refs: z.array(objectReference.extend({ conditions: olmConditions })).optional(),
      })
      .optional(),
  }),
});
export type Operator = ObjectOf<typeof Operator>;

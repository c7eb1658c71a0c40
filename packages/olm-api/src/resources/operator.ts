import { defineResource, type ObjectOf, z } from '@ballast/framework';
import * as k8s from '@ballast/framework/schemas';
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
        labelSelector: k8s.labelSelector(),
        refs: z.array(objectReference.extend({ conditions: olmConditions })).optional(),
      })
      .optional(),
  }),
});
export type Operator = ObjectOf<typeof Operator>;

import { defineResource, type ObjectOf, z } from '@ballast/framework';
import { objectReference, OLM, olmCondition, olmConditions, text, texts } from './fields.ts';

const step = z.object({
  resolving: z.string(),
  status: z.string(),
  optional: z.boolean().optional(),
  resource: z.object({
    group: z.string(),
    version: z.string(),
    kind: z.string(),
    name: z.string(),
    sourceName: z.string(),
    sourceNamespace: z.string(),
    manifest: text,
  }),
});

const bundleLookup = z.object({
  path: z.string(),
  identifier: z.string(),
  replaces: z.string(),
  catalogSourceRef: objectReference,
  properties: text,
  conditions: olmConditions,
});

/** The writes that install or upgrade an operator, and the approval for them. */
export const InstallPlan = defineResource({
  ...OLM,
  kind: 'InstallPlan',
  description: 'The writes that install or upgrade an operator, and the approval for them.',
  shortNames: ['ip'],
  columns: [
    { name: 'CSV', jsonPath: '.spec.clusterServiceVersionNames[0]' },
    { name: 'Approval', jsonPath: '.spec.approval' },
    { name: 'Approved', jsonPath: '.spec.approved', type: 'boolean' },
  ],
  spec: z.object({
    clusterServiceVersionNames: z.array(z.string()).describe('The versions that it installs.'),
    approval: z.string().describe('Automatic or Manual.'),
    approved: z.boolean().describe('Nothing is written until this is true.'),
    generation: z.int().optional(),
    source: text,
    sourceNamespace: text,
  }),
  status: z.object({
    phase: text,
    message: text,
    startTime: text,
    catalogSources: texts,
    plan: z.array(step).optional().describe('The objects that it writes, by name.'),
    bundleLookups: z.array(bundleLookup).optional(),
    attenuatedServiceAccountRef: objectReference.optional(),
    conditions: z.array(olmCondition.partial()).optional(),
  }),
});
export type InstallPlan = ObjectOf<typeof InstallPlan>;

/** One entry of an InstallPlan's `status.plan`. */
export type PlanStep = z.output<typeof step>;

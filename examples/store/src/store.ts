import { conditionsSchema, defineResource, manifestOf, z } from '@ballast/framework';
import { resourceRequirements } from '@ballast/framework/schemas';

export const Store = defineResource({
  group: 'store.example.com',
  version: 'v1',
  kind: 'Store',
  spec: z.object({
    image: z.string().min(1),
    replicas: z.int().min(0).default(1),
    resources: resourceRequirements().optional(),
    checkSchedule: z.string().default('@daily').describe('When to check that it answers, as a CronJob takes it.'),
  }),
  status: z.object({
    observedGeneration: z.int().optional(),
    replicas: z.int().optional(),
    selector: z.string().optional(),
    conditions: conditionsSchema.optional(),
  }),
  initialStatus: { observedGeneration: -1 },
  scale: {
    specReplicasPath: '.spec.replicas',
    statusReplicasPath: '.status.replicas',
    labelSelectorPath: '.status.selector',
  },
  columns: [{ name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' }],
});

export const storeSample = manifestOf(Store, { metadata: { name: 'sample' }, spec: { image: 'busybox' } });

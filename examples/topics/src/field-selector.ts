// A field selector: a Census counts the running pods of its namespace, and no other pod is sent to the operator.
import { defineController, defineOperator, defineResource, watch, z } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';

/** Counts the pods that run in its namespace. */
export const Census = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Census',
  spec: z.object({}).optional(),
  status: z.object({ running: z.int().optional() }),
});

const censuses = defineController({
  for: Census,
  watches: [
    // A pod that stops running leaves the cache, as if it had been deleted.
    watch(Pod, ({ metadata: { namespace } }, cache) => cache.list(Census, { namespace }).map((one) => one.metadata), {
      filter: { fields: { 'status.phase': 'Running' } },
    }),
  ],
  reconcile({ metadata: { namespace } }, { cache, status }) {
    status.set({ running: cache.list(Pod, { namespace }).length });
  },
});

/** Keeps each count current. */
export const censusOperator = defineOperator({ name: 'census-operator', controllers: [censuses] });

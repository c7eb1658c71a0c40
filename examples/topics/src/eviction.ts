// Eviction: a Drain moves its namespace's pods off a node, as fast as their disruption budgets allow.
import { allow, defineController, defineOperator, defineResource, z } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';

/** Asks for one node to be left. Cordon it first, or pods will come back. */
export const Drain = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Drain',
  spec: z.object({ node: z.string().min(1) }),
  status: z.object({ blockedBy: z.string().optional() }),
});

const drains = defineController({
  for: Drain,
  rights: [allow(Pod, ['list']), allow(Pod, 'evict')],
  async reconcile({ metadata: { namespace }, spec }, { client, status, requeueAfter }) {
    const pods = await client.list(Pod, { namespace, fields: { 'spec.nodeName': spec.node } });
    let blockedBy: string | undefined;
    for (const { metadata } of pods.filter((pod) => !pod.metadata.deletionTimestamp)) {
      const eviction = await client.evict(metadata);
      if (eviction.outcome === 'blocked') blockedBy = eviction.message;
    }
    status.set({ blockedBy });
    if (blockedBy) requeueAfter(2000);
  },
});

/** Evicts pods, and says which budget it waits for. */
export const drainOperator = defineOperator({ name: 'drain-operator', controllers: [drains] });

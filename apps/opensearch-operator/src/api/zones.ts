import { z } from '@ballast/framework';
import { strings } from './groups.ts';

export const zoneAwareness = z
  .object({
    topologyKey: z
      .string()
      .optional()
      .describe(
        "The label of Kubernetes' nodes. Default: topology.kubernetes.io/zone. The pool runs only on nodes that have it.",
      ),
  })
  .describe(
    [
      "Spreads the pool over zones, and keeps a shard's copies in different ones. {} turns it on.",
      'Every pool that holds shards gets node.attr.zone, and restarts for it, unless it sets its own.',
      'The operator adds zone to cluster.routing.allocation.awareness.attributes, and keeps your attributes.',
      "A lost zone's replicas are rebuilt in the others, unless you set forced awareness.",
      "A zone's last node cannot be drained while no other zone may take its copies, and an index that is confined to one zone has unassigned replicas.",
    ].join(' '),
  );

export const awarenessStatus = strings.describe(
  "The attributes that the operator has added to OpenSearch's allocation awareness, and will take out again.",
);

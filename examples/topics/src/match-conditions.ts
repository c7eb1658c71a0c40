// matchConditions: the API server calls the webhook only for large Orders, so small ones pass while it is down.
import { defineOperator, defineResource, z } from '@ballast/framework';
import { defineValidator, defineWebhooks } from '@ballast/framework/webhook';

/** Asks for some items. */
export const Order = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Order',
  spec: z.object({ count: z.int() }),
});

const buyersOnly = defineValidator({
  for: Order,
  matchConditions: [{ name: 'large', expression: 'has(object.spec) && object.spec.count > 100' }],
  validate(_, { user, deny }) {
    if (!user.groups.includes('buyers')) deny('spec.count: only buyers may order more than 100');
  },
});

/** Guards large Orders. */
export const orderOperator = defineOperator({
  name: 'order-operator',
  controllers: [],
  resources: [Order],
  webhooks: defineWebhooks([buyersOnly]),
});

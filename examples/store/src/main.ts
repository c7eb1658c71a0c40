import { defineOperator, runOperator } from '@ballast/framework';
import { defineWebhooks } from '@ballast/framework/webhook';
import { storeSample } from './store.ts';
import { storeController } from './store-controller.ts';
import { storeValidator } from './store-validator.ts';

await runOperator(
  defineOperator({
    name: 'store-operator',
    controllers: [storeController],
    webhooks: defineWebhooks([storeValidator]),
    packaging: { examples: [storeSample] },
  }),
);

import {
  allow,
  defineController,
  defineOperator,
  defineResource,
  immutable,
  TerminalError,
  withRules,
  z,
} from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { defineConversion, defineMutator, defineValidator, defineWebhooks } from '@ballast/framework/webhook';

const names = { group: 'example.com', kind: 'Pizza' };
const status = z.object({ baked: z.boolean().optional() });

export const Pizza = defineResource({
  ...names,
  version: 'v1',
  columns: [
    { name: 'Diameter', jsonPath: '.spec.size.cm', type: 'integer' },
    { name: 'Crust', jsonPath: '.spec.crust', priority: 1 },
  ],
  rules: [{ rule: "self.metadata.name != 'calzone'", message: 'that is not a pizza' }],
  spec: withRules(
    z.object({
      size: z.object({ cm: withRules(z.int(), { rule: 'self >= oldSelf', message: 'a pizza cannot shrink' }) }),
      toppings: z.array(z.string()).optional(),
      crust: immutable(z.string().max(20)).optional(),
      slices: z.int().optional(),
    }),
    { rule: '!has(self.slices) || self.slices <= self.size.cm', message: 'too thin', fieldPath: '.slices' },
  ),
  status,
});

export const OldPizza = defineResource({
  ...names,
  version: 'v1beta1',
  deprecationWarning: 'Use example.com/v1',
  spec: z.object({ mm: z.int(), toppings: z.string().optional() }),
  status,
});

const conversion = defineConversion({
  stored: Pizza,
  served: OldPizza,
  toStored({ spec: { mm, toppings } }) {
    if (mm % 10) throw new Error('spec.mm must be whole centimetres');
    return { spec: { size: mm === undefined ? undefined : { cm: mm / 10 }, toppings: toppings?.split(',') } };
  },
  fromStored: ({ spec: { size, toppings } }) => ({
    spec: { mm: size?.cm && size.cm * 10, toppings: toppings?.join() },
  }),
});

const defaults = defineMutator({
  for: Pizza,
  mutate(pizza) {
    pizza.spec.slices ??= Math.floor(pizza.spec.size.cm / 4);
    pizza.spec.toppings = pizza.spec.toppings?.filter((topping) => topping !== 'air');
    pizza.metadata.labels = { ...pizza.metadata.labels, 'example.com/seen': 'yes' };
    return pizza;
  },
});

const menu = defineValidator({
  for: Pizza,
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  rights: [allow(ConfigMap, ['create'])],
  async validate({ metadata, spec: { toppings = [] } }, { operation, previous, user, client, deny, warn }) {
    if (operation === 'DELETE') return metadata.labels?.keep ? deny(`${metadata.name} is kept`) : undefined;
    for (const topping of toppings) if (topping.startsWith('pine')) deny(`spec.toppings: no ${topping}`);
    if (previous?.spec.toppings?.length > toppings.length) deny('toppings cannot be taken off');
    if (toppings.includes('soap')) throw new TerminalError('Inedible', 'spec.toppings: soap is not food');
    if (metadata.finalizers?.length < previous?.metadata.finalizers?.length) deny('not while it is hot');
    if (toppings.includes('chili')) warn(`hot,\n${user.username}`);
    if (toppings.includes('receipt')) {
      await client.create(ConfigMap, { metadata: { name: metadata.name, namespace: metadata.namespace } });
    }
  },
});

const broken = (failurePolicy) =>
  defineValidator({
    for: ConfigMap,
    name: failurePolicy.toLowerCase(),
    objectSelector: { matchLabels: { policy: failurePolicy } },
    failurePolicy,
    validate() {
      throw Object.assign(new Error('the oven is cold'), { config: { headers: { Authorization: 'hunter2' } } });
    },
  });

export const pizzeria = defineOperator({
  name: 'pizzeria',
  // Its cache holds the version that is not stored, and so cannot fill without the webhook.
  controllers: [defineController({ for: OldPizza, reconcile() {} })],
  webhooks: defineWebhooks([defaults, menu, broken('Fail'), broken('Ignore'), conversion]),
});

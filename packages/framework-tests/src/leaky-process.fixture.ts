// An operator whose error quotes its secret setting, as a provider's client may.
import { defineController, defineOperator, defineSettings, runOperator, z } from '@ballast/framework';
import { Gadget } from './gadget.fixture.ts';

process.env.TOKEN = 'hunter2/hunter2';
const Settings = defineSettings({ token: z.string() }, { secrets: ['token'] });
const gadgets = defineController({
  for: Gadget,
  reconcile(_, { settings, event }) {
    const { token } = settings(Settings);
    event('Warning', 'Calling', `with ${token}`);
    throw new Error('The provider refused', { cause: new Error(`GET /?key=${encodeURIComponent(token)}`) });
  },
});
await runOperator(defineOperator({ name: 'leaky', settings: Settings, controllers: [gadgets] }));

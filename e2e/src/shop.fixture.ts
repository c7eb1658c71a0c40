// An operator for `ballast plan` and `ballast why` to look at. It is also its own entry file.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import {
  conditionsSchema,
  defineController,
  defineOperator,
  defineResource,
  defineSettings,
  runOperator,
  secretText,
  watch,
  z,
} from '@ballast/framework';
import { ConfigMap, Deployment, Secret } from '@ballast/framework/kinds';

export const SHOP = import.meta.filename;

export const Shop = defineResource({
  group: 'debug.example.com',
  version: 'v1',
  kind: 'Shop',
  shortNames: ['sh'],
  spec: z.object({
    image: z.string(),
    shelves: z.int().min(0).default(1),
    motto: z.string().optional(),
    mood: z.enum(['failing', 'hanging', 'polling']).optional(),
  }),
  status: z.object({ observedGeneration: z.int(), conditions: conditionsSchema }).partial(),
});

const Settings = defineSettings({ timeout: z.string().default('5s') });

const shops = defineController({
  for: Shop,
  owns: [ConfigMap, Deployment],
  watches: [watch(Secret, ({ metadata }, cache) => [cache.peek(Shop, metadata)?.metadata ?? []].flat())],
  finalizer: { name: 'debug.example.com/stock', cleanUp() {} },
  sources: [() => (console.log('The source has started'), () => {})],
  async reconcile({ metadata, spec }, { apply, prune, cache, event, settings, dryRun, requeueAfter }) {
    const { name } = metadata;
    const password = secretText(cache.get(Secret, metadata), 'password');
    if (spec.mood === 'failing') throw new Error(`Cannot log in with ${password}`);
    if (spec.mood === 'hanging') await new Promise(() => {});
    if (spec.mood === 'polling') requeueAfter(50);
    const data = { motto: spec.motto, timeout: settings(Settings).timeout };
    for (let shelf = 0; shelf < spec.shelves; shelf++)
      await apply(ConfigMap, { metadata: { name: `${name}-${shelf}` }, data });
    const env = password ? [{ name: 'URL', value: `db://shop:${password}@db` }] : [];
    const labels = { shop: name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'till', image: spec.image, env }] } };
    await apply(Deployment, { metadata: { name }, spec: { selector: { matchLabels: labels }, template } });
    await prune();
    event('Normal', 'Open', 'The shop is open');
    if (spec.motto === 'sale') dryRun?.record('POST /adverts');
  },
});

export const shopOperator = defineOperator({
  name: 'shop-operator',
  controllers: [shops],
  settings: Settings,
  tasks: [{ run: async () => console.log('The task has started') }],
});

/** Runs a program, and gives its exit code and all that it printed. */
export async function outcomeOf([command, ...args], { input, env } = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { code, output: stdout + stderr };
}

if (import.meta.main) await runOperator(shopOperator);

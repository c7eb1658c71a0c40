import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineOperator, defineSettings, definitionOf, definitionSchema, z } from '@ballast/framework';
import { parseDocuments } from '@ballast/framework/yaml';
import { program, run } from '@ballast/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { deployFiles, writeFiles } from './deploy-folder.ts';

const settings = defineSettings(
  {
    region: z.string().describe('Where\nbuckets are made'),
    token: z.string().describe('For the provider'),
    image: z.string(),
    tier: z.string(),
    prefix: z.string().default('b-'),
    owner: z.email().optional(),
    versioned: z.boolean().default(true),
    spare: z.int().min(0).default(1),
    maxBytes: z.int().optional(),
    zones: z.array(z.string()).optional(),
    tags: z.record(z.string(), z.string()).optional(),
  },
  { secrets: ['token'] },
);
const packaging = { imageEnv: ['IMAGE'], env: { TIER: '{{ hot }}' } };
const definition = definitionOf(defineOperator({ name: 'things', controllers: [], settings, packaging }));
const files = deployFiles([definitionSchema.parse(JSON.parse(JSON.stringify(definition)))], 'registry.test');
const folder = mkdtempSync(join(tmpdir(), 'chart-'));
const NEEDED = { region: 'eu', token: { name: 'login', key: 'token' } };

beforeAll(() => writeFiles(folder, files));
afterAll(() => rmSync(folder, { recursive: true }));

async function envWith(values) {
  writeFileSync(join(folder, 'mine.json'), JSON.stringify(values));
  const text = await run([await program('helm'), 'template', 'things/chart', '--values=mine.json'], { cwd: folder });
  const deployment = parseDocuments(text, 'the chart').find(({ kind }) => kind === 'Deployment');
  return deployment.spec.template.spec.containers[0].env.filter(({ name }) => name !== 'WATCH_NAMESPACE');
}

test("the chart's values reach the operator as they were written", async () => {
  const given = {
    region: 'a: "b"\n{{ .Values }} $(HOME) $$ # <é>',
    image: '007',
    tier: 'null',
    prefix: '',
    versioned: false,
    spare: 0,
    maxBytes: 9007199254740991,
    zones: ['a,b', '$(c)'],
    tags: { on: 'no' },
  };
  const env = await envWith({ settings: { ...NEEDED, ...given } });
  expect(env).toContainEqual({ name: 'TOKEN', valueFrom: { secretKeyRef: NEEDED.token } });
  // The kubelet's rule: $$ is one $, and $(NAME) is another variable.
  const expand = (text) => text.replace(/\$\$|\$\(\w+\)/g, (found) => (found === '$$' ? '$' : 'EXPANDED'));
  const variables = Object.fromEntries(env.map(({ name, value = 'secret' }) => [name, expand(value)]));
  expect(settings.parse(settings.read({}, variables))).toEqual({ ...given, token: 'secret' });
  expect(env).toHaveLength(10);
});

test('a setting that is left out has no variable, unless the packaging or env gives one', async () => {
  const env = [{ name: 'REGION', value: 'us' }];
  expect(await envWith({ settings: { token: NEEDED.token }, env })).toEqual([
    { name: 'TOKEN', valueFrom: { secretKeyRef: NEEDED.token } },
    { name: 'IMAGE', value: 'registry.test/things:0.1.0' },
    { name: 'TIER', value: '{{ hot }}' },
    ...env,
  ]);
});

test.each([
  [{ settings: { token: NEEDED.token } }, 'Set settings.region'],
  [{ settings: { ...NEEDED, regoin: 'eu' } }, 'regoin'],
  [{ settings: { ...NEEDED, spare: -1 } }, 'spare'],
  [{ settings: { ...NEEDED, token: 'in the clear' } }, 'token'],
  [{ settings: NEEDED, env: [{ name: 'REGION', value: 'us' }] }, 'and not both'],
])('Helm refuses %j', async (values, message) => {
  await expect(envWith(values)).rejects.toThrow(message);
});

test('each way to install says what must be set', () => {
  const list = ['- REGION: Where buckets are made', '- TOKEN, from a Secret: For the provider'];
  const [csv] = parseDocuments(files.get('things/bundle/manifests/things.clusterserviceversion.yaml'), 'the CSV');
  expect(csv.spec.description).toBe(
    ["things starts only with these in its Subscription's spec.config.env:", ...list].join('\n'),
  );
  expect(files.get('things/operator.yaml')).toContain(`its Deployment's env:\n# ${list.join('\n# ')}\napiVersion`);
  expect(files.get('things/chart/values.yaml')).toContain(
    '#   # Required. Where buckets are made\n#   region: <string>',
  );
  expect(files.get('things/chart/values.yaml')).toContain('#   spare: 1\n');
});

/** The TypeScript of a new operator, by path. `name` must have passed `checkName`. */
export function sourceFiles(name: string): Record<string, string> {
  return {
    'src/greeting.ts': resource(name),
    'src/operator.ts': operator(name),
    'src/operator.test.ts': TEST,
    'src/main.ts': MAIN,
  };
}

const resource = (name: string): string => `import { conditionsSchema, defineResource, z } from '@ballast/framework';

/** The types, the validation and the CRD all come from this definition. */
export const Greeting = defineResource({
  group: '${name}.example.com',
  version: 'v1',
  kind: 'Greeting',
  spec: z.object({
    who: z.string().min(1).describe('Whom to greet.'),
  }),
  status: z.object({
    observedGeneration: z.int().optional(),
    conditions: conditionsSchema.optional(),
  }),
  initialStatus: { observedGeneration: -1 },
  columns: [{ name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' }],
});
`;

const operator = (
  name: string,
): string => `import { defineController, defineOperator, manifestOf } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import project from '../package.json' with { type: 'json' };
import { Greeting } from './greeting.ts';

// The operator's RBAC follows from \`for\` and \`owns\`.
const greetings = defineController({
  for: Greeting,
  owns: [ConfigMap],
  async reconcile({ metadata, spec }, { apply, status }) {
    await apply(ConfigMap, { metadata: { name: metadata.name }, data: { message: \`Hello, \${spec.who}!\` } });
    status.condition({ type: 'Ready', status: true, reason: 'Applied' });
  },
});

/** What \`main.ts\` and the tests run, and what the manifests and the bundle are made from. */
export const operator = defineOperator({
  name: '${name}',
  controllers: [greetings],
  packaging: {
    version: project.version,
    description: project.description,
    examples: [manifestOf(Greeting, { metadata: { name: 'sample' }, spec: { who: 'world' } })],
  },
});
`;

const TEST = `import { isConditionTrue } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { Greeting } from './greeting.ts';
import { operator } from './operator.ts';

// A real API server. The operator runs on it with the RBAC that it ships with.
const cluster = useControlPlane();

test('a Greeting gets a ConfigMap, which comes back if it is deleted', async () => {
  await cluster.run(operator);
  const metadata = { name: 'hello', namespace: await cluster.namespace() };
  await cluster.client.create(Greeting, { metadata, spec: { who: 'world' } });

  const message = async () => (await cluster.client.get(ConfigMap, metadata))?.data?.message;
  await expect.poll(async () => isConditionTrue(await cluster.client.get(Greeting, metadata), 'Ready')).toBe(true);
  expect(await message()).toBe('Hello, world!');

  await cluster.client.delete(ConfigMap, metadata);
  await expect.poll(message).toBe('Hello, world!');
});

// Applies the operator's examples again and again, with a crash or another fault at each write in turn.
test('it survives crashes', { timeout: 600_000 }, () => cluster.crashTest(operator));
`;

const MAIN = `import { runOperator } from '@ballast/framework';
import { operator } from './operator.ts';

await runOperator(operator);
`;

import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crdOf, defineResource, z } from '@ballast/framework';
import { resourceRequirements } from '@ballast/framework/schemas';
import { corpusPath, describeUnless, whyNoCorpus } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { crdsIn } from './crd.ts';
import { cactus, crd, object, project, string, typeErrors } from './crds.fixture.ts';
import { moduleOf } from './module.ts';
import { readCrds } from './sources.ts';

const COMPILING = { timeout: 180_000 };
const generate = (...documents) => moduleOf(crdsIn(documents, 'test'));
const kindsIn = (code) => [...code.matchAll(/^export const (\w+)/gm)].map(([, name]) => name);

const fern = {
  apiVersion: 'apiextensions.k8s.io/v1beta1',
  kind: 'CustomResourceDefinition',
  spec: {
    group: 'example.com',
    version: 'v1alpha1',
    scope: 'Cluster',
    names: { kind: 'Fern', plural: 'ferns' },
    validation: { openAPIV3Schema: { properties: { spec: { properties: { fronds: { items: string } } } } } },
  },
};

const AWKWARD = [
  '*/ export const leaked = 1; /*',
  '**//',
  "'; export const leaked = 1; '",
  '\\',
  '`${leaked}`',
  'a\nb\r\u2028c\u202e\0',
  '@ts-expect-error',
  '__proto__',
  'constructor',
  '名前',
  '',
];
const awkwardFields = AWKWARD.map((text) => [
  text,
  object({ value: { type: 'string', enum: [text], default: text, description: text } }, { description: text }),
]);
const awkward = crd(
  'Awkward',
  object({ spec: object(Object.fromEntries(awkwardFields)) }, { description: AWKWARD[0] }),
);

test('the storage version has the plain name, and each other served version has a suffix', () => {
  const code = generate(cactus);
  expect(kindsIn(code)).toEqual(['Cactus', 'CactusV1beta1']);
  expect(code).toMatch(/no status subresource.*\n \* @deprecated Use v1\.\n \*\/\nexport const CactusV1beta1/);
  expect(code).toContain('  /** In centimetres. */\n  height: number;');
  expect(code).toContain(`  /** @default "sand" */\n  soil?: 'sand' | 'grit';`);
});

test('kinds of one name are told apart by their groups, in whatever order they come', () => {
  const both = ['a.io', 'b.io'].map((group) => crd('Gateway', object({}), { group }));
  expect(kindsIn(generate(...both))).toEqual(['GatewayAIo', 'GatewayBIo']);
  expect(generate(...both.toReversed())).toBe(generate(...both));
});

test("a scale, selectable fields, a union and Kubernetes' types give plain fields", () => {
  const source = z.discriminatedUnion('type', [
    z.object({ type: z.literal('git'), url: z.string() }),
    z.object({ type: z.literal('none') }),
  ]);
  const Pool = defineResource({
    group: 'example.com',
    version: 'v1',
    kind: 'Pool',
    spec: z.object({ size: z.int(), source, resources: resourceRequirements() }),
    status: z.object({ size: z.int() }),
    scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' },
    selectableFields: ['.spec.source.type'],
  });
  const code = generate(crdOf(Pool));
  expect(code).toContain("  type: 'git' | 'none';\n  url?: string;");
  expect(code).toContain('  limits?: { [key: string]: number | string };');
  expect(code).not.toContain('no status subresource');
});

test('text in a CRD never becomes code', async () => {
  const code = generate(awkward);
  expect(Object.keys(await import(join(project({ 'kinds.ts': code }), 'kinds.ts')))).toEqual(['Awkward']);
  expect(code).not.toMatch(/[\0\r\u2028\u202e]/);
});

test('right fields compile, and each wrong one is a type error', COMPILING, () => {
  const cactusOf = (spec) => `client.create(Cactus, { metadata, spec: ${spec} });`;
  const awkwardSpec = Object.fromEntries(AWKWARD.map((value) => [value, { value }]));
  const right = [
    `import { type Client, defineController, watch } from '@ballast/framework';`,
    `import { Awkward, Cactus, CactusV1beta1, Fern, RouteSpec } from './kinds.ts';`,
    `declare const client: Client, one: Cactus, fern: Fern, metadata: { name: string };`,
    cactusOf(`{ height: 1, port: 'http', note: null, tags: { a: 'b' }, arms: [{ length: 1 }], extra: { a: [1] } }`),
    cactusOf(`{ height: 1, port: 80, indoors: {}, pot: { apiVersion: 'v1', kind: 'Pod', spec: {} } }`),
    `client.create(CactusV1beta1, { metadata, spec: { height: 1 }, status: { watered: true } });`,
    `client.create(Fern, { metadata, spec: { fronds: ['a'] }, status: { anything: 1 } });`,
    `client.create(RouteSpec, { metadata });`,
    `one.metadata.namespace.length + one.spec.height;`,
    `defineController({ for: Cactus, owns: [Fern], watches: [watch(CactusV1beta1, (c) => [c.metadata])],`,
    `  reconcile: (c, { status }) => status.set({ watered: c.spec.height > 1 }) });`,
    `client.create(Awkward, { metadata, spec: ${JSON.stringify(awkwardSpec).replaceAll('\u2028', '\\u2028')} });`,
  ];
  const wrong = [
    cactusOf(`{}`),
    cactusOf(`{ height: '1' }`),
    cactusOf(`{ height: 1, hieght: 1 }`),
    cactusOf(`{ height: 1, soil: 'clay' }`),
    cactusOf(`{ height: 1, port: true }`),
    cactusOf(`{ height: 1, tags: { a: 1 } }`),
    cactusOf(`{ height: 1, arms: [{}] }`),
    cactusOf(`{ height: 1, indoors: { a: 1 } }`),
    cactusOf(`{ height: 1, pot: {} }`),
    `client.create(Cactus, { metadata });`,
    `client.create(Cactus, { metadata, spec: { height: 1 }, status: {} });`,
    `client.create(Fern, { metadata, spec: { fronds: [1] } });`,
    `fern.metadata.namespace.length;`,
    `defineController({ for: Cactus, reconcile: (_, { status }) => status.set({ watered: 'yes' }) });`,
  ];
  const withSpec = object({ spec: object({ a: string }) });
  const clashing = ['Draft', 'Record', 'Object', 'Promise', 'Route', 'RouteDraft', 'RouteSpec'];
  const kinds = generate(cactus, fern, awkward, ...clashing.map((kind) => crd(kind, withSpec)));

  const errors = typeErrors(project({ 'kinds.ts': kinds, 'use.ts': [...right, ...wrong].join('\n') }));
  expect(
    errors.map((error) => error.split(',')[0]),
    errors.join('\n'),
  ).toEqual(wrong.map((_, index) => `use.ts(${right.length + index + 1}`));
});

describeUnless(whyNoCorpus(), 'real CRDs', () => {
  test('all compile, and catch a wrong field', COMPILING, async () => {
    const files = globSync(corpusPath('olm/**/*.{yaml,yml,json}')).filter((file) =>
      /^kind: "?CustomResourceDefinition/m.test(readFileSync(file, 'utf8')),
    );
    const modules = new Set();
    for (const file of files) modules.add(moduleOf(await readCrds([file], [])));
    expect(modules.size).toBeGreaterThan(150);

    const folder = project({
      ...Object.fromEntries([...modules].map((code, index) => [`olm-${index}.ts`, code])),
      'openshift.ts': moduleOf(await readCrds([corpusPath('cli-manager/crds')], [])),
      'use.ts': [
        `import type { RouteSpec, ServiceMonitorSpec } from './openshift.ts';`,
        `export const right: RouteSpec = { to: { name: 'a' }, port: { targetPort: 80 }, tls: { termination: 'edge' } };`,
        `export const wrong: RouteSpec = { to: { name: 'a' }, tls: { termination: 'hedge' } };`,
        `export const misspelt: ServiceMonitorSpec = { selector: {}, endpoints: [{ prot: 'web' }] };`,
      ].join('\n'),
    });
    expect(typeErrors(folder)).toEqual([
      expect.stringMatching(/^use.ts\(3,.*hedge/),
      expect.stringMatching(/^use.ts\(4,.*prot/),
    ]);
  });
});

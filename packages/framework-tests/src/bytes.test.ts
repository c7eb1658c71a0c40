import {
  applyObject,
  conditionsSchema,
  crdOf,
  defineController,
  defineOperator,
  defineResource,
  int64,
  opaque,
  z,
} from '@ballast/framework';
import { ConfigMap, CustomResourceDefinition } from '@ballast/framework/kinds';
import { defineConversion, defineMutator, defineWebhooks } from '@ballast/framework/webhook';
import { program, run, runWithWebhooks, useControlPlane } from '@ballast/testkit';
import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { edgeCaseText } from './edge-values.fixture.ts';

const cluster = useControlPlane();
const ODD = 9007199254740993n;
const EDGES = [ODD, -ODD, 2n ** 63n - 1n, -(2n ** 63n)];

const group = 'bytes.example.com';
const Box = defineResource({
  group,
  version: 'v1',
  kind: 'Box',
  spec: z.object({ data: opaque(), serial: int64(), count: z.int(), ratio: z.number() }).partial(),
  status: z.object({ serials: z.array(int64()), conditions: conditionsSchema }).partial(),
});

let namespace;
beforeAll(async () => {
  await cluster.install(Box);
  namespace = await cluster.namespace();
});

const named = (name) => ({ namespace, name });
const kubectl = async (...args) =>
  run([await program('kubectl'), '--kubeconfig', cluster.started.kubeconfig, '-n', namespace, ...args]);
/** What is stored, as text that none of our code has read. */
const stored = (object, path) => kubectl('get', object, '-o', `jsonpath={${path}}`);

async function writesOf(kind, draft) {
  let writes = 0;
  const client = cluster.client.scoped({ beforeWrite: () => writes++ });
  await applyObject({ client, fieldManager: 'ours' }, kind, draft);
  return writes;
}

test('every string comes back from an apply unchanged, as a key and as a value', async () => {
  const data = fc.dictionary(edgeCaseText, edgeCaseText, { minKeys: 20, maxKeys: 40, noNullPrototype: true });
  const property = fc.asyncProperty(data, async (data) => {
    const draft = { metadata: named('strings'), spec: { data } };
    expect((await cluster.client.apply(Box, draft, { fieldManager: 'ours' })).spec.data).toEqual(data);
  });
  await fc.assert(property, { seed: 1, numRuns: 60, endOnFailure: true });
});

test('half a character is refused, and the error names its field', async () => {
  const draft = { metadata: named('half'), data: { cut: '😀'.slice(0, 1) } };
  await expect(writesOf(ConfigMap, draft)).rejects.toThrow('data.cut has half of a Unicode character');
});

test('numbers come back from an apply unchanged, and applying them again writes nothing', async () => {
  const numbers = [...EDGES, 1e21, 1e20, 1e18, 2 ** 53, 2 ** 60, 2 ** 63, 1e-7, 5e-324, Number.MAX_VALUE, 0.1];
  const draft = { metadata: named('numbers'), spec: { data: { numbers }, serial: 5n } };
  await writesOf(Box, draft);
  expect((await cluster.client.get(Box, draft.metadata)).spec).toEqual({ data: { numbers }, serial: 5 });
  expect(await writesOf(Box, draft)).toBe(0);
});

test('an apply repairs an int64 that is off by one', async () => {
  const draft = { metadata: named('drift'), spec: { serial: ODD } };
  await writesOf(Box, draft);
  await kubectl('patch', 'box/drift', '--type=merge', '-p', '{"spec":{"serial":9007199254740992}}');
  await writesOf(Box, draft);
  expect(await stored('box/drift', '.spec.serial')).toBe('9007199254740993');
});

test('a bound that the server rounds in a CRD is not drift', async () => {
  const crd = crdOf(defineResource({ group, version: 'v1', kind: 'Bound', spec: z.object({ size: z.int() }) }));
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.size.maximum = 2n ** 63n - 1n;
  await writesOf(CustomResourceDefinition, crd);
  expect(await writesOf(CustomResourceDefinition, crd)).toBe(0);
});

test('reading and updating an object keeps its int64', async () => {
  await cluster.client.create(Box, { metadata: named('update'), spec: {} });
  await kubectl('patch', 'box/update', '--type=merge', '-p', '{"spec":{"serial":9007199254740993}}');
  const box = await cluster.client.get(Box, named('update'));
  await cluster.client.update(Box, { ...box, spec: { ...box.spec, count: 1 } });
  expect(await stored('box/update', '.spec')).toBe('{"count":1,"serial":9007199254740993}');
});

test('a controller carries an int64 from its cache to a child and to status', async () => {
  const Copy = defineResource({ group, version: 'v1', kind: 'Copy', spec: z.object({ serial: int64() }) });
  await cluster.install(Copy);
  const controller = defineController({
    for: Box,
    owns: [Copy],
    async reconcile({ metadata, spec }, { apply, status }) {
      await apply(Copy, { metadata: { name: metadata.name }, spec: { serial: spec.serial } });
      status.set({ serials: [spec.serial, ...EDGES] });
    },
  });
  namespace = await cluster.namespace();
  await cluster.run(defineOperator({ name: 'boxes', controllers: [controller] }), { namespaces: [namespace] });
  await cluster.client.create(Box, { metadata: named('cached'), spec: { serial: ODD, ratio: 1e18 } });
  for (const serial of [ODD, ODD - 1n]) {
    await kubectl('patch', 'box/cached', '--type=merge', '-p', `{"spec":{"serial":${serial}}}`);
    await expect.poll(() => stored('box/cached', '.status.serials')).toBe(`[${[serial, ...EDGES].join()}]`);
    expect(await stored('copy/cached', '.spec.serial')).toBe(String(serial));
  }

  await cluster.client.create(Box, { metadata: named('large'), spec: { serial: 1, count: ODD } });
  await expect
    .poll(() => stored('box/large', '.status.conditions'))
    .toContain('spec.count: this field cannot hold so large an integer exactly');
});

test('a mutating webhook and a conversion keep an int64', async () => {
  const names = { group, kind: 'Meter' };
  const Meter = defineResource({ ...names, version: 'v1', spec: z.object({ at: int64(), next: int64().optional() }) });
  const OldMeter = defineResource({ ...names, version: 'v1beta1', spec: z.object({ reading: int64() }) });
  const webhooks = defineWebhooks([
    defineMutator({
      for: Meter,
      mutate: (meter) => ({ ...meter, spec: { ...meter.spec, next: BigInt(meter.spec.at) + 2n } }),
    }),
    defineConversion({
      stored: Meter,
      served: OldMeter,
      toStored: ({ spec }) => ({ spec: { at: spec.reading } }),
      fromStored: ({ spec }) => ({ spec: { reading: spec.at } }),
    }),
  ]);
  const controllers = [defineController({ for: Meter, reconcile() {} })];
  await runWithWebhooks(cluster, defineOperator({ name: 'meters', controllers, webhooks }));
  await cluster.client.create(OldMeter, { metadata: named('old'), spec: { reading: ODD } });
  expect(await stored(`meters.v1.${group}/old`, '.spec.at')).toBe('9007199254740993');
  await cluster.client.create(Meter, { metadata: named('one'), spec: { at: ODD } });
  expect(await stored(`meters.v1.${group}/one`, '.spec')).toBe('{"at":9007199254740993,"next":9007199254740995}');
  expect(await stored(`meters.v1beta1.${group}/one`, '.spec')).toBe('{"reading":9007199254740993}');
});

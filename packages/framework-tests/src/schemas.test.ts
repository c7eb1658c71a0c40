import { crdOf, defineResource, int64, intOrString, Transport, z } from '@ballast/framework';
import * as k8s from '@ballast/framework/schemas';
import { useControlPlane } from '@ballast/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';

const source = z.discriminatedUnion('type', [
  z.object({ type: z.literal('git'), url: z.string(), depth: z.int().default(1), 'ssh-key': z.string().optional() }),
  z.object({ type: z.enum(['http', 'ftp']), url: z.string(), namespace: z.string().optional() }),
  z.object({ type: z.literal('inline'), text: z.string().min(1) }),
]);

/** For each schema, values on both sides of what it takes. */
const CASES = {
  length: [z.string().min(2).max(3), 'a', 'ab', 'abcd', '😀', '😀😀😀', 12],
  pattern: [z.string().regex(/^\(?[a-c]\d\\u$/), 'a1\\u', '(a1\\u', 'd1\\u', 'a1\\u\n'],
  prefix: [z.string().startsWith('a.'), 'a.b', 'ab'],
  lower: [z.string().lowercase(), 'a', 'A'],
  email: [z.email(), 'a@example.com', 'a@b', 'A <a@example.com>'],
  url: [z.url(), 'https://example.com/a?b#c', 's3://bucket', 'mailto:a@example.com', '/path', 'example.com', ''],
  uuid: [z.uuid(), '123e4567-e89b-42d3-a456-426614174000', '123e4567e89b42d3a456426614174000'],
  time: [z.iso.datetime(), '2020-01-01T00:00:00Z', '2020-01-01T00:00:00+01:00', '2020-02-30T00:00:00Z'],
  local: [z.iso.datetime({ local: true }), '2020-01-01T00:00:00', '2020-01-01'],
  date: [z.iso.date(), '2020-02-29', '2021-02-29'],
  ipv4: [z.ipv4(), '10.0.0.1', '10.0.0.256', '::1'],
  ipv6: [z.ipv6(), '::1', '::ffff:10.0.0.1', '10.0.0.1', 'g::'],
  cidr: [z.cidrv4(), '10.0.0.0/8', '10.0.0.0/33'],
  base64: [z.base64(), 'YQ==', 'YQ', ''],
  bounds: [z.number().gt(0).lte(1), 0, 0.5, 1, 1.5, '1'],
  int32: [z.int32(), 2 ** 31 - 1, 2 ** 31, -(2 ** 31), 1.5],
  fractions: [z.int().min(0.5).lt(2.5), 0, 1, 2, 3],
  negative: [z.int().gt(-2.5).max(-0.5), -3, -2, -1, 0],
  multiple: [z.int().multipleOf(5), 10, 11],
  int64: [int64(), 2n ** 63n - 1n, -(2n ** 63n), 2n ** 63n, 1.5, '1'],
  list: [z.array(z.int()).min(1).max(2), [], [1], [1, 2, 3], ['a']],
  record: [z.record(z.string(), z.int().min(1)), {}, { a: 1 }, { a: 0 }],
  nullable: [z.string().max(1).nullable(), 'a', null, 'bb'],
  literals: [z.union([z.literal('a'), z.enum(['b', 'c'])]), 'a', 'c', 'd'],
  required: [z.object({ a: z.int().optional() }).required(), { a: 1 }, {}],
  port: [intOrString(), 1, 'a', 1.5, true],
  share: [z.union([z.int().min(1), z.string().regex(/^\d+%$/)]), 1, 0, '5%', '5'],
  auto: [z.union([z.int().max(9), z.literal('auto'), z.literal('a.b')]), 9, 10, 'auto', 'a.b', 'axb', 'autos'],
  flagged: [
    z.discriminatedUnion('on', [z.object({ on: z.literal(true), at: z.int() }), z.object({ on: z.literal(false) })]),
    ...[{ on: true, at: 1 }, { on: false }, { on: true }],
  ],
  sources: [
    z.array(source),
    [
      { type: 'git', url: 'a', 'ssh-key': 'b' },
      { type: 'ftp', url: 'a', namespace: 'b' },
    ],
    ...[{ type: 'inline', text: 'a' }, { type: 'inline', text: '' }, { type: 'http' }, { type: 'svn' }, {}].map(
      (one) => [one],
    ),
  ],
};

const fieldsFrom = (from, schemaOf) =>
  z.object(Object.fromEntries(Object.entries(from).map(([name, one]) => [name, schemaOf(one).optional()])));
const define = (kind, spec) => defineResource({ group: 'schemas.example.com', version: 'v1', kind, spec });
const Sample = define(
  'Sample',
  fieldsFrom(CASES, ([schema]) => schema),
);
const Embedding = define(
  'Embedding',
  fieldsFrom(k8s, (make) => make()),
);
const Retyped = define('Retyped', z.object({ container: k8s.container({ wasOpaque: true }) }));

const cluster = useControlPlane();
let transport;
beforeAll(async () => {
  transport = new Transport(cluster.client.connection);
  await cluster.install(Sample, Embedding, Retyped);
});
afterAll(() => transport.close());

/** Creates an object as kubectl does, in a dry run. Returns its spec, or the server's refusal. */
const tryCreate = (kind, spec) =>
  transport
    .json({
      method: 'POST',
      path: `/apis/${kind.apiVersion}/namespaces/default/${kind.plural}`,
      query: { dryRun: 'All', fieldValidation: 'Strict' },
      body: { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name: 'one' }, spec },
    })
    .then(
      (created) => created.spec,
      ({ message }) => message,
    );

test.each(Object.entries(CASES))('zod and the API server agree on %s', async (name, [schema, ...values]) => {
  const byZod = values.map((value) => [value, schema.safeParse(value).success]);
  const isTaken = async (value) => [value, typeof (await tryCreate(Sample, { [name]: value })) === 'object'];
  expect(await Promise.all(values.map(isTaken))).toEqual(byZod);
  expect(new Set(byZod.map(([, success]) => success)).size).toBe(2);
});

test("a discriminated union names the field that is missing, or that is another option's", async () => {
  expect(await tryCreate(Sample, { sources: [{ type: 'ftp' }] })).toContain(
    'spec.sources[0].url: Required value: is required when type is git or http or ftp',
  );
  expect(await tryCreate(Sample, { sources: [{ type: 'http', url: 'a', 'ssh-key': 'b' }] })).toMatch(
    /ssh-key]?: Forbidden: may be set only when type is git/,
  );
});

test.each([
  [{ resourceRequirements: { limts: {} } }, 'unknown field "spec.resourceRequirements.limts"'],
  [{ resourceRequirements: { limits: { memory: '1GB' } } }, 'limits.memory in body should match'],
  [{ resourceRequirements: { limits: { requests: { cpu: 1 } } } }, 'spec.resourceRequirements.limits.requests'],
  [{ envVar: { name: 'A', value: 5 } }, 'spec.envVar.value in body must be of type string'],
  [{ envVar: { value: 'a' } }, 'spec.envVar.name: Required value'],
  [{ podSpec: { containers: [{ name: 'a' }, { name: 'a' }] } }, 'spec.podSpec.containers[1]: Duplicate value'],
  [{ podTemplateSpec: { spec: { containers: [{ name: 'a', imgae: 'b' }] } } }, 'containers[0].imgae"'],
])('refuses %j', async (spec, message) => {
  expect(await tryCreate(Embedding, spec)).toContain(message);
});

test("what Kubernetes' types hold is stored as it is, with no defaults", async () => {
  const resources = { limits: { cpu: 0.5, memory: '1.5Gi', 'example.com/gpu': 1 } };
  const container = {
    name: 'a',
    resources,
    ports: [{ containerPort: 80 }],
    livenessProbe: { httpGet: { port: 'web' } },
  };
  const spec = {
    podTemplateSpec: { metadata: { labels: { a: 'b' } }, spec: { containers: [container] } },
    // These two are from after Kubernetes 1.34.
    toleration: { key: 'a', operator: 'Gt', value: '1' },
    projectedVolumeSource: {
      sources: [{ podCertificate: { signerName: 'a', keyType: 'b', userAnnotations: { a: 'b' } } }],
    },
  };
  expect(await tryCreate(Embedding, spec)).toEqual(spec);
});

test('a pod template may have a null time and repeated names, as that of a Deployment may', async () => {
  const twice = (item) => [item, item];
  const pod = { containers: [{ name: 'a', env: twice({ name: 'A' }) }], hostAliases: twice({ ip: '10.0.0.1' }) };
  const spec = { podTemplateSpec: { metadata: { creationTimestamp: null }, spec: pod } };
  const draft = { metadata: { namespace: 'default', name: 'one' }, spec };
  expect((await cluster.client.apply(Embedding, draft, { fieldManager: 'test', dryRun: true })).spec).toEqual(spec);
});

test('a field that was opaque refuses an unknown name, and takes any value', async () => {
  expect(await tryCreate(Retyped, { container: { resources: { limts: {} } } })).toContain(
    'unknown field "spec.container.resources.limts"',
  );
  const container = {
    env: [{ name: 'A', value: 5601 }, { name: 'A', value: true }, { name: null }, {}, null],
    resources: { limits: { memory: '1Gi ', cpu: null }, requests: null },
    securityContext: { runAsUser: '1000', capabilities: { drop: 'ALL' } },
  };
  const draft = { metadata: { namespace: 'default', name: 'one' }, spec: { container } };
  const stored = await cluster.client.apply(Retyped, draft, { fieldManager: 'test', dryRun: true });
  expect(stored.spec).toEqual({ container });
});

test('a pod template takes a quarter of the 256 KiB that kubectl apply allows a CRD', () => {
  expect(JSON.stringify(crdOf(define('Runner', k8s.podTemplateSpec()))).length).toBeLessThan((256 * 1024) / 4);
});

import { rootCertificates } from 'node:tls';
import { gzipSync } from 'node:zlib';
import { findCondition, manifestOf, ownerReference } from '@ballast/framework';
import {
  ClusterRole,
  ConfigMap,
  CustomResourceDefinition,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, crdWith, csvOf, kindOf, owning, RULE } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
let olm;

const LONG_AGO = '2020-01-01T00:00:00Z';
const object = (kind, name, fields) => manifestOf(kind, { metadata: { name }, ...fields });
const properties = (packageName, version) =>
  JSON.stringify({ properties: [{ type: 'olm.package', value: { packageName, version } }] });
const packaged = (name, version, spec) => ({
  ...csvOf(name, version, spec),
  metadata: {
    name: `${name}.v${version}`,
    annotations: { 'operatorframework.io/properties': properties(name, version) },
  },
});
const stepOf = (manifest, resolving = '', resource = {}) => ({
  resolving,
  status: 'Unknown',
  resource: {
    ...{ group: '', version: 'v1', sourceName: '', sourceNamespace: '' },
    ...{ kind: manifest.kind, name: manifest.metadata.name, manifest: JSON.stringify(manifest) },
    ...resource,
  },
});

async function plan({ namespace }, steps, { name = 'by-hand', owners = [], spec, status } = {}) {
  const ownerReferences = owners.map((owner) => ownerReference(owner, { controller: false }));
  const metadata = { namespace, name };
  await cluster.client.create(InstallPlan, {
    metadata,
    spec: { approval: 'Automatic', approved: true, clusterServiceVersionNames: [], ...spec },
  });
  const patch = { status: { phase: 'Installing', plan: steps, ...status } };
  await cluster.client.patch(InstallPlan, metadata, patch, { subresource: 'status' });
  if (owners.length > 0) await cluster.client.patch(InstallPlan, metadata, { metadata: { ownerReferences } });
}
const inPhase = async (team, phase, name = 'by-hand') =>
  (await team.until(InstallPlan, name, ({ status }) => status?.phase === phase)).status;
async function refusal(team, steps, status) {
  await plan(team, steps, { status: { startTime: LONG_AGO, ...status } });
  return (await inPhase(team, 'Failed')).message;
}

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const fields = (version) => ({
    size: { type: 'integer' },
    ...(version !== '1.0.0' && { backup: { type: 'string' } }),
  });
  await offer(
    publish('vault', ['1.0.0', '2.0.0'], {
      spec: () => owning('Vault'),
      others: (version) => [crdWith('Vault', undefined, fields(version))],
    }),
  );
});

test('a bundle in the steps is installed with its rights, and its status says what was written', async () => {
  const team = await tenant();
  const csv = csvOf('pump', '1.0.0', owning('Pump'));
  const generated = { ...object(Role, 'theirs', { rules: [RULE] }) };
  generated.metadata.labels = { 'olm.permissions.hash': 'a' };
  await plan(team, [
    stepOf(csv),
    stepOf({ ...crdOf('Pump'), apiVersion: 'v1' }),
    stepOf(object(Secret, 'key', { stringData: { a: 'b' } }), 'pump.v1.0.0', { kind: 'BundleSecret' }),
    stepOf(object(Secret, 'pull'), 'pump.v1.0.0', { manifest: '' }),
    stepOf(generated, 'pump.v1.0.0'),
  ]);
  const { plan: steps, conditions } = await inPhase(team, 'Complete');
  expect(conditions).toMatchObject([{ type: 'Installed', status: 'True', reason: '', message: '' }]);
  expect(steps.map(({ status }) => status)).toEqual(['Created', 'Created', 'Created', 'NotCreated', 'NotCreated']);
  await team.succeeded('pump.v1.0.0');
  expect([await team.names(Secret), (await team.owned(ClusterRole)).length]).toEqual([['key'], 1]);
});

test('steps wait for the CSV that they name, and then belong to it, which gains no rights', async () => {
  const team = await tenant();
  const ownerReferences = [
    { apiVersion: ClusterServiceVersion.apiVersion, kind: 'ClusterServiceVersion', name: 'late' },
  ];
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'runner', ownerReferences } };
  const untyped = { metadata: { name: 'settings', ownerReferences }, data: { a: 'b' } };
  await plan(team, [stepOf(untyped, '', { kind: 'ConfigMap' }), stepOf(crdOf('Valve'), 'late'), stepOf(account)]);
  const waiting = await team.until(InstallPlan, 'by-hand', ({ status }) => status?.message);
  expect(waiting.status).toMatchObject({ phase: 'Installing', message: expect.stringContaining('/late. Create it.') });

  const { metadata } = await team.create(ClusterServiceVersion, 'late', csvOf('late', '1.0.0').spec);
  expect((await inPhase(team, 'Complete')).message).toBeUndefined();
  expect((await team.get(ConfigMap, 'settings')).metadata.labels['olm.owner']).toBe('late');
  expect((await team.get(ServiceAccount, 'runner')).metadata.ownerReferences).toEqual([
    { ...ownerReferences[0], uid: metadata.uid },
  ]);
  const crd = await cluster.client.get(CustomResourceDefinition, { name: 'valves.example.com' });
  expect(Object.values(crd.metadata.annotations)).toEqual([`${team.namespace}/late`]);
  expect([(await team.get(ClusterServiceVersion, 'late')).status?.grant, await team.owned(ClusterRole)]).toEqual([
    undefined,
    [],
  ]);
});

test('a step with no CSV creates its object, and accepts one that is the same', async () => {
  const team = await tenant();
  const spec = { ports: [{ port: 80 }] };
  const mine = await team.create(Service, 'same', spec);
  await plan(team, [stepOf(object(Service, 'same', { spec })), stepOf(object(Service, 'new', { spec }))]);
  expect((await inPhase(team, 'Complete')).plan.map(({ status }) => status)).toEqual(['Present', 'Created']);
  expect(await team.get(Service, 'same')).toEqual(mine);
});

const pointer = (namespace) => JSON.stringify({ kind: 'ConfigMap', name: 'unpacked', namespace });
const mine = object(ConfigMap, 'mine', { data: { a: 'plan' } });
test.each([
  ["a user's object, with no CSV", [stepOf(mine)], 'ConfigMap mine exists with other content'],
  ["a user's object, in a bundle", [stepOf(csvOf('a', '1.0.0')), stepOf(mine)], 'OLM did not make it'],
  [
    'a kind that no bundle may hold',
    [stepOf({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } })],
    'may not hold',
  ],
  ['another object than the step names', [stepOf(mine, '', { name: 'other' })], 'plan[1].resource.manifest is not'],
  ['text that is no manifest', [stepOf(mine, '', { manifest: '{"a": [' })], 'status.plan[1].resource.manifest'],
  ["another tenant's bundle", [stepOf(mine, '', { manifest: pointer('default') })], 'outside this namespace'],
  [
    'one object twice',
    [
      stepOf(object(ConfigMap, 'twice', { data: { a: '1' } })),
      stepOf(object(ConfigMap, 'twice', { data: { a: '2' } })),
    ],
    'ConfigMap twice is in the plan twice',
  ],
  ['a bundle that has gone', [stepOf(mine, '', { manifest: pointer('olm') })], 'olm/unpacked, which held the bundle'],
])('%s fails the plan with nothing written', async (_, steps, message) => {
  const team = await tenant();
  await cluster.client.create(ConfigMap, {
    metadata: { namespace: team.namespace, name: 'mine' },
    data: { a: 'user' },
  });
  expect(await refusal(team, [stepOf(object(Secret, 'first'), '', { kind: 'BundleSecret' }), ...steps])).toContain(
    message,
  );
  expect([await team.names(Secret), await team.names(ClusterServiceVersion)]).toEqual([[], []]);
  expect((await team.get(ConfigMap, 'mine')).data).toEqual({ a: 'user' });
});

test("the group's account limits the steps, whichever account the status names", async () => {
  const team = await tenant({ grouped: false });
  const { namespace } = team;
  await team.create(ServiceAccount, 'installer');
  await team.create(OperatorGroup, 'group', { targetNamespaces: [namespace], serviceAccountName: 'installer' });
  await plan(team, [stepOf(crdOf('Tap'))], { name: 'crd' });
  await inPhase(team, 'Complete', 'crd');

  const binding = object(RoleBinding, 'admin', {
    roleRef: { apiGroup: Role.group, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'installer', namespace }],
  });
  const attenuatedServiceAccountRef = { kind: 'ServiceAccount', namespace: 'olm', name: 'olm' };
  expect(await refusal(team, [stepOf(binding)], { attenuatedServiceAccountRef })).toContain(
    `${namespace}:installer" cannot create resource "rolebindings"`,
  );
});

test('a ConfigMap that holds no unpacked bundle is not read', async () => {
  await cluster.client.create(ConfigMap, {
    metadata: { namespace: 'olm', name: 'settings' },
    data: { a: JSON.stringify(mine) },
  });
  const manifest = JSON.stringify({ ...JSON.parse(pointer('olm')), name: 'settings' });
  expect(await refusal(await tenant(), [stepOf(mine, '', { manifest })])).toContain('olm/settings is not a bundle');
});

test('a step cannot sign an installed CSV for other rights', async () => {
  const team = await tenant();
  await plan(team, [stepOf(csvOf('kiln', '1.0.0'))], { name: 'first' });
  const { status, spec } = await team.succeeded('kiln.v1.0.0');
  const install = { ...spec.install, spec: { deployments: spec.install.spec.deployments } };
  expect(await refusal(team, [stepOf(csvOf('kiln', '1.0.0', { install }))])).toContain('exists with other');
  expect((await team.get(ClusterServiceVersion, 'kiln.v1.0.0')).status.grant).toBe(status.grant);
});

test('an upgrade keeps the values that a user has edited, though the old bundle is not known', async () => {
  const team = await tenant();
  const steps = (version, spec) => [
    stepOf(csvOf('loom', version, spec)),
    stepOf(object(ConfigMap, 'values', { data: { edited: 'default', plain: version } })),
    stepOf(object(Secret, 'login', { stringData: { password: 'default' } }), '', { kind: 'BundleSecret' }),
  ];
  await plan(team, steps('1.0.0'), { name: 'first' });
  await team.succeeded('loom.v1.0.0');
  await cluster.client.patch(ConfigMap, { ...team, name: 'values' }, { data: { edited: 'mine' } });
  await cluster.client.patch(Secret, { ...team, name: 'login' }, { stringData: { password: 'mine' } });
  await plan(team, steps('2.0.0', { replaces: 'loom.v1.0.0' }));
  await inPhase(team, 'Complete');
  expect((await team.get(ConfigMap, 'values')).data).toEqual({ edited: 'mine', plain: '2.0.0' });
  expect(atob((await team.get(Secret, 'login')).data.password)).toBe('mine');
});

describe("a scoped tenant's CRD, which another may come to use", () => {
  async function scoped() {
    const team = await tenant({ grouped: false });
    await team.create(ServiceAccount, 'installer');
    await team.create(OperatorGroup, 'group', { targetNamespaces: [team.namespace], serviceAccountName: 'installer' });
    return team;
  }
  function converted(kind, clientConfig) {
    const crd = crdOf(kind);
    return {
      ...crd,
      spec: {
        ...crd.spec,
        conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
      },
    };
  }

  test.each([
    ['a URL', { url: 'https://127.0.0.1:1' }],
    ['a trusted Service', { service: { namespace: 'a', name: 'b' }, caBundle: btoa(rootCertificates[0]) }],
  ])('needs its own rights to send objects to %s, new or changed', async (_, clientConfig) => {
    const [team, other] = [await scoped(), await scoped()];
    expect(await refusal(team, [stepOf(converted('Siphon', clientConfig))])).toContain(
      'cannot create resource "customresourcedefinitions"',
    );

    const kind = clientConfig.url ? 'Hose' : 'Pipe';
    await other.create(ClusterServiceVersion, 'one', csvOf('one', '1.0.0').spec);
    await other.create(ClusterServiceVersion, 'two', csvOf('two', '1.0.0').spec);
    await plan(other, [stepOf(crdOf(kind), 'one')], { name: 'first' });
    await inPhase(other, 'Complete', 'first');
    expect(await refusal(other, [stepOf(converted(kind, clientConfig), 'two')])).toContain(
      'cannot patch resource "customresourcedefinitions"',
    );
  });

  test('needs its own rights to change once another tenant uses it', async () => {
    const [first, second] = [await scoped(), await scoped()];
    const steps = (version, fields, spec) => [
      stepOf(
        csvOf('sieve', version, {
          ...owning('Sieve'),
          install: { strategy: 'deployment', spec: { deployments: [] } },
          ...spec,
        }),
      ),
      stepOf(crdWith('Sieve', undefined, fields)),
    ];
    for (const team of [first, second]) {
      await cluster.client.create(RoleBinding, {
        metadata: { namespace: team.namespace, name: 'installer' },
        roleRef: { apiGroup: Role.group, kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'ServiceAccount', name: 'installer', namespace: team.namespace }],
      });
      await plan(team, steps('1.0.0', { a: { type: 'string' } }), { name: 'first' });
      await inPhase(team, 'Complete', 'first');
    }
    const upgrade = steps('2.0.0', { a: { type: 'string', default: 'chosen' } }, { replaces: 'sieve.v1.0.0' });
    expect(await refusal(first, upgrade)).toContain('cannot patch resource "customresourcedefinitions"');
  });

  test("cannot carry OLM's marks", async () => {
    const [team, crd] = [await scoped(), crdOf('Stamp')];
    const annotations = {
      'ballast.dev/bundle-version': 'vault 9.0.0',
      'operatorframework.io/installed-alongside-1': 'a/b',
      a: 'b',
    };
    await plan(team, [stepOf({ ...crd, metadata: { ...crd.metadata, annotations } })]);
    await inPhase(team, 'Complete');
    expect((await cluster.client.get(CustomResourceDefinition, crd.metadata)).metadata.annotations).toEqual({ a: 'b' });
  });
});

test('a plan waits for an OperatorGroup, however long that takes', async () => {
  const team = await tenant({ grouped: false });
  await plan(team, [stepOf(mine)], { status: { startTime: LONG_AGO } });
  const waiting = await team.until(InstallPlan, 'by-hand', (one) => findCondition(one, 'Installed'));
  expect([waiting.status.phase, findCondition(waiting, 'Installed').reason]).toEqual([
    'Installing',
    'InstallCheckFailed',
  ]);
  await team.group();
  await inPhase(team, 'Complete');
});

test('a waiting plan of the original runs from its unpacked bundle once approved, though the catalog has gone', async () => {
  const team = await tenant();
  const { namespace } = team;
  const files = [csvOf('mill', '1.0.0', owning('Mill')), crdOf('Mill')];
  const packed = (file) => btoa(gzipSync(JSON.stringify(file)).toString('base64'));
  await cluster.client.create(ConfigMap, {
    metadata: {
      namespace,
      name: 'unpacked',
      annotations: { 'olm.contentEncoding': 'gzip+base64', 'olm.sourceImage': 'mill:1' },
    },
    binaryData: Object.fromEntries(files.map((file) => [`${file.kind}.yaml`, packed(file)])),
  });
  const manifest = JSON.stringify({
    ...JSON.parse(pointer(namespace)),
    replaces: '',
    properties: properties('mill', '1.0.0'),
  });
  const owner = await team.subscribe('mill', { source: 'gone', installPlanApproval: 'Manual' });
  const steps = [...files, object(Role, 'generated')].map((one) => stepOf(one, 'mill.v1.0.0', { manifest }));
  await plan(team, steps, {
    owners: [owner],
    spec: { approval: 'Manual', approved: false },
    status: { phase: 'RequiresApproval' },
  });
  await team.waitingPlan('mill');
  expect(await team.names(ClusterServiceVersion)).toEqual([]);

  await team.patch(InstallPlan, 'by-hand', { approved: true });
  await team.succeeded('mill.v1.0.0');
  await team.until(Subscription, 'mill', ({ status }) => status.installedCSV === 'mill.v1.0.0');
});

test('a plan that stopped after its CSV is finished', async () => {
  const team = await tenant();
  const csv = packaged('kiln', '1.0.0', owning('Kiln'));
  await cluster.client.create(ClusterServiceVersion, {
    ...csv,
    metadata: { ...csv.metadata, namespace: team.namespace },
  });
  await plan(team, [{ ...stepOf(csv, 'kiln.v1.0.0'), status: 'Created' }, stepOf(crdOf('Kiln'), 'kiln.v1.0.0')]);
  await team.succeeded('kiln.v1.0.0');
});

test('an old plan that comes back takes nothing backward', async () => {
  const team = await tenant();
  await team.subscribe('vault');
  await team.succeeded('vault.v2.0.0');
  await team.create(kindOf('Vault'), 'mine', { backup: 'nightly' });
  const old = [packaged('vault', '1.0.0', owning('Vault')), crdWith('Vault', undefined, { size: { type: 'integer' } })];
  await plan(
    team,
    old.map((one) => stepOf(one, 'vault.v1.0.0')),
  );
  expect((await inPhase(team, 'Complete')).message).toContain('vault.v2.0.0 is installed');
  expect(await team.names(ClusterServiceVersion)).toEqual(['vault.v2.0.0']);

  await plan(team, [stepOf(old[1])], { name: 'crd', status: { startTime: LONG_AGO } });
  await inPhase(team, 'Failed', 'crd');
  expect((await team.get(kindOf('Vault'), 'mine')).spec).toEqual({ backup: 'nightly' });
});

test('finished and failed plans are at rest', async () => {
  await olm.expectIdle();
});

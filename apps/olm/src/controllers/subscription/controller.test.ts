import { findCondition } from '@ballast/framework';
import { ConfigMap, Deployment } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, needs, packageOf, provides, requires } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { hostOf, pushCatalog, publish, tenant } = olmFixture(cluster);
let olm;

const gears = [{ name: 'gears.example.com', version: 'v1', kind: 'Gear' }];
const global = (name, spec) =>
  cluster.client.create(CatalogSource, { metadata: { namespace: 'olm', name }, spec: { sourceType: 'grpc', ...spec } });
const plansIn = async ({ namespace }) =>
  (await cluster.client.list(InstallPlan, { namespace }))
    .sort((a, b) => a.spec.generation - b.spec.generation)
    .map(({ spec }) => spec.clusterServiceVersionNames.join(' '));

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const onlyGlobal = { installModes: [{ type: 'AllNamespaces', supported: true }] };
  const packages = await Promise.all([
    publish('plain', ['1.0.0', '1.1.0', '2.0.0']),
    publish('clock', ['1.0.0'], {
      properties: () => [requires('Gear')],
      spec: () => ({ customresourcedefinitions: { required: gears } }),
    }),
    publish('gateway', ['1.0.0', '2.0.0'], { properties: (version) => [needs('auth', version)] }),
    publish('auth', ['1.0.0', '2.0.0']),
    publish('needy', ['1.0.0'], { properties: () => [needs('absent', '1.x')] }),
    publish('narrowing', ['1.0.0', '2.0.0'], { spec: (version) => (version === '2.0.0' ? onlyGlobal : {}) }),
  ]);
  const deprecated = {
    schema: 'olm.deprecations',
    package: 'plain',
    entries: [{ reference: { schema: 'olm.bundle', name: 'plain.v1.1.0' }, message: 'Move on' }],
  };
  await global('main', { image: await pushCatalog('main', [...packages.flat(), deprecated]) });
  const gear = await publish('gear', ['1.0.0'], {
    others: () => [crdOf('Gear')],
    properties: () => [provides('Gear')],
    spec: () => ({ customresourcedefinitions: { owned: gears } }),
  });
  await global('low', { image: await pushCatalog('parts', gear) });
  await global('preferred', { image: await pushCatalog('parts', gear), priority: 5 });
  // It outranks them all, and must block no one.
  await global('broken', { sourceType: 'configmap', priority: 9 });
});

test('a dependency is installed first, from the preferred catalog, gets a Subscription, and comes back', async () => {
  const team = await tenant();
  await team.subscribe('clock');
  await team.subscribe('needy');
  await team.succeeded('clock.v1.0.0');
  const generated = await team.until(Subscription, 'gear-stable-preferred-olm', ({ status }) => status?.installedCSV);
  const [plan] = await cluster.client.list(InstallPlan, { namespace: team.namespace });
  expect(generated).toMatchObject({
    metadata: { annotations: { 'olm.generated-by': plan.metadata.name } },
    spec: { startingCSV: 'gear.v1.0.0' },
    status: { state: 'AtLatestKnown', installPlanRef: { name: plan.metadata.name } },
  });
  expect([...new Set(plan.status.plan.map(({ resolving }) => resolving))]).toEqual(['gear.v1.0.0', 'clock.v1.0.0']);
  expect((await team.condition('needy', 'ResolutionFailed')).message).toContain(
    'needy.v1.0.0 requires package absent 1.x',
  );
  expect((await team.condition('clock', 'CatalogSourcesUnhealthy')).message).toContain('olm/broken is left out');
  expect(findCondition(await team.get(Subscription, 'clock'), 'ResolutionFailed')).toBeUndefined();

  await team.remove(Subscription, generated.metadata.name);
  await team.remove(ClusterServiceVersion, 'gear.v1.0.0');
  await team.until(Subscription, generated.metadata.name, ({ status }) => status?.installedCSV);
  await team.succeeded('gear.v1.0.0');
});

test('a provider that already serves the namespace is not installed again, and a second one is refused', async () => {
  const [provider, team] = [await tenant({ grouped: false }), await tenant()];
  await provider.group([team.namespace]);
  await provider.subscribe('gear', { source: 'low' });
  await provider.succeeded('gear.v1.0.0');
  await team.subscribe('clock');
  await team.subscribe('gear', { source: 'low' });
  await team.succeeded('clock.v1.0.0');
  expect((await team.condition('gear', 'ResolutionFailed')).message).toContain(
    `in namespace ${provider.namespace} and gear.v1.0.0 both provide`,
  );
  expect(await team.owned(Deployment)).toMatchObject([{ metadata: { name: 'clock' } }]);
});

test('operators that pin each other upgrade in one plan, which waits for approval and holds no neighbour', async () => {
  const team = await tenant();
  await team.subscribe('gateway', { startingCSV: 'gateway.v1.0.0', installPlanApproval: 'Manual' });
  await team.patch(InstallPlan, (await team.waitingPlan('gateway')).metadata.name, { approved: true });
  await team.succeeded('gateway.v1.0.0');
  const joint = await team.waitingPlan('auth-stable-main-olm');
  await team.subscribe('plain');
  await team.succeeded('plain.v2.0.0');
  expect((await team.waitingPlan('gateway')).metadata.uid).toBe(joint.metadata.uid);

  await team.patch(InstallPlan, joint.metadata.name, { approved: true });
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['auth.v2.0.0', 'gateway.v2.0.0', 'plain.v2.0.0']);
  expect(await plansIn(team)).toEqual(['gateway.v1.0.0 auth.v1.0.0', 'gateway.v2.0.0 auth.v2.0.0', 'plain.v2.0.0']);
});

test('a version range installs unattended, is never left, and can be widened', async () => {
  const team = await tenant();
  await team.subscribe('plain', { versionRange: '1.x' });
  await team.succeeded('plain.v1.1.0');
  expect((await team.condition('plain', 'UpgradeHeldBack')).message).toContain('plain.v2.0.0 is outside');
  expect(await team.condition('plain', 'BundleDeprecated')).toMatchObject({
    reason: '',
    message: 'olm.bundle/plain.v1.1.0: Move on',
  });
  expect((await team.condition('plain', 'Deprecated')).message).toBe('olm.bundle/plain.v1.1.0: Move on');
  expect(await plansIn(team)).toEqual(['plain.v1.1.0']);
  await team.patch(Subscription, 'plain', { versionRange: '<3.0.0' });
  await team.succeeded('plain.v2.0.0');
  await team.until(
    Subscription,
    'plain',
    (one) => !findCondition(one, 'UpgradeHeldBack') && !findCondition(one, 'Deprecated'),
  );
});

test('a Subscription that is changed to a package which replaces its CSV upgrades to it, and keeps its objects', async () => {
  const shared = {
    others: () => [
      crdOf('Lamp'),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'wick' }, data: { a: 'b' } },
    ],
    properties: () => [provides('Lamp')],
    spec: () => ({
      customresourcedefinitions: { owned: [{ name: 'lamps.example.com', version: 'v1', kind: 'Lamp' }] },
    }),
  };
  const entries = [{ name: 'lantern.v1.0.0', replaces: 'candle.v2.0.0' }];
  const lantern = (await publish('lantern', ['1.0.0'], shared)).map((one) => (one.entries ? { ...one, entries } : one));
  await global('lights', {
    image: await pushCatalog('lights', [...(await publish('candle', ['2.0.0'], shared)), ...lantern]),
  });
  const team = await tenant();
  await team.subscribe('candle', { source: 'lights' });
  await team.succeeded('candle.v2.0.0');
  const { uid } = (await team.get(ConfigMap, 'wick')).metadata;

  await team.patch(Subscription, 'candle', { name: 'lantern' });
  await team.succeeded('lantern.v1.0.0');
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['lantern.v1.0.0']);
  await team.until(Subscription, 'candle', ({ status }) => status.installedCSV === 'lantern.v1.0.0');
  expect((await team.get(ConfigMap, 'wick')).metadata).toMatchObject({
    uid,
    labels: { 'olm.owner': 'lantern.v1.0.0' },
  });
});

test('a bundle image that cannot be read is reported as the original does, until it can', async () => {
  const image = `${await hostOf()}/late:1.0.0`;
  await global('early', {
    image: await pushCatalog(
      'early',
      packageOf('late', ['1.0.0'], () => ({ image })),
    ),
  });
  const team = await tenant();
  await team.subscribe('late', { source: 'early' });
  expect(await team.condition('late', 'BundleUnpackFailed')).toMatchObject({
    reason: 'BundleUnpackFailed',
    message: expect.stringContaining(image),
  });

  await publish('late', ['1.0.0']);
  await team.succeeded('late.v1.0.0');
  await team.until(Subscription, 'late', (one) => !findCondition(one, 'BundleUnpackFailed'));
});

test('install modes that only the bundle image states are respected too', async () => {
  const team = await tenant();
  await team.subscribe('narrowing');
  await team.succeeded('narrowing.v1.0.0');
  expect((await team.condition('narrowing', 'UpgradeHeldBack')).message).toContain('supports only AllNamespaces');
  await team.remove(Subscription, 'narrowing');
});

test('with failures and dependencies at rest, a restart writes nothing', async () => {
  await cluster.client.delete(CatalogSource, { namespace: 'olm', name: 'broken' });
  await olm.expectIdle();
  await olm.stop();
  await (await cluster.run(createOlm())).expectNoWrites();
});

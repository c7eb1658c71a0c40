import { manifestOf } from '@ballast/framework';
import { ClusterRole, ConfigMap, CustomResourceDefinition, Deployment, Role } from '@ballast/framework/kinds';
import {
  CatalogSource,
  ClusterServiceVersion,
  InstallPlan,
  OperatorCondition,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { grantFor } from '../../model/grant.ts';
import { createOlm } from '../../operator.ts';
import { asRestored, VERSIONS, withBackupField } from '../../testing/backup.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { kindOf, needs, packageOf, RULE } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { hostOf, offer, publish, pushCatalog, tenant } = olmFixture(cluster);
let olm;
let probes = 0;

beforeEach(async () => {
  olm = await cluster.run(createOlm());
});

beforeAll(async () => {
  await cluster.authorize(createOlm());
  const names = ['replayed', 'deleted', 'pruned', 'shared', 'stale', 'manual'];
  await offer(
    ...names.map((name) => publish(name, VERSIONS, withBackupField(name))),
    publish('plain', ['1.0.0']),
    publish('lossy', VERSIONS, {
      ...withBackupField('lossy'),
      others: (version) => withBackupField('lossy').others(version === '2.0.0' ? '1.0.0' : version),
    }),
    publish('library', ['1.0.0', '2.0.0']),
    publish('app', ['1.0.0'], { properties: () => [needs('library', '1.x')] }),
    publish('busy', ['1.0.0', '2.0.0']),
    publish('aborted', ['1.0.0', '2.0.0'], {
      spec: (version) =>
        version === '2.0.0' ? { nativeAPIs: [{ group: 'absent.example', version: 'v1', kind: 'Thing' }] } : {},
      others: (version) => [
        manifestOf(ClusterRole, { metadata: { name: 'aborted' }, rules: [{ ...RULE, resourceNames: [version] }] }),
        manifestOf(ConfigMap, { metadata: { name: 'settings' }, data: { version } }),
        manifestOf(ConfigMap, { metadata: { name: `only-${version}` } }),
      ],
    }),
  );
});

/** Installs 1.0.0, upgrades it to 1.1.0, and stores a value that only 1.1.0 knows. */
async function upgraded(name, spec) {
  const team = await tenant();
  await team.subscribe(name, { startingCSV: `${name}.v1.0.0`, versionRange: '1.x', ...spec });
  await team.succeeded(`${name}.v1.1.0`);
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual([`${name}.v1.1.0`]);
  const Db = kindOf('Db', `${name}.example.com`);
  await expect.poll(async () => (await team.create(Db, `probe-${probes++}`, { backup: 'x' })).spec.backup).toBe('x');
  await team.create(Db, 'db', { backup: 'daily' });
  await cluster.client.patch(ConfigMap, { ...team, name: 'settings' }, { data: { version: 'edited' } });
  const crd = () => cluster.client.get(CustomResourceDefinition, { name: `dbs.${name}.example.com` });
  const { generation } = (await crd()).metadata;
  async function expectNoLoss() {
    await olm.settled();
    expect([(await crd()).metadata.generation, (await team.get(Db, 'db')).spec]).toEqual([
      generation,
      { backup: 'daily' },
    ]);
  }
  return { ...team, expectNoLoss };
}

test('a plan that is created again without its status writes nothing', async () => {
  const team = await upgraded('replayed');
  for (const plan of await cluster.client.list(InstallPlan, team)) {
    await team.remove(InstallPlan, plan.metadata.name);
    await cluster.client.create(InstallPlan, asRestored(plan, { owners: true }));
    await team.until(InstallPlan, plan.metadata.name, ({ status }) => status?.phase === 'Complete');
  }
  await team.expectNoLoss();
  expect(await team.names(ClusterServiceVersion)).toEqual(['replayed.v1.1.0']);
  expect((await team.get(ConfigMap, 'settings')).data.version).toBe('edited');
});

test('a deleted CSV comes back at its version, also when the Subscription has lost its status', async () => {
  const team = await upgraded('deleted');
  await olm.stop();
  const subscription = await team.get(Subscription, 'deleted');
  await team.remove(Subscription, 'deleted');
  await expect.poll(() => team.names(InstallPlan)).toEqual([]);
  await team.remove(ClusterServiceVersion, 'deleted.v1.1.0');
  await cluster.client.create(Subscription, asRestored(subscription));
  olm = await cluster.run(createOlm());
  await team.until(
    ClusterServiceVersion,
    'deleted.v1.1.0',
    ({ metadata, status }) => !metadata.deletionTimestamp && status?.phase === 'Succeeded',
  );
  const plans = await cluster.client.list(InstallPlan, team);
  expect(plans.map(({ spec }) => spec.clusterServiceVersionNames)).toEqual([['deleted.v1.1.0']]);
  await team.expectNoLoss();
});

test('if the catalog has dropped that version, no older one takes its place', async () => {
  const host = await hostOf();
  const catalog = (name, versions) =>
    pushCatalog(
      name,
      packageOf('pruned', versions, (version) => ({ image: `${host}/pruned:${version}` })),
    );
  const team = await upgraded('pruned');
  await team.create(CatalogSource, 'old', { sourceType: 'grpc', image: await catalog('old', ['1.0.0']) });
  await team.patch(Subscription, 'pruned', { source: 'old', sourceNamespace: team.namespace, versionRange: null });
  await team.remove(ClusterServiceVersion, 'pruned.v1.1.0');
  expect((await team.condition('pruned', 'ResolutionFailed')).message).toContain('It was at pruned.v1.1.0');
  await team.expectNoLoss();
  await team.patch(CatalogSource, 'old', { image: await catalog('new', ['1.0.0', '2.0.0']) });
  await team.succeeded('pruned.v2.0.0');
  await team.expectNoLoss();
});

test('an older version in another namespace runs on the newer CRD', async () => {
  const [team, other] = [await upgraded('shared'), await tenant()];
  await other.subscribe('shared', { versionRange: '1.0.x' });
  await other.succeeded('shared.v1.0.0');
  await team.expectNoLoss();
});

test('an old CSV that is restored beside a newer one is not upgraded over it', async () => {
  const team = await tenant();
  await team.subscribe('stale', { versionRange: '1.0.x' });
  const old = await team.succeeded('stale.v1.0.0');
  await team.patch(Subscription, 'stale', { versionRange: null });
  await team.succeeded('stale.v2.0.0');
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['stale.v2.0.0']);
  await cluster.client.create(ClusterServiceVersion, asRestored(old));
  await team.until(ClusterServiceVersion, 'stale.v1.0.0', ({ status }) => status?.reason === 'OwnerConflict');
  await olm.settled();
  expect(await team.names(InstallPlan)).toHaveLength(3);
  expect((await team.get(Subscription, 'stale')).status.installedCSV).toBe('stale.v2.0.0');
  expect((await team.get(Deployment, 'stale')).spec.template.spec.containers[0].image).toContain('2.0.0');
});

describe('part of a restore', () => {
  /** Gives a way to load one of a tenant's objects into another. */
  async function restoreOf(from) {
    const team = await tenant();
    const load = async (kind, name) => {
      const { metadata, ...body } = asRestored(await from.get(kind, name));
      await cluster.client.create(kind, { ...body, metadata: { ...metadata, namespace: team.namespace } });
    };
    return { ...team, load };
  }

  test('lets no upgrade through that the custom resources would have held', async () => {
    const from = await upgraded('lossy');
    await from.patch(Subscription, 'lossy', { versionRange: null });
    await from.condition('lossy', 'InstallPlanFailed');
    const subscription = asRestored(await from.get(Subscription, 'lossy'));
    await from.remove(Subscription, 'lossy');
    await expect.poll(() => from.names(InstallPlan)).toEqual([]);
    const Db = kindOf('Db', 'lossy.example.com');
    for (const name of await from.names(Db)) await from.remove(Db, name);
    await cluster.client.create(Subscription, subscription);
    expect((await from.condition('lossy', 'InstallPlanFailed')).message).toContain('still being restored');
  });

  test('nor one that a dependant would have held', async () => {
    const from = await tenant();
    await from.subscribe('app');
    const name = 'library-stable-main-olm';
    await from.succeeded('app.v1.0.0');
    await from.condition(name, 'UpgradeHeldBack');
    const team = await restoreOf(from);
    await team.load(Subscription, name);
    await team.succeeded('library.v1.0.0');
    expect((await team.condition(name, 'ResolutionFailed')).message).toContain('restored without app');
    await team.load(Subscription, 'app');
    await team.succeeded('app.v1.0.0');
    await team.condition(name, 'UpgradeHeldBack');
    expect(await team.names(ClusterServiceVersion)).toEqual(['app.v1.0.0', 'library.v1.0.0']);
  });

  test('runs the operator that has asked not to be upgraded', async () => {
    const from = await tenant();
    await from.subscribe('busy', { versionRange: '1.x' });
    await from.succeeded('busy.v1.0.0');
    await from.patch(OperatorCondition, 'busy.v1.0.0', {
      conditions: [{ type: 'Upgradeable', status: 'False', reason: 'Busy', message: 'Migrating' }],
    });
    await from.patch(Subscription, 'busy', { versionRange: null });
    await from.until(
      ClusterServiceVersion,
      'busy.v2.0.0',
      ({ status }) => status?.reason === 'OperatorConditionNotUpgradeable',
    );
    await from.patch(Subscription, 'busy', { installPlanApproval: 'Manual' });
    await olm.settled();
    const team = await restoreOf(from);
    await team.load(OperatorCondition, 'busy.v1.0.0');
    for (const version of ['2.0.0', '1.0.0']) await team.load(ClusterServiceVersion, `busy.v${version}`);
    await team.load(Subscription, 'busy');
    await team.succeeded('busy.v1.0.0');
    await team.patch(OperatorCondition, 'busy.v1.0.0', { conditions: [] });
    await team.succeeded('busy.v2.0.0');
  });

  test('is a new install if it is in another namespace, with another range', async () => {
    const [from, team] = [await tenant(), await tenant()];
    await from.subscribe('library');
    const { metadata, spec } = await from.until(Subscription, 'library', (one) => one.metadata.annotations);
    await cluster.client.create(Subscription, {
      metadata: { namespace: team.namespace, name: 'library', annotations: metadata.annotations },
      spec: { ...spec, versionRange: '1.x' },
    });
    await team.succeeded('library.v1.0.0');
  });
});

test('deleting the CSV of an upgrade that is stuck gives the old version its objects back', async () => {
  const team = await tenant();
  await team.subscribe('aborted', { startingCSV: 'aborted.v1.0.0' });
  await team.until(ClusterServiceVersion, 'aborted.v2.0.0', ({ status }) => status?.reason === 'RequirementsNotMet');
  await team.patch(Subscription, 'aborted', { versionRange: '1.x', installPlanApproval: 'Manual' });
  await team.remove(ClusterServiceVersion, 'aborted.v2.0.0');
  await team.until(ConfigMap, 'settings', ({ data }) => data.version === '1.0.0');
  await expect
    .poll(() => cluster.client.get(ClusterRole, { name: 'aborted' }))
    .toMatchObject({ rules: [{ resourceNames: ['1.0.0'] }] });
  await team.succeeded('aborted.v1.0.0');
  await team.uninstall('aborted');
  expect(await team.owned(ConfigMap)).toEqual([]);
});

describe('no right comes of', () => {
  const secrets = { ...RULE, resources: ['secrets'] };
  const rulesOf = async (team) =>
    [...(await team.owned(ClusterRole)), ...(await team.owned(Role))].flatMap(({ rules }) => rules);
  const setStatus = (kind, { metadata }, status) =>
    cluster.client.patch(kind, metadata, { status }, { subresource: 'status' });

  test.each([
    ["the original's status", () => ({ phase: 'Succeeded' })],
    ['a status with the right hash', (csv, real) => ({ ...real.status, grant: grantFor(csv) })],
  ])('%s on a CSV that asks for more', async (_, statusFor) => {
    const [model, team] = [await tenant(), await tenant()];
    await model.subscribe('plain');
    const real = await model.succeeded('plain.v1.0.0');
    const forged = asRestored(real);
    forged.metadata.namespace = team.namespace;
    forged.spec.install.spec.clusterPermissions[0].rules.push(secrets);
    await olm.stop();
    const created = await cluster.client.create(ClusterServiceVersion, forged);
    await setStatus(ClusterServiceVersion, created, statusFor(created, real));
    olm = await cluster.run(createOlm());
    await team.until(ClusterServiceVersion, 'plain.v1.0.0', ({ status }) => status.phase === 'Pending');
    expect(await rulesOf(team)).toEqual([]);

    await team.subscribe('plain');
    await expect.poll(() => rulesOf(team)).toContainEqual(RULE);
    await olm.settled();
    expect(await rulesOf(team)).not.toContainEqual(secrets);
  });

  test("a CSV, or a Subscription's annotations, that stand in for a manual approval", async () => {
    const model = await upgraded('manual');
    const copied = async (kind, name, { namespace }, spec) => {
      const { metadata, ...body } = asRestored(await model.get(kind, name));
      await cluster.client.create(kind, {
        ...body,
        metadata: { ...metadata, namespace },
        spec: { ...body.spec, ...spec },
      });
    };
    const [withCsv, withAnnotations] = [await tenant(), await tenant()];
    await copied(ClusterServiceVersion, 'manual.v1.1.0', withCsv);
    await withCsv.subscribe('manual', { installPlanApproval: 'Manual', versionRange: '1.x' });
    await copied(Subscription, 'manual', withAnnotations, { installPlanApproval: 'Manual' });
    for (const team of [withCsv, withAnnotations]) {
      await team.waitingPlan('manual');
      expect(await rulesOf(team)).toEqual([]);
    }
  });

  test("a group's status that names other targets than its spec", async () => {
    const [team, victim] = [await tenant(), await cluster.namespace()];
    await team.subscribe('plain');
    await team.succeeded('plain.v1.0.0');
    await setStatus(OperatorGroup, await team.get(OperatorGroup, 'group'), { namespaces: [victim] });
    await team.until(OperatorGroup, 'group', ({ status }) => status.namespaces[0] === team.namespace);
    await olm.settled();
    expect((await team.get(Deployment, 'plain')).metadata.generation).toBe(1);
  });
});

import { findCondition, manifestOf } from '@ballast/framework';
import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  ResourceQuota,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, OperatorCondition, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { PackageReader } from '../../console/packages.ts';
import { RBAC_KINDS, WEBHOOK_KINDS } from '../../model/kinds.ts';
import { createOlm } from '../../operator.ts';
import { asRestored } from '../../testing/backup.fixture.ts';
import { readyIs } from '../../testing/kubectl.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { FAULTS, revertible, rollbackFixture } from '../../testing/rollback.fixture.ts';
import { crdWith, kindOf, needs, owning, webhookOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const [TWO, TEXT] = [['1.0.0', '2.0.0'], { type: 'string' }];
const Validating = WEBHOOK_KINDS.ValidatingAdmissionWebhook;
let olm;

/** 1.0.0 has the version v1 of Db. 2.0.0 adds and stores v2, which has `spec.backup`. */
function withSecondVersion(name, { served = true, converts = false } = {}) {
  const group = `${name}.example.com`;
  const conversion = webhookOf(name, { type: 'ConversionWebhook', conversionCRDs: [`dbs.${group}`], rules: undefined });
  const second = crdWith('Db', group, { size: TEXT });
  const [v2] = crdWith('Db', group, { size: TEXT, backup: TEXT }).spec.versions;
  second.spec.versions = [
    { ...second.spec.versions[0], storage: false, served },
    { ...v2, name: 'v2' },
  ];
  return publish(name, TWO, {
    spec: (version) =>
      version === '1.0.0'
        ? owning('Db', group)
        : {
            ...owning('Db', group, 'v2'),
            ...(converts && {
              webhookdefinitions: [conversion],
              installModes: [{ type: 'AllNamespaces', supported: true }],
            }),
          },
    others: (version) => [version === '1.0.0' ? crdWith('Db', group, { size: TEXT }) : second],
  });
}

/** Only the channel `fast` has 2.0.0, and it lacks 1.0.0. */
async function withTwoChannels(name) {
  return (await publish(name, TWO)).flatMap((document) =>
    document.schema === 'olm.channel'
      ? [
          { ...document, entries: document.entries.slice(0, 1) },
          { ...document, name: 'fast', entries: document.entries.slice(1) },
        ]
      : document,
  );
}

beforeEach(async () => {
  olm = await cluster.run(createOlm());
});

beforeAll(async () => {
  await cluster.authorize(createOlm());
  await offer(
    ...Object.keys(FAULTS).map((phase) => publish(phase.toLowerCase(), TWO, revertible(phase.toLowerCase(), phase))),
    ...['shared', 'restored', 'previewed'].map((name) => publish(name, TWO, revertible(name))),
    publish('plain', TWO),
    withTwoChannels('moved'),
    publish('halfway', TWO, {
      spec: (version) => (version === '2.0.0' ? FAULTS.Pending() : {}),
      others: (version) =>
        (version === '2.0.0' ? ['a', 'b'] : []).map((name) => manifestOf(Secret, { metadata: { name } })),
    }),
    publish('user', ['1.0.0'], { properties: () => [needs('plain', '2.x')] }),
    publish('long', ['1.0.0', '1.1.0', '1.2.0', '2.0.0']),
    publish('twice', ['1.0.0', '1.1.0', '2.0.0'], {
      spec: (version) => (version === '1.0.0' ? {} : FAULTS.Failed('twice')),
    }),
    publish('renamed', TWO, {
      spec: () => owning('Db', 'renamed.example.com'),
      others: (version) => [crdWith('Db', 'renamed.example.com', version === '1.0.0' ? { old: TEXT } : { new: TEXT })],
    }),
    withSecondVersion('stored'),
    withSecondVersion('unserved', { served: false }),
    withSecondVersion('converted', { converts: true }),
  );
});

async function upgraded(name, phase) {
  const team = rollbackFixture(cluster, await tenant(), name);
  await team.upgrade(phase);
  return team;
}

/** The API server takes a moment to use a CRD's new schema. */
async function store(team, kind, spec) {
  const draft = { metadata: { namespace: team.namespace, name: 'db' }, spec };
  await expect.poll(async () => (await cluster.client.create(kind, draft, { dryRun: true })).spec).toEqual(spec);
  await cluster.client.create(kind, draft);
}

async function limit(team, hard) {
  await team.create(ResourceQuota, 'none', { hard });
  await team.until(ResourceQuota, 'none', ({ status }) => status?.hard);
}

const imageOf = async (team, name) => (await team.get(Deployment, name)).spec.template.spec.containers[0].image;

/** Notes what is deleted of a tenant's operator from now on, as `KIND NAME`. */
async function deletionsIn({ namespace }) {
  const [deleted, stop] = [[], new AbortController()];
  onTestFinished(() => stop.abort());
  const { resourceVersion } = (await cluster.client.create(ConfigMap, { metadata: { namespace, name: 'start' } }))
    .metadata;
  const selector = { matchLabels: { 'olm.owner.namespace': namespace } };
  for (const kind of [Deployment, Service, Secret, ServiceAccount, Validating, ...RBAC_KINDS]) {
    const note = ({ type, object }) => type === 'DELETED' && deleted.push(`${kind.kind} ${object.metadata.name}`);
    cluster.client
      .scoped({ signal: stop.signal })
      .watch(kind, { selector, resourceVersion }, note)
      .catch(() => {});
  }
  return deleted;
}

test('a range that is raised is walked to, one version at a time', async () => {
  const team = rollbackFixture(cluster, await tenant(), 'long');
  await team.subscribe('long', { versionRange: '1.0.0' });
  await team.reaches('1.0.0 Succeeded');
  await team.setRange('1.2.0');
  await team.reaches('1.2.0 Succeeded');
  await olm.settled();
  const plans = await cluster.client.list(InstallPlan, team);
  expect(plans.flatMap(({ spec }) => spec.clusterServiceVersionNames).sort()).toEqual([
    'long.v1.0.0',
    'long.v1.1.0',
    'long.v1.2.0',
  ]);
});

test.each(Object.keys(FAULTS))(
  'from a version that is %s, it goes back on approval, and forward again',
  async (phase) => {
    const name = phase.toLowerCase();
    const [team, Db] = [await upgraded(name, phase), kindOf('Db', `${name}.example.com`)];
    await store(team, Db, { backup: 'daily' });
    const plan = await team.lower();
    await olm.settled();
    expect([plan.spec, plan.status.message, (await team.get(Subscription, name)).status.installedCSV]).toEqual([
      expect.objectContaining({ approval: 'Manual', approved: false }),
      expect.stringContaining(`It goes back from ${name}.v2.0.0 to ${name}.v1.0.0.`),
      `${name}.v2.0.0`,
    ]);

    const deleted = await deletionsIn(team);
    await team.approve(plan);
    await team.reaches('1.0.0 Succeeded');
    await expect
      .poll(async () => (await team.owned(ConfigMap)).map(({ metadata, data }) => [metadata.name, data.version]))
      .toEqual([
        ['old', '1.0.0'],
        ['settings', '1.0.0'],
      ]);
    await olm.expectIdle();
    const [hook] = await team.owned(Validating);
    expect([
      await imageOf(team, name),
      hook.webhooks[0].clientConfig.service.path,
      (await team.get(Db, 'db')).spec,
    ]).toEqual([`localhost/${name}:1.0.0`, '/1.0.0', { backup: 'daily' }]);
    expect(deleted.filter((one) => !one.includes(`${name}.v2.0.0`))).toEqual([]);
    expect(deleted).not.toEqual([]);

    await team.setRange(null);
    await team.reaches(...(phase === 'Succeeded' ? [] : ['1.0.0 Replacing']), `2.0.0 ${phase}`);
  },
);

test.each(['1.0.0', '1.1.0'])('after two failed upgrades, it goes back to %s', async (version) => {
  const team = rollbackFixture(cluster, await tenant(), 'twice');
  await team.subscribe('twice', { startingCSV: 'twice.v1.0.0' });
  await team.reaches('1.0.0 Replacing', '1.1.0 Replacing', '2.0.0 Failed');
  await team.approve(await team.lower(version));
  if (version === '1.1.0') {
    await team.reaches('1.0.0 Replacing', '1.1.0 Failed', '2.0.0 Replacing');
    await team.approve(await team.lower('1.0.0'));
  }
  await team.reaches('1.0.0 Succeeded');
  expect(await imageOf(team, 'twice')).toBe('localhost/twice:1.0.0');
});

test.each(['Installing', 'Failed'])('a rollback that is %s can be called off by raising the range', async (phase) => {
  const team = await upgraded('plain');
  await limit(team, { pods: '0' });
  await team.approve(await team.lower());
  await team.reaches('1.0.0 Installing', '2.0.0 Replacing');
  if (phase === 'Failed') await team.patch(ClusterServiceVersion, 'plain.v1.0.0', { installModes: [] });
  await team.reaches(`1.0.0 ${phase}`, '2.0.0 Replacing');
  await team.setRange(null);
  await team.reaches('2.0.0 Succeeded');
  expect(await imageOf(team, 'plain')).toBe('localhost/plain:2.0.0');
});

test('its preview says that it goes back, and that the CRD loses no field', async () => {
  const team = await upgraded('previewed');
  const query = new URLSearchParams({ plan: (await team.lower()).metadata.name });
  const reader = new PackageReader(cluster.client, new AbortController().signal);
  expect((await reader.get({ namespace: team.namespace, subresource: 'preview', query })).bundles).toMatchObject([
    {
      goesBack: true,
      why: expect.stringContaining('It goes back from previewed.v2.0.0 to previewed.v1.0.0.'),
      crds: [{ change: 'unchanged' }],
    },
  ]);
});

test('it goes back from an upgrade whose plan has failed halfway', async () => {
  const team = rollbackFixture(cluster, await tenant(), 'halfway');
  // Each of the two Secrets passes its dry run.
  await limit(team, { secrets: '1' });
  await team.upgrade('Pending');
  await team.condition('halfway', 'InstallPlanFailed');
  const plan = await team.lower();
  expect((await team.waitingPlan('halfway')).metadata.name).toBe(plan.metadata.name);
  await team.approve(plan);
  await team.reaches('1.0.0 Succeeded');
  await readyIs(team, 'halfway', 'True', 'Installed');
});

describe('Upgradeable=False', () => {
  const conditions = [{ type: 'Upgradeable', status: 'False', reason: 'Busy', message: 'Migrating' }];

  test('on the newer version does not hold it', async () => {
    const team = await upgraded('plain');
    await team.patch(OperatorCondition, 'plain.v2.0.0', { conditions });
    await team.approve(await team.lower());
    await team.reaches('1.0.0 Succeeded');
  });

  test('on the older version: the held upgrade is withdrawn, and no pod restarts', async () => {
    const team = rollbackFixture(cluster, await tenant(), 'plain');
    await team.subscribe('plain', { versionRange: '1.0.0' });
    await team.reaches('1.0.0 Succeeded');
    await team.patch(OperatorCondition, 'plain.v1.0.0', { conditions });
    await team.setRange(null);
    await team.reaches('1.0.0 Succeeded', '2.0.0 Pending');
    await team.approve(await team.lower());
    await team.reaches('1.0.0 Succeeded');
    expect((await team.get(Deployment, 'plain')).metadata.generation).toBe(1);
  });
});

describe('no approval comes of', () => {
  async function expectWaiting(team) {
    await expect.poll(async () => (await team.openRollback())?.status?.phase).toBe('RequiresApproval');
    await olm.settled();
    await team.reaches('2.0.0 Succeeded');
  }

  test('an earlier rollback between the same versions, whose plan is restored', async () => {
    const team = await upgraded('plain');
    const first = await team.approve(await team.lower());
    await team.reaches('1.0.0 Succeeded');
    await team.setRange(null);
    await team.reaches('2.0.0 Succeeded');
    await olm.stop();
    await team.remove(InstallPlan, first.metadata.name);
    await cluster.client.create(InstallPlan, asRestored(first, { owners: true }));
    await team.setRange('1.0.0');
    olm = await cluster.run(createOlm());
    await expectWaiting(team);
  });

  test('a plan that calls itself Automatic', async () => {
    const team = await upgraded('plain');
    const { metadata } = await team.lower();
    await team.patch(InstallPlan, metadata.name, { approval: 'Automatic', approved: true });
    await team.until(InstallPlan, metadata.name, ({ spec }) => !spec.approved);
    await expectWaiting(team);
  });

  test('a Subscription that is restored with a lower range', async () => {
    const team = await upgraded('plain');
    await olm.stop();
    const { spec, ...rest } = asRestored(await team.get(Subscription, 'plain'));
    await team.remove(Subscription, 'plain');
    await cluster.client.create(Subscription, { ...rest, spec: { ...spec, versionRange: '1.x' } });
    olm = await cluster.run(createOlm());
    await expectWaiting(team);
  });
});

test('a rollback waits for the end of a pause, and keeps its approval', async () => {
  const team = await upgraded('plain');
  const plan = await team.lower();
  await team.patch(Subscription, 'plain', { paused: true });
  await team.approve(plan);
  await team.until(InstallPlan, plan.metadata.name, ({ status }) => status.message?.includes('is paused'));
  expect((await team.condition('plain', 'UpgradeHeldBack')).message).toContain('The rollback to plain.v1.0.0 waits');
  await olm.settled();
  expect(await team.names(ClusterServiceVersion)).toEqual(['plain.v2.0.0']);
  await team.patch(Subscription, 'plain', { paused: false });
  await team.reaches('1.0.0 Succeeded');
});

describe('it is refused', () => {
  test('once a dependant needs the newer version, even if it was approved meanwhile', async () => {
    const team = await upgraded('plain');
    const plan = await team.lower();
    await team.subscribe('user');
    await team.succeeded('user.v1.0.0');
    await team.approve(plan).catch(() => {});
    expect((await team.condition('plain', 'ResolutionFailed')).message).toMatch(
      /plain.v2.0.0 cannot go back to plain.v1.0.0.* user.v1.0.0 requires package plain 2.x/,
    );
    await olm.settled();
    expect([await team.names(ClusterServiceVersion), await team.openRollback()]).toEqual([
      ['plain.v2.0.0', 'user.v1.0.0'],
      undefined,
    ]);
  });

  test('if the older operator needs a version that is no longer served, which is checked again at approval', async () => {
    const team = await upgraded('unserved');
    const plan = await team.lower('1.0.0', 'Failed');
    expect((await team.condition('unserved', 'InstallPlanFailed')).message).toContain(
      'It needs the version v1 of CRD dbs.unserved.example.com, which is no longer served',
    );
    const serve = async (served) => {
      const { metadata, spec } = await cluster.client.get(CustomResourceDefinition, {
        name: 'dbs.unserved.example.com',
      });
      await cluster.client.patch(CustomResourceDefinition, metadata, {
        spec: { versions: spec.versions.with(0, { ...spec.versions[0], served }) },
      });
    };
    await serve(true);
    await team.until(InstallPlan, plan.metadata.name, ({ status }) => status.phase === 'RequiresApproval');
    await serve(false);
    await olm.settled();
    await team.approve(plan);
    await team.until(InstallPlan, plan.metadata.name, ({ status }) => status.phase === 'Failed');
    await team.reaches('2.0.0 Succeeded');
  });

  test('if only the newer operator has the conversion webhook', async () => {
    const team = rollbackFixture(cluster, await tenant({ grouped: false }), 'converted');
    await team.group([]);
    await team.upgrade();
    const { status } = await team.lower('1.0.0', 'Failed');
    expect(status.message).toContain(
      'CRD dbs.converted.example.com needs a conversion webhook for its versions v1 and v2',
    );
    await team.uninstall('converted');
  });
});

describe('a CRD', () => {
  test('keeps its stored version, and a write in the older version drops no value', async () => {
    const team = await upgraded('stored');
    const [V1, V2] = ['v1', 'v2'].map((version) => kindOf('Db', 'stored.example.com', version));
    await store(team, V2, { backup: 'daily' });
    await team.approve(await team.lower());
    await team.reaches('1.0.0 Succeeded');
    await team.patch(V1, 'db', { size: 'large' });
    const { status } = await cluster.client.get(CustomResourceDefinition, { name: 'dbs.stored.example.com' });
    expect([(await team.get(V2, 'db')).spec, status.storedVersions]).toEqual([
      { size: 'large', backup: 'daily' },
      ['v1', 'v2'],
    ]);
    await team.setRange(null);
    await team.reaches('2.0.0 Succeeded');
    expect((await team.get(V2, 'db')).spec.backup).toBe('daily');
  });

  test('gets back a field that the newer version had dropped, and is kept when the CSV is installed again', async () => {
    const [team, Db] = [await upgraded('renamed'), kindOf('Db', 'renamed.example.com')];
    await team.approve(await team.lower());
    await team.reaches('1.0.0 Succeeded');
    await store(team, Db, { old: 'a', new: 'b' });
    const { metadata } = await team.get(ClusterServiceVersion, 'renamed.v1.0.0');
    await team.remove(ClusterServiceVersion, metadata.name);
    await team.until(
      ClusterServiceVersion,
      metadata.name,
      (one) => one.metadata.uid !== metadata.uid && one.status?.phase === 'Succeeded',
    );
    expect((await team.get(Db, 'db')).spec).toEqual({ old: 'a', new: 'b' });
  });

  test('that another tenant shares is not changed', async () => {
    const [team, other] = [await upgraded('shared'), await upgraded('shared')];
    const generation = async () =>
      (await cluster.client.get(CustomResourceDefinition, { name: 'dbs.shared.example.com' })).metadata.generation;
    const before = await generation();
    await team.approve(await team.lower());
    await team.reaches('1.0.0 Succeeded');
    await other.reaches('2.0.0 Succeeded');
    expect(await generation()).toBe(before);
  });
});

test.each([
  ['older', ['1.0.0', '2.0.0', 'Subscription']],
  ['newer', ['2.0.0', 'Subscription', '1.0.0']],
])('a backup from the middle of a rollback ends at the older version, with the %s loaded first', async (_, order) => {
  const from = await upgraded('restored');
  await limit(from, { pods: '0' });
  await from.approve(await from.lower());
  await from.reaches('1.0.0 Installing', '2.0.0 Replacing');
  await from.until(Subscription, 'restored', ({ status }) => status.installedCSV === 'restored.v1.0.0');
  const team = rollbackFixture(cluster, await tenant(), 'restored');
  for (const part of order) {
    const saved =
      part === 'Subscription'
        ? await from.get(Subscription, 'restored')
        : await from.get(ClusterServiceVersion, `restored.v${part}`);
    const { metadata, ...body } = asRestored(saved);
    await cluster.client.create(part === 'Subscription' ? Subscription : ClusterServiceVersion, {
      ...body,
      metadata: { ...metadata, namespace: team.namespace },
    });
    await olm.settled();
  }
  await team.reaches('1.0.0 Succeeded');
  await team.until(Subscription, 'restored', (one) => !findCondition(one, 'InstallPlanPending'));
  const { spec } = await cluster.client.get(CustomResourceDefinition, { name: 'dbs.restored.example.com' });
  expect(spec.versions[0].schema.openAPIV3Schema.properties.spec.properties).toHaveProperty('backup');
});

test('it is ready after going back to a version from an earlier channel', async () => {
  const team = rollbackFixture(cluster, await tenant(), 'moved');
  await team.subscribe('moved', { channel: 'stable' });
  await team.reaches('1.0.0 Succeeded');
  await team.patch(Subscription, 'moved', { channel: 'fast' });
  await team.reaches('2.0.0 Succeeded');
  await team.approve(await team.lower());
  await team.reaches('1.0.0 Succeeded');
  await readyIs(team, 'moved', 'True', 'Installed');
});

test('it is ready when a backup brings back the plan of the upgrade that was undone', async () => {
  const from = await upgraded('plain');
  await from.approve(await from.lower());
  await from.reaches('1.0.0 Succeeded');
  const team = rollbackFixture(cluster, await tenant(), 'plain');
  await olm.stop();
  for (const kind of [Subscription, ClusterServiceVersion, InstallPlan])
    for (const saved of await cluster.client.list(kind, from)) {
      const { metadata, ...body } = asRestored(saved);
      await cluster.client.create(kind, { ...body, metadata: { ...metadata, namespace: team.namespace } });
    }
  olm = await cluster.run(createOlm());
  await readyIs(team, 'plain', 'True', 'Installed');
  await team.until(Subscription, 'plain', (one) => !findCondition(one, 'InstallPlanPending'));
});

import { findCondition } from '@ballast/framework';
import {
  ClusterProxy,
  ConfigMap,
  Deployment,
  Event,
  Role,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, Operator, OperatorCondition, Subscription } from '@ballast/olm-api';
import { READY_ANNOTATION, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, csvOf, installOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
let olm;

const TWO = ['1.0.0', '2.0.0'];
const edited = (name, edit) => ({
  spec: (version) => ({ install: installOf(name, version, (spec) => edit(spec, version === TWO[0])) }),
});
const object = (kind, name, fields) => ({ apiVersion: 'v1', kind, metadata: { name }, ...fields });
const inPhase = (team, name, phase) => team.until(ClusterServiceVersion, name, ({ status }) => status?.phase === phase);

beforeAll(async () => {
  const proxies = crdOf('Proxy', 'config.openshift.io');
  Object.assign(proxies, { metadata: { name: 'proxies.config.openshift.io' } });
  Object.assign(proxies.spec, { scope: 'Cluster', names: { kind: 'Proxy', plural: 'proxies' } });
  await cluster.apply(proxies);
  olm = await cluster.run(createOlm());
  await offer(
    publish('plain', TWO),
    publish(
      'moving',
      TWO,
      edited('moving', (spec, isOld) => {
        spec.selector.matchLabels = spec.template.metadata.labels = { app: isOld ? 'old' : 'new' };
      }),
    ),
    publish(
      'sloppy',
      ['1.0.0'],
      edited('sloppy', ({ template: { spec } }) => {
        Object.assign(spec.containers[0], {
          imagePullPolicyy: 'Always',
          env: [
            { name: 'A', value: '1' },
            { name: 'A', value: '2' },
          ],
        });
      }),
    ),
    publish(
      'hungry',
      ['1.0.0'],
      edited('hungry', ({ template }) => {
        template.metadata.annotations = { [READY_ANNOTATION]: 'false' };
        template.spec.containers[0].envFrom = [
          { secretRef: { name: 'licence' } },
          { configMapRef: { name: 'extra', optional: true } },
        ];
      }),
    ),
    publish(
      'broken',
      TWO,
      edited('broken', (spec, isOld) => {
        if (isOld)
          Object.assign(spec, { progressDeadlineSeconds: 1 }).template.metadata.annotations = {
            [READY_ANNOTATION]: 'false',
          };
      }),
    ),
    publish('unmet', TWO, {
      spec: (version) =>
        version === TWO[0] ? { nativeAPIs: [{ group: 'absent.example', version: 'v1', kind: 'Thing' }] } : {},
    }),
    publish('extras', TWO, {
      others: (version) => [
        object('ConfigMap', 'settings', {
          data: version === TWO[0] ? { old: '1', both: '1' } : { both: '2' },
          unknown: true,
        }),
        object('Secret', 'filled', { data: { token: '' } }),
        object('ServiceAccount', 'extras', { imagePullSecrets: [{ name: `bundle-${version}` }] }),
        object('Service', 'metrics', {
          spec: { selector: { [`v${version}`]: 'x' }, ports: [{ name: 'http', port: 80 }] },
        }),
      ],
    }),
  );
});

async function upgradeOf(name, meanwhile = () => {}) {
  const team = await tenant();
  await team.subscribe(name, { startingCSV: `${name}.v1.0.0`, versionRange: '1.x' });
  await meanwhile(team);
  await team.patch(Subscription, name, { versionRange: null });
  return team;
}

test('an upgrade that changes the selector recreates the Deployment', async () => {
  const team = await upgradeOf('moving', ({ succeeded }) => succeeded('moving.v1.0.0'));
  await team.succeeded('moving.v2.0.0');
  expect((await team.get(Deployment, 'moving')).spec.selector.matchLabels).toEqual({ app: 'new' });
});

test('a Deployment with unknown and repeated fields installs, as it does with the original', async () => {
  const team = await tenant();
  await team.subscribe('sloppy');
  await team.succeeded('sloppy.v1.0.0');
  expect((await team.get(Deployment, 'sloppy')).spec.template.spec.containers[0].env[0]).toEqual({
    name: 'A',
    value: '2',
  });
});

test('a missing Secret is named, and does not hold back the Deployment', async () => {
  const team = await tenant();
  await team.subscribe('hungry');
  const { status } = await inPhase(team, 'hungry.v1.0.0', 'Installing');
  expect(status.message).toContain('Its pods need Secret licence');
  expect(status.requirementStatus.filter((one) => one.status === 'NotPresent')).toMatchObject([
    { kind: 'Secret', name: 'licence' },
  ]);
  expect(await team.names(Deployment)).toEqual(['hungry']);
  await team.uninstall('hungry');
});

test('a fixed version replaces one that has failed, or that has long lacked a requirement', async () => {
  const failed = await upgradeOf('broken', (team) => inPhase(team, 'broken.v1.0.0', 'Failed'));
  await failed.succeeded('broken.v2.0.0');
  const pending = await upgradeOf('unmet', (team) => inPhase(team, 'unmet.v1.0.0', 'Pending'));
  const ref = { namespace: pending.namespace, name: 'unmet.v1.0.0' };
  await cluster.client.patch(
    ClusterServiceVersion,
    ref,
    { status: { lastTransitionTime: '2020-01-01T00:00:00Z' } },
    { subresource: 'status' },
  );
  await pending.succeeded('unmet.v2.0.0');
});

test('what others added to objects survives an upgrade, and what the old bundle alone had goes', async () => {
  const team = await upgradeOf('extras', async ({ namespace, succeeded, get }) => {
    await succeeded('extras.v1.0.0');
    const patch = (kind, name, body) => cluster.client.patch(kind, { namespace, name }, body);
    await patch(ConfigMap, 'settings', { metadata: { labels: { mine: 'x' } }, data: { mine: 'x' } });
    await patch(Secret, 'filled', { stringData: { token: 'issued' } });
    await patch(ServiceAccount, 'extras', {
      imagePullSecrets: [...(await get(ServiceAccount, 'extras')).imagePullSecrets, { name: 'mine' }],
    });
    await patch(Deployment, 'extras', { metadata: { annotations: { mine: 'x' } } });
  });
  await team.succeeded('extras.v2.0.0');
  await expect.poll(() => team.names(ClusterServiceVersion)).toEqual(['extras.v2.0.0']);
  const settings = await team.get(ConfigMap, 'settings');
  expect([settings.data, settings.metadata.labels.mine]).toEqual([{ both: '2', mine: 'x' }, 'x']);
  expect((await team.get(Secret, 'filled')).data.token).toBe(btoa('issued'));
  expect((await team.get(ServiceAccount, 'extras')).imagePullSecrets).toEqual([
    { name: 'bundle-2.0.0' },
    { name: 'mine' },
  ]);
  expect((await team.get(Service, 'metrics')).spec.selector).toEqual({ 'v2.0.0': 'x' });
  expect((await team.get(Deployment, 'extras')).metadata.annotations.mine).toBe('x');
  await expect
    .poll(() => cluster.client.list(Event, team))
    .toContainEqual(
      expect.objectContaining({
        reason: 'AppliedWithWarnings',
        message: 'ConfigMap settings: unknown field "unknown"',
      }),
    );
});

test("a user's Deployment that has the name of a hand-applied CSV's is left as it is", async () => {
  const team = await tenant();
  const template = { metadata: { labels: { app: 'mine' } }, spec: { containers: [{ name: 'a', image: 'mine' }] } };
  const theirs = await team.create(Deployment, 'plain', { selector: { matchLabels: { app: 'mine' } }, template });
  const { spec } = csvOf('plain', '2.0.0');
  await team.create(ClusterServiceVersion, 'plain.v2.0.0', {
    ...spec,
    install: { strategy: 'deployment', spec: { deployments: spec.install.spec.deployments } },
  });
  const { status } = await inPhase(team, 'plain.v2.0.0', 'Failed');
  expect(status.message).toContain(`Deployment ${team.namespace}/plain exists`);
  await team.uninstall('plain');
  expect(await team.get(Deployment, 'plain')).toMatchObject({ metadata: { uid: theirs.metadata.uid, generation: 1 } });
});

test('an operator that is not upgradeable keeps running until it, or an override, says otherwise', async () => {
  const condition = (status) => [{ type: 'Upgradeable', status, reason: 'Busy', message: 'Migrating' }];
  const team = await upgradeOf('plain', async ({ namespace, succeeded, until }) => {
    await succeeded('plain.v1.0.0');
    const itself = cluster.client.scoped({ impersonate: `system:serviceaccount:${namespace}:plain` });
    await itself.patch(
      OperatorCondition,
      { namespace, name: 'plain.v1.0.0' },
      { spec: { conditions: condition('False') } },
    );
    await expect(itself.list(OperatorCondition, { namespace })).rejects.toThrow('forbidden');
    await until(
      OperatorCondition,
      'plain.v1.0.0',
      ({ metadata, status }) => status?.conditions[0].observedGeneration === metadata.generation,
    );
  });
  expect((await inPhase(team, 'plain.v2.0.0', 'Pending')).status).toMatchObject({
    reason: 'OperatorConditionNotUpgradeable',
    message: expect.stringContaining('Migrating'),
  });
  await team.remove(Deployment, 'plain');
  await team.until(Deployment, 'plain', ({ metadata }) => metadata.labels['olm.owner'] === 'plain.v1.0.0');
  await team.patch(OperatorCondition, 'plain.v1.0.0', { overrides: condition('True') });
  await team.succeeded('plain.v2.0.0');
});

test.each([
  ['False', 0, 'Migrating'],
  ['True', 9, 'generation'],
])('Upgradeable=%s, written to status %i generations ahead, holds an upgrade', async (status, ahead, words) => {
  const team = await upgradeOf('plain', async ({ succeeded, get }) => {
    await succeeded('plain.v1.0.0');
    const { metadata } = await get(OperatorCondition, 'plain.v1.0.0');
    const observedGeneration = metadata.generation + ahead;
    const conditions = [{ type: 'Upgradeable', status, reason: 'Busy', message: 'Migrating', observedGeneration }];
    await cluster.client.patch(OperatorCondition, metadata, { status: { conditions } }, { subresource: 'status' });
    await olm.settled();
  });
  const isHeld = ({ status: now }) => now?.reason === 'OperatorConditionNotUpgradeable';
  expect((await team.until(ClusterServiceVersion, 'plain.v2.0.0', isHeld)).status.message).toContain(words);

  // An edit of the spec is not the operator's word that it has finished.
  await team.patch(OperatorCondition, 'plain.v1.0.0', { overrides: [{ type: 'Other', status: 'True' }] });
  await team.patch(OperatorCondition, 'plain.v1.0.0', { overrides: [{ type: 'Other', status: 'False' }] });
  await olm.settled();
  expect((await team.get(OperatorCondition, 'plain.v1.0.0')).status.conditions).toHaveLength(1);
  await team.patch(OperatorCondition, 'plain.v1.0.0', { overrides: [{ type: 'Upgradeable', status: 'True' }] });
  await team.succeeded('plain.v2.0.0');
});

test('an operator that takes Upgradeable=False out of its spec is upgraded', async () => {
  const conditions = [{ type: 'Upgradeable', status: 'False', reason: 'Busy', message: 'Migrating' }];
  const team = await upgradeOf('plain', async ({ succeeded, patch, until }) => {
    await succeeded('plain.v1.0.0');
    await patch(OperatorCondition, 'plain.v1.0.0', { conditions });
    await until(OperatorCondition, 'plain.v1.0.0', ({ status }) => status?.conditions);
  });
  await inPhase(team, 'plain.v2.0.0', 'Pending');
  await team.patch(OperatorCondition, 'plain.v1.0.0', { conditions: null });
  await team.succeeded('plain.v2.0.0');
});

test("the first pods have the Subscription's config, and follow it and the cluster's proxy", async () => {
  const team = await tenant();
  const envOf = ({ spec }) =>
    spec.template.spec.containers[0].env
      .map(({ name, value }) => `${name}=${value ?? ''}`)
      .slice(0, -1)
      .join(' ');
  const becomes = (text) => team.until(Deployment, 'plain', (deployment) => envOf(deployment) === text);
  await team.subscribe('plain', { config: { env: [{ name: 'A', value: '1' }] } });
  expect((await becomes('A=1')).metadata.generation).toBe(1);
  await cluster.client.create(ClusterProxy, {
    metadata: { name: 'cluster' },
    status: { httpProxy: 'http://p', noProxy: '.svc' },
  });
  await becomes('A=1 HTTP_PROXY=http://p NO_PROXY=.svc');
  await team.patch(Subscription, 'plain', { config: { env: [{ name: 'HTTPS_PROXY', value: '' }] } });
  await becomes('HTTPS_PROXY=');
  await cluster.client.delete(ClusterProxy, { name: 'cluster' });
});

test('an Operator lists its components and comes back, deleted rights return, and the metrics follow', async () => {
  const team = await tenant();
  await team.subscribe('plain');
  await team.succeeded('plain.v2.0.0');
  const ref = { name: `plain.${team.namespace}` };
  const kinds = async () =>
    new Set((await cluster.client.get(Operator, ref))?.status?.components.refs.map(({ kind }) => kind));
  const expected =
    'ClusterRole ClusterRoleBinding ClusterServiceVersion Deployment InstallPlan OperatorCondition Role RoleBinding ServiceAccount Subscription';
  await expect.poll(kinds).toEqual(new Set(expected.split(' ')));
  await cluster.client.delete(Operator, ref);
  await expect.poll(() => cluster.client.get(Operator, ref)).toBeDefined();
  for (const { metadata } of await team.owned(Role)) await team.remove(Role, metadata.name);
  await expect.poll(() => team.owned(Role)).toHaveLength(2);
  await team.remove(ServiceAccount, 'plain');
  await expect.poll(() => team.get(ServiceAccount, 'plain')).toBeDefined();

  const labels = { namespace: team.namespace };
  const metrics = async () => [
    await olm.metric('csv_succeeded', labels),
    await olm.metric('csv_abnormal', labels),
    await olm.metric('catalogsource_ready'),
  ];
  // The CSV is Pending for a moment, until it has seen its new account.
  await expect.poll(metrics).toEqual([1, 0, 1]);
  expect(await olm.metric('install_plan_count')).toBe((await cluster.client.list(InstallPlan)).length);
  for (const name of ['csv_upgrade_count', 'subscription_sync_total', 'installplan_warnings_total'])
    expect(await olm.metric(name)).toBeGreaterThan(0);
  expect(findCondition(await team.get(Subscription, 'plain'), 'CatalogSourcesUnhealthy').status).toBe('False');
  await team.uninstall('plain');
  await expect.poll(() => olm.metric('csv_succeeded', labels)).toBe(0);
  await olm.expectIdle();
});

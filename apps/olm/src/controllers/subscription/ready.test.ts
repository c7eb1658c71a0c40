import { findCondition } from '@ballast/framework';
import { Deployment, ResourceQuota } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, OperatorCondition, Subscription } from '@ballast/olm-api';
import { program, READY_ANNOTATION, run, useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { kubectlOf, readyIs } from '../../testing/kubectl.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { folderOf, needs } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, push, pushCatalog, tenant } = olmFixture(cluster);
const kubectl = kubectlOf(cluster);
const UNREADY = { annotations: { [READY_ANNOTATION]: 'false' } };
let olm, plain;

beforeAll(async () => {
  await cluster.authorize(createOlm());
  plain = await publish('plain', ['1.0.0', '1.1.0', '1.2.0', '2.0.0']);
  await offer(
    plain,
    { schema: 'olm.channel', package: 'plain', name: 'old', entries: [{ name: 'plain.v1.0.0' }] },
    publish('app', ['1.0.0'], { properties: () => [needs('middle', '1.x')] }),
    publish('middle', ['1.0.0'], { properties: () => [needs('base', '1.x')] }),
    publish('base', ['1.0.0']),
    publish('slow', ['1.0.0', '2.0.0', '3.0.0', '4.0.0']),
    publish('eager', ['1.0.0', '2.0.0'], {
      properties: (version) => [needs('slow', version === '1.0.0' ? '>=1.0.0' : '4.x')],
    }),
  );
});

beforeEach(async () => {
  olm = await cluster.run(createOlm());
});

async function restart() {
  await olm.stop();
  olm = await cluster.run(createOlm());
}

const wait = ({ namespace }, name, seconds = 40) =>
  kubectl('wait', '-n', namespace, `subscription/${name}`, '--for=condition=Ready', `--timeout=${seconds}s`);

test('kubectl waits for the last hop, and lists the versions', async () => {
  const team = await tenant();
  await team.subscribe('plain', { startingCSV: 'plain.v1.0.0', versionRange: '<2.0.0' });
  await wait(team, 'plain');
  expect((await team.get(Subscription, 'plain')).status.installedVersion).toBe('1.2.0');
  expect(await kubectl('get', 'subscriptions', '-n', team.namespace)).toMatch(
    /VERSION +READY +REASON +AVAILABLE\n.* 1\.2\.0 +True +Installed +2\.0\.0/,
  );
  await team.patch(Subscription, 'plain', { versionRange: null });
  await wait(team, 'plain');
  const { status } = await team.get(Subscription, 'plain');
  expect([status.installedVersion, status.availableVersion]).toEqual(['2.0.0', undefined]);
});

test("it is not ready while its next hop waits for its dependency's hops", async () => {
  const team = await tenant();
  await team.subscribe('slow', { startingCSV: 'slow.v1.0.0' });
  await team.subscribe('eager', { startingCSV: 'eager.v1.0.0' });
  await wait(team, 'eager');
  expect((await team.get(Subscription, 'eager')).status.installedVersion).toBe('2.0.0');
});

test('an operator that is scaled to nothing is not ready', async () => {
  const team = await tenant();
  await team.subscribe('base');
  await wait(team, 'base');
  await team.patch(Deployment, 'base', { replicas: 0 });
  await expect
    .poll(async () => findCondition(await team.get(Subscription, 'base'), 'Ready'))
    .toMatchObject({ status: 'False', message: expect.stringContaining('Deployment base is scaled to 0') });
  await team.patch(Deployment, 'base', { replicas: 1 });
  await wait(team, 'base');
});

test('new config is not ready until the pods have rolled to it', async () => {
  const team = await tenant();
  await team.subscribe('base');
  await wait(team, 'base');
  await team.patch(Subscription, 'base', { config: UNREADY });
  await expect(wait(team, 'base', 2)).rejects.toThrow('timed out');
  await team.patch(Subscription, 'base', { config: { annotations: null, env: [{ name: 'A', value: '1' }] } });
  await wait(team, 'base');
  const { metadata, spec, status } = await team.get(Deployment, 'base');
  expect(spec.template.spec.containers[0].env).toContainEqual({ name: 'A', value: '1' });
  expect(status).toMatchObject({ observedGeneration: metadata.generation, replicas: 1, updatedReplicas: 1 });
});

test('each cause is named in turn, and none is written again by a restart', async () => {
  const team = await tenant({ grouped: false });
  const source = { source: 'own', sourceNamespace: team.namespace };
  await team.subscribe('plain', { ...source, installPlanApproval: 'Manual', startingCSV: 'plain.v1.0.0' });
  const expectCause = async (reason, words) => {
    expect((await readyIs(team, 'plain', 'False', reason)).message).toContain(words);
    await olm.expectIdle();
    await restart();
    await olm.expectNoWrites();
  };
  await expectCause('NoOperatorGroup', 'has no OperatorGroup');
  await team.group();
  await expectCause('CatalogUnavailable', 'does not exist');
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image: await pushCatalog(team.namespace, plain) });
  await expectCause('RequiresApproval', 'olm approve plain');
  await team.create(ResourceQuota, 'none', { hard: { pods: '0' } });
  await team.until(ResourceQuota, 'none', ({ status }) => status?.hard);
  await team.patch(InstallPlan, (await team.waitingPlan('plain')).metadata.name, { approved: true });
  await expectCause('Quota', 'exceeded quota');
}, 120_000);

test('a newer version that awaits approval leaves it ready, unless the spec asks for that', async () => {
  const team = await tenant();
  await team.subscribe('plain', { versionRange: '1.0.0' });
  await wait(team, 'plain');
  await team.patch(Subscription, 'plain', { installPlanApproval: 'Manual', versionRange: '1.x' });
  await team.waitingPlan('plain');
  await readyIs(team, 'plain', 'True', 'Installed');
  await team.patch(Subscription, 'plain', { versionRange: '1.1.0' });
  await readyIs(team, 'plain', 'False', 'RequiresApproval');
});

test('an operator that holds its own upgrade is ready, unless the spec asks for the next version', async () => {
  const team = await tenant();
  await team.subscribe('plain', { versionRange: '1.0.0' });
  await wait(team, 'plain');
  const hold = {
    type: 'Upgradeable',
    status: 'False',
    reason: 'Migrating',
    message: 'migrating',
    lastTransitionTime: '2020-01-01T00:00:00Z',
  };
  await team.patch(OperatorCondition, 'plain.v1.0.0', { conditions: [hold] });
  await team.patch(Subscription, 'plain', { versionRange: '1.1.0' });
  expect((await readyIs(team, 'plain', 'False', 'UpgradeHeldBack')).message).toContain('migrating');
  await team.patch(Subscription, 'plain', { versionRange: '1.x' });
  expect((await readyIs(team, 'plain', 'True', 'Installed')).message).toContain('plain.v1.0.0');
});

test('what was stored without these fields becomes ready, and its Deployment is not written', async () => {
  const team = await tenant();
  await team.subscribe('base', { config: { env: [{ name: 'A', value: '1' }] } });
  await wait(team, 'base');
  await olm.stop();
  const forget = (kind, name, status) =>
    cluster.client.patch(kind, { namespace: team.namespace, name }, { status }, { subresource: 'status' });
  await forget(Subscription, 'base', { observedGeneration: null, installedVersion: null, conditions: [] });
  const before = await forget(ClusterServiceVersion, 'base.v1.0.0', { configHash: null });
  const { generation } = (await team.get(Deployment, 'base')).metadata;
  await restart();
  await wait(team, 'base');
  expect((await team.get(Deployment, 'base')).metadata.generation).toBe(generation);
  expect((await team.get(ClusterServiceVersion, 'base.v1.0.0')).status.conditions).toEqual(before.status.conditions);
});

test('a channel that does not have the installed version is not ready', async () => {
  const team = await tenant();
  await team.subscribe('plain');
  await wait(team, 'plain');
  await team.patch(Subscription, 'plain', { channel: 'old' });
  expect((await readyIs(team, 'plain', 'False', 'VersionUnreachable')).message).toContain('not in channel old');
});

test('a catalog that cannot be read leaves it ready, through a restart too, until its spec changes', async () => {
  const team = await tenant();
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image: await pushCatalog(team.namespace, plain) });
  await team.subscribe('plain', { source: 'own', sourceNamespace: team.namespace });
  const ready = await readyIs(team, 'plain', 'True', 'Installed');
  await push(`${team.namespace}:latest`, [['nothing', '']], {});
  await restart();
  await team.condition('plain', 'ResolutionFailed');
  expect(findCondition(await team.get(Subscription, 'plain'), 'Ready')).toEqual(ready);
  await team.patch(Subscription, 'plain', { channel: 'other' });
  await readyIs(team, 'plain', 'False', 'CatalogUnavailable');
  await team.remove(CatalogSource, 'own');
});

test("it is not ready while a dependency's dependency is down, even in another namespace", async () => {
  const [team, provider] = [await tenant(), await tenant({ grouped: false })];
  await provider.group([team.namespace]);
  await provider.subscribe('base');
  await wait(provider, 'base');
  await team.subscribe('app');
  await wait(team, 'app');
  await provider.patch(Subscription, 'base', { paused: true });
  await provider.patch(Deployment, 'base', { replicas: 0 });
  expect((await readyIs(team, 'app', 'False', 'DependencyNotReady')).message).toContain(
    `${provider.namespace}/base.v1.0.0`,
  );
  await provider.patch(Subscription, 'base', { paused: null });
  await readyIs(team, 'app', 'True', 'Installed');
});

test('one that waits to be uninstalled is not ready, and says why', async () => {
  const team = await tenant();
  await team.subscribe('base', { deletionPolicy: 'Uninstall' });
  await wait(team, 'base');
  await team.patch(Subscription, 'base', { paused: true });
  await team.remove(Subscription, 'base');
  const { reason, message } = await team.condition('base', 'UninstallBlocked');
  expect((await readyIs(team, 'base', 'False', reason)).message).toBe(message);
});

test('helm waits for it, even while OLM has not seen it', async () => {
  const team = await tenant();
  const spec = { name: 'plain', source: 'main', sourceNamespace: 'olm', versionRange: '{{ .Values.version }}' };
  const chart = folderOf({
    'Chart.yaml': [{ apiVersion: 'v2', name: 'operator', version: '1.0.0' }],
    'templates/subscription.yaml': [
      { apiVersion: Subscription.apiVersion, kind: 'Subscription', metadata: { name: 'plain' }, spec },
    ],
  });
  const place = ['--kubeconfig', cluster.started.kubeconfig, '-n', team.namespace];
  const helm = async (version, seconds) =>
    run([
      await program('helm'),
      'upgrade',
      '--install',
      'it',
      chart,
      ...place,
      `--set=version=${version}`,
      '--wait',
      `--timeout=${seconds}s`,
    ]);
  await olm.stop();
  await expect(helm('1.0.0', 3)).rejects.toThrow(/Subscription.*InProgress/s);
  await restart();
  for (const version of ['1.0.0', '1.1.0']) {
    await helm(version, 60);
    const { status } = await team.get(Subscription, 'plain');
    expect([status.installedVersion, findCondition({ status }, 'Ready').status]).toEqual([version, 'True']);
  }
}, 120_000);

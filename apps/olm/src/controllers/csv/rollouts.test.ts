import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { objectPath } from '@ballast/framework';
import { LimitRange, Namespace, Pod, ResourceQuota, Role, RoleBinding, ServiceAccount } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { READY_ANNOTATION, run, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { listOperators } from '../../console/operators.ts';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { folderOf, installOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const ENFORCE = 'pod-security.kubernetes.io/enforce';
let olm;

const edited = (name, edit) =>
  publish(name, ['1.0.0'], { spec: (version) => ({ install: installOf(name, version, edit) }) });

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  await offer(
    publish('plain', ['1.0.0']),
    edited('orphan', ({ template }) => (template.spec.serviceAccountName = 'absent')),
    edited('slow', (spec) => {
      spec.template.metadata.annotations = { [READY_ANNOTATION]: 'false' };
      spec.template.spec.initContainers = [{ name: 'setup', image: 'localhost/setup:1' }];
      spec.strategy = { rollingUpdate: { maxUnavailable: 1 } };
    }),
  );
});

const saying = (team, name, words) =>
  team.until(ClusterServiceVersion, `${name}.v1.0.0`, ({ status }) => status?.message?.includes(words));
const inConsole = async (team) => (await listOperators(cluster.client, team.namespace))[0];

async function noPods(team) {
  await team.create(ResourceQuota, 'none', { hard: { pods: '0' } });
  await team.until(ResourceQuota, 'none', ({ status }) => status?.hard);
}

/** Runs `olm` as a user who may read OLM's objects in one namespace, and nothing else. */
async function olmAsReader({ namespace }, ...args) {
  const metadata = { namespace, name: 'reader' };
  const rules = [{ apiGroups: ['operators.coreos.com'], resources: ['*'], verbs: ['get', 'list'] }];
  await cluster.client.create(ServiceAccount, { metadata });
  await cluster.client.create(Role, { metadata, rules });
  await cluster.client.create(RoleBinding, {
    metadata,
    roleRef: { apiGroup: Role.group, kind: 'Role', name: 'reader' },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  });
  const path = objectPath(ServiceAccount, metadata, 'token');
  const { token } = (await cluster.client.request({ method: 'POST', path, body: { spec: {} } })).status;
  const [admin] = parseDocuments(readFileSync(cluster.started.kubeconfig), 'kubeconfig');
  const config = { ...admin, users: admin.users.map(({ name }) => ({ name, user: { token } })) };
  const kubeconfig = join(folderOf({ config: [config] }), 'config');
  const main = join(import.meta.dirname, '../../main.ts');
  return run([process.execPath, main, ...args, '-n', namespace, '--kubeconfig', kubeconfig]);
}

test('a quota is named by the CSV, the console and `olm status`, until it is lifted', async () => {
  const team = await tenant();
  await noPods(team);
  await team.subscribe('plain');
  const { status } = await saying(team, 'plain', 'exceeded quota');
  expect(status.message).toBe(
    'Deployment plain has 0 of 1 pods available: a ResourceQuota refuses its pods: ' +
      'exceeded quota: none, requested: pods=1, used: pods=0, limited: pods=0',
  );
  await expect
    .poll(() => inConsole(team))
    .toMatchObject({ state: 'Stuck', cause: 'Quota', summary: expect.stringContaining(status.message) });
  await olm.expectIdle();
  await expect(olmAsReader(team, 'status')).rejects.toThrow(/plain: Stuck\n.*exceeded quota: none/);

  await team.remove(ResourceQuota, 'none');
  const done = await team.succeeded('plain.v1.0.0');
  expect(done.status.requirementStatus.map(({ kind }) => kind)).not.toContain('Deployment');
});

test('Pod Security is named, and then the quota that was behind it', async () => {
  const team = await tenant();
  const enforce = (level) =>
    cluster.client.patch(Namespace, { name: team.namespace }, { metadata: { labels: { [ENFORCE]: level } } });
  await enforce('restricted');
  await noPods(team);
  await team.subscribe('plain');
  await saying(team, 'plain', 'violates PodSecurity "restricted:latest"');
  await expect.poll(() => inConsole(team)).toMatchObject({ state: 'Stuck', cause: 'PodSecurity' });
  await enforce(null);
  expect((await saying(team, 'plain', 'exceeded quota')).status.message).not.toContain('PodSecurity');
});

test.each([
  ['ServiceAccount', 'orphan', 'serviceaccount "absent" not found', () => undefined],
  [
    'LimitRange',
    'plain',
    'maximum memory usage per Pod is 1Mi',
    (team) => team.create(LimitRange, 'tiny', { limits: [{ type: 'Pod', max: { memory: '1Mi' } }] }),
  ],
  [
    'Quota',
    'plain',
    'exceeded quota: sets',
    async (team) => {
      await team.create(ResourceQuota, 'sets', { hard: { 'count/replicasets.apps': '0' } });
      await team.until(ResourceQuota, 'sets', ({ status }) => status?.used);
    },
  ],
])('a refusal has the cause %s: %s, %s', async (cause, name, words, prepare) => {
  const team = await tenant();
  await prepare(team);
  await team.subscribe(name);
  await saying(team, name, words);
  await expect.poll(() => inConsole(team)).toMatchObject({ state: 'Stuck', cause });
});

test("the CSV follows its pod's trouble as it comes and goes, and retries write nothing", async () => {
  const team = await tenant();
  await team.subscribe('slow');
  const pods = () => cluster.client.list(Pod, { namespace: team.namespace });
  await expect.poll(async () => (await pods())[0]?.status.phase).toBe('Running');
  const [{ metadata, status: running }] = await pods();
  const report = (status) => cluster.client.patch(Pod, metadata, { status }, { subresource: 'status' });
  const container = (fields) => [{ ...running.containerStatuses[0], ...fields }];
  const waiting = (reason, message) => ({ state: { waiting: { reason, message } } });
  const expectUnchanged = async (csv) => {
    await olm.expectIdle();
    expect((await team.get(ClusterServiceVersion, 'slow.v1.0.0')).status).toEqual(csv.status);
  };

  const unplaced = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: '1 Insufficient cpu.' };
  await report({ conditions: [unplaced] });
  await saying(team, 'slow', 'a pod cannot be scheduled: 1 Insufficient cpu.');

  const setup = (fields) => ({ conditions: [], initContainerStatuses: container({ name: 'setup', ...fields }) });
  await report(setup(waiting('ErrImagePull', 'not found')));
  const pulling = await saying(team, 'slow', 'init container setup cannot pull image localhost/setup:1: not found');
  await report(setup(waiting('ImagePullBackOff', 'Back-off pulling image "localhost/setup:1"')));
  await expectUnchanged(pulling);

  const crashed = (restartCount, fields) => ({
    initContainerStatuses: [],
    containerStatuses: container({
      restartCount,
      lastState: { terminated: { exitCode: 3, reason: 'Error', message: `12:0${restartCount} no licence` } },
      ...fields,
    }),
  });
  await report(crashed(1, waiting('CrashLoopBackOff', 'back-off 10s restarting failed container')));
  const crashing = await saying(team, 'slow', 'container manager keeps crashing (exit code 3): 12:01 no licence');
  expect(await inConsole(team)).toMatchObject({ state: 'Stuck', cause: 'Crash' });
  for (const fields of [{}, waiting('CrashLoopBackOff', 'back-off 20s restarting failed container')]) {
    await report(crashed(2, fields));
    await expectUnchanged(crashing);
  }

  await cluster.client.delete(Pod, metadata);
  await team.until(ClusterServiceVersion, 'slow.v1.0.0', ({ status }) => status.message.endsWith('pods available'));
  expect(await inConsole(team)).toMatchObject({ state: 'Progressing', cause: undefined });
});

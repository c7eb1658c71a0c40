// Real git and krew, through the Service, against two real pods.
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { contextOf } from '@ballast/cluster';
import { findCondition, isPodReady } from '@ballast/framework';
import { ClusterRoleBinding, Pod, Secret, Service } from '@ballast/framework/kinds';
import { createLayer } from '@ballast/oci';
import { describeUnless, krewClient, program, run, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { CliManager, Plugin } from './kinds.fixture.ts';
import { ROOT } from './machine.fixture.ts';
import { runOperatorPod } from './operator-pod.fixture.ts';

const POLL_OPTIONS = { timeout: 120_000, interval: 250 };
const namespace = 'openshift-cli-manager-operator';
const [manager, operand] = [
  { namespace, name: 'cluster' },
  { namespace, name: 'openshift-cli-manager' },
];

test.each(['operator', 'start'])('only the testing build of `%s` takes --serve-artifacts-in-http', async (command) => {
  const attempt = (file, ...args) => run([process.execPath, join(ROOT, 'dist', file), command, ...args]).catch(String);
  const flags = ['--serve-artifacts-in-http', '--kubeconfig', join(ROOT, 'no-such-file')];
  expect(await attempt('cli-manager.js', ...flags)).toContain("unknown option '--serve-artifacts-in-http'");
  expect(await attempt('testing/cli-manager.js', ...flags)).toMatch(/cli-manager: .*no-such-file/);
  expect(await attempt('testing/cli-manager.js', '--help')).not.toContain('serve-artifacts');
});

describeUnless(whyNoRealPods(), 'the CLI Manager in pods', () => {
  const cluster = useRealCluster();
  const servers = () => cluster.client.list(Pod, { namespace, selector: { matchLabels: { app: operand.name } } });
  const onNode = (argv, env) => run(cluster.started.onNode(argv), { env });

  async function krewUser(name, index) {
    const { env } = await krewClient(join(cluster.started.folder, name));
    const kubectl = async (...args) =>
      onNode([await program('kubectl'), ...args], { ...env, PATH: env.PATH + delimiter + process.env.PATH });
    await kubectl('krew', 'index', 'add', 'default', index);
    return kubectl;
  }

  test('krew adds, searches, installs and upgrades, and no install fails while pods roll and the plugin changes', async () => {
    const { client } = cluster;
    const { push } = await runOperatorPod(cluster, 'cli-manager');
    await client.create(CliManager, { metadata: manager, spec: {} });
    await expect.poll(async () => (await client.get(CliManager, manager)).status?.readyReplicas, POLL_OPTIONS).toBe(2);
    const url = `http://${(await client.get(Service, operand)).spec.clusterIP}:9449`;
    await client.patch(CliManager, manager, {
      spec: { externalURL: url, registries: { secretNamespaces: ['default'] } },
    });
    const login = { namespace: 'default', name: 'login' };
    await client.create(Secret, {
      metadata: login,
      type: 'kubernetes.io/dockercfg',
      stringData: { '.dockercfg': '{}' },
    });

    async function publish(minor) {
      const content = `#!/bin/sh\necho ${minor}\nexit\n${randomBytes(2 ** 21).toString('base64')}`;
      // The tag moves, which is the hard case for two replicas.
      await push('tools/hello:latest', { layers: [await createLayer([{ path: 'hello', content }])] });
      const image = `${cluster.started.registry.pullAddress}/tools/hello:latest`;
      const platforms = ['linux/amd64', 'linux/arm64'].map((platform) => ({
        platform,
        image,
        imagePullSecret: 'default/login',
        files: [{ from: '/hello' }],
      }));
      const spec = { shortDescription: 'Says a number', version: `v1.${minor}.0`, platforms };
      const { metadata } = await client.apply(Plugin, { metadata: { name: 'hello' }, spec }, { fieldManager: 'test' });
      await expect
        .poll(async () => findCondition(await client.get(Plugin, metadata), 'PluginInstalled'), POLL_OPTIONS)
        .toMatchObject({ status: 'True', observedGeneration: metadata.generation });
    }
    await publish(0);
    const kubectl = await krewUser('steady', `${url}/cli-manager`);
    expect(await kubectl('krew', 'search', 'hello')).toContain('Says a number');
    await kubectl('krew', 'install', 'hello');
    expect(await kubectl('hello')).toBe('0\n');

    const loop = { isRunning: true, installs: 0, failures: [], seen: new Set() };
    const looping = ['first', 'second'].map(async (name) => {
      const user = await krewUser(name, `${url}/cli-manager`);
      for (; loop.isRunning; loop.installs++) {
        await user('krew', 'install', 'hello')
          .then(async () => loop.seen.add(await user('hello')) && user('krew', 'uninstall', 'hello'))
          .catch((error) => loop.failures.push(`${new Date().toISOString()} ${error}`));
      }
    });
    const old = (await servers()).map(({ metadata }) => metadata.name);
    let minor = 0;
    try {
      await client.patch(CliManager, manager, { spec: { logLevel: 'Debug' } });
      const hasRolled = (pods) =>
        pods.length === 2 && pods.every((pod) => isPodReady(pod) && !old.includes(pod.metadata.name));
      while (minor < 3 || !hasRolled(await servers())) await publish(++minor);
      await expect.poll(() => loop.seen, POLL_OPTIONS).toContain(`${minor}\n`);
    } finally {
      loop.isRunning = false;
      await Promise.all(looping);
    }
    console.log(`${loop.installs} installs across a rolling restart and ${minor} updates`);
    expect([loop.failures, loop.installs > 20]).toEqual([[], true]);
    await kubectl('krew', 'upgrade');
    expect(await kubectl('hello')).toBe(`${minor}\n`);

    const [ca, host] = [join(cluster.started.folder, 'metrics-ca.crt'), `${operand.name}-metrics.${namespace}.svc`];
    await writeFile(
      ca,
      atob((await client.get(Secret, { namespace, name: `${operand.name}-serving-cert` })).data['ca.crt']),
    );
    const scraper = { namespace, name: 'default' };
    await client.create(ClusterRoleBinding, {
      metadata: { name: 'scraper' },
      subjects: [{ kind: 'ServiceAccount', ...scraper }],
      roleRef: { apiGroup: ClusterRoleBinding.group, kind: 'ClusterRole', name: `${namespace}-metrics-reader` },
    });
    const { token } = (await contextOf(client, scraper)).user;
    for (const { status } of await servers()) {
      const scrape = [
        'curl',
        '-sS',
        '--noproxy',
        '*',
        '--cacert',
        ca,
        '--resolve',
        `${host}:60000:${status.podIP}`,
        `https://${host}:60000/metrics`,
      ];
      expect(await onNode(scrape)).toMatch(/^Unauthorized/);
      expect(await onNode([...scrape, '-H', `Authorization: Bearer ${token}`])).toMatch(
        /^cli_manager_git_api_requests_total{name="\/cli-manager\/info\/refs"} [1-9]/m,
      );
    }

    // The server loses its right to the Secret, and every pod is replaced.
    const last = (await servers()).map(({ metadata }) => metadata.name);
    await client.patch(CliManager, manager, { spec: { logLevel: 'Normal', registries: null } });
    const areReplaced = async () =>
      (await servers()).map((pod) => isPodReady(pod) && !last.includes(pod.metadata.name));
    await expect.poll(areReplaced, POLL_OPTIONS).toEqual([true, true]);
    await kubectl('krew', 'uninstall', 'hello');
    await kubectl('krew', 'install', 'hello');
    expect(await kubectl('hello')).toBe(`${minor}\n`);
    expect(findCondition(await client.get(Plugin, { name: 'hello' }), 'Warning').reason).toBe('SecretNotAllowed');

    await client.delete(Plugin, { name: 'hello' });
    await expect.poll(() => kubectl('krew', 'update').then(() => kubectl('krew', 'search'))).not.toContain('hello');
  });
});

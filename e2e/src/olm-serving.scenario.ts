import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { catalogImage } from '@ballast/devkit';
import { isPodReady, reachPod } from '@ballast/framework';
import { ConfigMap, Pod, RoleBinding } from '@ballast/framework/kinds';
import { createLayer } from '@ballast/oci';
import { CatalogSource, ClusterServiceVersion } from '@ballast/olm-api';
import { describeUnless, program, run, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, scratchFolder } from './machine.fixture.ts';
import { runOperatorPod } from './operator-pod.fixture.ts';

const PATIENCE = { timeout: 120_000, interval: 500 };
const ICON = '<svg xmlns="http://www.w3.org/2000/svg"/>';

function bundleOf(version, image) {
  const labels = { app: 'server' };
  const readinessProbe = { tcpSocket: { port: 9443 }, periodSeconds: 1 };
  const container = {
    name: 'server',
    image,
    command: ['node', '/server.mjs'],
    env: [{ name: 'VERSION', value: version }],
    readinessProbe,
  };
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  const hook = {
    type: 'ValidatingAdmissionWebhook',
    generateName: 'names.example.com',
    deploymentName: 'server',
    containerPort: 9443,
  };
  const spec = {
    displayName: 'Server',
    version,
    icon: [{ base64data: btoa(ICON), mediatype: 'image/svg+xml' }],
    installModes: [{ type: 'OwnNamespace', supported: true }],
    webhookdefinitions: [{ ...hook, rules, admissionReviewVersions: ['v1'], sideEffects: 'None' }],
    apiservicedefinitions: {
      owned: [
        {
          name: 'things',
          group: 'api.example.com',
          version: 'v1',
          kind: 'Thing',
          deploymentName: 'server',
          containerPort: 8443,
        },
      ],
    },
    install: {
      strategy: 'deployment',
      spec: {
        deployments: [
          {
            name: 'server',
            spec: {
              selector: { matchLabels: labels },
              template: { metadata: { labels }, spec: { containers: [container] } },
            },
          },
        ],
      },
    },
  };
  const csv = {
    apiVersion: ClusterServiceVersion.apiVersion,
    kind: ClusterServiceVersion.kind,
    metadata: { name: `server.v${version}` },
    spec,
  };
  const properties = [
    { type: 'olm.package', value: { packageName: 'server', version } },
    { type: 'olm.bundle.object', value: { data: btoa(JSON.stringify(csv)) } },
  ];
  return { schema: 'olm.bundle', package: 'server', name: csv.metadata.name, properties };
}

describeUnless(whyNoRealPods(), 'OLM in a pod, whose certificates last a minute', () => {
  const cluster = useRealCluster();
  const tool = async (command, args) => run([...command, ...args], { env: { KUBECONFIG: cluster.started.kubeconfig } });
  const kubectl = async (...args) => tool([await program('kubectl')], args);
  const olm = (...args) => tool([process.execPath, join(ROOT, 'dist/olm.js')], [...args, '-n', 'team']);

  beforeAll(async () => {
    const { base, push } = await runOperatorPod(cluster, 'olm', { OLM_CERTIFICATE_LIFETIME: '1m' });
    const layer = await createLayer([
      { path: 'server.mjs', content: readFileSync(join(import.meta.dirname, 'extension-server.fixture.ts')) },
    ]);
    const image = await push('team/server:1', { base, layers: [layer], config: {} });
    const entries = [{ name: 'server.v1.0.0' }, { name: 'server.v2.0.0', replaces: 'server.v1.0.0' }];
    const objects = [
      { schema: 'olm.package', name: 'server', defaultChannel: 'stable' },
      { schema: 'olm.channel', package: 'server', name: 'stable', entries },
    ];
    await push('team/catalog:1', await catalogImage([...objects, bundleOf('1.0.0', image), bundleOf('2.0.0', image)]));
    const spec = {
      sourceType: 'grpc',
      image: `${cluster.started.registry.pullAddress}/team/catalog:1`,
      displayName: 'Ours',
    };
    await cluster.client.create(CatalogSource, { metadata: { namespace: 'olm', name: 'main' }, spec });
  });

  test('serves PackageManifests to those who may read them', async () => {
    const list = (...args) => kubectl('get', 'packagemanifests', '--cache-dir=', ...args).catch(String);
    await expect.poll(() => list(), PATIENCE).toMatch(/NAME +CATALOG +AGE\nserver +Ours/);
    expect(await list('server', '-o', 'jsonpath={.status.channels[0].currentCSVDesc.version}')).toBe('2.0.0');
    expect(
      await kubectl(
        'get',
        '--raw',
        '/apis/packages.operators.coreos.com/v1/namespaces/default/packagemanifests/server/icon',
      ),
    ).toBe(ICON);
    expect(await list('--as', 'visitor')).toContain('Forbidden');
    const roleRef = { apiGroup: RoleBinding.group, kind: 'ClusterRole', name: 'view' };
    await cluster.client.create(RoleBinding, {
      metadata: { namespace: 'default', name: 'visitor' },
      roleRef,
      subjects: [
        { kind: 'User', name: 'visitor' },
        { kind: 'ServiceAccount', namespace: 'olm', name: 'olm' },
      ],
    });
    await expect.poll(() => list('--as', 'visitor', '-l', 'catalog=main'), PATIENCE).toContain('server');
  });

  test('the standby serves them too, and checks the caller', async () => {
    const { client } = cluster;
    const replicas = async () =>
      (await client.list(Pod, { namespace: 'olm', selector: { matchLabels: { name: 'olm' } } })).filter(isPodReady);
    await expect.poll(replicas, PATIENCE).toHaveLength(2);
    const ca = join(scratchFolder(), 'ca.crt');
    const ask = async (port, account, ...args) => {
      const token = (await kubectl('create', 'token', account, '-n', 'olm')).trim();
      const bundle = ['get', 'apiservice/v1.packages.operators.coreos.com', '-o', 'jsonpath={.spec.caBundle}'];
      writeFileSync(ca, atob(await kubectl(...bundle)));
      const server = [`--server=https://127.0.0.1:${port}`, '--tls-server-name=olm-packages.olm.svc'];
      const login = ['--kubeconfig=/dev/null', `--certificate-authority=${ca}`, `--token=${token}`];
      const path = `/apis/packages.operators.coreos.com/v1/namespaces/default/packagemanifests/${args.join('/')}`;
      return kubectl(...server, ...login, 'get', '--raw', path).catch(String);
    };
    for (const pod of await replicas()) {
      const { port, close } = await reachPod(client, pod, 5443);
      expect(await ask(port, 'olm', 'server', 'icon')).toBe(ICON);
      expect(await ask(port, 'olm', 'missing')).toContain('NotFound');
      expect(await ask(port, 'default', 'server')).toContain('Forbidden');
      close();
    }
  });

  test("an operator's API and webhook fail no call across an upgrade and a rotation, and go with it", async () => {
    const { client } = cluster;
    expect(await olm('install', 'server', '--manual', '--starting-csv', 'server.v1.0.0')).toContain(
      'awaits `olm approve server -n team`',
    );
    expect(await olm('approve', 'server')).toContain('for server.v2.0.0, awaits');
    expect(await kubectl('get', 'things', '--cache-dir=')).toContain('served-by-1.0.0');
    const create = (name) => client.create(ConfigMap, { metadata: { namespace: 'team', name } }, { dryRun: true });
    await expect(create('bad')).rejects.toThrow('no bad names');

    const get = (path) => client.request({ method: 'GET', path, attempts: 1 });
    const [failures, calls] = [[], { made: 0, goOn: true }];
    const calling = (async () => {
      for (; calls.goOn; calls.made++) {
        const round = [
          create('good'),
          get('/apis/api.example.com/v1/things'),
          get('/apis/packages.operators.coreos.com/v1/packagemanifests'),
        ];
        await Promise.all(round).catch((error) => failures.push(`${new Date().toISOString()} ${error}`));
      }
    })();
    expect(await olm('approve', 'server')).toContain('server.v2.0.0 is running');
    const hasRotated = async () => {
      const { status } = await client.get(ClusterServiceVersion, { namespace: 'team', name: 'server.v2.0.0' });
      const rotated =
        status.phase === 'Succeeded' && status.conditions.some(({ reason }) => reason === 'NeedsCertRotation');
      return rotated && (await client.list(Pod, { namespace: 'team' })).length === 1;
    };
    await expect
      .poll(hasRotated, PATIENCE)
      .toBe(true)
      .finally(() => (calls.goOn = false));
    await calling;
    console.log(`${calls.made} rounds of three calls`);
    expect([failures.slice(0, 5), calls.made > 100]).toEqual([[], true]);
    expect(await kubectl('get', 'things')).toContain('served-by-2.0.0');

    expect(await olm('uninstall', 'server')).toContain('Uninstalled server');
    await expect.poll(() => create('bad').catch(String)).toMatchObject({ kind: 'ConfigMap' });
    await kubectl('delete', 'namespace', 'team', '--timeout=90s');
  });
});

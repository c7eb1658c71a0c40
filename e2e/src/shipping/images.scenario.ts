// The images on a real Docker engine, against a real API server, with the rights that each operator ships with.
import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { contextOf, copyOf, librariesOf, nodeImage, saveKubeconfig } from '@ballast/cluster';
import { manifestsOf, readProgram } from '@ballast/devkit';
import { IMAGE_NODE_FLAGS } from '@ballast/framework';
import { Lease } from '@ballast/framework/kinds';
import { loadLayer, saveLayer } from '@ballast/oci';
import { describeUnless, useControlPlane, whyNoRealPods } from '@ballast/testkit';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startDockerEngine } from '../docker-engine.fixture.ts';
import { BALLAST, ROOT } from '../machine.fixture.ts';
import { relay } from './relay.fixture.ts';
import { APPS } from './site.fixture.ts';

const RELAY_PORT = 6443;

describeUnless(whyNoRealPods(), 'the images', () => {
  const [cluster, stack] = [useControlPlane(), new AsyncDisposableStack()];
  let engine, bases;

  beforeAll(async () => {
    engine = await startDockerEngine(stack);
    Object.assign(process.env, engine.env);
    const layer = join(engine.folder, 'distroless.tar');
    await saveLayer(
      [await copyOf(process.execPath, 'nodejs/bin/node'), ...(await librariesOf([process.execPath]))],
      layer,
    );
    const config = { Entrypoint: ['/nodejs/bin/node'], Env: ['PATH=/usr/local/bin:/usr/bin:/bin'] };
    bases = {
      slim: await engine.offer('node:slim', await nodeImage()),
      distroless: await engine.offer('node:distroless', { layers: [await loadLayer(layer)], config }),
    };
    const { port } = new URL(cluster.client.connection.context.cluster.server);
    const inside = { port: RELAY_PORT, enter: (argv) => engine.sandbox.enter(argv) };
    await relay(stack, join(engine.folder, 'api.sock'), inside, { port: Number(port) });
  });
  afterAll(() => stack.disposeAsync());

  const builders = {
    '`ballast image`': (app, tag) => engine.inside(...BALLAST, 'image', app, '--tag', tag, '--base-image', bases.slim),
    '`ballast image` on a base with only Node': (app, tag) =>
      engine.inside(...BALLAST, 'image', app, '--tag', tag, '--base-image', bases.distroless),
    'its Dockerfile': (app, tag) =>
      engine.inside(
        'docker',
        'build',
        '--network=none',
        `--build-arg=BASE=${bases.slim}`,
        '-t',
        tag,
        '-f',
        join(ROOT, 'apps', app, 'Dockerfile'),
        ROOT,
      ),
  };
  const cases = Object.keys(APPS).flatMap((app) => Object.keys(builders).map((way, index) => [app, way, index]));

  it.each(cases)('%s, from %s, starts on a read-only root and stops cleanly on SIGTERM', async (app, way, index) => {
    const tag = bases.slim.replace('node:slim', `${app}:${index}`);
    await builders[way](app, tag);
    const { definition } = await readProgram(join(ROOT, 'dist', `${app}.js`));
    await cluster.apply(
      ...definition.crds,
      ...manifestsOf(definition, tag).filter(({ kind }) => kind !== 'Deployment'),
    );
    const context = await contextOf(cluster.client, definition);
    const server = `https://127.0.0.1:${RELAY_PORT}`;
    const source = await saveKubeconfig(engine.folder, { ...context, cluster: { ...context.cluster, server } });
    await chmod(source, 0o644);

    const { GenericContainer, Wait } = await import('testcontainers');
    class ReadOnlyContainer extends GenericContainer {
      constructor(image) {
        super(image);
        this.hostConfig.ReadonlyRootfs = true;
      }
    }
    const container = await new ReadOnlyContainer(tag)
      .withCommand([...definition.args, '--leader-elect'])
      .withEnvironment({
        KUBECONFIG: '/kubeconfig',
        WATCH_NAMESPACE: definition.watches === 'own' ? definition.namespace : '',
        ...Object.fromEntries(definition.imageEnv.map((name) => [name, tag])),
      })
      .withBindMounts([{ source, target: '/kubeconfig', mode: 'ro' }])
      .withTmpFs({ '/tmp': 'rw' })
      .withDroppedCapabilities('ALL')
      .withNetworkMode('host')
      .withWaitStrategy(Wait.forLogMessage('"Started"'))
      .start();
    const id = container.getId();
    onTestFinished(() => engine.inside('docker', 'rm', '--force', id));
    const holder = async () =>
      (await cluster.client.get(Lease, { namespace: definition.namespace, name: definition.leaseName }))?.spec
        .holderIdentity;
    await expect.poll(holder).toBeTruthy();
    const started =
      "const read = (file) => require('fs').readFileSync('/proc/1/' + file, 'utf8'); read('cmdline') + read('environ')";
    const node = way.includes('only Node') ? '/nodejs/bin/node' : 'node';
    const { output } = await container.exec([node, '-p', started]);
    for (const flag of IMAGE_NODE_FLAGS) expect(output).toContain(flag);
    await container.stop({ timeout: 20_000, remove: false });
    expect(
      await engine.inside(
        'docker',
        'inspect',
        '-f',
        '{{.State.ExitCode}} {{.Config.User}} {{.HostConfig.ReadonlyRootfs}}',
        id,
      ),
    ).toBe('0 1001 true');
    expect(await holder()).toBeFalsy();
  });
});

// One node beside a real API server whose pods are simulated: in a container, or as a fake.
import { connect, createServer } from 'node:net';
import { opensearchImage, saveKubeconfig } from '@ballast/cluster';
import { listen, waitFor } from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { freePort, OperatorProcess, useControlPlane } from '@ballast/testkit';
import { afterAll, beforeAll } from 'vitest';
import { startDockerEngine } from '../docker-engine.fixture.ts';
import { installOperator, OPERATOR } from './install.ts';
import { policyPlugin } from './policy-plugin.fixture.ts';
import { siteOf } from './site.fixture.ts';
import { SECURED, SMALL } from './specs.ts';
import { declareAt, FakeOpenSearch } from './fake-opensearch.ts';

/** Such as `opensearchproject/opensearch:2.19.1`, which the machine's own Docker then runs. */
export const OFFICIAL_IMAGE = process.env.BALLAST_OPENSEARCH_IMAGE;
const CONFIG = '/usr/share/opensearch/config';

export function useSingleNode({ fake = false } = {}) {
  const [cluster, stack, site] = [useControlPlane(), new AsyncDisposableStack(), {}];
  beforeAll(async () => {
    const context = await installOperator(cluster.started);
    let operator;
    const metrics = `127.0.0.1:${await freePort()}`;
    /** Returns when a new operator has looked at every object. */
    const restartOperator = async () => {
      await operator?.stop();
      const kubeconfig = await saveKubeconfig(cluster.started.folder, context);
      operator = stack.adopt(
        new OperatorProcess([...OPERATOR, `--metrics-bind-address=${metrics}`, '--log-level=debug'], kubeconfig),
        (one) => one.stop(),
      );
      await waitFor('the operator to settle', async () => {
        const page = await (await fetch(`http://${metrics}/metrics`)).text();
        return (
          /^workqueue_depth/m.test(page) && !/^(workqueue_depth|controller_runtime_active_workers)\S* [1-9]/m.test(page)
        );
      });
    };
    Object.assign(site, siteOf(cluster.client, await cluster.namespace()), {
      restartOperator,
      logs: () => operator.logs,
    });
    stack.defer(() => site.search.close());
    await restartOperator();
    const port = await (fake ? startFake(site, stack) : startContainer(site, stack));
    site.search.addressOf = () => Promise.resolve({ host: '127.0.0.1', port });
    await site.operations.ready();
  });
  afterAll(() => stack.disposeAsync());
  return site;
}

async function startFake(site, stack) {
  site.fake = stack.adopt(new FakeOpenSearch(['search-nodes-0'], policyPlugin()), (one) => one.close());
  const port = await site.fake.listen();
  await declareAt(site.client, site.ref, port);
  return port;
}

/** The container gets the files that the operator made for the pod. The spec needs its port first, so a relay has that. */
async function startContainer(site, stack) {
  const target = {};
  const relay = createServer((socket) => {
    const upstream = target.port ? connect(target) : socket.destroy();
    for (const end of [socket, upstream])
      end.on('error', () => end.destroy()).on('close', () => [socket, upstream].forEach((one) => one.destroy()));
    if (target.port) socket.pipe(upstream).pipe(socket);
  });
  stack.defer(() => void relay.close());
  const port = await listen(relay, { host: '127.0.0.1', port: 0 });
  await declareAt(site.client, site.ref, port, { security: SECURED });
  const { data } = await waitFor('the settings', () => site.get(ConfigMap, 'search-config'));
  const files = [{ target: `${CONFIG}/opensearch.yml`, content: data['opensearch.yml'] }];
  for (const [name, folder] of [
    ['transport-cert', 'tls-transport'],
    ['http-cert', 'tls-http'],
    ['security-config-generated', 'opensearch-security'],
  ])
    for (const [file, text] of Object.entries((await site.get(Secret, `search-${name}`)).data))
      files.push({ target: `${CONFIG}/${folder}/${file}`, content: atob(text) });

  const engine = OFFICIAL_IMAGE ? undefined : await startDockerEngine(stack);
  Object.assign(process.env, engine?.env);
  const image =
    OFFICIAL_IMAGE ??
    (await engine.offer('opensearch:secured', await opensearchImage('2.19.1', ['opensearch-security'])));
  const { GenericContainer, Wait } = await import('testcontainers');
  const settings = { 'node.name': 'search-nodes-0', 'discovery.type': 'single-node', 'network.host': '0.0.0.0' };
  const container = await new GenericContainer(image)
    .withEnvironment({ ...settings, OPENSEARCH_JAVA_OPTS: SMALL.jvm, DISABLE_INSTALL_DEMO_CONFIG: 'true' })
    .withCopyContentToContainer(files)
    .withExposedPorts(9200)
    .withWaitStrategy(Wait.forLogMessage(/\] started/))
    .withStartupTimeout(300_000)
    .start();
  stack.defer(() => container.stop());
  const mapped = container.getMappedPort(9200);
  target.host = engine ? '127.0.0.1' : container.getHost();
  target.port = engine ? await engine.sandbox.expose(mapped) : mapped;
  return port;
}

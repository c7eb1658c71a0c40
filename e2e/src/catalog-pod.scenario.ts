import { join } from 'node:path';
import { bundleImage, catalogImage, catalogObjectsOf, operatorImage, readProgram } from '@ballast/devkit';
import { ConfigMap, Deployment, NetworkPolicy } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription } from '@ballast/olm-api';
import { describeUnless, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { ROOT } from './machine.fixture.ts';
import { runOperatorPod } from './operator-pod.fixture.ts';

const PATIENCE = { timeout: 180_000, interval: 250 };

// The node has a mirror for docker.io, and OLM is told of one that has nothing: only the kubelet can pull these images.
describeUnless(whyNoRealPods(), 'images that only the node can pull', () => {
  const cluster = useRealCluster();
  let [olm, widget, base, push] = [];

  beforeAll(async () => {
    const { pullAddress } = cluster.started.registry;
    ({ built: olm, base, push } = await runOperatorPod(cluster, 'olm'));
    widget = await readProgram(join(ROOT, 'dist/examples/widget.js'));
    await push('team/widget:1', await operatorImage(widget, [base]));
    const mirrors = JSON.stringify([
      { source: 'docker.io', mirrors: [`${pullAddress}/nothing`], neverContactSource: true },
    ]);
    await cluster.client.create(ConfigMap, {
      metadata: { namespace: 'olm', name: 'olm-registries' },
      data: { mirrors },
    });
  }, 300_000);

  async function catalogOf(...versions) {
    const objects = [];
    for (const version of versions) {
      const definition = { ...widget.definition, version };
      const bundle = await push(`team/bundle:${version}`, await bundleImage(definition, 'docker.io/team/widget:1'));
      objects.push(catalogObjectsOf(definition, { operator: 'docker.io/team/widget:1', bundle }));
    }
    const entries = objects.map(([, , { name }], index) => ({ name, replaces: objects[index - 1]?.[2].name }));
    return catalogImage([objects[0][0], { ...objects[0][1], entries }, ...objects.map((one) => one[2])]);
  }

  async function subscribed(spec) {
    const { client } = cluster;
    const namespace = await cluster.namespace({ 'pod-security.kubernetes.io/enforce': 'restricted' });
    const metadata = { namespace, name: 'own' };
    await client.create(OperatorGroup, { metadata, spec: { targetNamespaces: [namespace] } });
    await client.create(CatalogSource, { metadata, spec: { sourceType: 'grpc', ...spec } });
    await client.create(Subscription, {
      metadata,
      spec: { name: 'widget-operator', source: 'own', sourceNamespace: namespace },
    });
    const state = async () => ({
      csvs: (await client.list(ClusterServiceVersion, { namespace })).map(
        (csv) => `${csv.spec.version} ${csv.status?.phase}`,
      ),
      deployments: (await client.list(Deployment, { namespace })).length,
      policies: (await client.list(NetworkPolicy, { namespace })).length,
      catalog: (await client.get(CatalogSource, metadata)).status?.message,
      conditions: (await client.get(Subscription, metadata)).status?.conditions?.filter(
        ({ status }) => status === 'True',
      ),
    });
    // The operator's Deployment and the catalog's stay, and the bundle's goes.
    return (version) =>
      expect.poll(state, PATIENCE).toEqual({
        csvs: [`${version} Succeeded`],
        deployments: 2,
        policies: 1,
        conditions: [expect.objectContaining({ type: 'Ready' })],
      });
  }

  test("a catalog and a bundle that hold only data are served by OLM's own server, and a poll upgrades", async () => {
    const image = await push('team/data:latest', await catalogOf('1.0.0'));
    const updateStrategy = { registryPoll: { interval: '10s' } };
    const reaches = await subscribed({
      image,
      updateStrategy,
      grpcPodConfig: { extractContent: { catalogDir: '/configs' } },
    });
    await reaches('1.0.0');
    await push('team/data:latest', await catalogOf('1.0.0', '2.0.0'));
    await reaches('2.0.0');
  });

  test('a catalog that brings its own server is run as it is', async () => {
    const [{ layers }] = await operatorImage(olm, [base]);
    const config = { Entrypoint: ['olm', 'catalog', 'serve', '/configs', '--host', '0.0.0.0'], Cmd: [] };
    const image = await push('team/index:latest', {
      base,
      layers: [...layers, ...(await catalogOf('1.0.0')).layers],
      config,
    });
    await (
      await subscribed({ image })
    )('1.0.0');
  });
});

// No kube-proxy runs here, so a client follows the status to the Service and its endpoint, and dials that port on loopback.
import { hostname } from 'node:os';
import { findCondition, ownerReference } from '@ballast/framework';
import { ConfigMap, EndpointSlice, Pod, Secret, Service } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { CatalogSource } from '@ballast/olm-api';
import { freePort, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { readRegistry } from '../../catalog/sources/read-registry.ts';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { csvOf, packageOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { pushCatalog, tenant } = olmFixture(cluster);
/** From the range for documentation. Nothing is sent to it. */
const POD_IP = '192.0.2.7';
const start = async () => cluster.run(createOlm({ packagePort: await freePort() }));
let olm;

beforeAll(async () => {
  await cluster.authorize(createOlm());
  const metadata = { namespace: 'olm', name: hostname() };
  await cluster.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'olm', name: 'idle' } });
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const containers = [{ name: 'olm', image: 'localhost/olm', securityContext }];
  await cluster.client.create(Pod, { metadata, spec: { nodeName: 'none', serviceAccountName: 'idle', containers } });
  await cluster.client.patch(
    Pod,
    metadata,
    { status: { podIPs: [{ ip: POD_IP }], podIP: POD_IP } },
    { subresource: 'status' },
  );
  olm = await start();
});

const OPEN = { 'ballast.dev/serve': 'true' };

async function ready(team, name, spec, annotations = OPEN) {
  const metadata = { namespace: team.namespace, name, annotations };
  await cluster.client.create(CatalogSource, { metadata, spec: { sourceType: 'grpc', ...spec } });
  onTestFinished(() => team.remove(CatalogSource, name));
  return team.inState(name, 'READY');
}

const imageOf = async (name) => ({ image: await pushCatalog(name, packageOf(name, ['1.0.0'])) });

async function dialled({ status: { registryService, connectionState } }) {
  const { serviceNamespace: namespace, serviceName: name, port } = registryService;
  expect(connectionState.address).toBe(`${name}.${namespace}.svc:${port}`);
  const { spec } = await cluster.client.get(Service, { namespace, name });
  const selector = { matchLabels: { 'kubernetes.io/service-name': name } };
  const slices = await cluster.client.list(EndpointSlice, { namespace, selector });
  expect([spec.selector, spec.ports]).toMatchObject([undefined, [{ name: 'grpc', port: Number(port) }]]);
  expect(slices).toMatchObject([
    { endpoints: [{ addresses: [POD_IP], conditions: { ready: true } }], ports: [{ name: 'grpc' }] },
  ]);
  return `127.0.0.1:${slices[0].ports[0].port}`;
}

async function bundlesAt(source) {
  const read = await readRegistry(await dialled(source), 'test');
  read.connection[Symbol.dispose]();
  using catalog = read.catalog;
  return catalog.available.all.map(({ bundle }) => bundle.name).sort();
}

function putContent({ namespace }, ...versions) {
  const csvs = versions.map((version, n) => csvOf('m', version, n ? { replaces: `m.v${versions[n - 1]}` } : {}));
  const packages = [{ packageName: 'm', channels: [{ name: 'a', currentCSV: csvs.at(-1).metadata.name }] }];
  const data = { clusterServiceVersions: formatDocuments([csvs]), packages: formatDocuments([packages]) };
  return cluster.client.apply(ConfigMap, { metadata: { namespace, name: 'content' }, data }, { fieldManager: 'test' });
}

test("each catalog answers at the original's address with its own content, and then nothing is written", async () => {
  const team = await tenant();
  const [one, two] = [await ready(team, 'one', await imageOf('a')), await ready(team, 'v4.2', await imageOf('b'))];
  expect([one, two].map(({ status }) => status.registryService.serviceName)).toEqual(['one', 'v4-2']);
  expect([await bundlesAt(one), await bundlesAt(two)]).toEqual([['a.v1.0.0'], ['b.v1.0.0']]);
  await olm.expectIdle();
});

test("a tenant's catalog, and one with a pull secret, give out no content until they are annotated", async () => {
  const [team, spec] = [await tenant(), await imageOf('g')];
  const inOlm = async (name, more) => {
    const metadata = { namespace: 'olm', name };
    await cluster.client.create(CatalogSource, { metadata, spec: { sourceType: 'grpc', ...spec, ...more } });
    onTestFinished(() => cluster.client.delete(CatalogSource, metadata));
    await expect.poll(() => cluster.client.get(CatalogSource, metadata)).toHaveProperty('status.registryService.port');
    return cluster.client.get(CatalogSource, metadata);
  };
  await cluster.client.create(Secret, {
    metadata: { namespace: 'olm', name: 'login' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': '{"auths":{}}' },
  });
  expect(await bundlesAt(await inOlm('public'))).toEqual(['g.v1.0.0']);
  const own = await ready(team, 'own', spec, {});
  for (const source of [own, await inOlm('licensed', { secrets: ['login'] })])
    await expect(bundlesAt(source)).rejects.toThrow('annotate its CatalogSource ballast.dev/serve=true');

  await cluster.client.patch(CatalogSource, own.metadata, { metadata: { annotations: OPEN } });
  await expect.poll(() => bundlesAt(own)).toEqual(['g.v1.0.0']);
  await cluster.client.patch(CatalogSource, own.metadata, { metadata: { annotations: null } });
  await expect.poll(() => bundlesAt(own).catch(String)).toContain('this catalog is private');
});

test("after each change of a ConfigMap, both times move, and a catalog that reads this one's address follows", async () => {
  const team = await tenant();
  await putContent(team, '1.0.0');
  let source = await ready(team, 'own', { sourceType: 'configmap', configMap: 'content' });
  const address = await dialled(source);
  const follower = await ready(team, 'follower', { address });
  expect(follower.status).toMatchObject({ registryService: { protocol: 'grpc' }, connectionState: { address } });
  for (const versions of [
    ['1.0.0', '2.0.0'],
    ['1.0.0', '2.0.0', '3.0.0'],
  ]) {
    const before = source.status.configMapReference.lastUpdateTime;
    const { resourceVersion } = (await putContent(team, ...versions)).metadata;
    source = await team.until(
      CatalogSource,
      'own',
      ({ status }) => status.configMapReference.resourceVersion === resourceVersion,
    );
    const times = [before, source.status.configMapReference.lastUpdateTime, source.status.connectionState.lastConnect];
    expect([...new Set(times)].sort()).toEqual(times);
    expect(await bundlesAt(source)).toEqual(versions.map((version) => `m.v${version}`));
  }
  await team.subscribe('m', { source: 'follower', sourceNamespace: team.namespace, startingCSV: 'm.v3.0.0' });
  await team.succeeded('m.v3.0.0');
  expect(await team.names(Service)).toEqual(['own']);
  await olm.expectIdle();
});

test("someone else's Service is left alone, the original's is replaced, and any name works", async () => {
  const [team, spec] = [await tenant(), await imageOf('c')];
  const ports = [{ port: 50051 }];
  const theirs = await team.create(Service, 'taken', { ports, selector: { 'olm.catalogSource': 'taken' } });
  for (const name of ['taken', '4.2', 'x'.repeat(100)])
    expect(await bundlesAt(await ready(team, name, spec))).toEqual(['c.v1.0.0']);
  expect(await team.get(Service, 'taken')).toEqual(theirs);

  const old = await cluster.client.create(CatalogSource, {
    metadata: { namespace: team.namespace, name: 'old', annotations: OPEN },
    spec: { sourceType: 'grpc' },
  });
  const ownerReferences = [ownerReference(old, { controller: false })];
  await cluster.client.create(Service, {
    metadata: { namespace: team.namespace, name: 'old', ownerReferences },
    spec: { ports, selector: { 'olm.catalogSource': 'old' } },
  });
  await team.patch(CatalogSource, 'old', spec);
  const source = await team.inState('old', 'READY');
  expect([source.status.registryService.serviceName, await bundlesAt(source)]).toEqual(['old', ['c.v1.0.0']]);
  await olm.expectIdle();
});

test('a catalog that may have no Service is still ready, says why, and has no address', async () => {
  const team = await tenant();
  const [metadata, hard] = [{ namespace: team.namespace, name: 'none' }, { services: '0' }];
  await cluster.apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard } });
  const path = `/api/v1/namespaces/${team.namespace}/resourcequotas/none/status`;
  const { metadata: stored } = await cluster.client.request({ method: 'GET', path });
  const body = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { ...stored, resourceVersion: undefined },
    status: { hard, used: hard },
  };
  await cluster.client.request({ method: 'PUT', path, body });
  const source = await ready(team, 'own', await imageOf('d'));
  expect(findCondition(source, 'NotServed').message).toContain('quota');
  expect([source.status.registryService, source.status.connectionState.address]).toEqual([undefined, undefined]);
});

test('an annotation closes the port and takes the address away, as deleting the catalog does', async () => {
  const [team, spec] = [await tenant(), await imageOf('e')];
  const [closed, deleted] = [await ready(team, 'closed', spec), await ready(team, 'deleted', spec)];
  const addresses = [await dialled(closed), await dialled(deleted)];
  await team.remove(CatalogSource, 'deleted');
  await cluster.client.patch(CatalogSource, closed.metadata, {
    metadata: { annotations: { 'ballast.dev/serve': 'false' } },
  });
  await team.until(CatalogSource, 'closed', ({ status }) => !status.registryService && !status.connectionState.address);
  await expect.poll(async () => [await team.names(Service), await team.names(EndpointSlice)]).toEqual([[], []]);
  for (const address of addresses)
    await expect(readRegistry(address, 'test')).rejects.toThrow('no gRPC server answers');
});

test('the last good content answers, until a new leader that cannot read it withdraws the address', async () => {
  const team = await tenant();
  const kept = await ready(team, 'kept', await imageOf('f'));
  await putContent(team, '1.0.0');
  await ready(team, 'lost', { sourceType: 'configmap', configMap: 'content' });
  await team.remove(ConfigMap, 'content');
  expect(await bundlesAt(await team.inState('lost', 'TRANSIENT_FAILURE'))).toEqual(['m.v1.0.0']);

  await olm.stop();
  olm = await start();
  await team.until(CatalogSource, 'lost', ({ status }) => !status.registryService && !status.connectionState.address);
  await expect.poll(() => bundlesAt(kept)).toEqual(['f.v1.0.0']);
  expect(await team.names(Service)).toEqual(['kept']);
  expect((await team.get(CatalogSource, 'kept')).status).toEqual(kept.status);
});

// OLM runs in a process with a small heap, and a tenant feeds it what is past the limits, by every way in.
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findCondition } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { createLayer, pushImage } from '@ballast/oci';
import { CATALOG_FOLDER_LABEL, CatalogSource, InstallPlan } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { REGISTRY, serviceOf } from '../../catalog/grpc/protocol.ts';
import { HEAP_CAP, textOf, times } from '../../catalog/readers/oversized.fixture.ts';
import { parseSettings } from '../../catalog/sources/settings.ts';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { csvOf, packageOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { hostOf, offer, publish, push, pushCatalog, tenant } = olmFixture(cluster);
const LABELS = { [CATALOG_FOLDER_LABEL]: '/configs' };
const kettle = ['configs/kettle.yaml', formatDocuments(packageOf('kettle', ['1.0.0']))];
let olm;

beforeAll(async () => {
  const { context } = await cluster.authorize(createOlm());
  olm = await cluster.spawn([...HEAP_CAP, join(import.meta.dirname, '../../main.ts'), 'manager'], context);
  await offer(publish('plain', ['1.0.0']));
});

/** What the status of a tenant's new CatalogSource says, once it has been tried. */
async function verdictOn(spec, team) {
  const { create, remove, until } = team ?? (await tenant());
  await create(CatalogSource, 'own', { sourceType: 'grpc', ...spec });
  onTestFinished(() => remove(CatalogSource, 'own'));
  const source = await until(CatalogSource, 'own', ({ status }) => status?.connectionState);
  return source.status.message ?? findCondition(source, 'ContentValid').message;
}

/** A registry server with the package `w`. A Buffer among its bundles is sent as it is. */
async function serverOf(bundles) {
  const [server, service] = [new Server(), serviceOf(REGISTRY, 'api.Registry')];
  const { responseSerialize } = service.ListBundles;
  const raw = {
    ...service.ListBundles,
    responseSerialize: (one) => (Buffer.isBuffer(one) ? one : responseSerialize(one)),
  };
  const stream = (replies) => (call) => {
    for (const reply of replies) call.write(reply);
    call.end();
  };
  server.addService(
    { ...service, ListBundles: raw },
    {
      ListPackages: stream([{ name: 'w' }]),
      GetPackage: (_, reply) =>
        reply(null, { name: 'w', defaultChannelName: 'a', channels: [{ name: 'a', csvName: 'v1' }] }),
      GetBundleForChannel: (_, reply) => reply(null, {}),
      ListBundles: stream(bundles),
    },
  );
  onTestFinished(() => server.forceShutdown());
  return `127.0.0.1:${await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure())}`;
}

const listed = (more) => ({
  packageName: 'w',
  channelName: 'a',
  csvName: 'v1',
  version: '1.0.0',
  bundlePath: 'localhost/w',
  ...more,
});

test.each([
  ['wide.json', '1000000 values'],
  ['alias-text.yaml', '64 MiB'],
])('%s in an image is named, and the rest is served', async (name, limit) => {
  const image = await push(`big:${name}`, [kettle, [`configs/${name}`, textOf(name)]], LABELS);
  expect(await verdictOn({ image })).toMatch(
    new RegExp(`The rest is served. /configs/${name}: .*the limit of ${limit}`),
  );
});

test.each([
  ['a link to a folder', [{ path: 'configs/more', symlink: '/' }], '/configs/more: it is not a regular file'],
  ['no such folder', [{ path: kettle[0].slice(1), content: kettle[1] }], 'it has no folder /configs'],
])('an image with %s is not taken for an empty catalog', async (_, entries, message) => {
  const image = `${await hostOf()}/odd:${entries[0].path.length}`;
  await pushImage(image, { layers: [await createLayer(entries)], config: { Labels: LABELS } });
  expect(await verdictOn({ image })).toContain(message);
});

test('what is left out with a warning is in the status too', async () => {
  const image = await push('hidden:1', [kettle, ['configs/.old.yaml', kettle[1]]], LABELS);
  expect(await verdictOn({ image })).toContain('/configs/.old.yaml: it is left out');
});

test('a ConfigMap is refused by its key', async () => {
  const team = await tenant();
  const data = { packages: '[]', clusterServiceVersions: textOf('alias-text.yaml') };
  await cluster.client.create(ConfigMap, { metadata: { namespace: team.namespace, name: 'map' }, data });
  expect(await verdictOn({ sourceType: 'configmap', configMap: 'map' }, team)).toMatch(
    /ConfigMap map, key clusterServiceVersions: .*the limit of 64 MiB/,
  );
});

test.each([
  // Field 7, `providedApis`, with no content.
  ['a reply of very many fields', () => [Buffer.alloc(40_000_000, '3a00', 'hex')], 'the limit of 50000 fields'],
  ['a wide property', () => [listed({ properties: [{ type: 'x', value: textOf('wide.json') }] })], '1000000 values'],
  ['control characters', () => [listed({ bundlePath: '\u0001'.repeat(40_000_000) })], 'the limit of 64 MiB'],
  [
    'entries that add up',
    () => times(30, (n) => listed({ channelName: `c${n}`, replaces: 'x'.repeat(2 ** 21) })),
    'of memory. Remove one, make this one smaller',
  ],
  ['no bundle of its package', () => [], 'has package w, but lists no bundle of it in channel a'],
])('a server with %s is refused', async (_, bundles, refusal) => {
  expect(await verdictOn({ address: await serverOf(bundles()) })).toContain(refusal);
});

test("a bundle image is refused in its plan's status", async () => {
  const files = [
    ['manifests/csv.yaml', formatDocuments([csvOf('w', '1.0.0')])],
    ['manifests/wide.json', textOf('wide.json')],
  ];
  const [team, image] = [await tenant(), await push('wide-bundle:1', files)];
  await verdictOn(
    {
      image: await pushCatalog(
        'wide-bundles',
        packageOf('w', ['1.0.0'], () => ({ image })),
      ),
    },
    team,
  );
  await team.subscribe('w', { source: 'own', sourceNamespace: team.namespace });
  const plans = async () => JSON.stringify(await cluster.client.list(InstallPlan, { namespace: team.namespace }));
  await expect.poll(plans).toMatch(/manifests\/wide.json: [^"]*the limit of 1000000 values/);
  await team.uninstall('w');
});

test('the settings have limits too', () => {
  expect(() => parseSettings({ mirrors: textOf('alias-values.yaml') })).toThrow(
    /key mirrors: .*the limit of 50000 values/,
  );
});

test('after all that, the same process installs for others, and holds no memory of it', async () => {
  const team = await tenant();
  await team.subscribe('plain');
  await team.succeeded('plain.v1.0.0');
  expect((await olm.memory()).heapUsed).toBeLessThan(128 * 2 ** 20);
});

// What a registry sees of OLM when nothing changes, or when something keeps failing.
import { findCondition } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { createLayer, pushImage } from '@ballast/oci';
import { CATALOG_FOLDER_LABEL, CatalogSource, formatBundle, InstallPlan } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { openCatalog } from '../../cli/location.ts';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { csvOf, packageOf } from '../../testing/samples.fixture.ts';
import { countingFront } from './private-registry.fixture.ts';

const cluster = useControlPlane();
const { hostOf, push, pushCatalog, publish, tenant } = olmFixture(cluster);
const LABELS = { [CATALOG_FOLDER_LABEL]: '/configs' };
let olm;

beforeAll(async () => {
  olm = await cluster.run(createOlm({ olmImage: 'localhost/olm' }));
});

async function teamWith(image, more) {
  const team = await tenant();
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image, ...more });
  onTestFinished(() => team.remove(CatalogSource, 'own'));
  return { ...team, says: (text) => team.until(CatalogSource, 'own', ({ status }) => status?.message?.includes(text)) };
}

/** Subscribes to a package whose one bundle is `image`, and waits for its plan to say `text`. */
async function planSaying(name, image, text) {
  const team = await teamWith(
    await pushCatalog(
      `${name}-catalog`,
      packageOf(name, ['1.0.0'], () => ({ image })),
    ),
  );
  await team.subscribe(name, { source: 'own', sourceNamespace: team.namespace });
  onTestFinished(() => team.uninstall(name));
  const plan = async () => (await cluster.client.list(InstallPlan, { namespace: team.namespace }))[0];
  await expect.poll(async () => (await plan())?.status?.message).toContain(text);
  return team;
}

test('a poll that finds nothing new fetches no manifest', async () => {
  const front = await countingFront(await hostOf());
  await pushCatalog('polled', packageOf('a', ['1.0.0']));
  await teamWith(`${front.host}/polled`, { updateStrategy: { registryPoll: { interval: '1s' } } });
  await expect.poll(() => front.count(/^HEAD/)).toBeGreaterThan(1);
  expect(front.count(/^GET .*manifests/)).toBe(1);
});

test.each([
  ['unparsed', 'configs/a.json', 'no usable package'],
  ['misplaced', 'elsewhere/a.json', 'no folder /configs'],
])('the %s catalog is downloaded once, and a push that mends it is noticed', async (name, path, message) => {
  const front = await countingFront(await hostOf());
  await push(`${name}:latest`, [[path, '{"schema":"olm.package"']], LABELS);
  const team = await teamWith(`${front.host}/${name}`);
  await team.says(message);
  await expect.poll(() => front.count(/^HEAD/)).toBeGreaterThan(1);
  await olm.expectIdle();
  // The manifest, the configuration and the layer.
  expect(front.count(/^GET/)).toBe(3);
  await pushCatalog(name, packageOf('a', ['1.0.0']));
  await team.inState('own', 'READY');
});

test('a catalog whose download failed is downloaded again', async () => {
  const front = await countingFront(await hostOf());
  const layer = await createLayer([{ path: 'configs/a.yaml', content: formatDocuments(packageOf('b', ['1.0.0'])) }]);
  await pushImage(`${await hostOf()}/cut`, { layers: [layer], config: { Labels: LABELS } });
  Object.defineProperty(front, 'refusal', {
    configurable: true,
    get: () => front.requests.at(-1).endsWith(layer.digest) && [404],
  });
  const team = await teamWith(`${front.host}/cut`);
  await team.says('answered 404');
  delete front.refusal;
  await team.inState('own', 'READY');
});

test('a registry that asks for a pause is asked once, and by no pod', async () => {
  const front = await countingFront(await hostOf());
  front.refusal = [429, { 'retry-after': '3600' }];
  const team = await teamWith(`${front.host}/limited`);
  const source = await team.says('answered 429. It is not asked again before');
  expect(findCondition(source, 'Loaded').reason).toBe('RegistryServerError');
  const subscriber = await planSaying('paused', `${front.host}/paused:1`, 'It is not asked again before');
  await olm.expectIdle();
  expect(front.requests).toEqual(['GET /v2/limited/manifests/latest', 'GET /v2/paused/manifests/1']);
  expect([await team.names(Deployment), await subscriber.names(Deployment)]).toEqual([[], []]);
});

const unknown = { apiVersion: 'example.com/v1', kind: 'Unheard', metadata: { name: 'one' } };

test.each([
  ['unreadable', (name) => push(`${name}:1.0.0`, [['manifests/csv.json', '{']]), 'csv.json'],
  ['refused', (name) => publish(name, ['1.0.0'], { others: () => [unknown] }), 'Unheard'],
])('the %s bundle of a failing plan is downloaded once', async (name, make, message) => {
  const front = await countingFront(await hostOf());
  await make(name);
  await planSaying(name, `${front.host}/${name}:1.0.0`, message);
  olm.manager.wakeAll();
  await expect.poll(() => front.count(/^HEAD/)).toBeGreaterThan(0);
  await olm.settled();
  expect(front.count(/^GET/)).toBe(3);
});

test("a bundle's base image does not count against its size", async () => {
  const files = formatBundle({ csv: csvOf('based', '1.0.0'), others: [] }, { packageName: 'based', channel: 'stable' });
  const image = await push('based:1', [...files, ['usr/lib/large', Buffer.alloc(257 * 2 ** 20)], ['a.json', '{}']]);
  using catalog = await openCatalog(image);
  expect([...catalog.packages.keys()]).toEqual(['based']);
  const team = await teamWith(
    await pushCatalog(
      'bases',
      packageOf('based', ['1.0.0'], () => ({ image })),
    ),
  );
  await team.subscribe('based', { source: 'own', sourceNamespace: team.namespace });
  await team.succeeded('based.v1.0.0');
});

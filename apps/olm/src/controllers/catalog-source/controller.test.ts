import { findCondition } from '@ballast/framework';
import { ConfigMap, Deployment, Secret, Service } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { CATALOG_FOLDER_LABEL, CatalogSource, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { proxyTo, useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { objectsOf } from '../../catalog/content/render.ts';
import { serveCatalog } from '../../catalog/grpc/server.ts';
import { SETTINGS } from '../../catalog/sources/settings.ts';
import { openCatalog } from '../../cli/location.ts';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { catalogOf, csvOf, inline, packageOf } from '../../testing/samples.fixture.ts';
import { privateFront, pullSecret } from './private-registry.fixture.ts';

const cluster = useControlPlane();
const { hostOf, push, pushCatalog, publish, tenant } = olmFixture(cluster);
let olm;
let host;

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  host = await hostOf();
  await pushCatalog('main', await publish('plain', ['1.0.0']));
});

/** A tenant with the CatalogSource `own`. It goes with the test, so that an unreadable one is not retried for ever. */
async function teamWith(spec, annotations) {
  const team = await tenant();
  const metadata = { namespace: team.namespace, name: 'own', annotations };
  await cluster.client.create(CatalogSource, { metadata, spec: { sourceType: 'grpc', ...spec } });
  onTestFinished(() => team.remove(CatalogSource, 'own'));
  return {
    ...team,
    follow: (name, more) => team.subscribe(name, { source: 'own', sourceNamespace: team.namespace, ...more }),
    says: (text) => team.until(CatalogSource, 'own', ({ status }) => status?.message?.includes(text)),
  };
}

async function setSettings(data) {
  await cluster.client.apply(ConfigMap, { metadata: SETTINGS, data }, { fieldManager: 'test' });
  onTestFinished(() => cluster.client.delete(ConfigMap, SETTINGS));
}

const everySecond = { updateStrategy: { registryPoll: { interval: '1s' } } };
const inlined = (name, versions) =>
  packageOf(name, versions, (version) => ({ image: '', properties: [inline(csvOf(name, version))] }));

describe('an image', () => {
  test('a poll finds an upgrade, and one that finds nothing writes nothing', async () => {
    const team = await teamWith({
      image: await pushCatalog('polled', await publish('polled-operator', ['1.0.0'])),
      ...everySecond,
    });
    await team.follow('polled-operator');
    await team.succeeded('polled-operator.v1.0.0');
    await pushCatalog('polled', await publish('polled-operator', ['1.0.0', '2.0.0']));
    expect((await team.succeeded('polled-operator.v2.0.0')).spec.replaces).toBe('polled-operator.v1.0.0');
    await olm.expectIdle();
  });

  test('a template follows the version of Kubernetes', async () => {
    const { gitVersion } = await cluster.client.request({ method: 'GET', path: '/version' });
    const image = await push(
      `main:${gitVersion.split('.', 2).join('.')}`,
      [['c/a.yaml', formatDocuments(inlined('a', ['1.0.0']))]],
      { [CATALOG_FOLDER_LABEL]: '/c' },
    );
    const team = await teamWith(
      { image: `${host}/main:old` },
      { 'olm.catalogImageTemplate': `${host}/main:v{kube_major_version}.{kube_minor_version}` },
    );
    const ready = await team.inState('own', 'READY');
    expect([ready.spec.image, findCondition(ready, 'ResolvedImage').reason]).toEqual([image, 'AllTemplatesResolved']);
    await cluster.client.patch(CatalogSource, ready.metadata, {
      metadata: { annotations: { 'olm.catalogImageTemplate': 'a.b/c:{os}' } },
    });
    const kept = await team.until(
      CatalogSource,
      'own',
      (source) => findCondition(source, 'TemplatesHaveResolved').reason === 'UnableToResolve',
    );
    expect(kept.spec.image).toBe(image);
  });

  test('one broken package does not hide the rest, and a wholly broken image does not replace a good one', async () => {
    const labels = { [CATALOG_FOLDER_LABEL]: '/c' };
    const broken = ['c/broken/index.yaml', 'schema: olm.channel\npackage: broken\nentries: ['];
    const image = await push(
      'mixed:latest',
      [broken, ['c/a/index.yaml', formatDocuments([...inlined('a', ['1.0.0']), ...inlined('b', ['1.0.0'])])]],
      labels,
    );
    const team = await teamWith({ image, ...everySecond });
    await Promise.all([team.follow('a'), team.follow('broken')]);
    await team.succeeded('a.v1.0.0');
    expect(findCondition(await team.get(CatalogSource, 'own'), 'ContentValid').message).toContain(
      '/c/broken/index.yaml, line',
    );
    expect((await team.condition('broken', 'ResolutionFailed')).message).toContain('/c/broken/index.yaml, line');

    await push('mixed:latest', [broken], labels);
    await team.says('it has no usable package');
    await team.follow('b');
    await team.succeeded('b.v1.0.0');
    expect((await team.condition('b', 'CatalogSourcesUnhealthy')).message).toContain('last good content');
  });

  test('a bundle of several MiB installs', async () => {
    const others = [1, 2, 3, 4].map((n) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `part-${n}` },
      data: { text: 'x'.repeat(900_000) },
    }));
    const team = await teamWith({
      image: await pushCatalog('large', await publish('large', ['1.0.0'], { others: () => others })),
    });
    await team.follow('large');
    await team.succeeded('large.v1.0.0');
    await team.until(ConfigMap, 'part-4', ({ data }) => data.text.length === 900_000);
  });

  test('the command line reads catalog and bundle images', async () => {
    for (const [image, properties] of [
      [`${host}/main:latest`, 1],
      [`${host}/plain:1.0.0`, 2],
    ]) {
      using catalog = await openCatalog(image);
      expect([...objectsOf(catalog)]).toMatchObject([
        { name: 'plain' },
        { name: 'stable' },
        { image: `${host}/plain:1.0.0`, properties: { length: properties } },
      ]);
    }
  });
});

describe('a private registry', () => {
  test('needs its CA and a pull secret, lends them to no one else, and recovers from an outage with no pod', async () => {
    const front = await privateFront(host);
    await pushCatalog(
      'private',
      packageOf('plain', ['1.0.0'], () => ({ image: `${front.host}/plain:1.0.0` })),
    );
    const spec = { image: `${front.host}/private:latest`, secrets: ['login'], ...everySecond };
    const [team, stranger] = [await teamWith(spec), await teamWith(spec)];
    await team.says('certificate');
    await setSettings({ 'ca-bundle.crt': front.ca });
    await team.says('has no pull secret login');
    await cluster.client.create(Secret, pullSecret(team.namespace, front.host));
    await team.follow('plain');
    await team.succeeded('plain.v1.0.0');
    await stranger.follow('plain');
    await stranger.until(Subscription, 'plain', (one) =>
      findCondition(one, 'ResolutionFailed')?.message.includes('answered 401'),
    );

    front.down = true;
    await team.inState('own', 'TRANSIENT_FAILURE');
    expect(await team.names(Deployment)).toEqual(['plain']);
    front.down = false;
    await team.inState('own', 'READY');
  });

  test('is reached through a proxy', async () => {
    const front = await privateFront(host, ['registry.invalid']);
    const proxy = await proxyTo(front.port);
    await setSettings({ 'ca-bundle.crt': front.ca, proxy: proxy.url });
    const team = await teamWith({ image: 'registry.invalid/main:latest', secrets: ['login'], ...everySecond });
    await cluster.client.create(Secret, pullSecret(team.namespace, 'registry.invalid'));
    await team.inState('own', 'READY');
    expect(proxy.asked).toEqual(new Set(['registry.invalid:443']));
  });

  test('mirrors serve catalogs and bundles', async () => {
    await setSettings({
      mirrors: formatDocuments([
        [{ source: 'localhost:1/team', mirrors: [`${host}/absent`, host], neverContactSource: true }],
      ]),
    });
    await pushCatalog(
      'mirrored',
      packageOf('plain', ['1.0.0'], () => ({ image: 'localhost:1/team/plain:1.0.0' })),
    );
    const team = await teamWith({ image: 'localhost:1/team/mirrored:latest' });
    await team.follow('plain');
    await team.succeeded('plain.v1.0.0');
  });

  test("administrators can limit tenants' hosts, and no pod goes round that", async () => {
    await setSettings({ tenantHosts: '- "*.example.com"' });
    for (const spec of [{ image: `${host}/main:latest` }, { address: host }]) {
      const team = await teamWith(spec);
      await team.says(`may not use ${host}`);
      expect(await team.names(Deployment)).toEqual([]);
    }
  });
});

test('an image that OLM cannot read gets a pod as grpcPodConfig says, which goes when it is no longer needed', async () => {
  const image = await push('sqlite:latest', [['database/index.db', '']], {
    'operators.operatorframework.io.index.database.v1': '/database/index.db',
  });
  const grpcPodConfig = { nodeSelector: { pool: 'system' }, memoryTarget: '64Mi' };
  const team = await teamWith({ image, secrets: ['login'], grpcPodConfig });
  await team.says('it is a SQLite index');
  const [{ spec }] = await cluster.client.list(Deployment, { namespace: team.namespace });
  expect(spec.template.spec).toMatchObject({
    nodeSelector: { pool: 'system' },
    imagePullSecrets: [{ name: 'login' }],
    containers: [{ image, env: [{ name: 'GOMEMLIMIT', value: '67108864B' }] }],
  });
  await team.patch(CatalogSource, 'own', { image: `${host}/main:latest` });
  await team.inState('own', 'READY');
  expect([await team.names(Deployment), await team.names(Service)]).toEqual([[], []]);
});

test.each(['configmap', 'internal'])('a catalog of type %s follows its ConfigMap', async (sourceType) => {
  const team = await teamWith({ sourceType, configMap: 'content' });
  expect((await team.says('no such ConfigMap')).status.reason).toBe('ConfigMapError');
  const write = (
    csvs,
    packages = [{ packageName: 'm', channels: [{ name: 'a', currentCSV: csvs.at(-1).metadata.name }] }],
  ) => {
    const data = { clusterServiceVersions: formatDocuments([csvs]), packages: formatDocuments([packages]) };
    return cluster.client.apply(
      ConfigMap,
      { metadata: { namespace: team.namespace, name: 'content' }, data },
      { fieldManager: 'test' },
    );
  };
  await write([csvOf('m', '1.0.0')]);
  await team.follow('m');
  await team.succeeded('m.v1.0.0');
  const { metadata } = await write([csvOf('m', '1.0.0'), csvOf('m', '2.0.0', { replaces: 'm.v1.0.0' })]);
  await team.succeeded('m.v2.0.0');
  expect((await team.get(CatalogSource, 'own')).status.configMapReference.resourceVersion).toBe(
    metadata.resourceVersion,
  );
});

test('a catalog by address is read again when its server comes back', async () => {
  const first = await serveCatalog(await catalogOf(inlined('g', ['1.0.0'])), '127.0.0.1', 0);
  const team = await teamWith({ address: `127.0.0.1:${first.port}` });
  await team.follow('g');
  await team.succeeded('g.v1.0.0');
  first[Symbol.dispose]();
  await team.says('no gRPC server answers');
  using second = await serveCatalog(await catalogOf(inlined('g', ['1.0.0', '2.0.0'])), '127.0.0.1', first.port);
  await team.succeeded('g.v2.0.0');
  expect((await team.inState('own', 'READY')).status.connectionState.address).toBe(`127.0.0.1:${second.port}`);
});

test.each([
  [{ sourceType: 'git' }, 'Write grpc or configmap'],
  [{}, 'Set spec.image or spec.address'],
])('the spec %j is refused', async (spec, message) => {
  expect((await (await teamWith(spec)).says(message)).status.reason).toBe('SpecInvalidError');
});

test("another namespace's catalog is not visible, nor a global one to a group that excludes them", async () => {
  const [owner, team] = [await teamWith({ image: `${host}/main:latest` }), await tenant()];
  await owner.inState('own', 'READY');
  await cluster.client.create(CatalogSource, {
    metadata: { namespace: 'olm', name: 'main' },
    spec: { sourceType: 'grpc', image: `${host}/main:latest` },
  });
  const annotations = { 'olm.operatorframework.io/exclude-global-namespace-resolution': 'true' };
  await cluster.client.patch(
    OperatorGroup,
    { namespace: team.namespace, name: 'group' },
    { metadata: { annotations } },
  );
  await team.subscribe('plain', { source: 'own', sourceNamespace: owner.namespace }, 'theirs');
  await team.subscribe('plain', {}, 'global');
  for (const name of ['theirs', 'global'])
    expect((await team.condition(name, 'ResolutionFailed')).message).toContain('is not visible here');
  expect(await team.names(InstallPlan)).toEqual([]);
});

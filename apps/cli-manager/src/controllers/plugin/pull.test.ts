import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { ConfigMap, Namespace, Secret } from '@ballast/framework/kinds';
import { createLayer, pullImage, pushImage } from '@ballast/oci';
import { proxyTo, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ImageConfig, ImageDigestMirrorSet, ImageTagMirrorSet } from '../../api/foreign-kinds.ts';
import { TRUSTED_CA } from '../../api/names.ts';
import { looseCrdOf } from '../../operator/operator.fixture.ts';
import { NAMESPACE, pluginFixture, toolImage } from '../../server/plugin.fixture.ts';
import { privateRegistry } from './registries.fixture.ts';

const cluster = useControlPlane();
const fixture = pluginFixture(cluster);
const { create, installed, publish } = fixture;
const LOGIN = { username: 'reader', password: 'secret' };
const failsWith = (name, reason, text) =>
  installed(name).toMatchObject({ status: 'False', reason, message: expect.stringContaining(text) });
const works = (name) => installed(name).toMatchObject({ status: 'True' });
let server;

beforeAll(async () => {
  await cluster.apply(...[ImageConfig, ImageDigestMirrorSet, ImageTagMirrorSet].map(looseCrdOf));
  await cluster.client.create(Namespace, { metadata: { name: 'openshift-config' } });
  // As when it is started by hand, RBAC holds it back from nothing.
  server = await fixture.replica({}, { connection: cluster.client.connection });
});

async function put(kind, object) {
  await cluster.client.apply(kind, object, { fieldManager: 'test' });
  onTestFinished(() => cluster.client.delete(kind, object.metadata));
}

function putLogin(metadata, auths, format = 'dockerconfigjson') {
  const stringData = { [`.${format}`]: JSON.stringify(format === 'dockercfg' ? auths : { auths }) };
  return put(Secret, { metadata: { namespace: NAMESPACE, ...metadata }, type: `kubernetes.io/${format}`, stringData });
}

test.each([
  ['htpasswd', 'dockerconfigjson'],
  ['token', 'dockercfg'],
])('a registry with a %s login needs its CA and a %s Secret', async (login, format) => {
  const { host, ca } = await privateRegistry(cluster, login);
  const entry = { ...fixture.entryOf(login), image: `${host}/tool:one`, imagePullSecret: 'login' };
  await create(login, entry);
  await failsWith(login, 'InvalidField', `Secret ${NAMESPACE}/login does not exist`);
  await putLogin({ name: 'login' }, { [`https://${host}/v1/`]: { ...LOGIN, password: 'wrong' } }, format);
  await failsWith(login, 'ImagePullError', 'certificate');
  await fixture.edit(login, { platforms: [{ ...entry, caBundle: btoa(ca) }] });
  await failsWith(login, 'ImagePullError', 'Check the name of the image, and the login');
  await putLogin({ name: 'login' }, { [host]: LOGIN }, format);
  await works(login);
});

test('a Secret that changes is noticed by a watch, with no retry due', async () => {
  await put(Secret, { metadata: { namespace: NAMESPACE, name: 'opaque' } });
  await create('opaque', { imagePullSecret: 'opaque' });
  await failsWith('opaque', 'InvalidSecretType', 'must have the type');
  const watches = async () =>
    (await cluster.client.request({ method: 'GET', path: '/metrics', accept: 'text/plain' }))
      .split('\n')
      .filter((line) => /^apiserver_longrunning_requests.*resource="secrets",scope="(resource|namespace)"/.test(line))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  await expect.poll(watches).toBe(1);
  await cluster.client.delete(Secret, { namespace: NAMESPACE, name: 'opaque' });
  await putLogin({ name: 'opaque' }, {});
  await works('opaque');
  await expect.poll(watches).toBe(0);
});

test.each([
  ['its namespace', { secretNamespaces: ['default'] }],
  ['the Secret', { pullSecrets: ['default/theirs'] }],
])("another namespace's Secret is refused until %s is listed", async (_, registries) => {
  const { host, ca } = await privateRegistry(cluster, 'htpasswd');
  await putLogin({ namespace: 'default', name: 'theirs' }, { [host]: LOGIN });
  await create('bounded', { image: `${host}/tool:one`, caBundle: btoa(ca), imagePullSecret: 'default/theirs' });
  await failsWith('bounded', 'InvalidField', "Add default to the CliManager's spec.registries.secretNamespaces");
  await fixture.configure({ registries: { secretNamespaces: ['team'], pullSecrets: ['default/other'] } });
  await server.running.expectIdle();
  expect((await fetch(server.download('bounded'))).status).toBe(404);
  await fixture.configure({ registries });
  await works('bounded');
});

test("the cluster's global pull secret and trusted CAs serve a Plugin that names none, once that Secret is listed", async () => {
  const [first, second] = [await privateRegistry(cluster, 'htpasswd'), await privateRegistry(cluster, 'token')];
  await putLogin({ namespace: 'openshift-config', name: 'pull-secret' }, { [first.host]: LOGIN });
  await put(ConfigMap, { metadata: { namespace: 'openshift-config', name: 'cas' }, data: { registry: first.ca } });
  await put(ImageConfig, { metadata: { name: 'cluster' }, spec: { additionalTrustedCA: { name: 'cas' } } });
  await create('global', { image: `${first.host}/tool:one` });
  await failsWith('global', 'ImagePullError', 'add openshift-config/pull-secret to');
  await fixture.configure({ registries: { pullSecrets: ['openshift-config/pull-secret'] } });
  await works('global');

  await putLogin({ name: 'common' }, { [second.host]: LOGIN });
  await fixture.configure({ registries: { pullSecrets: ['common'] } });
  await put(ConfigMap, {
    metadata: { namespace: NAMESPACE, name: TRUSTED_CA.name },
    data: { [TRUSTED_CA.key]: second.ca },
  });
  await publish('common', { image: `${second.host}/tool:one` });
});

test('a credential helper gives the login, and an HTTP proxy the way', async () => {
  const { port, ca } = await privateRegistry(cluster, 'htpasswd');
  const [proxy, folder] = [await proxyTo(port), join(fixture.folder, 'docker')];
  await mkdir(folder);
  await writeFile(join(folder, 'config.json'), JSON.stringify({ credHelpers: { 'registry.localhost': 'test' } }));
  const helper = `#!/bin/sh\n[ "$(cat)" = registry.localhost ] && echo '{"Username":"reader","Secret":"secret"}'\n`;
  await writeFile(join(folder, 'docker-credential-test'), helper, { mode: 0o755 });
  vi.stubEnv('DOCKER_CONFIG', folder).stubEnv('PATH', folder + delimiter + process.env.PATH);
  onTestFinished(() => vi.unstubAllEnvs());
  await publish('helped', { image: 'registry.localhost/tool:one', caBundle: btoa(ca), proxyURL: proxy.url });
  expect([...proxy.asked]).toEqual(['registry.localhost:443']);
});

test('mirrors serve tags and digests, each by its own rules', async () => {
  const source = await fixture.proxy();
  source.intercept = (_, response) => response.writeHead(404).end();
  const rules = (path) => [
    {
      source: `${source.host}/${path}`,
      mirrors: [`${fixture.registry}/tool`],
      mirrorSourcePolicy: 'NeverContactSource',
    },
  ];
  await put(ImageTagMirrorSet, { metadata: { name: 'tags' }, spec: { imageTagMirrors: rules('tagged') } });
  await put(ImageDigestMirrorSet, { metadata: { name: 'digests' }, spec: { imageDigestMirrors: rules('pinned') } });
  await fixture.configure({ registries: { mirrors: [{ ...rules('own')[0], neverContactSource: true }] } });
  await server.running.expectIdle();
  const { digest } = await pullImage(`${fixture.registry}/tool:one`);
  await publish('tagged', { image: `${source.host}/tagged:one` });
  await publish('pinned', { image: `${source.host}/pinned@${digest}` });
  await publish('own', { image: `${source.host}/own:one` });
  // A new replica asks the tag's mirror for the digest.
  const second = await fixture.replica();
  expect(await second.bytes('tagged')).toEqual(await server.bytes('tagged'));
  expect(source.requests).toEqual([]);
  await create('unmirrored', { image: `${source.host}/pinned:one` });
  await failsWith('unmirrored', 'ImagePullError', '404');
});

test('a file that is missing is not looked for again in the same digest, and a moved tag is noticed', async () => {
  const front = await fixture.proxy();
  await pushImage(`${fixture.registry}/tool:late`, { layers: [await createLayer([{ path: 'other', content: '' }])] });
  const first = { platform: 'darwin/amd64', image: `${front.host}/tool:one` };
  await create('late', first, { image: `${front.host}/tool:late` });
  await failsWith('late', 'BinaryNotFound', 'has no file at /bin/tool');
  const count = (part) => front.requests.filter((url) => url.includes(part)).length;
  await expect.poll(() => count('manifests/late')).toBeGreaterThan(2);
  // A configuration and a layer of each image.
  expect(count('/blobs/')).toBe(4);
  await pushImage(`${fixture.registry}/tool:late`, await toolImage('late'));
  await works('late');
});

test('a registry that asks for a pause gets it', async () => {
  const front = await fixture.proxy();
  front.intercept = (_, response) => response.writeHead(429, { 'retry-after': '3600' }).end();
  await create('paused', { image: `${front.host}/tool:one` });
  await failsWith('paused', 'ImagePullError', 'answered 429. It is not asked again before');
  await server.running.expectIdle();
  expect(front.requests).toHaveLength(1);
});

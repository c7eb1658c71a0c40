// The test stands in for the API server's proxy. e2e/src/olm-serving.scenario.ts goes through the real one.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';

import { grantManifests, waitFor } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { issueCertificate } from '@ballast/framework/pki';
import { CatalogSource } from '@ballast/olm-api';
import { foreignAuthority, freePort, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { packageService } from '../controllers/package-service/controller.ts';
import { APIService } from '../model/kinds.ts';
import { createOlm } from '../operator.ts';
import { PACKAGES } from '../packages/manifests.ts';
import { olmFixture } from '../testing/olm.fixture.ts';
import { csvOf, inline, packageOf } from '../testing/samples.fixture.ts';
import { AUTHENTICATION } from './delegated-auth.ts';

const cluster = useControlPlane();
const { offer, publish, pushCatalog, tenant } = olmFixture(cluster);
let [port, ca, team, early] = [];

const described = (name, spec) =>
  packageOf(name, ['1.0.0', '1.10.0'], (version) => ({ properties: [inline(csvOf(name, version, spec))] }));
const certificateOf = (name) =>
  Object.fromEntries(
    [
      ['cert', 'crt'],
      ['key', 'key'],
    ].map(([field, type]) => [field, readFileSync(join(cluster.started.folder, 'pki', `${name}.${type}`))]),
  );

async function get(path, { user = 'reader', via = 'front-proxy', headers, method } = {}) {
  const options = {
    port,
    host: '127.0.0.1',
    servername: 'olm-packages.olm.svc',
    ca,
    agent: false,
    method,
    ...(typeof via === 'string' ? certificateOf(via) : via),
  };
  const [response] = await once(
    request({
      ...options,
      path: `/apis/${PACKAGES.group}/v1${path}`,
      headers: { 'x-remote-user': user, ...headers },
    }).end(),
    'response',
  );
  const body = await text(response);
  return {
    code: response.statusCode,
    type: response.headers['content-type'],
    body: body.startsWith('{') ? JSON.parse(body) : body,
  };
}
const names = async (path) =>
  (await get(path)).body.items?.map(
    ({ metadata }) => `${metadata.namespace}/${metadata.name} ${metadata.labels.catalog}`,
  );

beforeAll(async () => {
  port = await freePort();
  await cluster.run(createOlm({ packagePort: port }));
  team = await tenant();
  await offer(
    described('alpha', { provider: { name: 'Acme' }, icon: [{ base64data: btoa('<html>'), mediatype: 'text/html' }] }),
    publish('bare', ['1.0.0', '1.1.0']),
  );
  const image = await pushCatalog('own', [...described('alpha'), ...described('private')]);
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image, priority: 1 });
  const [role, binding] = grantManifests(
    { name: 'packages' },
    [{ apiGroups: [PACKAGES.group], resources: ['*'], verbs: ['get', 'list'] }],
    { namespace: 'default', name: 'default' },
  );
  // There is no certificate until there is a Service.
  const socket = connect({ port, host: '127.0.0.1', servername: 'olm-packages.olm.svc', rejectUnauthorized: false });
  early = once(socket, 'secureConnect')
    .then(() => socket.getPeerCertificate().subject.CN, String)
    .finally(() => socket.destroy());
  await cluster.apply(
    role,
    { ...binding, subjects: [...binding.subjects, { kind: 'User', name: 'reader' }] },
    packageService,
  );
  ca = atob(
    (await waitFor('the APIService', () => cluster.client.get(APIService, { name: `v1.${PACKAGES.group}` }))).spec
      .caBundle,
  );
  await waitFor('the packages', async () => (await names('/packagemanifests'))?.length === 4);
});

test('a caller that comes before the first certificate waits for it', async () => {
  expect(await early).toBe('olm-packages');
});

test('previews a chosen version, its rights and objects, and the upgrades that follow', async () => {
  const path = '/namespaces/operators/packagemanifests/bare/preview?startingCsv=bare.v1.0.0';
  const { bundles, later } = (await get(path)).body;
  expect(bundles).toMatchObject([
    { name: 'bare.v1.0.0', objects: [{ kind: 'ServiceAccount' }, { kind: 'Deployment' }] },
  ]);
  expect(bundles[0].rights.map(({ what }) => what)).toEqual([
    'configmaps',
    'namespaces',
    'nodes',
    'its own OperatorCondition',
  ]);
  expect(later).toMatchObject([{ name: 'bare.v1.1.0', replaces: 'bare.v1.0.0' }]);
  expect((await get(`${path}&versionRange=1.0.0`)).body.later).toEqual([]);
});

test("a namespace sees its own catalogs' packages and the global ones, and gets the preferred of two", async () => {
  const { namespace } = team;
  expect(await names('/namespaces/default/packagemanifests')).toEqual(['default/alpha main', 'default/bare main']);
  expect(await names(`/namespaces/${namespace}/packagemanifests?fieldSelector=metadata.name%3Dalpha`)).toEqual([
    `${namespace}/alpha own`,
    `${namespace}/alpha main`,
  ]);
  expect((await get(`/namespaces/${namespace}/packagemanifests/alpha`)).body.status.catalogSource).toBe('own');
  expect(await names('/packagemanifests?labelSelector=catalog+in+(main,x),provider!%3DAcme')).toEqual([
    'olm/bare main',
  ]);
  expect((await get('/namespaces/default/packagemanifests/private')).code).toBe(404);
});

test('an item describes its channels, and its icon is never a page', async () => {
  const { body } = await get('/namespaces/default/packagemanifests/alpha');
  expect(body.status.channels[0].currentCSVDesc).not.toHaveProperty('icon');
  expect(body).toMatchObject({
    metadata: { labels: { provider: 'Acme', 'operatorframework.io/os.linux': 'supported' } },
    status: {
      defaultChannel: 'stable',
      channels: [
        {
          currentCSV: 'alpha.v1.10.0',
          currentCSVDesc: { displayName: 'alpha', version: '1.10.0', relatedImages: ['localhost/alpha:1.10.0'] },
          entries: [{ version: '1.10.0' }, { version: '1.0.0' }],
        },
      ],
    },
  });
  expect(await get('/namespaces/default/packagemanifests/alpha/icon')).toEqual({
    code: 200,
    type: 'application/octet-stream',
    body: '<html>',
  });
});

test.each([
  ['a user without the right', { user: 'stranger' }, 403],
  ['a header with no certificate', { via: null }, 401],
  ["a header with a certificate that is not the proxy's", { via: 'admin' }, 401],
  ['a made-up token', { via: null, headers: { authorization: 'Bearer nonsense' } }, 401],
  ['a write', { method: 'DELETE' }, 405],
])('%s is refused', async (_, options, code) => {
  expect((await get('/packagemanifests', options)).code).toBe(code);
});

test('a token is reviewed, and what cannot be served is said', async () => {
  const { token } = (
    await cluster.client.request({
      method: 'POST',
      path: '/api/v1/namespaces/default/serviceaccounts/default/token',
      body: { spec: {} },
    })
  ).status;
  expect((await get('/packagemanifests', { via: null, headers: { authorization: `Bearer ${token}` } })).code).toBe(200);
  const codes = ['?watch=true', '?fieldSelector=spec.x%3D1', '?labelSelector=a+b'].map(
    async (query) => (await get(`/packagemanifests${query}`)).code,
  );
  expect(await Promise.all(codes)).toEqual([405, 400, 400]);
});

test("the API server's CA may be an intermediate", async () => {
  const root = await foreignAuthority('/CN=root');
  const [issuing, sibling] = await Promise.all(
    ['/CN=a', '/CN=b'].map((name) => foreignAuthority(name, { parent: root })),
  );
  const key = 'requestheader-client-ca-file';
  const { data } = await cluster.client.get(ConfigMap, AUTHENTICATION);
  await cluster.client.patch(ConfigMap, AUTHENTICATION, { data: { [key]: data[key] + issuing.cert } });
  const codeUnder = async (authority) =>
    (await get('/packagemanifests', { via: await issueCertificate(authority, { commonName: 'front-proxy' }) })).code;
  await expect.poll(() => codeUnder(issuing)).toBe(200);
  expect(await codeUnder(sibling)).toBe(401);
});

// What a cluster is made from: its security, its inputs and its volumes. Pods are simulated.
import { ConfigMap, PersistentVolumeClaim, Pod, Secret, StatefulSet } from '@ballast/framework/kinds';
import { expect, it } from 'vitest';
import { OpenSearchCluster } from '../api/cluster.ts';
import { OPEN, SECURED } from '../model/spec.fixture.ts';
import { useSimulatedCluster, volume } from './simulated.fixture.ts';

const fixture = useSimulatedCluster('privileged');
const { get, create, remove, namesOf, ready, condition, declare, declareAndSettle } = fixture;
const template = async () => (await get(StatefulSet, 'logs-nodes')).spec.template;
const readyWith = (words) => expect.poll(async () => (await ready())?.message).toContain(words);

it('secures a cluster whose spec says nothing of it, and restarts nothing when the spec then does', async () => {
  await declareAndSettle();
  expect(await condition('Secured')).toMatchObject({
    status: 'True',
    message: expect.stringContaining('logs-admin-password'),
  });
  const before = await template();
  await declareAndSettle({ security: SECURED });
  expect(await template()).toEqual(before);
});

it('keeps an open cluster open, and says so when TLS is refused', async () => {
  await declareAndSettle({ security: OPEN });
  const before = await template();
  await declareAndSettle();
  await declare({ security: SECURED });
  await readyWith('security is off');
  expect([await template(), await condition('Secured')]).toMatchObject([
    before,
    { status: 'False', reason: 'SecurityOff' },
  ]);
  expect(await namesOf(Secret)).toEqual(['logs-admin-password']);
});

const words = { name: 'words', path: '/words', configMap: { name: 'words' } };

it.each([
  ['a volume with restartPods', { general: { additionalVolumes: [{ ...words, restartPods: true }] } }],
  ['another volume', { general: { additionalVolumes: [words] } }],
  ['a variable', { pool: { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'words', key: 'a' } } }] } }],
])('holds every change while the ConfigMap of %s is missing', async (_, fields) => {
  await create(ConfigMap, 'words', { data: { a: 'b' } });
  await declareAndSettle(fields);
  const before = await template();
  await remove(ConfigMap, 'words');
  await readyWith('ConfigMap words does not exist');
  const { metadata } = await declare({
    ...fields,
    pool: { ...fields.pool, jvm: '-Xmx1g', additionalConfig: { a: 'b' } },
  });
  await expect.poll(ready).toMatchObject({ observedGeneration: metadata.generation });
  expect([await template(), await namesOf(ConfigMap)]).toEqual([before, ['logs-config']]);
  await create(ConfigMap, 'words', { data: { a: 'b' } });
  await expect.poll(async () => JSON.stringify(await template())).toContain('-Xmx1g');
});

it('is PENDING while a missing keystore Secret keeps it from having any pool', async () => {
  await declare({ general: { keystore: [{ secret: { name: 'keys' } }] } });
  await readyWith('Secret keys does not exist');
  expect([(await get(OpenSearchCluster, 'logs')).status.phase, (await condition('Secured')).status]).toEqual([
    'PENDING',
    'Unknown',
  ]);
});

it("refuses another host's folder", async () => {
  const at = (path) => ({ pool: { persistence: { hostPath: { path } } } });
  await declareAndSettle(at('/data/a'));
  const before = await template();
  await declare(at('/data/b'));
  await readyWith('the data is in /data/a');
  expect(await template()).toEqual(before);
});

it('gives an empty storage class to the claims as it is', async () => {
  await declare({ pool: { persistence: { pvc: { storageClass: '' } } } });
  await expect
    .poll(async () => (await get(PersistentVolumeClaim, 'data-logs-nodes-0'))?.spec.storageClassName)
    .toBe('');
});

it('replaces a bootstrap claim whose class was mistyped', async () => {
  await declareAndSettle({ bootstrap: { storageClass: 'mistyped' } });
  const { uid } = (await get(PersistentVolumeClaim, 'logs-bootstrap-data')).metadata;
  await declare();
  await expect.poll(async () => (await get(PersistentVolumeClaim, 'logs-bootstrap-data'))?.metadata.uid).not.toBe(uid);
});

it('bootstraps nothing beside the claims of pools that the spec does not have', async () => {
  const labels = { 'opster.io/opensearch-cluster': 'logs', 'opster.io/opensearch-nodepool': 'old' };
  await create(PersistentVolumeClaim, 'data-logs-old-0', { metadata: { labels }, spec: volume });
  await declare();
  await readyWith('data-logs-old-0 hold an earlier cluster');
  expect([await namesOf(Pod), await namesOf(StatefulSet)]).toEqual([[], []]);
  await remove(PersistentVolumeClaim, 'data-logs-old-0');
  await expect.poll(() => namesOf(Pod)).toContain('logs-bootstrap-0');
});

it.each([
  [{ pvc: {} }, ['logs-admin-password', 'logs-ca', 'logs-dashboards-password', 'logs-security-config-applied']],
  [{ emptyDir: {} }, []],
])('on %j, leaves %j when it is deleted', async (persistence, secrets) => {
  await declareAndSettle({ pool: { persistence } });
  await remove(OpenSearchCluster, 'logs');
  await expect.poll(() => namesOf(Secret)).toEqual(secrets);
});

it('is not Secured with TLS alone', async () => {
  await declareAndSettle({ general: { additionalConfig: { 'plugins.security.ssl_only': 'true' } } });
  expect(await condition('Secured')).toMatchObject({ status: 'False', reason: 'TlsOnly' });
});

it("uses a user's password Secret as it is, and leaves one that is about something else", async () => {
  const theirs = await create(Secret, 'logs-admin-password', { stringData: { token: 'theirs' } });
  await declare();
  await readyWith("Secret logs-admin-password is not this cluster's");
  const login = await fixture.cluster.client.patch(Secret, theirs.metadata, {
    stringData: { username: 'a', password: 'b' },
  });
  await declareAndSettle();
  expect(await get(Secret, 'logs-admin-password')).toEqual(login);
});

it("leaves a user's Secret alone when a running cluster comes to need its name", async () => {
  await declareAndSettle();
  const theirs = await create(Secret, 'logs-dashboards-cert', { stringData: { 'tls.crt': 'mine' } });
  await declare({
    dashboards: { enable: true, version: '2.19.1', replicas: 1, tls: { enable: true, generate: true } },
  });
  const messages = async () => (await get(OpenSearchCluster, 'logs')).status.conditions.map(({ message }) => message);
  await expect.poll(messages).toContainEqual(expect.stringContaining('logs-dashboards-cert exists and is not'));
  expect(await get(Secret, 'logs-dashboards-cert')).toEqual(theirs);
});

it("does not take another cluster's claim", async () => {
  const labels = { 'opensearch.org/opensearch-cluster': 'logs-eu' };
  await create(PersistentVolumeClaim, 'data-logs-eu-nodes-0', { metadata: { labels }, spec: volume });
  await declare({ pool: { component: 'eu-nodes' } });
  await readyWith('has the data of cluster logs-eu');
  expect(await namesOf(StatefulSet)).toEqual([]);
});

it("is not Secured while Dashboards' Secret has a default password", async () => {
  await create(Secret, 'theirs', { stringData: { username: 'kibanaserver', password: 'kibanaserver' } });
  await declareAndSettle({ dashboards: { opensearchCredentialsSecret: { name: 'theirs' } } });
  expect(await condition('Secured')).toMatchObject({
    status: 'False',
    message: expect.stringContaining('Secret theirs'),
  });
});

it('says so when it cannot even read what exists', async () => {
  await create(ConfigMap, 'logs-ballast-identity', { data: { a: 'theirs' } });
  await declare();
  await readyWith("ConfigMap logs-ballast-identity is not the operator's");
});

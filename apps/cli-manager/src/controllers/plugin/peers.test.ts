// Published Plugins whose Secret the server may no longer use.
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findCondition, isPodReady } from '@ballast/framework';
import { Pod, Secret } from '@ballast/framework/kinds';
import { freePort, useControlPlane } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { OPERAND } from '../../api/names.ts';
import { Plugin } from '../../api/plugin.ts';
import { privateRegistry } from './registries.fixture.ts';
import { NAMESPACE, pluginFixture } from '../../server/plugin.fixture.ts';

const cluster = useControlPlane();
const fixture = pluginFixture(cluster);
const { configure, edit, get, installed } = fixture;
const LISTED = { registries: { secretNamespaces: ['default'] } };
const warning = (name) => expect.poll(async () => findCondition(await get(name), 'Warning'));
const leading = { leaderElection: { retryMs: 100 } };
/** A replica that may read any Secret, as the server once could. */
const unbound = (options) =>
  fixture.replica(options, {
    connection: cluster.client.connection,
    leaderElection: { retryMs: 100, namespace: NAMESPACE },
  });

/** A ready pod that leads to a port of this machine. Returns what deletes it. */
async function podAt(port) {
  const metadata = { namespace: NAMESPACE, name: `server-${port}`, labels: { app: OPERAND } };
  const containers = [{ name: 'cli-manager', image: 'unused', ports: [{ containerPort: port }] }];
  await cluster.client.create(Pod, { metadata, spec: { serviceAccountName: OPERAND, containers } });
  await expect.poll(async () => isPodReady(await cluster.client.get(Pod, metadata))).toBe(true);
  await cluster.client.patch(Pod, metadata, { status: { podIP: '127.0.0.1' } }, { subresource: 'status' });
  const remove = () => cluster.client.delete(Pod, metadata, { gracePeriodSeconds: 0 });
  onTestFinished(remove);
  return remove;
}

/** Publishes from a registry that needs the Secret `default/login`, and then takes that off the list. */
async function publishedBefore(name, { settings = LISTED, imagePullSecret = 'default/login' } = {}) {
  const [{ host, ca }, old] = [await privateRegistry(cluster, 'htpasswd'), await unbound()];
  const stringData = { '.dockercfg': JSON.stringify({ [host]: { username: 'reader', password: 'secret' } }) };
  const metadata = { namespace: 'default', name: 'login' };
  await cluster.client.create(Secret, { metadata, type: 'kubernetes.io/dockercfg', stringData });
  onTestFinished(() => cluster.client.delete(Secret, metadata));
  await configure(settings);
  await fixture.publish(name, { image: `${host}/tool:one`, caBundle: btoa(ca), imagePullSecret });
  await configure({});
  return { old, bytes: await old.bytes(name) };
}

test('it is served through two rollouts and a bad edit, and says what to do', async () => {
  const { old, bytes } = await publishedBefore('kept');
  const step = expect.stringContaining("Add default to the CliManager's spec.registries.secretNamespaces");
  await warning('kept').toMatchObject({ status: 'True', reason: 'SecretNotAllowed', message: step });
  const replace = async (previous) => {
    const remove = await podAt(previous.port);
    const next = await fixture.replica({}, leading);
    await expect.poll(next.isReady).toBe(true);
    await Promise.all([previous.running.stop(), remove()]);
    await expect.poll(() => next.running.metric('leader_election_master_status')).toBe(1);
    return next;
  };
  const second = await replace(old);
  expect(await second.bytes('kept')).toEqual(bytes);
  await second.running.expectNoWrites();

  await edit('kept', { shortDescription: 'needs no pull' });
  await installed('kept').toMatchObject({ status: 'True', observedGeneration: 2 });
  await edit('kept', { version: 'v2.0.0' });
  await installed('kept').toMatchObject({ reason: 'InvalidField', message: step });
  expect(await (await replace(second)).bytes('kept')).toEqual(bytes);
});

test('a restart on the same disk serves it, and after the loss of every copy the step brings the same bytes back', async () => {
  const { old, bytes } = await publishedBefore('lost');
  await old.running.stop();
  const restarted = await unbound({ dataFolder: old.dataFolder });
  expect(await restarted.bytes('lost')).toEqual(bytes);
  await restarted.running.stop();

  const empty = await unbound();
  await installed('lost').toMatchObject({ status: 'False', message: expect.stringContaining('secretNamespaces') });
  await expect.poll(empty.isReady).toBe(true);
  await configure(LISTED);
  await installed('lost').toMatchObject({ status: 'True' });
  await warning('lost').toBeUndefined();
  expect(await empty.bytes('lost')).toEqual(bytes);
});

test('one that relied on a login for all Plugins is copied too, and warns until that is listed again', async () => {
  const settings = { registries: { pullSecrets: ['default/login'] } };
  const { old, bytes } = await publishedBefore('common', { settings, imagePullSecret: '' });
  await podAt(old.port);
  const next = await unbound();
  await expect.poll(next.isReady).toBe(true);
  await old.running.stop();
  await warning('common').toMatchObject({ reason: 'CannotRebuild', message: expect.stringContaining('login') });
  expect(await next.bytes('common')).toEqual(bytes);
  await configure(settings);
  await warning('common').toBeUndefined();
});

test('a new replica is not ready while a ready pod that may have the only copy does not answer', async () => {
  const { old, bytes } = await publishedBefore('apart');
  await podAt(await freePort());
  const next = await fixture.replica({}, leading);
  await expect.poll(() => next.running.logs.join()).toContain('is in a namespace that is not listed');
  await next.running.settled();
  expect(await next.isReady()).toBe(false);
  await podAt(old.port);
  await expect.poll(next.isReady).toBe(true);
  expect(await next.bytes('apart')).toEqual(bytes);
});

test('a damaged copy is not taken, and not waited for', async () => {
  const { old, bytes } = await publishedBefore('damaged');
  const folder = join(old.dataFolder, 'archives');
  await writeFile(join(folder, (await readdir(folder))[0]), Buffer.alloc(bytes.length));
  await podAt(old.port);
  const next = await fixture.replica({}, leading);
  await expect.poll(next.isReady).toBe(true);
  expect(await readdir(join(next.dataFolder, 'archives'))).toEqual([]);
});

test("a forged status gets a new Plugin nothing from another namespace's Secret", async () => {
  const { old } = await publishedBefore('real');
  await podAt(old.port);
  const { spec, status } = await get('real');
  const forged = { ...spec, platforms: [{ ...spec.platforms[0], files: [{ from: '/opt/real', to: 'forged' }] }] };
  await fixture.create('forged', forged.platforms[0]);
  const published = { spec: forged, archives: [{ ...status.published.archives[0], sha256: '0'.repeat(64) }] };
  await cluster.client.patch(
    Plugin,
    { name: 'forged' },
    { status: { ...status, published } },
    { subresource: 'status' },
  );
  await installed('forged').toMatchObject({ status: 'False', reason: 'InvalidField' });
  expect((await fetch(old.download('forged', '&retry=8'))).status).toBe(503);
  expect(await readdir(join(old.dataFolder, 'archives'))).toHaveLength(1);
});

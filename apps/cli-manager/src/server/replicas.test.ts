import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { get as httpGet } from 'node:http';
import { get as httpsGet } from 'node:https';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { findCondition } from '@ballast/framework';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { createLayer, pushImage } from '@ballast/oci';
import { freePort, useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { pluginFixture, toolImage } from './plugin.fixture.ts';

const cluster = useControlPlane();
const fixture = pluginFixture(cluster);
const { create, edit, entryOf, get, installed, publish } = fixture;
const replica = (options, more) =>
  fixture.replica(
    { externalUrl: 'https://plugins.example.com', ...options },
    { leaderElection: { retryMs: 100 }, ...more },
  );

async function leader(options) {
  const server = await replica(options);
  await expect.poll(() => server.running.metric('leader_election_master_status')).toBe(1);
  return server;
}

test('a follower serves the same commit and bytes although the tag has moved, and writes nothing', async () => {
  const [first, image] = [await leader(), `${fixture.registry}/tool:moving`];
  await pushImage(image, await toolImage('before'));
  await publish('moving', { image });
  await pushImage(image, await toolImage('after'));
  const second = await replica();
  await expect.poll(second.isReady).toBe(true);
  expect([await second.head(), await second.bytes('moving')]).toEqual([
    await first.head(),
    await first.bytes('moving'),
  ]);
  await second.running.expectNoWrites();

  const before = await first.bytes('moving');
  await first.running.stop();
  await edit('moving', { version: 'v2.0.0' });
  await installed('moving').toMatchObject({ status: 'True', observedGeneration: 2 });
  expect(await second.bytes('moving')).not.toEqual(before);
});

test('each replica can send every commit that the other has advertised, through a burst of changes', async () => {
  const [first, second, heads] = [await leader(), await replica(), new Set()];
  const names = Array.from({ length: 12 }, (_, index) => `burst-${index}`);
  const burst = { isOver: false };
  const publishing = Promise.all(names.map((name) => publish(name))).finally(() => (burst.isOver = true));
  while (!burst.isOver) heads.add(await first.head());
  await publishing;
  const fetchFrom = async ({ url }, id) =>
    (await fetch(`${url}/cli-manager/git-upload-pack`, { method: 'POST', body: `0032want ${id}\n00000009done\n` }))
      .status;
  expect(heads.size).toBeGreaterThan(2);
  expect(new Set(await Promise.all([...heads].map((id) => fetchFrom(second, id))))).toEqual(new Set([200]));
});

test('after a bad edit, a new replica builds the last good version, and is ready only then', async () => {
  const [first, proxy] = [await leader(), await fixture.proxy()];
  await publish('good', { image: `${proxy.host}/tool:one` });
  await create('never', { bin: 'other' });
  await edit('good', { version: 'two' });
  await installed('good').toMatchObject({ status: 'False' });
  const [head, bytes] = [await first.head(), await first.bytes('good')];
  await first.running.stop();

  const held = [];
  proxy.intercept = (_, response) => held.push(response);
  const second = await replica();
  await expect.poll(() => held).toHaveLength(1);
  const waiting = second.bytes('good');
  expect([await second.isReady(), await second.head()]).toEqual([false, head]);
  proxy.intercept = undefined;
  held[0].writeHead(503).end();
  expect(await waiting).toEqual(bytes);
  await expect.poll(second.isReady).toBe(true);
});

test('in an outage a restart serves what its disk has, and a replica with nothing redirects the client', async () => {
  const [first, proxy] = [await leader(), await fixture.proxy()];
  await publish('kept', { image: `${proxy.host}/tool:one` });
  const bytes = await first.bytes('kept');
  await first.running.stop();
  proxy.intercept = (_, response) => response.writeHead(403).end();
  const [restarted, empty] = [await leader({ dataFolder: first.dataFolder }), await replica()];
  expect(await restarted.bytes('kept')).toEqual(bytes);
  await restarted.running.expectNoWrites();
  const passed = await fetch(empty.download('kept'), { redirect: 'manual' });
  expect([passed.status, passed.headers.get('connection')]).toEqual([307, 'close']);
  expect((await fetch(empty.download('kept', '&retry=7'))).status).toBe(503);
});

test('when the published digest is gone for good, the tag is resolved again', async () => {
  const [first, proxy] = [await leader(), await fixture.proxy()];
  await pushImage(`${fixture.registry}/tool:collected`, await toolImage('before'));
  await publish('collected', { image: `${proxy.host}/tool:collected` });
  const [{ imageDigest }] = (await get('collected')).status.published.archives;
  await first.running.stop();
  await pushImage(`${fixture.registry}/tool:collected`, await toolImage('after'));
  proxy.intercept = ({ url }, response) => url.endsWith(imageDigest) && response.writeHead(404).end();
  const second = await leader();
  await expect.poll(async () => findCondition(await get('collected'), 'Warning')?.reason).toBe('VersionNotRaised');
  expect((await fetch(second.download('collected'))).status).toBe(200);
});

test('a download that is under way outlasts a shutdown', async () => {
  const server = await leader();
  await pushImage(`${fixture.registry}/tool:large`, {
    layers: [await createLayer([{ path: 'bin/tool', content: randomBytes(16 * 2 ** 20) }])],
  });
  await publish('large', entryOf('large', 'large'));
  const [reply] = await once(httpGet(server.download('large')), 'response');
  const stopping = server.running.stop();
  await expect
    .poll(() =>
      fetch(`${server.url}/healthz`).then(
        () => 'open',
        () => 'closed',
      ),
    )
    .toBe('closed');
  expect(await buffer(reply)).toHaveLength((await get('large')).status.published.archives[0].size);
  await stopping;
});

test('a follower exports the counter over TLS, with a certificate that comes late and is then replaced', async () => {
  const [folder, port] = [join(fixture.folder, 'certificate'), await freePort()];
  await leader();
  await replica({}, { metricsAddress: { host: '127.0.0.1', port }, metricsTls: { folder } });
  await mkdir(folder);
  for (const commonName of ['first', 'second']) {
    const authority = await createAuthority({ commonName });
    const { cert, key } = await issueCertificate(authority, { commonName: 'metrics', hosts: ['127.0.0.1'] });
    await Promise.all([writeFile(join(folder, 'tls.crt'), cert), writeFile(join(folder, 'tls.key'), key)]);
    const scrape = async () =>
      text((await once(httpsGet(`https://127.0.0.1:${port}/metrics`, { ca: authority.cert }), 'response'))[0]);
    await expect.poll(scrape).toContain('cli_manager_git_api_requests_total{name="/cli-manager/info/refs"} 0');
  }
});

import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { findCondition } from '@ballast/framework';
import { Event } from '@ballast/framework/kinds';
import { createLayer, pushImage } from '@ballast/oci';
import { krewClient, program, run, useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { Plugin } from '../api/plugin.ts';
import { PLATFORM, pluginFixture, toolImage } from './plugin.fixture.ts';

const cluster = useControlPlane();
const fixture = pluginFixture(cluster);
const { create, edit, entryOf, get, installed, publish } = fixture;
const statusOf = async (address, request) => (await fetch(address, request)).status;
const sha256Of = (bytes) => createHash('sha256').update(bytes).digest('hex');
let server;

beforeAll(async () => void (server = await fixture.replica()));

async function cloneOf(name, ...flags) {
  const [binary, folder] = [await program('git'), join(fixture.folder, name)];
  await run([binary, 'clone', ...flags, `${server.url}/cli-manager`, folder]);
  const git = (...args) =>
    run([binary, '-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args], { cwd: folder });
  return { git, folder };
}

describe('git and krew', () => {
  let krew;
  // With an empty cache this builds krew, which takes longer than a test may.
  beforeAll(async () => void (krew = await krewClient(join(fixture.folder, 'krew'))));

  test('krew installs and runs a Plugin, and upgrades it from a multi-platform index', async () => {
    await publish('hello');
    // Under this name, krew does not add its public index.
    await krew.kubectl('krew', 'index', 'add', 'default', `${server.url}/cli-manager`);
    await krew.kubectl('krew', 'install', 'hello');
    expect(await krew.kubectl('hello')).toBe('one\n');
    expect(await krew.kubectl('krew', 'search', 'hello')).toMatch(/hello +yes +yes/);

    const caveats = 'on: "a"\n---\n\t# b: ü\u2028\u0085 \n';
    await edit('hello', {
      version: 'v1.1.0',
      caveats,
      homepage: '1e3',
      description: 'no',
      platforms: [entryOf('hello', 'two')],
    });
    await installed('hello').toMatchObject({ status: 'True', observedGeneration: 2 });
    await krew.kubectl('krew', 'upgrade');
    expect(await krew.kubectl('hello')).toBe('two\n');
    expect(await krew.kubectl('krew', 'info', 'hello')).toMatch(
      /HOMEPAGE: 1e3\nDESCRIPTION: \nno\n[^]*on: "a"[^]*# b: ü/,
    );
  });

  test("a clone passes git fsck, and one with a long history of its own, as the original's have, can fetch", async () => {
    await publish('cloned');
    const { git } = await cloneOf('clone');
    await git('fsck', '--strict', '--full');
    expect(await git('branch', '--show-current')).toBe('master\n');
    for (let count = 0; count < 60; count++) await git('commit', '--allow-empty', '-m', 'local');
    await publish('later');
    await git('fetch');
    expect(await git('ls-tree', '-r', '--name-only', '@{upstream}')).toContain('plugins/later.yaml');
  });

  test('a shallow clone works, and follows a change of host with no pull', async () => {
    const proxy = await fixture.proxy();
    await publish('moved', { image: `${proxy.host}/tool:one` });
    const [{ git, folder }, before, pulls] = [
      await cloneOf('shallow', '--depth=1'),
      await server.head(),
      proxy.requests.length,
    ];
    await fixture.configure({ externalURL: 'https://new.example.com' });
    await expect.poll(server.head).not.toBe(before);
    await git('fetch', '--depth=1');
    await git('reset', '--hard', '@{upstream}');
    expect(await readFile(join(folder, 'plugins/moved.yaml'), 'utf8')).toContain(
      'https://new.example.com/cli-manager/plugins/download/?name=moved',
    );
    expect(proxy.requests).toHaveLength(pulls);
  });
});

describe('a Plugin', () => {
  test.each([
    ['path', { files: [{ from: '/gone', to: 'path' }] }, 'BinaryNotFound', 'files[0].from'],
    ['second', { files: [{ from: '/bin/tool', to: 'second' }, { from: '/opt' }] }, 'BinaryNotFound', 'files[1].from'],
    ['bin', { bin: 'other' }, 'InvalidField', 'bin'],
    ['image', { image: 'localhost/UPPER' }, 'ImagePullError', 'image'],
    ['ca', { caBundle: 'not base64' }, 'ImagePullError', 'caBundle'],
    ['secret', { imagePullSecret: 'gone' }, 'InvalidField', 'imagePullSecret'],
  ])('with a bad %s keeps the last good version, and names the field', async (name, change, reason, field) => {
    await publish(name);
    const before = await server.head();
    await edit(name, { version: 'v2.0.0', platforms: [{ ...entryOf(name), ...change }] });
    await installed(name).toMatchObject({ status: 'False', reason });
    const { message } = findCondition(await get(name), 'PluginInstalled');
    expect(message).toContain(`spec.platforms[0].${field}`);
    expect(message).toContain('v1.0.0 is still served');
    expect([await server.head(), await statusOf(server.download(name))]).toEqual([before, 200]);
  });

  test("records its digest and checksum, keeps others' conditions, and is not pulled again for a label or a text", async () => {
    const proxy = await fixture.proxy();
    await publish('calm', { image: `${proxy.host}/tool:one` });
    const [{ status }, pulls] = [await get('calm'), proxy.requests.length];
    const bytes = await server.bytes('calm');
    const archive = {
      platform: PLATFORM,
      imageDigest: expect.stringMatching(/^sha256:/),
      sha256: sha256Of(bytes),
      size: bytes.length,
    };
    expect([status.observedGeneration, status.published.archives]).toEqual([1, [archive]]);
    const conditions = [...status.conditions, { type: 'Theirs', status: 'True' }];
    await cluster.client.patch(Plugin, { name: 'calm' }, { status: { conditions } }, { subresource: 'status' });
    await cluster.client.patch(
      Plugin,
      { name: 'calm' },
      { metadata: { labels: { a: 'b' } }, spec: { description: 'new' } },
    );
    await installed('calm').toMatchObject({
      observedGeneration: 2,
      lastTransitionTime: status.conditions[0].lastTransitionTime,
    });
    expect((await get('calm')).status.conditions.map(({ type }) => type)).toEqual(['PluginInstalled', 'Theirs']);
    await server.running.expectIdle();
    expect(proxy.requests).toHaveLength(pulls);
  });

  test('that changes under one version gets a warning, and its old archive stays', async () => {
    await publish('same');
    const old = await server.bytes('same');
    await edit('same', { platforms: [entryOf('same', 'two')] });
    await expect.poll(async () => findCondition(await get('same'), 'Warning')?.reason).toBe('VersionNotRaised');
    await expect
      .poll(async () => (await cluster.client.list(Event)).map(({ reason }) => reason))
      .toContain('VersionNotRaised');
    expect(await server.bytes('same')).not.toEqual(old);
    expect(await server.bytes('same', `&sha256=${sha256Of(old)}`)).toEqual(old);
    await edit('same', { version: 'v1.0.1' });
    await expect.poll(async () => findCondition(await get('same'), 'Warning')).toBeUndefined();
  });

  test('reads a shared layer once, takes any Linux image for macOS, and warns of the wrong processor', async () => {
    const elf = Buffer.alloc(64);
    elf.write('\x7fELF\x02\x01', 'latin1');
    elf.writeUInt16LE(183, 18);
    const shared = await createLayer([{ path: 'elf', content: elf }]);
    const recipe = async (architecture) => {
      const own = await toolImage(architecture, architecture);
      return { ...own, layers: [shared, ...own.layers] };
    };
    await pushImage(`${fixture.registry}/multi:1`, [await recipe('s390x'), await recipe('arm64')]);
    const proxy = await fixture.proxy();
    const [image, files] = [`${proxy.host}/multi:1`, [{ from: '/elf', to: 'multi' }]];
    await publish(
      'multi',
      { image, files, platform: 'linux/arm64' },
      { image, files, platform: 'linux/s390x' },
      { image, platform: 'darwin/amd64' },
    );
    expect(findCondition(await get('multi'), 'Warning')).toMatchObject({
      reason: 'PlatformMismatch',
      message: 'The file for linux/s390x is a Linux program for arm64.',
    });
    expect(
      [shared.digest, 'manifests/1'].map((part) => proxy.requests.filter((url) => url.endsWith(part)).length),
    ).toEqual([1, 1]);
  });

  test('on a registry that stalls holds up no other, and its deletion ends the pull', async () => {
    const [proxy, open] = [await fixture.proxy(), new Set()];
    proxy.intercept = (_, response) => open.add(response.on('close', () => open.delete(response)));
    const names = ['a', 'b', 'c', 'd', 'e'].map((letter) => `stalled-${letter}`);
    for (const name of names) await create(name, { image: `${proxy.host}/tool:one` });
    await expect.poll(() => open.size).toBe(2);
    await publish('lively');
    for (const name of names) await cluster.client.delete(Plugin, { name });
    await expect.poll(() => open.size).toBe(0);
  });

  test('is tried again after an outage, with one status write for all the failures', async () => {
    const proxy = await fixture.proxy();
    proxy.intercept = (_, response) => response.writeHead(404).end();
    await create('patient', { image: `${proxy.host}/tool:one` });
    await installed('patient').toMatchObject({ reason: 'ImagePullError' });
    const [{ resourceVersion }, asked] = [(await get('patient')).metadata, proxy.requests.length];
    await expect.poll(() => proxy.requests.length).toBeGreaterThan(asked);
    await server.running.settled();
    expect((await get('patient')).metadata.resourceVersion).toBe(resourceVersion);
    proxy.intercept = undefined;
    await installed('patient').toMatchObject({ status: 'True' });
  });

  test('that is deleted takes its manifest and its archives with it', async () => {
    await expect.poll(() => readdir(join(server.dataFolder, 'archives'))).toEqual([]);
    const before = await server.head();
    await publish('brief');
    expect(await server.head()).not.toBe(before);
    await cluster.client.delete(Plugin, { name: 'brief' });
    await expect.poll(() => statusOf(server.download('brief'))).toBe(404);
    expect(await server.head()).toBe(before);
    await expect.poll(() => readdir(join(server.dataFolder, 'archives'))).toEqual([]);
  });
});

describe('HTTP', () => {
  test('a download has HEAD, ETag and Range, and is counted', async () => {
    await publish('ranged');
    const [address, whole] = [server.download('ranged'), await server.bytes('ranged')];
    const [size, etag] = [whole.length, `"${sha256Of(whole)}"`];
    const counted = () =>
      server.running.metric('cli_manager_git_api_requests_total', { name: '/cli-manager/plugins/download/' });
    const before = await counted();
    expect(Object.fromEntries((await fetch(address, { method: 'HEAD' })).headers)).toMatchObject({
      etag,
      'content-length': String(size),
      'content-type': 'application/octet-stream',
      'content-disposition': `attachment; filename=ranged_${PLATFORM.replace('/', '_')}.tar.gz`,
    });
    expect(await counted()).toBe(before + 1);
    const ask = async (headers) => {
      const reply = await fetch(address, { headers });
      return [reply.status, reply.headers.get('content-range'), reply.ok && Buffer.from(await reply.arrayBuffer())];
    };
    expect(await ask({ range: 'bytes=2-4' })).toEqual([206, `bytes 2-4/${size}`, whole.subarray(2, 5)]);
    expect(await ask({ range: 'bytes=-3', 'if-range': etag })).toEqual([
      206,
      `bytes ${size - 3}-${size - 1}/${size}`,
      whole.subarray(-3),
    ]);
    expect(await ask({ range: 'bytes=5-99999' })).toEqual([206, `bytes 5-${size - 1}/${size}`, whole.subarray(5)]);
    for (const range of [`bytes=${size}-`, 'bytes=-0'])
      expect(await ask({ range })).toEqual([416, `bytes */${size}`, false]);
    for (const headers of [
      { range: 'bytes=0-1,3-4' },
      { range: 'bytes=4-2' },
      { range: 'bytes=0-1', 'if-range': '"old"' },
    ])
      expect(await ask(headers)).toEqual([200, null, whole]);
    expect(await ask({ 'if-none-match': `"a", W/${etag}` })).toEqual([304, null, false]);
    expect(await fetch(address.replace('/?', '?'))).toMatchObject({ status: 200, url: address, redirected: true });
    expect(await statusOf(`${address}&sha256=${'0'.repeat(64)}&retry=7`)).toBe(404);
  });

  const post = (body, headers) => ({ method: 'POST', body, headers });
  const flushes = '0000'.repeat(300_000);
  const gzip = { 'content-encoding': 'gzip' };

  test.each([
    ['an unknown path', 404, 'HEAD'],
    ['no service', 400, 'info/refs'],
    ['a push', 403, 'info/refs?service=git-receive-pack'],
    ['a pushed pack', 404, 'git-receive-pack', post('0000')],
    ['a wrong method', 405, 'git-upload-pack'],
    ['a broken packet', 400, 'git-upload-pack', post('nonsense')],
    ['an unknown commit', 400, 'git-upload-pack', post(`0032want ${'a'.repeat(40)}\n00000009done\n`)],
    ['broken gzip', 400, 'git-upload-pack', post('0000', gzip)],
    ['a large body', 400, 'git-upload-pack', post(flushes)],
    ['a body that inflates too far', 400, 'git-upload-pack', post(gzipSync(flushes), gzip)],
    ['no platform', 400, 'plugins/download/?name=hello'],
    ['a long name', 400, `plugins/download/?name=${'a'.repeat(101)}&platform=linux_amd64`],
    ['a path as the name', 404, 'plugins/download/?name=../hello&platform=linux_amd64'],
  ])('answers %s with %i', async (_, status, path, request) => {
    expect(await statusOf(`${server.url}/cli-manager/${path}`, request)).toBe(status);
  });
});

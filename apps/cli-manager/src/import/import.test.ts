// The command as users run it, with a real registry, API server, kubectl and krew.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { listen } from '@ballast/framework';
import { formatDocuments, parseDocuments } from '@ballast/framework/yaml';
import { pushImage } from '@ballast/oci';
import { krewClient, run, useControlPlane } from '@ballast/testkit';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { privateRegistry } from '../controllers/plugin/registries.fixture.ts';
import { pluginFixture, toolImage } from '../server/plugin.fixture.ts';
import { krewPlugin, sha256Of, tarGzOf, withText, zipOf } from './archives.fixture.ts';

const MAIN = join(import.meta.dirname, '../main.ts');
const cluster = useControlPlane();
const fixture = pluginFixture(cluster);
/** Most of a run's time would go into compiling the sources again. */
const compileCache = () => ({ NODE_COMPILE_CACHE: join(fixture.folder, 'compiled') });
const script = (output) => [`#!/bin/sh\necho ${output}\n`, { mode: 0o755 }];
const on = (os, arch) => ({ selector: { matchLabels: { os, arch } } });

/** A site that serves archives behind a redirect, as GitHub does. */
const site = { archives: new Map(), downloads: [] };
const siteServer = createServer((request, response) => {
  const { url } = request;
  if (site.intercept?.(request, response)) return;
  if (url.startsWith('/releases/')) return response.writeHead(302, { location: url.slice('/releases'.length) }).end();
  site.downloads.push(url);
  response.writeHead(site.archives.has(url) ? 200 : 404).end(site.archives.get(url));
});
let server;

beforeAll(async () => {
  site.url = `http://127.0.0.1:${await listen(siteServer, { host: '127.0.0.1', port: 0 })}`;
  server = await fixture.replica();
  // With an empty cache this builds krew, which takes longer than a test may.
  await krewClient(fixture.folder);
});
afterEach(() => void (site.intercept = undefined));
afterAll(() => siteServer.close().closeAllConnections());

/** Serves an archive under a name that tells nothing of its format. */
async function served(archive) {
  const [bytes, path] = [await archive, `/${randomUUID()}`];
  site.archives.set(path, bytes);
  return { uri: `${site.url}/releases${path}`, sha256: sha256Of(bytes) };
}
const tool = (output) => served(tarGzOf(['tool', ...script(output)]));

async function write(path, content, options) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content, options);
}

/** A folder with an index in `krew-index`, and a place in the registry, for one test. */
async function workplace(...manifests) {
  const id = randomUUID();
  const [folder, to] = [join(fixture.folder, id), `${fixture.registry}/${id}`];
  const fileOf = (name) => join(folder, 'krew-index/plugins', `${name}.yaml`);
  const save = (manifest, name = manifest.metadata.name) => write(fileOf(name), formatDocuments([manifest]));
  await mkdir(join(folder, 'tmp'), { recursive: true });
  for (const manifest of manifests) await save(manifest);
  const start = (args, env) => {
    site.downloads = [];
    const child = spawn(process.execPath, [MAIN, 'import', ...args], {
      cwd: folder,
      env: { ...compileCache(), PATH: process.env.PATH, TMPDIR: join(folder, 'tmp'), DOCKER_CONFIG: folder, ...env },
    });
    const result = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
      async ([stdout, stderr, [code]]) => {
        expect(await readdir(join(folder, 'tmp'))).toEqual([]);
        const plugins = parseDocuments(stdout, 'stdout');
        const names = plugins.map(({ metadata }) => metadata.name);
        return { code, stdout, stderr, plugins, names, downloads: site.downloads.length };
      },
    );
    return { child, result };
  };
  return { folder, to, fileOf, save, start, import: (...args) => start(args).result };
}

/** The real kubectl and krew, which know no index but the server's. */
async function user(folder, env = {}) {
  const root = join(folder, randomUUID());
  const krew = await krewClient(root);
  const PATH = [join(folder, 'bin'), krew.env.PATH, process.env.PATH].join(delimiter);
  const all = {
    ...compileCache(),
    ...krew.env,
    PATH,
    KUBECONFIG: cluster.started.kubeconfig,
    KUBECACHEDIR: join(root, 'cache'),
    ...env,
  };
  const shell = (commands, input) => run(['bash', '-eo', 'pipefail', '-c', commands], { env: all, cwd: folder, input });
  // Under the name default, krew does not add its public index.
  await shell(`for name in default cluster; do kubectl krew index add $name ${server.url}/cli-manager; done`);
  const installed = async (name) => {
    const store = join(root, 'store', name);
    const files = {};
    for (const path of await readdir(store, { recursive: true })) {
      const stats = await stat(join(store, path));
      if (stats.isFile()) files[path] = [await readFile(join(store, path), 'utf8'), (stats.mode & 0o100) !== 0];
    }
    const link = (await readdir(join(root, 'bin'))).find((one) => one.replace('.exe', '') === `kubectl-${name}`);
    return { files, bin: (await realpath(join(root, 'bin', link))).split('/store/')[1] };
  };
  return { shell, installed };
}

test("the manual's commands work", async () => {
  const manifests = ['ctx', 'tree', 'ns'].map(async (name) => krewPlugin(name, await tool(name)));
  const { folder, to } = await workplace(...(await Promise.all(manifests)));
  await write(join(folder, 'bin/cli-manager'), `#!/bin/sh\nexec '${process.execPath}' '${MAIN}' "$@"\n`, {
    mode: 0o755,
  });
  const { shell } = await user(folder);
  const manual = await readFile(join(import.meta.dirname, '../../../../docs', 'cli-manager/import.md'), 'utf8');
  for (const [, commands] of manual.matchAll(/^```sh\n(.*?)^```$/gms)) {
    await shell(commands.replaceAll('registry.example.com/tools', to));
  }
  await fixture.installed('ns').toMatchObject({ status: 'True' });
  await shell('kubectl krew install cluster/ns');
  expect(await shell('kubectl ctx; kubectl tree; kubectl ns')).toBe('ctx\ntree\nns\n');
});

test('krew installs the same files from the server as from the manifest, on each system', async () => {
  const members = [
    ['app-1.0/'],
    ['app-1.0/tool', ...script('tool')],
    ['app-1.0/.hidden', 'hidden'],
    ['app-1.0/LICENSE', 'licence'],
    ['app-1.0/lib/helper.sh', ...script('helper')],
    ['app-1.0/lib/[a] b ü.txt', 'odd name'],
    ['app-1.0/lib/empty'],
    ['app-1.0/docs/LICENSE', 'of the docs'],
    ['README', 'read me'],
  ];
  const [tar, zip] = [
    await served(tarGzOf(...members)),
    await served(zipOf(...members, ['link', 'README', { mode: 0o120777 }])),
  ];
  const any = { selector: { matchExpressions: [{ key: 'os', operator: 'Exists' }] } };
  const moves = (...pairs) => pairs.map(([from, to]) => ({ from, to }));
  const manifests = [
    krewPlugin('whole', { ...on('darwin'), ...zip, bin: 'app-1.0/tool' }, { ...any, ...tar, bin: './app-1.0/tool' }),
    krewPlugin('globbed', {
      ...any,
      ...zip,
      bin: 'bin/tool',
      files: moves(['*/t??l', 'bin'], ['**/LICENSE', '.'], ['app-[0-9].*/docs/*', '.'], ['/app-*/*', 'rest']),
    }),
    krewPlugin(
      'renamed',
      { ...on('windows', 'amd64'), ...zip, bin: 'run.exe', files: moves(['app-1.0/tool', 'run.exe'], ['README', '.']) },
      {
        ...any,
        ...tar,
        bin: 'x/run',
        files: moves(['./app-1.0/tool', 'x/run'], ['app-1.0/lib', 'x/share'], ['app-1.0/', '.']),
      },
    ),
  ];
  Object.assign(manifests[0].spec, { version: 'v1.0.0-rc.1+Build.5', caveats: 'on: "a"\n---\n# ü\n', homepage: '1e3' });
  const place = await workplace(...manifests);
  const { code, stdout, stderr, plugins, downloads } = await place.import('krew-index', '--to', place.to);
  expect([code, downloads], stderr).toEqual([0, 5]);
  expect(plugins[2].spec).toMatchObject({ ...manifests[0].spec, platforms: expect.any(Array) });
  const admin = await user(place.folder);
  await admin.shell('kubectl apply --validate=strict -f -', stdout);
  for (const { metadata } of plugins) await fixture.installed(metadata.name).toMatchObject({ status: 'True' });

  for (const [KREW_OS, KREW_ARCH] of [
    ['linux', 'amd64'],
    ['darwin', 'arm64'],
    ['windows', 'amd64'],
  ]) {
    const [direct, ours] = await Promise.all([1, 2].map(() => user(place.folder, { KREW_OS, KREW_ARCH })));
    await ours.shell('kubectl krew install whole globbed renamed');
    for (const name of ['whole', 'globbed', 'renamed']) {
      await direct.shell(`kubectl krew install --manifest ${place.fileOf(name)}`);
      const expected = await direct.installed(name);
      expect(Object.keys(expected.files).length).toBeGreaterThan(1);
      expect(await ours.installed(name), `${name} on ${KREW_OS}`).toEqual(expected);
    }
  }
});

test('a second run downloads and pushes only what is new, and a dry run nothing', async () => {
  const [linux, darwin] = [await tool('linux'), { ...on('darwin'), ...(await tool('darwin')) }];
  const [place, proxy] = [await workplace(krewPlugin('first', linux, darwin)), await fixture.proxy()];
  const writes = [];
  proxy.intercept = ({ method, url }) => void (['GET', 'HEAD'].includes(method) || writes.push(url));
  const args = ['krew-index', '--to', place.to.replace(fixture.registry, proxy.host)];
  const first = await place.import(...args, '--platform', 'linux/amd64,linux/arm64');
  expect([first.downloads, first.plugins[0].spec.platforms.map(({ platform }) => platform)]).toEqual([
    1,
    ['linux/amd64', 'linux/arm64'],
  ]);
  expect(first.plugins[0].spec.platforms[0].image).toMatch(/\/krew\/first:v1\.0\.0-[\da-f]{16}@sha256:[\da-f]{64}$/);

  writes.length = 0;
  const again = await place.import(...args, '--platform', 'linux/amd64', '--platform', 'linux/arm64');
  expect(again).toMatchObject({
    stdout: first.stdout,
    downloads: 0,
    stderr: '[1/1] first: v1.0.0 is up to date for linux/amd64, linux/arm64\n',
  });
  const dry = await place.import(...args, '--dry-run');
  expect(dry).toMatchObject({
    code: 0,
    stdout: '',
    downloads: 0,
    stderr: `[1/1] first: would read ${darwin.uri} for darwin/amd64, darwin/arm64\n`,
  });
  expect(writes).toEqual([]);
  expect(await place.import(...args)).toMatchObject({ code: 0, downloads: 1 });

  // The same version with other content must not take the tag of an image that a Plugin may still name.
  await place.save(krewPlugin('first', await tool('replaced')));
  const tagOf = ({ plugins }) => plugins[0].spec.platforms[0].image.split('@')[0];
  expect(tagOf(await place.import(...args))).not.toBe(tagOf(first));
});

test('the same Plugin comes of a download, of archives on disk, and of a carried folder', async () => {
  const archive = await tool('same');
  const place = await workplace(krewPlugin('same', archive));
  const { stdout } = await place.import('krew-index', '--to', `${place.to}/a`);
  await write(join(place.folder, 'saved/any/name'), site.archives.get(archive.uri.split('/releases')[1]));
  await write(join(place.folder, 'saved/other'), 'other');
  const offline = await place.import('krew-index/plugins/same.yaml', '--archives', 'saved', '--to', `${place.to}/b`);
  expect(offline).toMatchObject({ downloads: 0, stdout: stdout.replaceAll(`${place.to}/a`, `${place.to}/b`) });

  await place.import('krew-index', '--to', './out', '--dry-run');
  expect(existsSync(join(place.folder, 'out'))).toBe(false);
  expect(await place.import('krew-index', '--to', './out')).toMatchObject({ code: 0, stdout: '', downloads: 1 });
  expect(await place.import('krew-index', '--to', './out')).toMatchObject({ code: 0, downloads: 0 });
  await rename(join(place.folder, 'out'), join(place.folder, 'in'));
  await rm(join(place.folder, 'krew-index'), { recursive: true });
  const carried = await place.import('in', '--to', `${place.to}/c`);
  expect(carried).toMatchObject({ downloads: 0, stdout: stdout.replaceAll(`${place.to}/a`, `${place.to}/c`) });
});

test('a folder keeps the platforms of earlier imports of the same version', async () => {
  const manifest = krewPlugin('both', await tool('linux'), { ...on('darwin'), ...(await tool('darwin')) });
  const place = await workplace(manifest);
  const carry = (platform) => place.import('krew-index', '--platform', platform, '--to', './out');
  const carried = async () =>
    (await place.import('out', '--to', place.to)).plugins[0].spec.platforms.map(({ platform }) => platform);
  await carry('darwin/arm64');
  await carry('linux/amd64');
  expect(await carried()).toEqual(['linux/amd64', 'darwin/arm64']);
  await place.save({ ...manifest, spec: { ...manifest.spec, version: 'v2.0.0' } });
  expect((await carry('linux/amd64')).stderr).toContain('the folder no longer has it for darwin/arm64');
  expect(await carried()).toEqual(['linux/amd64']);
}, 120_000);

test('an image is the same in every release', async () => {
  const bytes = Buffer.from(
    'H4sIAAAAAAACAyvJz89hoDEwAAJzU1MwDQToNBAYIbFB4mZmJgYMCgYMdAClxSWJRUArGUYmyMhkGAWjYBSMglEwAgEACqw7fgAIAAA=',
    'base64',
  );
  const place = await workplace(krewPlugin('fixed', await served(bytes)));
  const { plugins } = await place.import('krew-index', '--to', place.to);
  expect(plugins[0].spec.platforms[0].image).toBe(
    `${place.to}/krew/fixed:v1.0.0-c579a3affacf57a5@sha256:33a2a640dbbe17842f02fdf3392c32628d104ef45540136e71597914a0cd0d76`,
  );
});

test('a carried folder that lost a file gives no Plugin, and importing into it again mends it', async () => {
  const place = await workplace(krewPlugin('damaged', await tool('damaged')));
  await place.import('krew-index', '--to', './out');
  const blobs = join(place.folder, 'out/blobs/sha256');
  const [{ digest }] = JSON.parse(await readFile(join(place.folder, 'out/index.json'))).manifests;
  const { layers } = JSON.parse(await readFile(join(blobs, digest.slice(7))));
  await rm(join(blobs, layers[0].digest.slice(7)));
  const failed = await place.import('out', '--to', place.to);
  expect(failed).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/damaged: .*Copy the folder again/),
  });
  expect(await place.import('krew-index', '--to', './out')).toMatchObject({ code: 0, downloads: 1 });
  expect(await place.import('out', '--to', place.to)).toMatchObject({ code: 0, names: ['damaged'] });
});

test('bad plugins are each named with platform and cause, push nothing, and stop no other', async () => {
  const good = await tool('good');
  const bad = {
    checksum: [{ ...good, sha256: 'f'.repeat(64) }, `has the sha256 ${good.sha256}, and the manifest says ffff`],
    gone: [
      { uri: site.url.replace('//', '//me:secret@') + '/gone?token=secret' },
      `${site.url}/gone cannot be downloaded: the server answered 404`,
    ],
    huge: [{ uri: `${site.url}/huge` }, 'larger than the limit of 2 GiB'],
    escape: [await served(withText(await zipOf(['zz/tool']), 'zz/', '../')), 'the path "../tool"'],
    outside: [{ ...good, files: [{ from: 'tool', to: '../tool' }] }, 'files[0] leads out'],
    nobin: [{ ...good, bin: 'other' }, 'bin "other" is not among the installed files. Set it to one of: "tool"'],
    twice: [await served(tarGzOf(['tool', 'a'], ['tool', 'b'])), 'has "tool" twice'],
    whiteout: [await served(tarGzOf(['tool'], ['.wh.tool'])), 'takes ".wh.tool" for a deletion'],
  };
  site.intercept = ({ url }, response) =>
    url === '/huge' && response.writeHead(200, { 'content-length': 2 ** 32 }).write('x');
  const place = await workplace(
    krewPlugin('good', good),
    krewPlugin('copied', good),
    ...Object.entries(bad).map(([name, [entry]]) => krewPlugin(name, good, { ...entry, ...on('darwin', 'arm64') })),
  );
  await place.save(krewPlugin('copied', good), 'copy');
  await write(place.fileOf('broken'), 'a: [');
  const { code, names, stderr } = await place.import('krew-index', '--to', place.to);
  expect([code, names]).toEqual([1, ['good']]);
  const lines = stderr.split('cli-manager: 10 of 11 plugins failed:\n')[1].split('\n');
  const lineOf = (start) => lines.find((line) => line.startsWith(`  ${start}`));
  for (const [name, [, cause]] of Object.entries(bad)) expect(lineOf(`${name}: darwin/arm64: `), name).toContain(cause);
  expect(lineOf('copied')).toMatch(/copied.yaml and .*copy.yaml each have a plugin of this name/);
  expect(lineOf('broken')).toContain('broken.yaml, line');
  expect(stderr).not.toContain('secret');
  const { repositories } = await (await fetch(`http://${fixture.registry}/v2/_catalog`)).json();
  expect(repositories.filter((name) => name.startsWith(place.to.split('/')[1]))).toEqual([
    expect.stringMatching(/krew\/good$/),
  ]);
});

test("someone else's image under the tag is left alone", async () => {
  const place = await workplace(krewPlugin('taken', await tool('taken')));
  const { plugins } = await place.import('krew-index', '--to', place.to);
  await pushImage(plugins[0].spec.platforms[0].image.split('@')[0], await toolImage('theirs'));
  const result = await place.import('krew-index', '--to', place.to);
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('already has another image') });
});

test('a plugin that lacks the platform is skipped in an index, and fails when it is asked for', async () => {
  const archive = await tool('some');
  const place = await workplace(krewPlugin('linux', archive), krewPlugin('mac', { ...archive, ...on('darwin') }));
  const flags = ['--to', place.to, '--platform', 'darwin/arm64'];
  expect(await place.import('krew-index', ...flags)).toMatchObject({
    code: 0,
    names: ['mac'],
    stderr: expect.stringContaining('linux: skipped'),
  });
  const named = await place.import('krew-index', ...flags, '--plugin', 'linux,mac,typo');
  expect(named).toMatchObject({ code: 1, names: ['mac'] });
  expect(named.stderr).toMatch(/linux: it has no archive for darwin\/arm64. Choose from .*\n {2}typo: no source has/);
});

test.each([
  [['missing'], 'missing does not exist'],
  [['tmp'], 'tmp has no .yaml file'],
  [['krew-index', '--platform', 'linux/arm'], '--platform must be among'],
  [['krew-index', '--archives', 'missing'], '--archives: missing is not a folder'],
  [['krew-index', '--archives', 'tmp'], 'no file in tmp has the sha256'],
  [['krew-index', '--archives', 'saved'], `saved/tool.tar.gz has the sha256 ${sha256Of('cut')}`],
])('%j is refused', async (args, message) => {
  const place = await workplace(krewPlugin('refused', { uri: `${site.url}/tool.tar.gz` }));
  await write(join(place.folder, 'saved/tool.tar.gz'), 'cut');
  const result = await place.import(...args, '--to', place.to);
  expect(result).toMatchObject({ code: 1, stdout: '', downloads: 0, stderr: expect.stringContaining(message) });
});

test('a download goes through the proxy of the environment, with the login of its URL', async () => {
  const { uri, sha256 } = await tool('proxied');
  const place = await workplace(krewPlugin('proxied', { sha256, uri: 'http://me:p%40ss@downloads.invalid/tool' }));
  site.intercept = ({ url, headers }, response) =>
    url === 'http://downloads.invalid/tool' &&
    headers.authorization === `Basic ${btoa('me:p@ss')}` &&
    response.writeHead(302, { location: uri }).end();
  const { result } = place.start(['krew-index', '--to', place.to], { HTTPS_PROXY: site.url });
  expect(await result).toMatchObject({ code: 0, names: ['proxied'] });
});

test("a private registry takes Docker's login and the given CA", async () => {
  const place = await workplace(krewPlugin('private', await tool('private')));
  const { host, ca } = await privateRegistry(cluster, 'htpasswd');
  await write(join(place.folder, 'ca.crt'), ca);
  const args = ['krew-index', '--to', `${host}/private`, '--ca-file', 'ca.crt'];
  expect(await place.import(...args)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('the login'),
  });
  await write(
    join(place.folder, 'config.json'),
    JSON.stringify({ auths: { [host]: { auth: btoa('reader:secret') } } }),
  );
  expect(await place.import(...args)).toMatchObject({ code: 0, names: ['private'] });
});

test('an interrupt ends a download that hangs, and leaves no temporary file', async () => {
  const place = await workplace(krewPlugin('slow', { uri: `${site.url}/slow` }));
  const { child, result } = place.start(['krew-index', '--to', place.to]);
  site.intercept = (_, response) => response.write('start', () => child.kill('SIGINT'));
  expect(await result).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('Stopped. Run the same command'),
  });
});

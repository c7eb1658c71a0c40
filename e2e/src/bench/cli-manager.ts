// npm run bench -- cli-manager: the built server, as a process, beside nginx and `git http-backend`.
import { createHash, randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { freePort, killTied, program, run, spawnTied, startControlPlane, Supervisor } from '@ballast/cluster';
import { readProgram } from '@ballast/devkit';
import {
  type Client,
  type Condition,
  defineKind,
  type Draft,
  Discovery,
  isConditionTrue,
  type KubeObject,
  waitFor,
} from '@ballast/framework';
import { createLayer, type Layer, pushImage, writeTar } from '@ballast/oci';
import { startNginx } from './nginx.ts';
import { describeNode, NODE } from './node.ts';
import { mirror, peakMiB } from './probes.ts';
import { median, printVerdicts } from './verdicts.ts';

const SERVER = join(import.meta.dirname, '../../../dist/cli-manager.js');
const PLATFORMS = ['linux/amd64', 'linux/arm64', 'darwin/amd64', 'darwin/arm64'];
const [PLUGINS, CLIENTS, ARCHIVE_BYTES, MIB] = [400, 16, 50_000_000, 2 ** 20];

const Plugin = defineKind<KubeObject & { status?: { conditions?: Condition[] } }, Draft & { spec: object }>({
  group: 'config.openshift.io',
  version: 'v1alpha1',
  kind: 'Plugin',
  namespaced: false,
});

/** A gzip layer of 1 GiB: a 50 MB program that does not compress, among files that compress by half. */
async function largeLayer(file: string): Promise<Layer> {
  const filler = Array.from({ length: 1024 - Math.floor(ARCHIVE_BYTES / MIB) }, (_, index) => ({
    path: `lib/${index}`,
    size: MIB,
    async *open(): AsyncGenerator<Buffer> {
      yield await Promise.resolve(Buffer.concat([randomBytes(MIB / 2)], MIB));
    },
  }));
  const tar = writeTar([...filler, { path: 'tool', content: randomBytes(ARCHIVE_BYTES) }]);
  const [plain, packed] = [createHash('sha256'), createHash('sha256')];
  const gzip = createGzip({ level: 1 }).on('data', (chunk: Buffer) => packed.update(chunk));
  await pipeline(
    tar.on('data', (chunk: Buffer) => plain.update(chunk)),
    gzip,
    createWriteStream(file),
  );
  const [digest, diffId] = [`sha256:${packed.digest('hex')}`, `sha256:${plain.digest('hex')}`];
  const { size } = await stat(file);
  return {
    digest,
    diffId,
    size,
    mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip',
    open: () => createReadStream(file),
  };
}

/** Returns the seconds until all are served. */
async function publish(
  client: Client,
  names: readonly string[],
  image: string,
  platforms: readonly string[],
): Promise<number> {
  const until = await mirror(client, Plugin, undefined, (plugin) => isConditionTrue(plugin, 'PluginInstalled'));
  const began = performance.now();
  for (const name of names) {
    const entries = platforms.map((platform) => ({ platform, image, files: [{ from: '/tool', to: name }] }));
    const spec = {
      version: 'v1.0.0',
      shortDescription: name,
      description: randomBytes(200).toString('hex'),
      platforms: entries,
    };
    await client.create(Plugin, { metadata: { name }, spec });
  }
  await until((seen) => names.every((name) => seen.get(name)));
  return (performance.now() - began) / 1000;
}

/** Rounds in a second for each server: the median of three runs each, after one that warms up. */
async function compare(
  urls: readonly string[],
  clients: number,
  rounds: number,
  round: (url: string, client: number) => Promise<unknown>,
): Promise<[ours: number, baseline: number]> {
  const rates = urls.map((): number[] => []);
  for (let pass = 0; pass < 4; pass++) {
    for (const [side, url] of urls.entries()) {
      const began = performance.now();
      const work = async (_: unknown, client: number): Promise<void> => {
        for (let done = 0; done < rounds; done++) await round(url, client);
      };
      await Promise.all(Array.from({ length: clients }, work));
      if (pass > 0) rates[side]?.push((clients * rounds * 1000) / (performance.now() - began));
    }
  }
  return [median(rates[0] ?? []), median(rates[1] ?? [])];
}

/** The two requests of a clone, with none of the client's own work. */
async function fetchPack(url: string): Promise<void> {
  const id =
    /([\da-f]{40}) HEAD/.exec(await (await fetch(`${url}/info/refs?service=git-upload-pack`)).text())?.[1] ?? '';
  const headers = { 'content-type': 'application/x-git-upload-pack-request' };
  const reply = await fetch(`${url}/git-upload-pack`, {
    method: 'POST',
    headers,
    body: `003cwant ${id} ofs-delta\n00000009done\n`,
  });
  if (!Buffer.from(await reply.arrayBuffer()).includes('PACK')) throw new Error(`${url} sent no pack`);
}

await using stack = new AsyncDisposableStack();
const cluster = stack.adopt(await startControlPlane(), (started) => started.stop());
const client = cluster.client.scoped({ signal: stack.adopt(new AbortController(), (ending) => ending.abort()).signal });
const [{ pushAddress }, { folder, kubeconfig }, git] = [await cluster.registry(), cluster, await program('git')];
await pushImage(`${pushAddress}/large:1`, { layers: [await largeLayer(join(folder, 'layer'))] });
await pushImage(`${pushAddress}/small:1`, { layers: [await createLayer([{ path: 'tool', content: '#!/bin/sh\n' }])] });
for (const crd of (await readProgram(SERVER)).definition.crds)
  await client.apply(await waitFor('CRDs', () => new Discovery(client).find(crd)), crd, { fieldManager: 'bench' });
await waitFor('the Plugin API', () => client.list(Plugin));

const ours = `http://127.0.0.1:${await freePort()}`;
const argv = [
  SERVER,
  'start',
  '--port',
  new URL(ours).port,
  '--data-dir',
  join(folder, 'data'),
  '--kubeconfig',
  kubeconfig,
];
const { pid = 0 } = stack.adopt(
  spawnTied([...NODE, ...argv], { stdio: ['ignore', 'ignore', 'inherit'], env: process.env }),
  killTied,
);
const extractSeconds = await publish(client, ['large'], `${pushAddress}/large:1`, PLATFORMS.slice(0, 1));
const extractPeak = peakMiB(pid);
const names = Array.from({ length: PLUGINS - 1 }, (_, index) => `plugin-${index}`);
const publishSeconds = await publish(client, names, `${pushAddress}/small:1`, PLATFORMS);

const [root, archive] = [join(folder, 'www'), `${ours}/cli-manager/plugins/download/?name=large&platform=linux_amd64`];
const curl = (...args: string[]): Promise<string> => run(['curl', '-sSf', '--noproxy', '*', ...args]);
await mkdir(root);
await curl('-o', join(root, 'large.tar.gz'), archive);
await run([git, 'clone', '--bare', `${ours}/cli-manager`, join(root, 'cli-manager')]);
await run([git, '-C', join(root, 'cli-manager'), 'repack', '-adf', '--write-bitmap-index']);
const baseline = await startNginx(
  stack.adopt(new Supervisor(root), (started) => started.stop()),
  root,
);

const DOWNLOADS = 8;
const downloads = await compare([archive, `${baseline}/large.tar.gz`], CLIENTS, 1, (url) =>
  curl(...Array.from({ length: DOWNLOADS }, () => ['-o', '/dev/null', url]).flat()),
);
const indexes = [`${ours}/cli-manager`, `${baseline}/cli-manager`];
const packs = await compare(indexes, 8, 25, fetchPack);
const clones = await compare(indexes, 4, 15, async (url, number) => {
  const target = join(folder, `clone-${number}`);
  await run([git, 'clone', '--quiet', url, target]);
  await rm(target, { recursive: true });
});
const megabytes = (DOWNLOADS * ARCHIVE_BYTES) / 1e6;
console.log(describeNode());
printVerdicts([
  ['Downloads (MB/s)', downloads[0] * megabytes],
  ['Downloads, nginx (MB/s)', downloads[1] * megabytes],
  ['Downloads, ratio', downloads[0] / downloads[1], { atLeast: 0.5 }],
  ["A clone's requests (1/s)", packs[0]],
  ["A clone's requests, git http-backend (1/s)", packs[1]],
  ["A clone's requests, ratio", packs[0] / packs[1], { atLeast: 2 }],
  ['git clone (1/s)', clones[0]],
  ['git clone, git http-backend (1/s)', clones[1]],
  ['git clone, ratio', clones[0] / clones[1], { atLeast: 2 }],
  ['Publishing from a 1 GiB layer (s)', extractSeconds],
  [`Publishing ${PLUGINS} Plugins (s)`, publishSeconds],
  ['Peak memory while extracting (MiB)', extractPeak, { atMost: 150 }],
  ['Peak memory over the whole run (MiB)', peakMiB(pid), { atMost: 150 }],
]);

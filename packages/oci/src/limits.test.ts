import { buffer } from 'node:stream/consumers';
import { constants, createZstdCompress } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { ImageFiles } from './image-files.ts';
import { digestOf } from './manifest.ts';
import { pullImage } from './pull.ts';
import { imageOf, serve } from './registry.fixture.ts';
import { writeTar } from './tar.ts';

const layerOf = (entries) => buffer(writeTar(entries));
const open = async (layers, options) =>
  ImageFiles.open(await pullImage((await serve(imageOf(...layers))).image), options);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test('a manifest of very many values is refused before its schema is checked', async () => {
  const { image } = await serve((_, response) => response.end(`{"layers":[${'{},'.repeat(1_000_000)}{}]}`));
  await expect(pullImage(image)).rejects.toThrow(/manifest: .* the limit of 20000 values/);
});

test('folders that only a path names count as entries', async () => {
  const layer = await layerOf([{ path: `${'a/'.repeat(200)}file`, content: '' }]);
  await expect(open([layer], { maxEntries: 100 })).rejects.toThrow('the limit of 100 files');
});

test('a layer that is repeated counts each time', async () => {
  const layer = await layerOf(times(100, (index) => ({ path: `${'a'.repeat(4000)}${index}`, content: '' })));
  await expect(open(Array(1000).fill(layer))).rejects.toThrow('paths and links come to more than the limit');
});

test("a zstd frame's window is counted before it is decoded", async () => {
  const params = { [constants.ZSTD_c_windowLog]: 26 };
  const layer = await buffer(writeTar([{ path: 'a', content: 'a' }]).pipe(createZstdCompress({ params })));
  const beforeHold = (bytes) => {
    throw new Error(`${bytes} bytes`);
  };
  await expect(open([layer], { beforeHold })).rejects.toThrow(`${2 ** 26} bytes`);
});

test('links that lead to no file are listed on request', async () => {
  const links = Object.entries({ dead: 'nowhere', folder: '/' }).map(([path, symlink]) => ({ path, symlink }));
  await using files = await open([await layerOf(links)]);
  expect([files.list('/'), files.list('/', { all: true })]).toEqual([[], ['/dead', '/folder']]);
});

describe('with only a part of an image to read', () => {
  const cache = { path: 'tmp/cache', content: Buffer.alloc(50_000) };
  const options = { only: ['/configs'], maxBytes: 10_000 };
  const text = async (files, path) => String(await files.file(path).read());

  test('the rest is listed, takes no room, and does not count', async () => {
    const layer = await layerOf([cache, { ...cache, path: 'configs-old/a' }, { path: './configs/a', content: 'a' }]);
    let written = 0;
    await using files = await open([layer], { ...options, beforeWrite: (bytes) => (written += bytes) });
    expect([await text(files, '/configs/a'), written, files.list('/tmp')]).toEqual(['a', 1, ['/tmp/cache']]);
    await expect(text(files, '/tmp/cache')).rejects.toThrow('was skipped');
  });

  test.each([
    ['a link to a file', { path: 'configs/a', symlink: '../data/a' }, 0, 2],
    ['a link to the folder', { path: 'configs', symlink: 'data' }, 0, 2],
    ['a link to a file that was spared', { path: 'configs', symlink: 'data' }, 100, 1],
  ])('%s is followed', async (_, link, spareBytes, downloads) => {
    const lower = await layerOf([
      { ...cache, path: 'cache' },
      { path: 'data/a', content: 'a' },
    ]);
    const { image, requests } = await serve(imageOf(lower, await layerOf([link])));
    await using files = await ImageFiles.open(await pullImage(image), { ...options, spareBytes });
    expect(await text(files, '/configs/a')).toBe('a');
    expect(requests.filter(({ url }) => url.endsWith(digestOf(lower)))).toHaveLength(downloads);
  });

  test.each([
    ['what a link leads to', [cache, { path: 'configs/a', symlink: '/tmp/cache' }], '10000 bytes'],
    ['the rest', [{ ...cache, content: Buffer.alloc(200_000) }], '160000 bytes, with the files that are not read'],
  ])('%s has a limit too', async (_, entries, limit) => {
    await expect(open([await layerOf(entries)], options)).rejects.toThrow(`the limit of ${limit}`);
  });
});

import { buffer } from 'node:stream/consumers';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ImageFiles } from './image-files.ts';
import { digestOf } from './manifest.ts';
import { writeTar } from './tar.ts';

const OPTIONS = { seed: 20_260_101, numRuns: 300 };
const NAMES = ['a', 'b', 'c'];
const pathOf = (...names) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const compression = fc.constantFrom((bytes) => bytes, gzipSync, zstdCompressSync);

/** An image whose layers arrive in chunks of one size. */
function imageOf(blobs, chunkBytes = 700) {
  async function* getBlob({ digest }) {
    const blob = blobs.find((bytes) => digestOf(bytes) === digest);
    for (let start = 0; start < blob.length; start += chunkBytes) yield blob.subarray(start, start + chunkBytes);
  }
  return { repository: { getBlob }, layers: blobs.map((bytes) => ({ digest: digestOf(bytes) })) };
}

async function contentsOf(image, options) {
  await using files = await ImageFiles.open(image, options);
  const entries = files.list('/').map(async (path) => [path.slice(1), String(await files.file(path).read())]);
  return new Map(await Promise.all(entries));
}

test('layers of files and whiteouts give what a flat list of paths gives', async () => {
  const change = fc.record({ path: pathOf(...NAMES), type: fc.constantFrom('file', 'file', 'whiteout', 'opaque') });
  const layer = fc.record({ changes: fc.array(change, { maxLength: 4 }), compress: compression });
  const isUnder = (path, folder) => `${path}/`.startsWith(`${folder}/`);
  const property = fc.asyncProperty(
    fc.array(layer, { maxLength: 4 }),
    fc.integer({ min: 1, max: 2000 }),
    async (layers, chunkBytes) => {
      const [model, blobs] = [new Map(), []];
      const remove = (doomed) => [...model.keys()].filter(doomed).forEach((path) => model.delete(path));
      for (const [level, { changes, compress }] of layers.entries()) {
        // A builder never puts one path of a layer inside another, and it lists each parent folder.
        const kept = changes.filter(
          (one, i) => !changes.slice(0, i).some(({ path }) => isUnder(path, one.path) || isUnder(one.path, path)),
        );
        const entries = kept.flatMap(({ path, type }) => {
          const parts = path.split('/');
          const parents = parts
            .map((_, i) => parts.slice(0, i + 1).join('/'))
            .slice(0, type === 'opaque' ? undefined : -1);
          remove((other) => isUnder(other, path) || parents.includes(other));
          if (type === 'file') model.set(path, `${level} ${path}`);
          const name = { file: path, whiteout: path.replace(/\w$/, '.wh.$&'), opaque: `${path}/.wh..wh..opq` }[type];
          return [
            ...parents.map((parent) => ({ path: parent, directory: true })),
            { path: name, content: `${level} ${path}` },
          ];
        });
        blobs.push(compress(await buffer(writeTar(entries))));
      }
      expect(await contentsOf(imageOf(blobs, chunkBytes * 16))).toEqual(model);
    },
  );
  await fc.assert(property, OPTIONS);
});

test('no path or link leads to anything but a file of the image', async () => {
  const path = pathOf(...NAMES, '..', '.', '', 'etc', 'passwd').filter((text) => /\w$/.test(text));
  const entry = fc.oneof(fc.record({ path, content: fc.constant('ours') }), fc.record({ path, symlink: path }));
  const property = fc.asyncProperty(fc.array(entry), async (entries) => {
    const image = imageOf([await buffer(writeTar(entries))]);
    const contents = await contentsOf(image).catch((error) =>
      /more than 40 links/.test(error.message) ? new Map() : Promise.reject(error),
    );
    for (const [name, content] of contents) expect([name.split('/').includes('..'), content]).toEqual([false, 'ours']);
  });
  await fc.assert(property, OPTIONS);
});

test('a damaged layer is read within its limit or refused, and never hangs', async () => {
  const tar = await buffer(
    writeTar([
      { path: 'a', content: 'x'.repeat(3000) },
      { path: 'b'.repeat(120), symlink: 'a' },
    ]),
  );
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  const property = fc.asyncProperty(
    compression,
    damage,
    fc.nat(),
    fc.boolean(),
    async (compress, changes, cut, isCut) => {
      const blob = Buffer.from(compress(tar));
      for (const [place, byte] of changes) blob[place % blob.length] = byte;
      const outcome = await contentsOf(imageOf([isCut ? blob.subarray(0, cut % blob.length) : blob]), {
        maxBytes: 20_000,
      }).catch((error) => error);
      if (outcome instanceof Map)
        expect(Math.max(0, ...outcome.values().map(({ length }) => length))).toBeLessThanOrEqual(20_000);
      else expect([outcome.name, outcome.cause?.name ?? 'Error']).toEqual(['UnreadableImageError', 'Error']);
    },
  );
  await fc.assert(property, { ...OPTIONS, numRuns: 600 });
});

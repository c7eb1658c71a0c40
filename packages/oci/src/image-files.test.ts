import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { constants, gzipSync, zstdCompressSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { UnreadableImageError } from './errors.ts';
import { ImageFiles } from './image-files.ts';
import { digestOf } from './manifest.ts';
import { pullImage } from './pull.ts';
import { imageOf, serve } from './registry.fixture.ts';
import { writeTar } from './tar.ts';

// It does not compress, so a layer spans many chunks.
const content = createHash('shake256', { outputLength: 600_000 }).digest();
const tar = await buffer(
  writeTar([
    { path: 'a', content: 'first' },
    { path: 'big', content },
    { path: 'c', content: '' },
  ]),
);

async function unpack(handle, options, signal) {
  const { image } = await serve(handle);
  await using files = await ImageFiles.open(await pullImage(image, { signal }), options);
  return { paths: files.list('/'), digest: digestOf((await files.file('/big')?.read()) ?? Buffer.alloc(0)) };
}
const unreadable = (text) => ({ name: 'UnreadableImageError', message: expect.stringMatching(text) });
const WHOLE = { paths: ['/a', '/big', '/c'], digest: digestOf(content) };

/** Offers an image of `layer`, and leaves the reply for that layer to `reply`. */
const tampered = (layer, reply) => (request, response) =>
  request.url.endsWith(digestOf(layer)) ? reply(response) : imageOf(layer)(request, response);

describe.each([
  ['plain', (bytes) => bytes],
  ['gzip', gzipSync],
  ['zstd', zstdCompressSync],
])('a %s layer', (_, compress) => {
  const layer = compress(tar);

  test('is read', async () => {
    expect(await unpack(imageOf(layer))).toEqual(WHOLE);
  });

  test('is read when it was compressed in parts', async () => {
    const parts = [tar.subarray(0, 1024), tar.subarray(1024, 300_000), tar.subarray(300_000)];
    expect(await unpack(imageOf(Buffer.concat(parts.map((part) => compress(part)))))).toEqual(WHOLE);
  });

  test('is read when its first byte arrives alone', async () => {
    const reply = (response) => {
      response.write(layer.subarray(0, 1), () =>
        setImmediate(() => setImmediate(() => response.end(layer.subarray(1)))),
      );
    };
    expect(await unpack(tampered(layer, reply))).toEqual(WHOLE);
  });

  test('is refused with the wrong digest', async () => {
    const other = Buffer.concat([layer, Buffer.from('x')]);
    await expect(unpack(tampered(other, (response) => response.end(layer)))).rejects.toThrow(
      'does not match its digest',
    );
  });

  test('is refused with the wrong digest, when padding follows the archive', async () => {
    const padded = (byte) => Buffer.concat([layer, Buffer.alloc(2 ** 20), Buffer.from([byte])]);
    await expect(unpack(tampered(padded(1), (response) => response.end(padded(0))))).rejects.toThrow(/digest|frame/);
  });

  test('is refused when it is longer than declared', async () => {
    const declared = layer.subarray(0, 200_000);
    await expect(unpack(tampered(declared, (response) => response.end(layer)))).rejects.toThrow('is longer than');
  });

  test.each([30, 700, 300_000])('is refused when it was cut at byte %i before the push', async (length) => {
    await expect(unpack(imageOf(layer.subarray(0, length)))).rejects.toMatchObject(unreadable(/unexpected end/i));
  });

  test('is refused when the connection breaks', async () => {
    const reply = (response) => response.write(layer.subarray(0, 300_000), () => response.destroy());
    await expect(unpack(tampered(layer, reply))).rejects.toThrow('aborted');
  });

  test('is given up when the caller aborts', async () => {
    const stop = new AbortController();
    const reply = (response) => response.write(layer.subarray(0, 300_000), () => stop.abort());
    await expect(unpack(tampered(layer, reply), {}, stop.signal)).rejects.toThrow('aborted');
  });

  test('is refused when it holds no archive', async () => {
    await expect(unpack(imageOf(compress(content)))).rejects.toMatchObject(unreadable(/invalid tar header/i));
  });

  test.each([
    [{ maxBytes: 400_000 }, '400000 bytes'],
    [{ maxEntries: 1 }, '1 files'],
  ])('is refused past %j', async (limits, limit) => {
    await expect(unpack(imageOf(layer), limits)).rejects.toMatchObject(unreadable(`more than the limit of ${limit}`));
  });

  test.each([
    ['a web page in its place', (response) => response.end('<html>'.repeat(1000))],
    ['a reply that ends early', (response) => response.end(layer.subarray(0, 300_000))],
    ['a refusal', (response) => response.writeHead(404).end()],
  ])('is not blamed for %s', async (_, reply) => {
    await expect(unpack(tampered(layer, reply))).rejects.not.toBeInstanceOf(UnreadableImageError);
  });

  test.each(['beforeWrite', 'beforeHold'])('is not blamed for what %s throws', async (hook) => {
    const full = new Error('full');
    const refuse = () => {
      throw full;
    };
    await expect(unpack(imageOf(layer), { [hook]: refuse })).rejects.toBe(full);
  });
});

test('a later layer hides the files of an earlier one, and an empty layer changes nothing', async () => {
  const upper = await buffer(writeTar([{ path: '.wh.a', content: '' }]));
  expect(await unpack(imageOf(tar, Buffer.alloc(0), gzipSync(upper)))).toEqual({ ...WHOLE, paths: ['/big', '/c'] });
});

test('reads zstd frames with checksums and runs, and skips those that hold no data', async () => {
  const zeros = Buffer.alloc(500_000);
  const archive = await buffer(writeTar([{ path: 'big', content: zeros }]));
  const params = { [constants.ZSTD_c_checksumFlag]: 1, [constants.ZSTD_c_contentSizeFlag]: 0 };
  const skippable = Buffer.from('502a4d1802000000ffff', 'hex');
  const parts = [archive.subarray(0, 100), Buffer.alloc(0), archive.subarray(100)];
  const frames = parts.flatMap((part) => [zstdCompressSync(part, { params }), skippable, zstdCompressSync('')]);
  expect(await unpack(imageOf(Buffer.concat(frames)))).toEqual({ paths: ['/big'], digest: digestOf(zeros) });
});

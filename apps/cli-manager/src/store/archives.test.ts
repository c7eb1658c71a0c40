import { createHash } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { writeTar } from '@ballast/oci';
import { expect, onTestFinished, test } from 'vitest';
import { Archives } from './archives.ts';

const noise = createHash('shake256', { outputLength: 400_000 }).digest();
const content = Buffer.from(noise.toString('hex').replaceAll('a', 'ballast'));

const entryIn = (chunkBytes) => ({
  path: 'bin/tool',
  size: content.length,
  async *open() {
    for (let start = 0; start < content.length; start += chunkBytes) yield content.subarray(start, start + chunkBytes);
  },
});

// Replicas of two releases serve side by side, so this checksum must never change.
test.each([1000, 65_536, 2 ** 21])(
  'an archive has the same bytes in every release, read %i at a time',
  async (chunkBytes) => {
    const folder = await mkdtemp(join(tmpdir(), 'archives-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const archives = new Archives(folder);
    const { sha256 } = await archives.write('a', [entryIn(chunkBytes)], new AbortController().signal);
    expect(gunzipSync(await readFile(archives.pathOf(sha256))).equals(await buffer(writeTar([entryIn(4096)])))).toBe(
      true,
    );
    expect(sha256).toBe('92045927ef7dbca2065a319c5c5bc50294d94f0f463767f878af7482bd589db6');
  },
);

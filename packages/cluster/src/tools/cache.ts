import { existsSync } from 'node:fs';
import { mkdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { codeOf, pause } from '@ballast/framework';

/** Where fetched programs and built layers are kept. It is safe to delete. */
export function cacheFolder(): string {
  const { BALLAST_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(BALLAST_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'ballast'));
}

/**
 * Returns a folder of the cache, first having `fill` create it if it is not complete. Processes that want the same
 * folder wait on a lock. What a killed process left unfinished is deleted and made again.
 */
export async function cached(name: string, what: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(cacheFolder(), name);
  const complete = join(folder, '.complete');
  if (existsSync(complete)) return folder;
  await mkdir(cacheFolder(), { recursive: true });
  await lock(`${folder}.lock`);
  try {
    if (existsSync(complete)) return folder;
    const began = performance.now();
    console.error(`  cache: getting ${what}`);
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(complete, '');
    console.error(`  cache: got ${what} in ${Math.round((performance.now() - began) / 1000)} s`);
    return folder;
  } finally {
    await rm(`${folder}.lock`, { force: true });
  }
}

/** The lock is a link to its holder's process id, which can be made and read in one step each. */
async function lock(path: string): Promise<void> {
  for (;;) {
    try {
      await symlink(String(process.pid), path);
      return;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    const holder = await readlink(path).catch(() => undefined);
    if (holder && !isAlive(Number(holder))) await rm(path, { force: true });
    else await pause(200);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

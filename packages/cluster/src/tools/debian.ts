import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../process/run.ts';
import { cached } from './cache.ts';
import { findProgram } from './path.ts';

/**
 * Unpacks Debian or Ubuntu packages, with the dependencies that this machine lacks, into a folder of the cache.
 * Nothing is installed, no package script runs, and root is not needed.
 */
export function debianPackages(what: string, packages: readonly string[]): Promise<string> {
  return cached(`debian-${packages.join('+')}`, what, async (folder) => {
    if (!findProgram('apt-get') || !findProgram('dpkg-deb')) {
      throw new Error(
        `Missing: ${what}. Ballast can fetch it only on Debian or Ubuntu (packages: ${packages.join(', ')}). ` +
          'Elsewhere, start Docker, or pass --kubeconfig and --registry to use a cluster that you have.',
      );
    }
    const work = join(folder, 'apt');
    const downloads = join(work, 'downloads');
    for (const path of [join(work, 'lists', 'partial'), downloads]) await mkdir(path, { recursive: true });
    // Package lists of our own are always fresh, and `apt-get update` then needs no root and changes nothing else.
    const settings = [`Dir::State::lists=${work}/lists`, `Dir::Cache=${work}`, 'Debug::NoLocking=1'];
    const apt = (...args: string[]): Promise<string> =>
      run(['apt-get', '-q', ...settings.flatMap((setting) => ['-o', setting]), ...args], {
        cwd: downloads,
        env: { LC_ALL: 'C' },
      });
    await apt('update');
    const plan = await apt('install', '--simulate', '--no-install-recommends', ...packages);
    const missing = [...plan.matchAll(/^Inst (\S+) \(/gm)].map(([, name = '']) => name);
    await apt('download', ...new Set([...packages, ...missing]));
    for (const archive of await readdir(downloads)) await run(['dpkg-deb', '-x', join(downloads, archive), folder]);
    await rm(work, { recursive: true });
  });
}

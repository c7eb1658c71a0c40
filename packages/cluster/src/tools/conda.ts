import { run } from '../process/run.ts';
import { cached } from './cache.ts';
import { findProgram } from './path.ts';

/** Installs conda-forge packages into a folder of the cache, and returns it. `what` names them for people. */
export function condaEnvironment(what: string, packages: readonly string[]): Promise<string> {
  return cached(packages.join('+').replaceAll('=', '-'), what, async (folder) => {
    const conda = ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean);
    if (!conda) {
      throw new Error(
        `Missing: ${what}. Put it on PATH, or install micromamba (https://mamba.readthedocs.io), ` +
          'with which Ballast fetches what it needs by itself.',
      );
    }
    await run([conda, 'create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]);
  });
}

import { homedir } from 'node:os';
import { join } from 'node:path';
import { run } from '../process/run.ts';
import { cached } from './cache.ts';
import { findProgram } from './path.ts';

/** Installs conda-forge packages into a folder of the cache, and returns it. `what` names them for people. */
export function condaEnvironment(what: string, packages: readonly string[]): Promise<string> {
  return cached(packages.join('+').replaceAll('=', '-'), what, async (folder) => {
    // The installer's folder is not on PATH until the next login.
    const installed = join(homedir(), '.local/bin/micromamba');
    const conda = ['micromamba', 'mamba', 'conda', installed].map(findProgram).find(Boolean);
    if (!conda) {
      throw new Error(
        `Missing: ${what}. Put it on PATH, or install micromamba, with which Ballast fetches it:\n\n` +
          '  bash <(curl -L https://micro.mamba.pm/install.sh)\n',
      );
    }
    await run([conda, 'create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]);
  });
}

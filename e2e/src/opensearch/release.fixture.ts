// The operator as it was released, built from this repository's history.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '@ballast/testkit';

const ROOT = join(import.meta.dirname, '../../..');
export const RELEASE = '8e94e4d';

export function whyNoRelease() {
  const { status } = spawnSync('git', ['-C', ROOT, 'cat-file', '-e', RELEASE]);
  return status === 0 ? undefined : `this checkout does not have the commit ${RELEASE}`;
}

/** Returns the path of its program. It is built below the repository, whose third-party packages it shares. */
export async function releasedProgram() {
  const folder = join(ROOT, 'node_modules/.cache/releases', RELEASE);
  const [source, program] = [join(ROOT, 'dist', `source-${RELEASE}`), join(folder, 'opensearch-operator.mjs')];
  if (existsSync(program)) return program;
  await mkdir(join(source, 'node_modules/@ballast'), { recursive: true });
  try {
    await run(['git', '-C', ROOT, 'archive', `--output=${source}/all.tar`, RELEASE]);
    await run(['tar', '-xf', `${source}/all.tar`, '-C', source]);
    for (const name of await readdir(join(source, 'packages')))
      await symlink(join(source, 'packages', name), join(source, 'node_modules/@ballast', name));
    await run([
      process.execPath,
      join(source, 'scripts/bundle.js'),
      join(source, 'apps/opensearch-operator/src/main.ts'),
      program,
    ]);
  } finally {
    await rm(source, { recursive: true });
  }
  return program;
}

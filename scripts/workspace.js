// Installs and builds a clone. Progress goes to standard error, so that a program's own output stays clean.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fail } from './machine.js';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** False in an installed package, which holds the bundles and no source. */
export const isClone = existsSync(join(root, 'nx.json'));

const stamp = join(root, 'node_modules', '.ballast-lockfile');
const lockfileHash = () =>
  createHash('sha256')
    .update(readFileSync(join(root, 'package-lock.json')))
    .digest('hex');

/** Runs a program from the root of the clone, and returns its exit status. A quiet one is heard only if it fails. */
export function statusOf(program, args, { quiet = false } = {}) {
  const PATH = `${join(root, 'node_modules', '.bin')}${delimiter}${process.env.PATH}`;
  const options = { cwd: root, env: { ...process.env, PATH }, stdio: quiet ? 'pipe' : 'inherit', encoding: 'utf8' };
  const { status, error, stdout, stderr } = spawnSync(program, args, options);
  if (error) fail(`could not run ${program}: ${error.message}`);
  if (quiet && status !== 0) console.error(stdout, stderr);
  return status ?? 1;
}

/** The same, but it ends this process if the program fails. */
export function run(program, args, options) {
  const status = statusOf(program, args, options);
  if (status !== 0) process.exit(status);
}

export const markInstalled = () => writeFileSync(stamp, lockfileHash());

export function install() {
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lockfileHash()) return;
  console.error('Installing npm packages');
  run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'], { quiet: true });
  markInstalled();
}

/** Writes the bundles, and with `tarballs` the packages' tarballs too. */
export function build({ tarballs = false, quiet = false } = {}) {
  run('nx', ['run-many', `--targets=${tarballs ? 'build,pack' : 'build'}`], { quiet });
}

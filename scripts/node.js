// Finds Node 24. This folder is plain JavaScript because it runs on Node 20, before anything is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { requireConda } from './conda.js';
import { cacheFolder, fail, onPath } from './machine.js';

const VERSION = '24.16.0';
const isNewEnough = (version) => Number(/\d+/.exec(version ?? '')?.[0]) >= 24;

function installNode() {
  const cache = cacheFolder();
  const prefix = join(cache, `node-${VERSION}`);
  const done = join(prefix, '.complete');
  if (!existsSync(done)) {
    const conda = requireConda(`Node 24, in place of this ${process.version},`);
    console.error(`Fetching Node ${VERSION} into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(cache, { recursive: true });
    const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', `nodejs=${VERSION}`];
    if (spawnSync(conda, args, { stdio: ['ignore', 2, 2] }).status !== 0) fail(`${conda} could not fetch Node.`);
    writeFileSync(done, '');
  }
  return join(prefix, 'bin', 'node');
}

/** Returns the path of a Node that is new enough, and puts it first on PATH for every child process. */
export function useNode24() {
  const node = isNewEnough(process.version)
    ? process.execPath
    : (onPath('node').find((file) => isNewEnough(spawnSync(file, ['--version'], { encoding: 'utf8' }).stdout)) ??
      installNode());
  process.env.PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
  return node;
}

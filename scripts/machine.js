// What the launchers share, before any package is installed.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export function fail(message) {
  console.error(`ballast: ${message}`);
  process.exit(1);
}

export const cacheFolder = () =>
  process.env.BALLAST_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ballast');

/** Each file of that name on PATH, and then in `folder`. */
export function onPath(program, folder) {
  return [...(process.env.PATH ?? '').split(delimiter), folder]
    .filter(Boolean)
    .map((one) => join(one, program))
    .filter((file) => existsSync(file));
}

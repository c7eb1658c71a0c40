// Two clones outside this one, since making a release rewrites a clone: the last release, and what is here now.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '@ballast/testkit';
import { afterAll, beforeAll } from 'vitest';
import { ROOT } from '../machine.fixture.ts';
import { RELEASE } from '../opensearch/release.fixture.ts';
import { userEnv } from '../project.fixture.ts';

/** The shell blocks under a second-level heading of a page. */
export function blocksOf(page, heading) {
  const section = readFileSync(page, 'utf8')
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
  return [...section.matchAll(/```sh\n([^]*?) *```/g)].map(([, script]) => script);
}

export function useCheckouts() {
  const folders = {};
  const unpack = (archive, folder) =>
    run(['bash', '-o', 'pipefail', '-c', `${archive} | tar -xC "$0"`, folder], { cwd: ROOT });

  beforeAll(async () => {
    for (const name of ['released', 'current']) folders[name] = mkdtempSync(join(tmpdir(), `ballast-${name}-`));
    await unpack(`git archive ${RELEASE}`, folders.released);
    await unpack('git ls-files -co --exclude-standard | tar -cT -', folders.current);
    // Each gets the packages of its own lockfile now, since a cluster's node has no route out.
    const env = userEnv({ npm_config_prefer_offline: 'true' });
    await Promise.all(Object.values(folders).map((cwd) => run(['npm', 'run', 'build'], { cwd, env })));
  });
  afterAll(() => {
    for (const folder of Object.values(folders)) rmSync(folder, { recursive: true, force: true });
  });
  return folders;
}

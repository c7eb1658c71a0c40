import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratchFolder, startCommand } from './machine.fixture.ts';

/** Runs a launcher of a clone that has nothing installed, on a machine that has only Node and a failing npm. */
async function onFreshMachine([script, ...args], prepare = () => {}) {
  const home = scratchFolder();
  for (const path of ['bin', 'scripts', 'nx.json', 'package.json', 'package-lock.json'])
    cpSync(join(ROOT, path), join(home, 'clone', path), { recursive: true });
  const bin = join(home, 'clone/node_modules/.bin');
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, 'npm'), `#!/bin/sh\n: >"$HOME/installed"\nexit 1\n`, { mode: 0o755 });
  prepare(home);
  const env = { HOME: home, PATH: home, BALLAST_CACHE: '', XDG_CACHE_HOME: '', KUBEBUILDER_ASSETS: '' };
  const command = startCommand([process.execPath, script, ...args], { cwd: join(home, 'clone'), env });
  expect(await command.exit).toBe(1);
  return { output: command.output(), installs: existsSync(join(home, 'installed')) };
}

test.each(['bin/ballast.js up', 'bin/ballast.js up --check', 'scripts/task.js test', 'scripts/task.js e2e'])(
  'without micromamba, %s installs nothing and gives the line to run',
  async (command) => {
    expect(await onFreshMachine(command.split(' '))).toEqual({
      output: expect.stringContaining('\n  bash <(curl -L https://micro.mamba.pm/install.sh)\n'),
      installs: false,
    });
  },
);

test.each(['bin/ballast.js up --kubeconfig=file', 'scripts/task.js build', 'scripts/task.js test apps/olm/src/model'])(
  '%s goes on without it',
  async (command) => {
    expect((await onFreshMachine(command.split(' '))).installs).toBe(true);
  },
);

test('micromamba is found where its installer has just put it', async () => {
  const { installs } = await onFreshMachine(['bin/ballast.js', 'up'], (home) => {
    mkdirSync(join(home, '.local/bin'), { recursive: true });
    writeFileSync(join(home, '.local/bin/micromamba'), '', { mode: 0o755 });
  });
  expect(installs).toBe(true);
});

// Each way of getting Ballast, from the last commit and with every cache empty, up to a checked run on real pods.
import { existsSync, globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeUnless, run, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { emptyProject, expectWorkingOperator, INSTALL, newcomerEnv } from '../consumer.fixture.ts';
import { ROOT, scratchFolder, VERSION } from '../machine.fixture.ts';
import { inFolder } from '../project.fixture.ts';

const LONG = { timeout: 30 * 60_000 };

async function newcomer() {
  const home = scratchFolder();
  const [clone, env] = [join(home, 'ballast'), newcomerEnv(home)];
  await run(['git', 'clone', '--quiet', '--no-hardlinks', ROOT, clone]);
  return { home, clone, env, type: (folder, ...argv) => inFolder(folder, argv, env).succeeds() };
}

function expectChecked(output) {
  expect(output).toContain('cache: getting an OpenSearch');
  expect(output).toContain('3 OpenSearch nodes are green');
  expect(output).toContain('Checked: everything worked');
}

const SOURCES = {
  'a git URL': ({ clone }) => `git+file://${clone}`,
  async 'a packed tarball'({ home, clone, type }) {
    await type(clone, 'npm', 'pack', '--pack-destination', home);
    return globSync(join(home, '*.tgz'))[0];
  },
};

describeUnless(whyNoRealPods(), 'with empty caches', () => {
  test('a fresh clone passes npm start -- --check, and stays clean', LONG, async () => {
    const { clone, type } = await newcomer();
    expectChecked(await type(clone, 'npm', 'start', '--', '--check'));
    expect(await type(clone, 'git', 'status', '--porcelain')).toBe('');
  });

  test.each(Object.keys(SOURCES))('installed from %s, every command works without the clone', LONG, async (source) => {
    const [user, project] = [await newcomer(), emptyProject()];
    const { home, clone, env, type } = user;
    await type(project, ...INSTALL, await SOURCES[source](user));
    rmSync(clone, { recursive: true });
    expect(existsSync(join(project, 'node_modules/ballast/packages'))).toBe(false);

    const command = (name, ...args) => type(project, `node_modules/.bin/${name}`, ...args);
    for (const name of ['ballast', 'olm', 'cli-manager', 'opensearch-operator']) {
      expect(await command(name, '--help')).toContain(`Usage: ${name}`);
      expect(await command(name, '--version')).toBe(`${VERSION}\n`);
    }
    const operator = join(home, 'my-operator');
    await command('ballast', 'new', operator);
    await expectWorkingOperator(operator, env);
    expectChecked(await command('ballast', 'up', '--check'));
  });
});

import { join } from 'node:path';
import { describeUnless, run } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { newcomerEnv } from './consumer.fixture.ts';
import { ROOT, scratchFolder, startCommand } from './machine.fixture.ts';

const NOBODY = 65_534;

describeUnless(
  process.getuid?.() === 0 ? undefined : 'only root can act as another user',
  'a newcomer who is not root',
  () => {
    test('gets from a fresh clone and an empty cache to a checked run', async () => {
      const home = scratchFolder();
      const clone = join(home, 'ballast');
      await run(['git', 'clone', '--quiet', '--no-hardlinks', ROOT, clone]);
      await run(['chown', '-R', `${NOBODY}:${NOBODY}`, home]);

      const env = newcomerEnv(home);
      const start = ['npm', 'start', '--', '--check', '--mode', 'simulated'];
      const output = await startCommand(start, { cwd: clone, env, uid: NOBODY, gid: NOBODY }).succeeds();
      expect(output).toContain('Pods are SIMULATED');
      expect(output).toContain('Checked: everything worked');
    });
  },
);

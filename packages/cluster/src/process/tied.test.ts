import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { untilAborted } from '@ballast/framework';
import { expect, onTestFinished, test } from 'vitest';
import { run } from './run.ts';
import { Supervisor } from './supervisor.ts';

test('a tied program and its children die when their owner is killed outright', async () => {
  const script = `
    import { spawnTied } from ${JSON.stringify(new URL('tied.ts', import.meta.url).href)};
    spawnTied(['sh', '-c', 'sleep 600 & echo started; wait'], { stdio: ['ignore', 'inherit', 'inherit'] });`;
  const owner = spawn(process.execPath, ['--input-type=module', '-e', script], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  expect(String((await once(owner.stdout, 'data'))[0])).toBe('started\n');
  owner.kill('SIGKILL');
  // The pipe ends only when every process that inherited it has gone.
  await expect(once(owner.stdout, 'end')).resolves.toEqual([]);
});

test('arguments stay text, and a failure shows what was printed', async () => {
  expect(await run(['printf', '%s', '$(echo no) "a b"'])).toBe('$(echo no) "a b"');
  await expect(run(['sh', '-c', 'echo why >&2; exit 3'])).rejects.toThrow(/failed \(3\):\nwhy/);
});

test('a supervised program that exits unexpectedly is reported with its log', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'supervisor-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const supervisor = new Supervisor(folder);
  supervisor.start('steady', ['sleep', '600']);
  await supervisor.restart('steady');
  expect(supervisor.failure.aborted).toBe(false);
  supervisor.start('brittle', ['echo', 'last words']);
  await untilAborted(supervisor.failure);
  expect(supervisor.failure.reason.message).toBe('brittle exited. Its log ends:\nlast words');
  await supervisor.stop();
});

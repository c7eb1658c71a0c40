// The first pages of OLM and the CLI Manager, for a reader who has run `npm start`.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BALLAST, ROOT, scratchFolder, startCommand } from '../machine.fixture.ts';
import { followPage } from '../walkthrough.fixture.ts';

// Simulated pods spare three OpenSearch nodes. The scenarios beside this follow both pages with real ones.
test('both pages work in the shell that `npm start` sets up', async () => {
  const up = startCommand([...BALLAST, 'up', '--mode', 'simulated'], { env: { BALLAST_STATE: scratchFolder() } });
  await up.prints('leaves nothing behind');
  const [, setup] = /In another terminal, run: (.*)/.exec(up.output());
  const wrap = (argv) => ['bash', '-c', `${setup} && exec "$@"`, 'bash', ...argv];

  await followPage('olm/README.md', { wrap, replace: { 'docs/olm/': join(ROOT, 'docs/olm/') } });
  const outputs = await followPage('cli-manager/README.md', { wrap, from: '3. Install it with krew' });
  expect(outputs.at(-1)).toContain('Hello from a kubectl plugin');
});

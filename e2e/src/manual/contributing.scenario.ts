import { expect, test } from 'vitest';
import { ROOT, scratchFolder } from '../machine.fixture.ts';
import { inFolder } from '../project.fixture.ts';
import { followPage } from '../walkthrough.fixture.ts';

test("a contributor's first commands work as written", async () => {
  // In a copy, since a build would replace the programs that other scenarios are running.
  const folder = scratchFolder();
  const copy = '{ git ls-files -co --exclude-standard; find . -name node_modules -prune; } | tar -cT - | tar -xC "$0"';
  await inFolder(ROOT, ['bash', '-eo', 'pipefail', '-c', copy, folder]).succeeds();

  const outputs = await followPage('../CONTRIBUTING.md', { folder });
  expect(outputs.at(-1)).toMatch(/Test Files 1 passed/);
});

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { program } from '@ballast/testkit';
import { expect } from 'vitest';
import { ROOT, scratchFolder, startCommand } from './machine.fixture.ts';
import { userEnv, writeInto } from './project.fixture.ts';

const squeezed = (text) => text.replaceAll(/ +/g, ' ');

/**
 * Follows a page of the manual as its reader does. A `yaml` block that starts with `# NAME.yaml` is saved, an `sh` block
 * is run, and each line of a `text` block must be in the last output, with `...` standing for anything.
 *
 * `replace` maps the page's made-up names to real ones, `wrap` changes where a command runs, and `before` gets each script.
 * With `from`, the reader starts at that heading.
 */
export async function followPage(
  page,
  { env, replace = {}, wrap = (argv) => argv, before, from, folder = scratchFolder() },
) {
  const whole = readFileSync(join(ROOT, 'docs', page), 'utf8');
  const text = Object.entries(replace).reduce(
    (all, [name, real]) => all.replaceAll(name, real),
    from ? (whole.split(`# ${from}\n`)[1] ?? '') : whole,
  );
  const PATH = [join(ROOT, 'bin/shell'), dirname(await program('kubectl')), process.env.PATH].join(':');
  const options = { env: userEnv({ PATH, KUBECACHEDIR: join(folder, '.kube-cache'), ...env }) };
  const outputs = [];
  for (const [, language, block] of text.matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    const file = language === 'yaml' && /^# (\S+\.yaml)\n/.exec(block)?.[1];
    if (file) writeInto(folder, file, block);
    if (language === 'sh') {
      await before?.(block);
      const command = startCommand(wrap(['bash', '-eo', 'pipefail', '-c', `cd "$0"\n${block}`, folder]), options);
      expect(await command.exit, `${block}\n${command.output()}`).toBe(0);
      outputs.push(squeezed(command.output()));
    }
    for (const line of language === 'text' ? block.trim().split('\n') : []) {
      const parts = squeezed(line.trim()).split('...');
      expect(outputs.at(-1)).toMatch(new RegExp(parts.map(RegExp.escape).join('.*')));
    }
  }
  expect(outputs, `the commands of ${page}`).not.toEqual([]);
  return outputs;
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLayer, pushImage } from '@ballast/oci';
import { program } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { BALLAST, ROOT, scratchFolder } from './machine.fixture.ts';
import { inFolder, linkInstall, startDev, startRegistry, writeInto } from './project.fixture.ts';

const blocks = [...readFileSync(join(ROOT, 'docs', 'writing/README.md'), 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms)];

/** Follows the tutorial as its reader does. */
function reader(env) {
  let folder = scratchFolder();
  let dev;
  let output = '';
  const type = async (line) => {
    if (line.startsWith('cd ')) folder = join(folder, line.slice(3));
    else if (line === 'npm install') await linkInstall(folder);
    else if (line === 'npm run dev') dev = await startDev(folder);
    else {
      // An absent kubeconfig, until there is ours: kubectl must not fall back to the machine's.
      const KUBECONFIG = dev?.kubeconfig ?? join(folder, 'none');
      const programs = 'ballast() { "$NODE24" "$BALLAST" "$@"; }; kubectl() { "$KUBECTL" "$@"; }';
      output = await inFolder(folder, ['sh', '-c', `${programs}; ${line}`], { ...env, KUBECONFIG }).succeeds();
    }
  };
  return {
    devOutput: () => dev.output(),
    async sh(text) {
      for (const line of text.trim().split('\n')) await type(line);
    },
    async ts(text) {
      const path = /^\/\/ (src\/\S+)\n/.exec(text)[1];
      const save = () => writeInto(folder, path, text);
      if (path.endsWith('.test.ts')) save();
      else await dev.restartsAfter(save);
    },
    text(text) {
      for (const line of text.trim().split('\n')) expect(output).toContain(line);
    },
  };
}

test('every code block of the tutorial works, in order', { timeout: 600_000 }, async () => {
  const REGISTRY = await startRegistry();
  const BASE = `${REGISTRY}/base:1`;
  expect(BASE).toMatch(/^127\.0\.0\.1:\d+\//);
  await pushImage(BASE, { layers: [await createLayer([{ path: 'base', content: 'base' }])], config: {} });

  const follow = reader({ REGISTRY, BASE, NODE24: BALLAST[0], BALLAST: BALLAST[1], KUBECTL: await program('kubectl') });
  for (const [, language, text] of blocks) await follow[language](text);

  expect(follow.devOutput()).not.toContain('"level":"error"');
  for (const image of ['website-operator', 'website-operator-bundle']) {
    const reply = await fetch(`http://${REGISTRY}/v2/${image}/tags/list`);
    expect(await reply.json()).toMatchObject({ tags: ['0.1.0'] });
  }
});

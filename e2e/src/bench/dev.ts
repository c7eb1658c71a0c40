// npm run bench -- dev: how long `ballast dev` takes from a save to the new code's first write.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exitOf, run, spawnTied } from '@ballast/cluster';
import { createClient, waitFor } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { median, printVerdicts } from './verdicts.ts';

const SAVES = 9;
const LAUNCHER = join(import.meta.dirname, '../../../bin/ballast.js');

/** Runs `ballast dev` in a project, and changes the greeting again and again. */
async function secondsForSaves(project: string): Promise<number[]> {
  const dev = spawnTied([process.execPath, 'node_modules/.bin/ballast', 'dev'], {
    cwd: project,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let output = '';
  dev.stderr?.on('data', (text) => (output += String(text)));
  try {
    const kubeconfig = await waitFor('the control plane', () => /KUBECONFIG=(\S+)\n/.exec(output)?.[1]);
    const client = createClient({ kubeconfig });
    const greets = async (word: string): Promise<boolean | undefined> =>
      (await client.get(ConfigMap, { namespace: 'default', name: 'sample' }))?.data?.message?.startsWith(`${word},`);
    await waitFor('the sample', () => greets('Hello'));
    const file = join(project, 'src/operator.ts');
    const [source, seconds] = [await readFile(file, 'utf8'), new Array<number>()];
    for (let save = 0; save < SAVES; save++) {
      const began = performance.now();
      await writeFile(file, source.replace('Hello', `Hello ${save}`));
      await waitFor('the new greeting', () => greets(`Hello ${save}`), { intervalMs: 10 });
      seconds.push((performance.now() - began) / 1000);
    }
    await writeFile(file, source);
    client.close();
    return seconds;
  } finally {
    dev.kill();
    await exitOf(dev);
  }
}

const folder = await mkdtemp(join(tmpdir(), 'ballast-dev-'));
try {
  const cwd = join(folder, 'my-operator');
  await run([process.execPath, LAUNCHER, 'new', cwd]);
  await run(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund'], { cwd });
  const plain = await secondsForSaves(cwd);
  for (const part of ['resource', 'webhook']) await run([process.execPath, LAUNCHER, 'new', part, 'Website'], { cwd });
  const larger = await secondsForSaves(cwd);
  printVerdicts([
    ['A new operator, median (s)', median(plain), { atMost: 2 }],
    ['A new operator, slowest (s)', Math.max(...plain), { atMost: 2 }],
    ['With a second resource and a webhook, median (s)', median(larger), { atMost: 2 }],
    ['With a second resource and a webhook, slowest (s)', Math.max(...larger), { atMost: 2 }],
  ]);
} finally {
  await rm(folder, { recursive: true, force: true });
}

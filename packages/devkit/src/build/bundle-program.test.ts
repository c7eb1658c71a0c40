import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run, useControlPlane } from '@ballast/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundleProgram } from './bundle-program.ts';

const cluster = useControlPlane();
const folder = mkdtempSync(join(tmpdir(), 'ballast-bundle-'));
const bundle = join(folder, 'operator.mjs');

/** An author's program, whose first import has an effect. As the leader it blocks for twice its deadline. */
const SOURCES = {
  'first.mts': `import { appendFileSync } from 'node:fs';
    appendFileSync(${JSON.stringify(join(folder, 'starts'))}, 'started\\n');`,
  'main.mts': `import './first.mts';
    import { createClient, createLogger, LeaderElector } from '@ballast/framework';
    const client = createClient({ kubeconfig: process.argv[2] });
    const lease = { name: 'bundled', namespace: 'default', renewDeadlineMs: 4000, retryMs: 200 };
    const elector = new LeaderElector(client, lease, createLogger('warn'));
    await elector.lead(async () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2 * lease.renewDeadlineMs);
      console.log('Still the leader: ' + elector.isLeader);
    }, new AbortController().signal);
    client.close();`,
};

beforeAll(async () => {
  symlinkSync(join(import.meta.dirname, '../../../../node_modules'), join(folder, 'node_modules'));
  for (const [name, text] of Object.entries(SOURCES)) writeFileSync(join(folder, name), text);
  await bundleProgram(join(folder, 'main.mts'), bundle);
  for (const name of ['node_modules', ...Object.keys(SOURCES)]) rmSync(join(folder, name));
});
afterAll(() => rmSync(folder, { recursive: true }));

test("a bundle alone keeps its lease while blocked, and its workers run none of the author's program", async () => {
  expect(await run([process.execPath, bundle, cluster.started.kubeconfig])).toMatch(/^Still the leader: true\s*$/);
  await expect(run([process.execPath, bundle, '--ballast-worker=absent'])).rejects.toThrow('no worker named absent');
  expect(readFileSync(join(folder, 'starts'), 'utf8')).toBe('started\n');
});

test('a bundle holds its dependencies as plain text, with their notices', () => {
  const text = readFileSync(bundle, 'utf8');
  expect(/KubeConfig\s*=\s*class/.test(text)).toBe(true);
  expect(text.slice(text.lastIndexOf('Bundled license information'))).toContain('js-yaml');
});

test('a bundle is all ASCII, so that Node holds it at one byte a character', () => {
  expect(readFileSync(bundle, 'utf8').match(/[\x80-\uffff]/g)).toBeNull();
});

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { parseDocuments } from '@ballast/framework/yaml';
import { expect, onTestFinished, test } from 'vitest';
import { folderOf, needs, packageOf } from '../testing/samples.fixture.ts';

const MAIN = join(import.meta.dirname, '../main.ts');
const olm = (...args) => spawnSync(process.execPath, [MAIN, ...args], { encoding: 'utf8' });

const app = packageOf('app', ['1.0.0', '2.0.0', '3.0.0'], (version) => ({
  properties: version === '1.0.0' ? [] : [needs('db', '1.x')],
}));
app[1].entries[1].skipRange = '<2.0.0';
const documents = JSON.parse(JSON.stringify([...app, ...packageOf('db', ['1.0.0'])]));
const valid = () => folderOf({ 'index.yaml': documents });

test('render prints JSON lines or YAML, and fails if it had to leave something out', () => {
  expect(olm('catalog', 'render', valid())).toMatchObject({
    status: 0,
    stdout: documents.map((one) => `${JSON.stringify(one)}\n`).join(''),
  });
  const { status, stdout, stderr } = olm(
    'catalog',
    'render',
    '-o',
    'yaml',
    folderOf({ 'a.yaml': documents, 'b.yaml': '[' }),
  );
  expect([status, parseDocuments(stdout, 'output'), stderr]).toEqual([
    1,
    documents,
    expect.stringContaining('b.yaml, line'),
  ]);
});

test('validate lists every problem with its file', () => {
  expect(olm('catalog', 'validate', valid())).toMatchObject({ status: 0, stdout: '2 packages, 4 bundles: valid\n' });
  const folder = folderOf({ 'a.yaml': app.slice(0, -1), 'b.yaml': '[' });
  const { status, stdout } = olm('catalog', 'validate', folder, '--output', 'json');
  const problems = [{ file: join(folder, 'b.yaml') }, { file: join(folder, 'a.yaml'), package: 'app' }];
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { valid: false, problems }]);
});

test.each([
  [['catalog', 'render', 'no/such-folder'], 'no/such-folder does not exist'],
  [['catalog', 'graph', 'EMPTY'], 'holds no package'],
  [['catalog', 'graph', 'VALID', 'app', 'fast'], 'There is no channel fast. Name stable.'],
  [['resolve', 'VALID'], 'Name a package: app or db.'],
])('%j is refused', (args, message) => {
  const folders = { EMPTY: folderOf({}), VALID: valid() };
  expect(olm(...args.map((arg) => folders[arg] ?? arg))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

test('graph draws a channel as text and as Mermaid, in which names stay text', () => {
  expect(olm('catalog', 'graph', valid(), 'app').stdout).toContain(
    '  app.v2.0.0 -> app.v3.0.0\n      replaces app.v1.0.0\n      skipRange <2.0.0\n',
  );
  const odd = packageOf('odd', ['1.0.0']);
  odd[1].entries[0].skips = ['"]; click <b>'];
  const { stdout } = olm('catalog', 'graph', folderOf({ 'a.yaml': odd }), '-o', 'mermaid');
  expect(stdout).toContain('c0n1["#34;#93;#59; click #60;b#62;"]:::absent\n    c0n1 -.->|skips| c0n0');
});

test('resolve prints each step to the head, and why', () => {
  expect(olm('resolve', valid(), 'app', '--from', '0.5.0').stdout.split('\n')).toEqual([
    'Plan 1, as one:',
    '  Install db.v1.0.0. app.v2.0.0 requires package db 1.x.',
    '  Upgrade app.v0.5.0 to app.v2.0.0. It has the skipRange <2.0.0, which holds app.v0.5.0 in channel stable.',
    'Plan 2:',
    '  Upgrade app.v2.0.0 to app.v3.0.0. It replaces app.v2.0.0 in channel stable.',
    'app ends at app.v3.0.0, the head.',
    '',
  ]);
  const { status, stdout } = olm('resolve', folderOf({ 'a.yaml': app }), '--version-range', '>1.0.0', '-o', 'json');
  const packages = [{ failure: expect.stringContaining('app.v3.0.0 requires package db 1.x') }];
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { resolved: false, plans: [], packages }]);
});

test('serve answers until it is told to stop', async () => {
  const server = spawn(process.execPath, [MAIN, 'catalog', 'serve', valid(), '--port', '0', '-o', 'json']);
  onTestFinished(() => server.kill('SIGKILL'));
  const { port } = JSON.parse((await once(server.stdout, 'data'))[0]);
  expect(olm('catalog', 'validate', `grpc://127.0.0.1:${port}`).stdout).toBe('2 packages, 4 bundles: valid\n');
  server.kill('SIGTERM');
  expect(await once(server, 'exit')).toEqual([0, null]);
});

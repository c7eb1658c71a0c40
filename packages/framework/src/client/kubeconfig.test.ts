import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { loadConnection } from './connection.ts';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function save(name, content) {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(folder, name);
}

const config = (user, more = {}) => ({
  'current-context': 'one',
  contexts: [{ name: 'one', context: { cluster: 'c', user: 'u', namespace: 'team' } }],
  clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1' } }],
  users: [{ name: 'u', user }],
  ...more,
});

test('files in KUBECONFIG merge, and the first to define a name wins', async () => {
  const first = save('first', {
    users: [{ name: 'u', user: { token: 'first' } }],
    clusters: null,
    'current-context': '',
  });
  vi.stubEnv(
    'KUBECONFIG',
    [first, join(folder, 'absent'), save('empty', ''), save('second', config({ token: 'second' }))].join(delimiter),
  );
  const connection = loadConnection();
  expect(connection.context).toMatchObject({ name: 'one', namespace: 'team' });
  expect(await connection.credentials(false)).toMatchObject({ authorization: 'Bearer first' });
});

test('a token file is found beside the kubeconfig, and read again on refresh', async () => {
  save('token', 'old\n');
  const connection = loadConnection({ kubeconfig: save('relative', config({ tokenFile: 'token' })) });
  expect((await connection.credentials(false)).authorization).toBe('Bearer old');
  save('token', 'new\n');
  expect((await connection.credentials(false)).authorization).toBe('Bearer old');
  expect((await connection.credentials(true)).authorization).toBe('Bearer new');
});

test('an exec plugin supplies the token, and is run again on refresh', async () => {
  const script =
    'console.log(JSON.stringify({ status: { token: String(process.pid), expirationTimestamp: "2999-01-01T00:00:00Z" } }))';
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['-e', script] };
  const connection = loadConnection({ kubeconfig: save('exec', config({ exec })) });
  const { authorization } = await connection.credentials(false);
  expect(authorization).toMatch(/^Bearer \d+$/);
  expect((await connection.credentials(true)).authorization).not.toBe(authorization);
});

test.each([
  [{ 'current-context': '' }, 'has no current-context'],
  [{ 'current-context': 'two' }, 'has no context "two"'],
  [{ 'current-context': 'one\n' }, 'has no context "one\\n"'],
  [{ users: [] }, 'has no user "u"'],
  [{ clusters: [] }, 'has no server for context "one"'],
  [{ clusters: [{ name: 'c', cluster: { server: 5 } }] }, 'clusters[0].cluster.server: expected string'],
])('a faulty kubeconfig is explained: %j', (change, message) => {
  expect(() => loadConnection({ kubeconfig: save('faulty', config({}, change)) })).toThrow(message);
});

test('an empty kubeconfig is called empty', () => {
  expect(() => loadConnection({ kubeconfig: save('blank', '\n') })).toThrow('blank is empty');
});

test('with no kubeconfig, no address is guessed', () => {
  vi.stubEnv('KUBECONFIG', join(folder, 'absent'));
  expect(() => loadConnection()).toThrow('Set KUBECONFIG, or pass --kubeconfig FILE');
});

test('a context that is named never falls back to the current one, or to the pod', () => {
  vi.stubEnv('KUBECONFIG', save('named', config({})));
  expect(() => loadConnection({ context: 'typo' })).toThrow('has no context "typo"');
  expect(() => loadConnection({ context: '' })).toThrow('has no context ""');
  vi.stubEnv('KUBECONFIG', '');
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
  vi.stubEnv('HOME', folder);
  expect(() => loadConnection({ context: 'staging' })).toThrow(/No kubeconfig .* context "staging"/);
});

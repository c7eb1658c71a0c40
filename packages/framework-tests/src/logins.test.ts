// Login commands and other people's TLS, on a real API server and beside the real kubectl.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { connect as connectSecurely, createServer as createTlsServer } from 'node:tls';
import { promisify } from 'node:util';
import { createClient, formatKubeconfig, listen, reachPod } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { issueCertificate } from '@ballast/framework/pki';
import { foreignAuthority, program, proxyTo, run, useControlPlane } from '@ballast/testkit';
import { expect, onTestFinished, test, vi } from 'vitest';

const cluster = useControlPlane();
const V1 = 'client.authentication.k8s.io/v1';
const LOOPBACK = { host: '127.0.0.1', port: 0 };
const POD = { metadata: { namespace: 'default', name: 'one' } };

const own = () => cluster.client.connection.context;
const kubectl = async (kubeconfig) =>
  run([await program('kubectl'), '--kubeconfig', kubeconfig, 'get', '--raw', '/api']);
const newToken = async () => {
  const path = '/api/v1/namespaces/default/serviceaccounts/default/token';
  return (await cluster.client.request({ method: 'POST', path, body: { spec: {} } })).status.token;
};
const whoIs = async (client, more) => {
  const [apiVersion, kind] = ['authentication.k8s.io/v1', 'SelfSubjectReview'];
  const request = { method: 'POST', path: `/apis/${apiVersion}/selfsubjectreviews`, body: { apiVersion, kind } };
  return (await client.request({ ...request, ...more })).status.userInfo;
};
const adminPair = () => ({
  clientCertificateData: atob(own().user['client-certificate-data']),
  clientKeyData: atob(own().user['client-key-data']),
});

/** A kubeconfig whose login command notes each run, and prints what `answer` was last given. */
function loginFixture({ exec, user, cluster: change, script = 'cat "$HERE/answer"' } = {}) {
  const folder = mkdtempSync(join(cluster.started.folder, 'login-'));
  const [kubeconfig, runs] = [join(folder, 'kubeconfig'), join(folder, 'runs')];
  writeFileSync(runs, '');
  writeFileSync(join(folder, 'login'), `#!/bin/sh\necho $KUBERNETES_EXEC_INFO >>"$HERE/runs"\n${script}\n`, {
    mode: 0o755,
  });
  const env = [{ name: 'HERE', value: folder }];
  const login = { apiVersion: V1, command: './login', env, interactiveMode: 'IfAvailable', ...exec };
  writeFileSync(
    kubeconfig,
    formatKubeconfig({ ...own(), cluster: { ...own().cluster, ...change }, user: { exec: login, ...user } }),
  );
  const client = createClient({ kubeconfig });
  onTestFinished(() => client.close());
  return {
    kubeconfig,
    client,
    runs: () =>
      readFileSync(runs, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    answer: (status, apiVersion = login.apiVersion) =>
      writeFileSync(join(folder, 'answer'), JSON.stringify({ apiVersion, kind: 'ExecCredential', status })),
  };
}

test.each([
  [{}, {}],
  [{ apiVersion: `${V1}beta1`, interactiveMode: undefined, provideClusterInfo: true }, {}],
  [
    { provideClusterInfo: true, interactiveMode: 'Never' },
    {
      'tls-server-name': 'kubernetes',
      'disable-compression': true,
      extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }],
    },
  ],
])('a login command is told what kubectl tells it: %j', async (exec, change) => {
  const { kubeconfig, client, answer, runs } = loginFixture({ exec, cluster: change });
  answer({ token: await newToken() });
  await kubectl(kubeconfig);
  expect((await whoIs(client)).username).toBe('system:serviceaccount:default:default');
  expect(runs()).toEqual([runs()[0], runs()[0]]);
});

test('a prompt is shown, and a terminal is handed over unless the mode is Never', async () => {
  for (const [interactiveMode, interactive] of [
    ['Always', true],
    ['IfAvailable', true],
    ['Never', false],
  ]) {
    const script = '[ -t 0 ] && echo "enter a code" >&2 || echo "no terminal" >&2; cat "$HERE/answer"';
    const { kubeconfig, answer, runs } = loginFixture({ exec: { interactiveMode }, script });
    answer({ token: 't' });
    const code = `const { loadConnection } = await import(process.env.FROM); await loadConnection().credentials(false)`;
    const FROM = join(import.meta.dirname, '../../framework/src/client/connection.ts');
    const env = { ...process.env, KUBECONFIG: kubeconfig, NODE: process.execPath, CODE: code, FROM };
    // `script` provides the terminal.
    const { stdout: shown } = await promisify(execFile)(
      'script',
      ['-qec', '"$NODE" --input-type=module -e "$CODE"', '/dev/null'],
      { env },
    );
    expect(shown).toContain(interactive ? 'enter a code' : 'no terminal');
    expect(runs()).toMatchObject([{ spec: { interactive } }]);
  }
});

test('a login lasts until it expires, and the next may bring a certificate', async () => {
  const { client, answer, runs } = loginFixture();
  const inHours = (hours) => new Date(Date.now() + hours * 3_600_000);
  answer({ token: await newToken(), expirationTimestamp: inHours(2) });
  await Promise.all([whoIs(client), whoIs(client)]);
  answer(adminPair());
  onTestFinished(() => vi.useRealTimers());
  vi.useFakeTimers({ toFake: ['Date'], now: inHours(1) });
  expect((await whoIs(client)).username).toContain('serviceaccount');
  vi.setSystemTime(inHours(2));
  expect((await whoIs(client)).groups).toContain('system:masters');
  vi.setSystemTime(inHours(1000));
  await whoIs(client);
  expect(runs()).toHaveLength(2);
});

test('many calls that are refused at once cause one new login', async () => {
  const { client, answer, runs } = loginFixture();
  answer({ token: 'revoked' });
  await client.connection.credentials(false);
  answer({ token: await newToken() });
  await Promise.all(Array.from({ length: 12 }, () => whoIs(client)));
  expect(runs()).toHaveLength(2);
});

test('a token in the kubeconfig wins over its command, as for kubectl', async () => {
  const { kubeconfig, client, runs } = loginFixture({ user: { token: await newToken() } });
  await kubectl(kubeconfig);
  await whoIs(client);
  expect(runs()).toEqual([]);
});

test.each([
  [
    { exec: { command: 'absent-login', installHint: 'Get it from IT.' } },
    'absent-login: it was not found. Get it from IT.',
  ],
  [{ script: 'exit 3' }, 'failed with exit code 3'],
  [{ script: 'kill $$' }, 'was ended by SIGTERM'],
  [{ script: 'echo "{SECRET"' }, 'its output is not an ExecCredential'],
  [{ status: {} }, 'neither a token nor a certificate'],
  [{ status: { clientKeyData: 'SECRET' } }, 'only one of clientCertificateData and clientKeyData'],
  [{ status: { token: 'SECRET', expirationTimestamp: 'soon' } }, 'with a valid status'],
  [{ version: `${V1}beta1` }, `it answered in ${V1}beta1`],
  [{ exec: { apiVersion: `${V1}alpha1` } }, 'Set exec.apiVersion'],
  [{ exec: { interactiveMode: 'Sometimes' } }, 'Set it to one of Never'],
  [{ exec: { interactiveMode: 'Always' } }, 'standard input is not a terminal'],
])('a login that kubectl refuses is explained, for a port-forward too: %j', async (fault, message) => {
  const { kubeconfig, client, answer } = loginFixture(fault);
  answer(fault.status ?? { token: await newToken() }, fault.version);
  await expect(kubectl(kubeconfig)).rejects.toThrow();
  for (const call of [() => whoIs(client), () => reachPod(client, POD, 80)]) {
    const error = await call().catch((error) => error);
    expect(error.message).toContain(`Cannot log in to context "${own().name}"`);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('SECRET');
  }
});

test('a user and groups to act as may have any name', async () => {
  const { client } = loginFixture({ user: { ...own().user, as: 'zoë 日本', 'as-groups': ['a,b', 'größe'] } });
  expect(await whoIs(client)).toMatchObject({ username: 'zoë 日本', groups: ['a,b', 'größe', 'system:authenticated'] });
  expect(await whoIs(client, { impersonate: 'josé' })).toEqual({ username: 'josé', groups: ['system:authenticated'] });
});

/** A serving certificate from an intermediate, and what a kubeconfig says to trust only that. */
async function underIntermediate() {
  const root = await foreignAuthority('/CN=root');
  const issuing = await foreignAuthority('/O=Zürich AG/CN=issuing', { parent: root });
  const pair = await issueCertificate(issuing, { commonName: 'gateway', hosts: ['gateway.test'] });
  return { pair, root, trust: { 'certificate-authority-data': btoa(issuing.cert), 'tls-server-name': 'gateway.test' } };
}

test('a gateway under an intermediate is trusted as kubectl trusts it, through a proxy too', async () => {
  const { pair, root, trust } = await underIntermediate();
  const gateway = createTlsServer(pair, (socket) => {
    const upstream = connectSecurely({
      host: '127.0.0.1',
      port: new URL(own().cluster.server).port,
      rejectUnauthorized: false,
    });
    socket
      .on('error', () => upstream.destroy())
      .pipe(upstream)
      .on('error', () => socket.destroy())
      .pipe(socket);
  });
  const port = await listen(gateway, LOOPBACK);
  onTestFinished(() => void gateway.close());
  const [proxy, user] = [await proxyTo(port), { token: await newToken() }];
  const via = (change) => loginFixture({ user, cluster: { server: `https://127.0.0.1:${port}`, ...trust, ...change } });
  for (const { kubeconfig, client } of [via({}), via({ 'proxy-url': proxy.url })]) {
    expect((await whoIs(client)).username).toContain('serviceaccount');
    expect(proxy.asked.size).toBe(client.connection.context.cluster['proxy-url'] ? 1 : 0);
    await kubectl(kubeconfig);
  }
  const sibling = await foreignAuthority('/CN=sibling', { parent: root });
  await expect(via({ 'certificate-authority-data': btoa(sibling.cert) }).client.list(Namespace)).rejects.toThrow(
    'issuer certificate',
  );
  await expect(via({ 'tls-server-name': 'other.test' }).client.list(Namespace)).rejects.toThrow('altnames');
});

test('a port-forward shares the trust, the proxy, the login and its renewal', async () => {
  const { pair, trust } = await underIntermediate();
  const seen = [];
  const gateway = createServer(pair).on('upgrade', ({ url, headers }, socket) => {
    seen.push([url, headers.authorization, headers['impersonate-user']]);
    socket.end(`HTTP/1.1 ${headers.authorization === 'Bearer old' ? 401 : 403} No\r\n\r\n`);
  });
  const port = await listen(gateway, LOOPBACK);
  onTestFinished(() => void gateway.close());
  const proxy = await proxyTo(port);
  const change = { server: `https://127.0.0.1:${port}`, ...trust, 'proxy-url': proxy.url };
  const { client, answer, runs } = loginFixture({ cluster: change, user: { as: 'me' } });
  answer({ token: 'old' });
  const forward = await reachPod(client, POD, 80);
  onTestFinished(() => forward.close());
  answer({ token: 'new' });
  for (let round = 0; round < 2; round++) await once(connect(forward.port, forward.host).resume(), 'close');
  const path = '/api/v1/namespaces/default/pods/one/portforward?ports=80';
  expect(seen).toEqual(['old', 'new', 'new'].map((token) => [path, `Bearer ${token}`, 'me']));
  expect([runs().length, proxy.asked.size]).toEqual([2, 1]);
});

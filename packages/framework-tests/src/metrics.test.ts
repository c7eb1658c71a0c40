import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import {
  connectionTo,
  defineController,
  defineOperator,
  definitionOf,
  metricsScraperOf,
  objectPath,
  rbacManifests,
  secretText,
  waitFor,
} from '@ballast/framework';
import { HttpClient } from '@ballast/framework/http';
import { ClusterRoleBinding, Role, RoleBinding, Secret, ServiceAccount } from '@ballast/framework/kinds';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { freePort, RunningOperator, useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Gadget } from './gadget.fixture.ts';

const cluster = useControlPlane();
const operatorNamed = (name) =>
  defineOperator({ name, controllers: [defineController({ for: Gadget, reconcile() {} })] });
const wide = operatorNamed('wide');
const isReview = ({ path }) => path.endsWith('reviews');
const tokens = {};

async function scrape(port, token, tls = { rejectUnauthorized: false }) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const reply = await new HttpClient({ tls }).send({ host: '127.0.0.1', port, path: '/metrics', headers });
  return { status: reply.statusCode, hasMetrics: (await text(reply)).includes('workqueue_depth') };
}
const [SERVED, refused] = [{ status: 200, hasMetrics: true }, (status) => ({ status, hasMetrics: false })];

async function tokenOf(name, clusterRole) {
  const metadata = { namespace: 'default', name };
  await cluster.client.create(ServiceAccount, { metadata });
  if (clusterRole) {
    await cluster.client.create(ClusterRoleBinding, {
      metadata: { name },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
      roleRef: { apiGroup: Role.group, kind: 'ClusterRole', name: clusterRole },
    });
  }
  const path = objectPath(ServiceAccount, metadata, 'token');
  return (await cluster.client.request({ method: 'POST', path, body: { spec: {} } })).status.token;
}

/** The token that an operator's ServiceMonitor would send from this namespace. */
async function scraperTokenOf(operator, namespace) {
  const { account, token, role, binding, authorization } = metricsScraperOf(operator);
  for (const [kind, draft] of [
    [ServiceAccount, account],
    [Role, role],
    [RoleBinding, binding],
    [Secret, token],
  ])
    await cluster.client.create(kind, { ...draft, metadata: { ...draft.metadata, namespace } });
  const { name, key } = authorization.credentials;
  return waitFor('a token', async () => secretText(await cluster.client.get(Secret, { namespace, name }), key));
}

async function serve(operator, connection, options) {
  const port = await freePort();
  const metricsAddress = { host: '127.0.0.1', port };
  const running = new RunningOperator(operator, connection, { metricsAddress, namespaces: ['default'], ...options });
  onTestFinished(() => running.stop());
  await running.manager.started;
  return { port, running };
}

beforeAll(async () => {
  await cluster.authorize(wide);
  tokens.reader = await tokenOf('reader', 'wide-metrics-reader');
  tokens.editor = await tokenOf('editor', 'edit');
});

describe.each([
  ['wide', undefined, 201],
  ['confined', ['default'], 403],
])('a %s operator in a pod', (name, only, reviewStatus) => {
  test('serves metrics by default only over TLS, to a reader and to its own scraper', async () => {
    const operator = operatorNamed(name);
    const { context } = await cluster.authorize(operator, only);
    const reviews = new Set();
    const onResponse = (_, status, path) => path.endsWith('/tokenreviews') && reviews.add(Number(status));
    const { port, running } = await serve(operator, connectionTo(context, true), { transport: { onResponse } });
    await expect(fetch(`http://127.0.0.1:${port}/metrics`)).rejects.toThrow();
    expect(await scrape(port)).toEqual(refused(401));
    expect(await scrape(port, 'not-a-token')).toEqual(refused(401));
    expect(await scrape(port, tokens.editor)).toEqual(refused(403));
    expect(await scrape(port, await scraperTokenOf(name, 'default'))).toEqual(refused(403));
    expect(await scrape(port, await scraperTokenOf('another', name))).toEqual(refused(403));
    expect(await scrape(port, tokens.reader)).toEqual(SERVED);
    expect(await scrape(port, await scraperTokenOf(name, name))).toEqual(SERVED);
    expect([...reviews]).toEqual([reviewStatus]);
    expect(running.logs.join()).not.toContain(tokens.reader);
  });
});

test('a list of namespaces leaves no cluster-wide object', () => {
  expect(rbacManifests(definitionOf(wide), ['a']).filter(({ metadata }) => !metadata.namespace)).toEqual([]);
});

test('an answer is kept for a minute, and with no new one nobody is served', async () => {
  const [proxy, token] = [await cluster.proxy(), await tokenOf('leaving', 'wide-metrics-reader')];
  const { context } = await cluster.authorize(wide);
  const { port } = await serve(wide, connectionTo(proxy.route(context)), { metricsSecure: true });
  expect(await scrape(port, token)).toEqual(SERVED);
  const outage = proxy.inject({ type: 'status', code: 500 }, { when: isReview });
  expect([await scrape(port, token), outage.hits]).toEqual([SERVED, []]);

  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  expect(await scrape(port, token)).toEqual(refused(503));
  await cluster.client.delete(ClusterRoleBinding, { name: 'leaving' });
  outage.remove();
  expect(await scrape(port, token)).toEqual(refused(403));
});

test('a flood of tokens is refused past sixteen reviews, and a known scraper is still served', async () => {
  const proxy = await cluster.proxy();
  const { context } = await cluster.authorize(wide);
  const { port } = await serve(wide, connectionTo(proxy.route(context)), { metricsSecure: true });
  expect(await scrape(port, tokens.reader)).toEqual(SERVED);
  const slow = proxy.inject({ type: 'status', code: 429, retryAfterSeconds: 3 }, { when: isReview });
  const flood = Array.from({ length: 16 }, (_, index) => scrape(port, `token-${index}`));
  await expect.poll(() => slow.hits.length).toBeGreaterThanOrEqual(16);
  expect([await scrape(port, 'one-more'), await scrape(port, tokens.reader)]).toEqual([refused(429), SERVED]);
  slow.remove();
  expect(await Promise.all(flood)).toEqual(Array(16).fill(refused(401)));
});

test("a follower checks tokens too, and kubebuilder's flags choose its certificate", async () => {
  const { context } = await cluster.authorize(wide);
  await serve(wide, connectionTo(context), { leaderElection: {} });
  const [folder, port] = [join(cluster.started.folder, 'metrics'), await freePort()];
  const authority = await createAuthority({ commonName: 'ca' });
  const { cert, key } = await issueCertificate(authority, { commonName: 'metrics', hosts: ['127.0.0.1'] });
  await mkdir(folder);
  await Promise.all([writeFile(join(folder, 'my.crt'), cert), writeFile(join(folder, 'my.key'), key)]);
  const program = `import { defineOperator, runOperator } from ${JSON.stringify(import.meta.resolve('@ballast/framework'))};
    await runOperator(defineOperator({ name: 'wide', controllers: [] }));`;
  await writeFile(join(folder, 'main.mjs'), program);
  const flags = [`--metrics-cert-path=${folder}`, '--metrics-cert-name=my.crt', '--metrics-cert-key=my.key'];
  await cluster.spawn(
    [
      join(folder, 'main.mjs'),
      '--leader-elect',
      '--metrics-secure',
      `--metrics-bind-address=127.0.0.1:${port}`,
      ...flags,
    ],
    context,
  );
  await expect.poll(() => scrape(port, undefined, { ca: authority.cert })).toEqual(refused(401));
  expect((await scrape(port, tokens.reader, { ca: authority.cert })).status).toBe(200);
});

test('a pod that turns the protection off serves plain HTTP', async () => {
  const { context } = await cluster.authorize(wide);
  const { port } = await serve(wide, connectionTo(context, true), { metricsSecure: false });
  expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toContain('workqueue_depth');
});

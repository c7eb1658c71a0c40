import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:https';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { listen } from '@ballast/framework';
import { ConfigMap, Secret, ValidatingWebhookConfiguration } from '@ballast/framework/kinds';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { freePort, program, run, runWithWebhooks, useControlPlane } from '@ballast/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ecdsaCertificate } from './ecdsa.fixture.ts';
import { OldPizza, Pizza, pizzeria } from './pizza.fixture.ts';

const cluster = useControlPlane();
const host = '127.0.0.1';
const SECRET = { namespace: 'pizzeria', name: 'pizzeria-webhook-cert' };
const named = (name) => ({ name, namespace: 'default' });
const order = (name, spec = {}, options = {}) =>
  cluster.client.create(Pizza, { metadata: named(name), spec: { size: { cm: 32 }, ...spec } }, options);
const kubectl = async (...args) => run([await program('kubectl'), '--kubeconfig', cluster.started.kubeconfig, ...args]);
const storedData = async (key) => atob((await cluster.client.get(Secret, SECRET))?.data[key] ?? '');
const serialOf = (pem) => new X509Certificate(pem).serialNumber;

describe('with a self-made certificate', () => {
  let operator, port;
  beforeAll(async () => {
    port = await freePort();
    operator = await runWithWebhooks(cluster, pizzeria, { port });
  });
  afterAll(() => operator.stop());

  test('a validator gives all its reasons, and sees the previous object', async () => {
    await expect(order('hawaii', { toppings: ['pineapple', 'pine nuts'] })).rejects.toMatchObject({
      status: 403,
      message: expect.stringContaining('denied the request: spec.toppings: no pineapple; spec.toppings: no pine nuts'),
    });
    const { metadata } = await order('funghi', { toppings: ['mushrooms'] });
    await expect(cluster.client.patch(Pizza, metadata, { spec: { toppings: [] } })).rejects.toThrow('taken off');
  });

  test('a warning reaches the user', async () => {
    await order('diavola');
    const patch = ['patch', 'pizza', 'diavola', '--type=merge', '-p', '{"spec":{"toppings":["chili"]}}'];
    await expect(kubectl(...patch, '--warnings-as-errors')).rejects.toThrow('Warning: hot, admin');
  });

  test('a delete can be refused', async () => {
    const { metadata } = await order('kept');
    await cluster.client.patch(Pizza, metadata, { metadata: { labels: { keep: 'yes' } } });
    await expect(cluster.client.delete(Pizza, metadata)).rejects.toThrow('kept is kept');
    await cluster.client.patch(Pizza, metadata, { metadata: { labels: { keep: null } } });
    expect(await cluster.client.delete(Pizza, metadata)).toBe(true);
  });

  test('a webhook can write, but not in a dry run', async () => {
    await expect(order('bill', { toppings: ['receipt'] }, { dryRun: true })).rejects.toThrow('during a dry run');
    expect(await cluster.client.get(ConfigMap, named('bill'))).toBeUndefined();
    await order('bill', { toppings: ['receipt'] });
    expect(await cluster.client.get(ConfigMap, named('bill'))).toBeDefined();
  });

  test('a mutator adds, changes and removes', async () => {
    const draft = {
      metadata: { ...named('airy'), labels: { mine: 'too' } },
      spec: { size: { cm: 32 }, toppings: ['air', 'ham', 'air', 'air'] },
    };
    const { metadata, spec } = await cluster.client.create(Pizza, draft);
    expect(spec).toEqual({ size: { cm: 32 }, slices: 8, toppings: ['ham'] });
    expect(metadata.labels).toEqual({ mine: 'too', 'example.com/seen': 'yes' });
  });

  test('a mutator that trips over a missing field names the field', async () => {
    await expect(order('sizeless', { size: undefined })).rejects.toThrow(
      'spec.size: expected object, but it is missing',
    );
  });

  test("a handler's error meets the failure policy, and the operator's namespace is spared", async () => {
    const create = (policy, namespace = 'default') =>
      cluster.client.create(ConfigMap, { metadata: { name: 'cold', namespace, labels: { policy } } });
    await expect(create('Fail')).rejects.toThrow('the oven is cold');
    await create('Ignore');
    await create('Fail', 'pizzeria');
    const failures = (webhook) =>
      operator.metric('controller_runtime_webhook_requests_total', { webhook, code: '500' });
    expect([await failures('/validate-fail'), await failures('/validate-ignore')]).toEqual([1, 1]);
    expect(operator.logs.join()).toContain('the oven is cold');
    expect(operator.logs.join()).not.toContain('hunter2');
  });

  test('a terminal error denies', async () => {
    await expect(order('clean', { toppings: ['soap'] })).rejects.toMatchObject({
      status: 403,
      message: expect.stringContaining('denied the request: spec.toppings: soap is not food'),
    });
  });

  test("a finalizer's removal passes, unless something else comes with it", async () => {
    const { metadata } = await order('held');
    const [hold, release] = [['a.b/c', 'a.b/d'], ['a.b/c']].map((finalizers) => ({ metadata: { finalizers } }));
    await cluster.client.patch(Pizza, metadata, hold);
    await expect(cluster.client.patch(Pizza, metadata, { ...release, spec: { slices: 2 } })).rejects.toThrow('hot');
    expect(await cluster.client.patch(Pizza, metadata, release)).toMatchObject(release);
  });

  test('objects are converted both ways, with their status and labels', async () => {
    const { client } = cluster;
    const { metadata } = await client.create(OldPizza, { metadata: named('old'), spec: { mm: 280, toppings: 'a,b' } });
    await client.patch(OldPizza, metadata, { status: { baked: true } }, { subresource: 'status' });
    expect(await client.get(Pizza, metadata)).toMatchObject({
      apiVersion: 'example.com/v1',
      metadata: { labels: { 'example.com/seen': 'yes' } },
      spec: { size: { cm: 28 }, toppings: ['a', 'b'] },
      status: { baked: true },
    });
    await order('new', { toppings: ['c', 'd'] });
    expect((await client.list(OldPizza)).map(({ spec }) => spec)).toContainEqual({ mm: 320, toppings: 'c,d' });
    await expect(kubectl('get', 'pizzas.v1beta1.example.com', '--warnings-as-errors')).rejects.toThrow(
      'Use example.com/v1',
    );
  });

  test('server-side apply works across versions', async () => {
    const metadata = named('shared');
    const apply = (kind, fieldManager, spec) => cluster.client.apply(kind, { metadata, spec }, { fieldManager });
    await apply(OldPizza, 'old', { mm: 200 });
    await apply(Pizza, 'new', { toppings: ['ham'] });
    await apply(OldPizza, 'old', { mm: 300 });
    expect((await apply(Pizza, 'new', { toppings: ['egg'] })).spec).toMatchObject({
      size: { cm: 30 },
      toppings: ['egg'],
    });
  });

  test('a failed conversion names the object', async () => {
    await expect(cluster.client.create(OldPizza, { metadata: named('odd'), spec: { mm: 281 } })).rejects.toThrow(
      'Cannot convert Pizza default/odd to example.com/v1: spec.mm must be whole centimetres',
    );
  });

  test('CEL rules hold on the root, on an object and across an update', async () => {
    await expect(order('calzone')).rejects.toThrow('that is not a pizza');
    await expect(order('thin', { slices: 33 })).rejects.toThrow(/spec\.slices: .*too thin/);
    const { metadata } = await order('fixed', { crust: 'deep' });
    const change = (spec) => cluster.client.patch(Pizza, metadata, { spec });
    await expect(change({ crust: 'thin' })).rejects.toThrow(/spec\.crust: .*cannot be changed/);
    await expect(change({ size: { cm: 31 } })).rejects.toThrow('a pizza cannot shrink');
    expect((await change({ size: { cm: 33 } })).spec.size).toEqual({ cm: 33 });
  });

  test('kubectl shows the printer columns', async () => {
    await order('listed', { crust: 'deep' });
    const words = async (...flags) => (await kubectl('get', 'pizza', 'listed', ...flags)).trim().split(/\s+/);
    expect(await words()).toEqual(['NAME', 'DIAMETER', 'listed', '32']);
    expect(await words('-o', 'wide')).toEqual(['NAME', 'DIAMETER', 'CRUST', 'listed', '32', 'deep']);
  });

  test.each([
    ['not JSON', '{', {}, 400, 'not JSON'],
    ['not a review', '{}', {}, 400, 'not an AdmissionReview'],
    ['too deep', '['.repeat(50_000) + ']'.repeat(50_000), {}, 400, 'more than 1000 levels'],
    ['said to be too large', '', { 'content-length': 2 ** 24 + 1 }, 413, 'larger than 16 MiB'],
    ['too large, in chunks', ' '.repeat(2 ** 24 + 1), { 'transfer-encoding': 'chunked' }, 413, 'larger than 16 MiB'],
  ])('a body that is %s is refused', async (...[, body, headers, status, message]) => {
    const ca = await storedData('ca.crt');
    const call = request({ host, port, ca, headers, path: '/validate-pizza', method: 'POST' }).end(body);
    const [response] = await once(
      call.on('error', () => {}),
      'response',
    );
    expect([response.statusCode, (await response.toArray()).join('')]).toEqual([
      status,
      expect.stringContaining(message),
    ]);
  });

  test('a CA bundle that is wiped comes back', async () => {
    const bundles = async () =>
      (await cluster.client.get(ValidatingWebhookConfiguration, { name: 'pizzeria' })).webhooks.map(
        ({ clientConfig }) => clientConfig.caBundle,
      );
    const before = await bundles();
    const patch = '[{"op":"remove","path":"/webhooks/1/clientConfig/caBundle"}]';
    await kubectl('patch', 'validatingwebhookconfiguration', 'pizzeria', '--type=json', '-p', patch);
    await expect.poll(bundles).toEqual(before);
  });
});

test('a restart fills a cache that needs conversion, and writes nothing', async () => {
  const port = await freePort();
  const first = await runWithWebhooks(cluster, pizzeria, { port });
  await order('leftover');
  await first.stop();
  const second = await runWithWebhooks(cluster, pizzeria, { port });
  await second.settled();
  expect(await second.writes()).toBe(0);
});

/** Plays the Service, and drops each connection once it has been used: a kept one would never meet a new certificate. */
async function balancer(ports) {
  const sockets = new Set();
  let turn = 0;
  const server = createServer((caller) => {
    const target = connect(ports[turn++ % ports.length], host);
    sockets.add(caller);
    target.on('error', () => caller.destroy());
    caller.on('error', () => {}).on('close', () => sockets.delete(caller) && target.destroy());
    caller.pipe(target).pipe(caller);
  });
  // Once the API server has closed its side too, it will not try the connection again.
  const hangUp = (socket) => new Promise((done) => socket.unpipe().resume().end().once('close', done));
  const drop = () => Promise.all([...sockets].map(hangUp));
  onTestFinished(() => void server.close());
  return { frontPort: await listen(server, { host, port: 0 }), drop, connections: () => turn };
}

/** Sets off all three types of webhook over new connections until `isDone`, and throws if one call fails. */
async function callUntil(front, isDone) {
  let seen = 0;
  const call = async () => {
    const draft = { metadata: named('probe'), spec: { mm: 300 } };
    const { metadata } = await cluster.client.create(OldPizza, draft, { dryRun: true });
    expect(metadata.labels).toEqual({ 'example.com/seen': 'yes' });
    // Counted from one drop to the next: a call may use a connection that the API server's watch cache has just opened.
    const opened = front.connections() - seen;
    seen += opened;
    await front.drop();
    return opened;
  };
  await call();
  while (!(await isDone())) expect(await call()).toBeGreaterThan(0);
  await call();
}

async function servedSerial(port) {
  const socket = connectTls({ host, port, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const { serialNumber } = socket.getPeerX509Certificate();
  socket.destroy();
  return serialNumber;
}

async function runReplicas(selfMade) {
  const ports = [await freePort(), await freePort()];
  const behind = [ports[0]];
  const front = await balancer(behind);
  for (const port of ports) {
    await runWithWebhooks(cluster, pizzeria, { port, frontPort: front.frontPort, selfMade, leaderElection: {} });
  }
  behind.push(ports[1]);
  return { front, served: () => Promise.all(ports.map(servedSerial)) };
}

test('no call fails while two replicas rotate their certificate twice', async () => {
  await cluster.client.delete(Secret, SECRET);
  const { front, served } = await runReplicas({ lifetimeMs: 180_000, settleMs: 2000 });
  // Our clock runs ahead, by less than the five minutes that a certificate is backdated.
  const now = Date.now;
  const clock = vi.spyOn(Date, 'now');
  onTestFinished(() => clock.mockRestore());
  for (const round of ['first', 'second']) {
    const old = new X509Certificate(await storedData('tls.crt'));
    const ahead = old.validToDate - 61_000 - now();
    clock.mockImplementation(() => now() + ahead);
    // Any change has the replicas set their timers again, a second before the renewal.
    await cluster.client.patch(Secret, SECRET, { metadata: { labels: { round } } });
    await callUntil(front, async () => !(await served()).includes(old.serialNumber));
    expect(await served()).toEqual(Array(2).fill(serialOf(await storedData('tls.crt'))));
  }
  expect((await storedData('ca.crt')).match(/BEGIN/g)).toHaveLength(2);
});

test('no call fails when the Secret is deleted to force a rotation', async () => {
  await cluster.client.delete(Secret, SECRET);
  const { front, served } = await runReplicas({ settleMs: 2000 });
  const [first] = await served();
  await cluster.client.delete(Secret, SECRET);
  await callUntil(front, async () => !(await served()).includes(first));
  expect(await served()).toEqual(Array(2).fill(serialOf(await storedData('tls.crt'))));
});

test('no call fails while a mounted certificate is broken, and then swapped from RSA to ECDSA', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'certs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // As the kubelet does it.
  const mount = (name, { cert, key }) => {
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, 'tls.crt'), cert);
    writeFileSync(join(folder, name, 'tls.key'), key);
    symlinkSync(name, join(folder, '..next'));
    renameSync(join(folder, '..next'), join(folder, '..data'));
  };
  const authority = await createAuthority({ commonName: 'ca' });
  const rsa = await issueCertificate(authority, { commonName: 'rsa', hosts: [host] });
  const ecdsa = await ecdsaCertificate(authority, host);
  mount('first', rsa);
  for (const file of ['tls.crt', 'tls.key']) symlinkSync(join('..data', file), join(folder, file));
  const port = await freePort();
  const front = await balancer([port]);
  const mounted = { folder, trusted: authority.cert };
  const operator = await runWithWebhooks(cluster, pizzeria, { port, frontPort: front.frontPort, mounted });

  mount('mismatched', { cert: ecdsa.cert, key: rsa.key });
  await callUntil(front, () => operator.logs.some((line) => line.includes('does not belong')));
  expect(await servedSerial(port)).toBe(serialOf(rsa.cert));
  mount('second', ecdsa);
  await callUntil(front, async () => (await servedSerial(port)) === serialOf(ecdsa.cert));
  expect(await operator.writes()).toBe(0);
});

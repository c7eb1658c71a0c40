import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineCounter, defineSettings, dryRun, formatKubeconfig, z } from '@ballast/framework';
import { ConfigMap, Lease } from '@ballast/framework/kinds';
import { defineValidator, defineWebhooks } from '@ballast/framework/webhook';
import { parseDocuments } from '@ballast/framework/yaml';
import { freePort, runWithWebhooks, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { heartbeatOperator } from './leader-task.ts';
import { Order, orderOperator } from './match-conditions.ts';
import { Team, teamOperator } from './metrics.ts';
import { Checkout, checkoutOperator } from './outside-events.ts';
import { Mailbox, mailboxOperator } from './retired-finalizer.ts';
import { Site, siteOperator } from './settings.ts';

const cluster = useControlPlane();
const polled = (kind, ref) => expect.poll(() => cluster.client.get(kind, ref));
const create = async (kind, metadata, spec = {}) =>
  (await cluster.client.create(kind, { metadata: { namespace: 'default', ...metadata }, spec })).metadata;

beforeAll(() => cluster.install(Site, Team, Checkout, Mailbox, Order));

test('two runs of one operator each have their own settings, and so has a dry run', async () => {
  const other = await cluster.namespace();
  await expect(cluster.run(siteOperator)).rejects.toThrow('domain: expected string, but it is missing');
  await cluster.run(siteOperator, { namespaces: ['default'], settings: { domain: 'a.test' } });
  await cluster.run(siteOperator, { namespaces: [other], settings: { domain: 'b.test', https: false } });
  const [first, second] = [await create(Site, { name: 'www' }), await create(Site, { name: 'www', namespace: other })];
  await polled(Site, first).toMatchObject({ status: { url: 'https://www.default.a.test' } });
  await polled(Site, second).toMatchObject({ status: { url: `http://www.${other}.b.test` } });

  const options = { client: cluster.client, kind: Site, ref: first, settings: { domain: 'c.test' } };
  expect((await dryRun(siteOperator, options)).object.status.url).toBe('https://www.default.c.test');
});

test("a Team's series follows it and goes with it, and a dry run leaves it alone", async () => {
  const running = await cluster.run(teamOperator);
  const ref = await create(Team, { name: 'red' }, { members: ['a', 'b'] });
  await create(Team, { name: 'blue' }, { members: ['c'] });
  await expect.poll(() => running.metric('team_members')).toBe(3);

  const edit = (team) => ({ ...team, spec: { members: [] } });
  await dryRun(teamOperator, { client: cluster.client, kind: Team, ref, edit });
  expect(await running.metric('team_members', { name: 'red' })).toBe(2);

  await cluster.client.delete(Team, ref);
  await expect.poll(() => running.manager.metrics.registry.metrics()).not.toContain('name="red"');
  expect(await running.metric('team_members')).toBe(1);
});

test('the leader writes a heartbeat, with the rights that its task declares', async () => {
  await cluster.run(heartbeatOperator, { leaderElection: {} });
  const ref = { namespace: 'heartbeat-operator', name: 'heartbeat' };
  await polled(ConfigMap, ref).toMatchObject({ data: { at: expect.any(String) } });
});

test('a callback wakes a Checkout, and the port closes with the operator', async () => {
  let head = 'aaa';
  const settings = { callbackHost: '127.0.0.1', callbackPort: await freePort() };
  const push = async () => (await fetch(`http://127.0.0.1:${settings.callbackPort}/shop`, { method: 'POST' })).status;
  const running = await cluster.run(
    checkoutOperator(async () => head),
    { settings },
  );
  await expect.poll(push).toBe(202);
  const ref = await create(Checkout, { name: 'shop' }, { repository: 'shop' });
  await polled(Checkout, ref).toMatchObject({ status: { commit: 'aaa' } });
  await running.settled();

  head = 'bbb';
  await push();
  await polled(Checkout, ref).toMatchObject({ status: { commit: 'bbb' } });
  await running.stop();
  await expect(push()).rejects.toThrow('fetch failed');
});

test("a Mailbox's old finalizer is swapped in one write, or honoured if it is being deleted", async () => {
  const finalizers = ['topics.example.com/cleanup', 'other.example.com/keep'];
  const [kept, going] = [
    await create(Mailbox, { name: 'kept', finalizers }),
    await create(Mailbox, { name: 'going', finalizers }),
  ];
  await cluster.client.delete(Mailbox, { namespace: 'default', name: 'going' });
  const closed = [];
  const running = await cluster.run(mailboxOperator(async (name) => void closed.push(name)));

  await polled(Mailbox, kept).toMatchObject({
    metadata: { finalizers: ['other.example.com/keep', 'topics.example.com/mailbox'] },
  });
  await polled(Mailbox, going).toMatchObject({ metadata: { finalizers: ['other.example.com/keep'] } });
  await running.expectIdle();
  expect([closed, await running.writes()]).toEqual([['going'], 2]);
});

test('only a large Order reaches the webhook', async () => {
  const running = await runWithWebhooks(cluster, orderOperator);
  await expect(create(Order, { name: 'large' }, { count: 101 })).rejects.toThrow('only buyers');
  await create(Order, { name: 'small' }, { count: 100 });
  expect(await running.metric('controller_runtime_webhook_requests_total')).toBe(1);
});

test('a webhook has settings and metrics, and counts no dry run', async () => {
  const settings = defineSettings({ limit: z.int() });
  const Seen = defineCounter({ name: 'orders_total', help: 'Orders' });
  const limited = defineValidator({
    for: Order,
    validate({ spec }, context) {
      context.metric(Seen).inc({});
      if (spec.count > context.settings(settings).limit) context.deny('too many');
    },
  });
  const operator = { ...orderOperator, settings, metrics: [Seen], webhooks: defineWebhooks([limited]) };
  const running = await runWithWebhooks(cluster, operator, { settings: { limit: 5 } });
  const draft = { metadata: { name: 'six', namespace: 'default' }, spec: { count: 6 } };
  for (const dryRun of [true, false])
    await expect(cluster.client.create(Order, draft, { dryRun })).rejects.toThrow('too many');
  expect(await running.metric('orders_total')).toBe(1);
});

test('a process takes its settings from its flags, and its cluster from --context', async () => {
  const namespace = await cluster.namespace();
  const { context } = cluster.client.connection;
  const [file] = parseDocuments(formatKubeconfig({ ...context, name: 'meant', namespace }), 'kubeconfig');
  file.clusters.push({ name: 'closed', cluster: { server: `https://127.0.0.1:${await freePort()}` } });
  file.contexts.push({ name: 'closed', context: { cluster: 'closed' } });
  const kubeconfig = join(cluster.started.folder, 'two-contexts');
  writeFileSync(kubeconfig, JSON.stringify({ ...file, 'current-context': 'closed' }));
  const main = join(import.meta.dirname, 'site-process.fixture.ts');
  const flags = [`--kubeconfig=${kubeconfig}`, '--context=meant', '--leader-elect', `--watch-namespace=${namespace}`];
  await cluster.spawn([main, ...flags, '--domain=flag.test'], context);

  const ref = await create(Site, { name: 'www', namespace });
  await polled(Site, ref).toMatchObject({ status: { url: `https://www.${namespace}.flag.test` } });
  expect(await cluster.client.get(Lease, { namespace, name: 'site-operator-lock' })).toBeDefined();
});

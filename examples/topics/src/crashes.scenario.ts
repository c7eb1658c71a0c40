import { readdirSync } from 'node:fs';
import { crdOf, defineResource, manifestOf, opaque, secretData } from '@ballast/framework';
import { ConfigMap, Deployment, Pod, Secret } from '@ballast/framework/kinds';
import { freePort, useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { Preview, previewOperator } from './delete-by-selector.ts';
import { Drain, drainOperator } from './eviction.ts';
import { Census, censusOperator } from './field-selector.ts';
import { Bucket, bucketOperator } from './finalizer.ts';
import { Daemon, daemonOperator } from './kubernetes-types.ts';
import { heartbeatOperator } from './leader-task.ts';
import { Banner, bannerOperator } from './mapped-watch.ts';
import { Order, orderOperator } from './match-conditions.ts';
import { Keyring, keyringOperator } from './metadata-only.ts';
import { Team, teamOperator } from './metrics.ts';
import { Exporter, exporterOperator, ServiceMonitor } from './optional-kind.ts';
import { Checkout, checkoutOperator } from './outside-events.ts';
import { Tuning, tuningOperator } from './patches.ts';
import { Mailbox, mailboxOperator } from './retired-finalizer.ts';
import { Worker, workerOperator } from './scale.ts';
import { Site, siteOperator } from './settings.ts';
import { Notice, noticeOperator } from './union.ts';

const cluster = useControlPlane();
const metadata = { name: 'one' };
const one = (kind, spec = {}) => manifestOf(kind, { metadata, spec });
const fails = (operator, step) => expect(cluster.crashTest(operator, { steps: [step] })).rejects;

const containers = [{ name: 'main', image: 'app' }];

const TOPICS = {
  'delete-by-selector'() {
    async function preview({ client, namespace }) {
      const { uid } = (await client.create(Preview, { metadata: { ...metadata, namespace } })).metadata;
      await client.create(ConfigMap, {
        metadata: { ...metadata, namespace, labels: { 'topics.example.com/preview': uid } },
      });
    }
    const remove = ({ client, namespace }) => client.delete(Preview, { ...metadata, namespace });
    return cluster.crashTest(previewOperator, { steps: [preview, remove] });
  },
  eviction: () =>
    cluster.crashTest(drainOperator, { steps: [one(Pod, { containers, nodeName: 'a' }), one(Drain, { node: 'a' })] }),
  'field-selector': () => cluster.crashTest(censusOperator, { steps: [[one(Census), one(Pod, { containers })]] }),
  patches() {
    const labels = { app: 'one' };
    const deployment = one(Deployment, {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    });
    return cluster.crashTest(tuningOperator, { steps: [[deployment, one(Tuning, { image: 'app:2', arg: '-v' })]] });
  },
  finalizer() {
    const quotas = new Map();
    const storage = {
      ensure: async (id, quota) => void quotas.set(id, quota),
      remove: async (id) => void quotas.delete(id),
    };
    return cluster.crashTest(bucketOperator(storage), {
      steps: [one(Bucket, { quotaGiB: 5 }), one(Bucket, { quotaGiB: 6 })],
      outside: { read: () => quotas, reset: () => quotas.clear() },
    });
  },
  'kubernetes-types': () =>
    cluster.crashTest(daemonOperator, { steps: [one(Daemon, { image: 'app', resources: { limits: { cpu: 0.5 } } })] }),
  // A heartbeat is meant not to be silent.
  'leader-task': () =>
    fails(heartbeatOperator, manifestOf(ConfigMap, { metadata })).toThrow(
      'writes when it restarts:\n  - apply ConfigMap heartbeat\n',
    ),
  'mapped-watch'() {
    const news = (text) => manifestOf(ConfigMap, { metadata, data: { text } });
    return cluster.crashTest(bannerOperator, {
      steps: [[news('Open'), one(Banner, { configMap: 'one' })], news('Closed')],
    });
  },
  'match-conditions': () => cluster.crashTest(orderOperator, { steps: [one(Order, { count: 1 })] }),
  'metadata-only'() {
    const secret = (key) => manifestOf(Secret, { metadata, data: secretData({ [key]: 'hunter2' }) });
    return cluster.crashTest(keyringOperator, { steps: [[secret('first'), one(Keyring)], secret('second')] });
  },
  metrics: () => fails(teamOperator, one(Team, { members: [] })).toThrow('writes nothing in this scenario'),
  async 'optional-kind'() {
    await cluster.apply(crdOf(defineResource({ ...ServiceMonitor, spec: opaque() })));
    return cluster.crashTest(exporterOperator, { steps: [one(Exporter, { port: 'metrics' })] });
  },
  async 'outside-events'() {
    const settings = { callbackHost: '127.0.0.1', callbackPort: await freePort() };
    return cluster.crashTest(
      checkoutOperator(async () => 'aaa'),
      { steps: [one(Checkout, { repository: 'shop' })], settings },
    );
  },
  'retired-finalizer'() {
    const open = new Set();
    const old = { metadata: { ...metadata, finalizers: ['topics.example.com/cleanup'] }, spec: {} };
    const create = ({ client, namespace }) => {
      open.add(metadata.name);
      return client.create(Mailbox, { ...old, metadata: { ...old.metadata, namespace } });
    };
    const outside = { read: () => open, reset: () => open.clear() };
    return cluster.crashTest(
      mailboxOperator(async (name) => void open.delete(name)),
      { steps: [create], outside },
    );
  },
  scale: () =>
    cluster.crashTest(workerOperator, {
      steps: [1, 2].map((replicas) => one(Worker, { image: 'app', replicas })),
      together: true,
    }),
  union: () => cluster.crashTest(noticeOperator, { steps: [one(Notice, { type: 'Chat' })] }),
  settings: () => cluster.crashTest(siteOperator, { steps: [one(Site)], settings: { domain: 'a.test' } }),
};

test.each(Object.keys(TOPICS))('the crash test of %s', (topic) => TOPICS[topic]());

test('every topic has a crash test', () => {
  const topics = readdirSync(import.meta.dirname).flatMap((file) => /^([\w-]+)\.ts$/.exec(file)?.[1] ?? []);
  // The crash test carries no exec.
  expect([...Object.keys(TOPICS), 'pod-exec'].toSorted()).toEqual(topics.toSorted());
});

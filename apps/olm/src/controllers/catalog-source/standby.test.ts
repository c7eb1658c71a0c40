// Two replicas in this process. The test stands in for the API server's proxy, to ask each for its packages.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { objectPath, waitFor } from '@ballast/framework';
import { Deployment, NetworkPolicy } from '@ballast/framework/kinds';
import { CatalogSource, InstallPlan } from '@ballast/olm-api';
import { freePort, useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { packageOf } from '../../testing/samples.fixture.ts';
import { packageService } from '../package-service/controller.ts';
import { countingFront } from './private-registry.fixture.ts';

const cluster = useControlPlane();
const { hostOf, publish, pushCatalog, tenant } = olmFixture(cluster);
const leaderElection = { namespace: 'olm', retryMs: 200 };

beforeAll(async () => {
  await cluster.authorize(createOlm());
  await cluster.apply(packageService);
});

async function replica({ drainMs } = {}) {
  const [port, probes] = [await freePort(), await freePort()];
  const written = [];
  const onResponse = (method, _, path) => method !== 'GET' && !path.includes('accessreviews') && written.push(path);
  const options = { leaderElection, transport: { onResponse }, probeAddress: { host: '127.0.0.1', port: probes } };
  const running = await cluster.run(createOlm({ packagePort: port, drainMs }), options);
  const [cert, key] = ['crt', 'key'].map((type) =>
    readFileSync(join(cluster.started.folder, `pki/front-proxy.${type}`)),
  );
  const tls = { cert, key, servername: 'olm-packages.olm.svc', rejectUnauthorized: false, agent: false };
  const headers = { 'x-remote-user': 'admin', 'x-remote-group': 'system:masters' };
  return Object.assign(running, {
    written,
    leads: () => waitFor('a leader', () => running.metric('leader_election_master_status')),
    isReady: async () => (await fetch(`http://127.0.0.1:${probes}/readyz`)).ok,
    async heads(namespace) {
      const path = `/apis/packages.operators.coreos.com/v1/namespaces/${namespace}/packagemanifests`;
      const [reply] = await once(request({ ...tls, host: '127.0.0.1', port, path, headers }).end(), 'response');
      return (await json(reply)).items?.map(({ status }) => status.channels[0].currentCSV);
    },
  });
}

/** A leader that has read a tenant's catalog, which has version 1.0.0 of the package `name`. */
async function leaderWith(name, spec) {
  const [leader, team, front] = [await replica(), await tenant(), await countingFront(await hostOf())];
  await leader.leads();
  await pushCatalog(name, await publish(name, ['1.0.0']));
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image: `${front.host}/${name}:latest`, ...spec });
  onTestFinished(() => team.remove(CatalogSource, 'own'));
  const { status } = await team.inState('own', 'READY');
  const subscribe = () => team.subscribe(name, { source: 'own', sourceNamespace: team.namespace });
  return { leader, team, front, subscribe, recorded: status.contentDigest };
}

test("a standby lists the leader's packages, follows a poll, writes nothing, and leads without a download", async () => {
  const { leader, team, front, subscribe } = await leaderWith('a', {
    updateStrategy: { registryPoll: { interval: '1s' } },
  });
  const standby = await replica();
  await expect.poll(() => standby.heads(team.namespace)).toEqual(['a.v1.0.0']);
  expect(await standby.heads('default')).toEqual([]);
  await pushCatalog('a', await publish('a', ['1.0.0', '2.0.0']));
  await expect.poll(() => standby.heads(team.namespace)).toEqual(['a.v2.0.0']);
  expect(standby.written).toEqual([]);
  expect(standby.logs.filter((line) => /"level":"(warn|error)"/.test(line))).toEqual([]);

  const downloads = front.count(/blobs/);
  await leader.stop();
  await subscribe();
  await team.succeeded('a.v2.0.0');
  expect(front.count(/blobs/)).toBe(downloads);
  await team.uninstall('a');
});

test('a standby reads what status records though the tag has moved, and reads the tag when it leads', async () => {
  const { leader, team } = await leaderWith('b');
  await pushCatalog('b', packageOf('b', ['1.0.0', '2.0.0']));
  const standby = await replica();
  await expect.poll(() => standby.heads(team.namespace)).toEqual(['b.v1.0.0']);
  await leader.stop();
  await expect.poll(() => standby.heads(team.namespace)).toEqual(['b.v2.0.0']);
});

test('a new leader that cannot get the content which status records does not act on its older one', async () => {
  const { leader, team, front, subscribe, recorded } = await leaderWith('c');
  const standby = await replica();
  await expect.poll(() => standby.heads(team.namespace)).toEqual(['c.v1.0.0']);
  await pushCatalog('c', await publish('c', ['1.0.0', '2.0.0']));
  front.refusal = [404];
  // As if the leader had read the new image just before the registry failed.
  const status = { contentDigest: recorded.replace(/:.{8}/, ':00000000') };
  await leader.stop();
  await standby.leads();
  await cluster.client.patch(
    CatalogSource,
    { namespace: team.namespace, name: 'own' },
    { status },
    { subresource: 'status' },
  );
  await subscribe();
  expect((await team.condition('c', 'ResolutionFailed')).message).toContain('cannot be read');
  expect(await team.names(InstallPlan)).toEqual([]);
  // Nor does it start a pod, whose node may hold an older image under that tag.
  const asked = front.requests.length;
  await expect.poll(() => front.requests.length).toBeGreaterThan(asked + 2);
  expect(await team.names(Deployment)).toEqual([]);
  front.refusal = undefined;
  await team.succeeded('c.v2.0.0');
  await team.uninstall('c');
});

test("a replica is ready once it has tried the global catalogs, whatever a tenant's do", async () => {
  const [team, front, stuck] = [await tenant(), await countingFront(await hostOf()), await countingFront('')];
  const answer = Promise.withResolvers();
  [front.held, stuck.held] = [answer.promise, new Promise(() => {})];
  await pushCatalog('main', packageOf('d', ['1.0.0']));
  const metadata = { namespace: 'olm', name: 'main' };
  await cluster.client.create(CatalogSource, { metadata, spec: { sourceType: 'grpc', image: `${front.host}/main` } });
  onTestFinished(() => cluster.client.delete(CatalogSource, metadata));
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image: `${stuck.host}/main` });
  const olm = await replica();
  await expect.poll(() => front.requests.length).toBeGreaterThan(0);
  expect(await olm.isReady()).toBe(false);
  answer.resolve();
  await expect.poll(olm.isReady).toBe(true);
  expect(await olm.heads('default')).toEqual(['d.v1.0.0']);
});

test('a replica that is told to stop is unready, and still answers for packages', async () => {
  const olm = await replica({ drainMs: 2000 });
  await expect.poll(() => olm.heads('default')).toEqual([]);
  const stopped = olm.stop();
  await expect.poll(olm.isReady).toBe(false);
  expect(await olm.heads('default')).toEqual([]);
  await stopped;
});

test('a replica is not ready while the pod of a global catalog that was once read is away', async () => {
  const leader = await replica();
  await leader.leads();
  const metadata = { namespace: 'olm', name: 'evicted' };
  const spec = { sourceType: 'grpc', image: `${await hostOf()}/only-for-the-node` };
  await cluster.client.create(CatalogSource, { metadata, spec });
  await expect.poll(() => cluster.client.list(Deployment, { namespace: 'olm' })).toHaveLength(1);
  // Other tenants must not reach the pod, whose API has no login.
  const [{ spec: pod }] = await cluster.client.list(Deployment, { namespace: 'olm' });
  const from = [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'olm' } } }];
  expect(await cluster.client.list(NetworkPolicy, { namespace: 'olm' })).toMatchObject([
    { spec: { podSelector: pod.selector, policyTypes: ['Ingress'], ingress: [{ from }] } },
  ]);
  await leader.stop();
  const path = objectPath(CatalogSource, metadata, 'status');
  const body = { status: { contentDigest: 'earlier' } };
  await cluster.client.request({ method: 'PATCH', path, body, contentType: 'application/merge-patch+json' });

  const olm = await replica();
  await expect.poll(() => olm.logs.join()).toContain('A pod cannot serve it either');
  expect(await olm.isReady()).toBe(false);
  await cluster.client.delete(CatalogSource, metadata);
  await expect.poll(olm.isReady).toBe(true);
});

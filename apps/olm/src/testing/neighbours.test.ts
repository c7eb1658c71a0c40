// One tenant misbehaves, or many do, and another installs. `npm run bench -- neighbours` has the times.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Deployment, ValidatingWebhookConfiguration } from '@ballast/framework/kinds';
import { CatalogSource, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { countingFront } from '../controllers/catalog-source/private-registry.fixture.ts';
import { createOlm } from '../operator.ts';
import { olmFixture } from './olm.fixture.ts';
import { needs, packageOf } from './samples.fixture.ts';

const cluster = useControlPlane();
const { hostOf, publish, pushCatalog, tenant } = olmFixture(cluster);
const tenants = (count) => Promise.all(Array.from({ length: count }, () => tenant()));
let [olm, plain] = [];

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  plain = await pushCatalog('plain', await publish('plain', ['1.0.0']));
});

/** A port that accepts connections, and never answers. `held` has those that are still waiting. */
async function hangingServer() {
  const held = new Set();
  const server = createServer((socket) => {
    held.add(socket.resume());
    socket.on('error', () => {}).on('close', () => held.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of held) socket.destroy();
  });
  return { host: `127.0.0.1:${server.address().port}`, held };
}

async function subscribe(team, image, name, spec) {
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image, ...spec });
  await team.subscribe(name, { source: 'own', sourceNamespace: team.namespace });
  onTestFinished(() => Promise.all([team.remove(Subscription, name), team.remove(CatalogSource, 'own')]));
}

async function install() {
  const team = await tenant();
  await subscribe(team, plain, 'plain');
  await team.succeeded('plain.v1.0.0');
  return team;
}

async function resolutions(outcome) {
  const { values } = await olm.manager.metrics.registry.getSingleMetric('olm_resolution_duration_seconds').get();
  return values.find((one) => one.metricName?.endsWith('_count') && one.labels.outcome === outcome)?.value ?? 0;
}

test("a request that fails is not resolved again for another tenant's catalog, or its polls", async () => {
  const [hopeless, polling, front] = [await tenant(), await tenant(), await countingFront(await hostOf())];
  const lacking = packageOf('a', ['1.0.0'], () => ({ properties: [needs('missing', '>0.0.0')] }));
  await subscribe(hopeless, await pushCatalog('lacking', lacking), 'a');
  await hopeless.condition('a', 'ResolutionFailed');
  await olm.settled();
  const failed = await resolutions('failed');
  const spec = {
    sourceType: 'grpc',
    image: `${front.host}/plain`,
    updateStrategy: { registryPoll: { interval: '1s' } },
  };
  await polling.create(CatalogSource, 'polled', spec);
  await polling.inState('polled', 'READY');
  front.refusal = [404];
  await polling.inState('polled', 'TRANSIENT_FAILURE');
  await polling.remove(CatalogSource, 'polled');
  olm.manager.wakeAll();
  await olm.settled();
  expect([failed > 0, await resolutions('failed')]).toEqual([true, failed]);
});

test('a Subscription that is edited without pause stops being reconciled for each edit, and gets its last', async () => {
  const team = await install();
  const edit = (turn) => team.patch(Subscription, 'plain', { config: { env: [{ name: 'TURN', value: `${turn}` }] } });
  const reconciles = () => olm.metric('controller_runtime_reconcile_total', { controller: 'subscription' });
  let turn = 0;
  const reconcilesForTenEdits = async () => {
    const before = await reconciles();
    for (const last = turn + 10; turn < last;) await edit(++turn);
    return (await reconciles()) - before;
  };
  await expect.poll(reconcilesForTenEdits, { interval: 1 }).toBe(0);
  await team.until(Deployment, 'plain', ({ spec }) => JSON.stringify(spec).includes(`"${turn}"`));
});

test("more catalogs and bundles hang than there are workers, and another tenant's install passes them", async () => {
  const { host, held } = await hangingServer();
  const image = await pushCatalog(
    'hanging',
    packageOf('a', ['1.0.0'], () => ({ image: `${host}/a` })),
  );
  for (const team of await tenants(9)) {
    await subscribe(team, image, 'a');
    for (const name of ['x', 'y']) await team.create(CatalogSource, name, { sourceType: 'grpc', image: `${host}/x` });
  }
  await expect.poll(() => held.size).toBe(27);
  await install();
  expect(held.size).toBeGreaterThan(0);
});

test("more plans wait for a webhook than there are workers, and another tenant's install passes them", async () => {
  const [{ host, held }, teams] = [await hangingServer(), await tenants(9)];
  const values = teams.map(({ namespace }) => namespace);
  const webhook = {
    name: 'hanging.example.com',
    clientConfig: { url: `https://${host}/` },
    namespaceSelector: { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }] },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources: ['roles'] }],
    timeoutSeconds: 30,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await cluster.client.create(ValidatingWebhookConfiguration, { metadata: { name: 'hanging' }, webhooks: [webhook] });
  for (const team of teams) await subscribe(team, plain, 'plain');
  await expect
    .poll(() => olm.metric('controller_runtime_active_workers', { controller: 'installplan' }))
    .toBeGreaterThanOrEqual(9);
  await expect.poll(() => held.size).toBeGreaterThan(0);
  await install();
});

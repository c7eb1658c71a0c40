// Counts, and never times, that keep one tenant's cost from growing with the rest of the cluster.
import { Cache } from '@ballast/framework';
import { ClusterRole, ConfigMap, CustomResourceDefinition, Role, RoleBinding, Secret } from '@ballast/framework/kinds';
import { ClusterServiceVersion, Operator, OperatorGroup, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { Resolutions } from '../controllers/services/resolutions.ts';
import { MAX_MARKED } from '../model/crd-marks.ts';
import { removing } from '../model/fields.ts';
import { createOlm } from '../operator.ts';
import { applyByHand } from './by-hand.fixture.ts';
import { olmFixture } from './olm.fixture.ts';
import { crdOf, owning, RULE } from './samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const CRD = { name: 'widgets.example.com' };
const TENANTS = 12;
const COUNTS = {
  reconciles: 'controller_runtime_reconcile_total',
  requests: 'rest_client_requests_total',
  objectsRead: 'ballast_cache_objects_read_total',
};
const teams = [];
let olm;

async function install() {
  const team = await tenant();
  teams.push(team);
  await team.subscribe('shared');
  await team.succeeded('shared.v1.0.0');
  await team.until(ClusterServiceVersion, 'global.v1.0.0', ({ status }) => status);
  return team;
}

async function counts() {
  const entries = Object.entries(COUNTS).map(async ([name, metric]) => [name, await olm.metric(metric)]);
  return Object.fromEntries(await Promise.all(entries));
}

async function costOf(work) {
  const before = await counts();
  await work();
  await olm.settled();
  return Object.fromEntries(Object.entries(await counts()).map(([name, count]) => [name, count - before[name]]));
}

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  await offer(
    publish('shared', ['1.0.0'], { spec: () => owning('Widget'), others: () => [crdOf('Widget')] }),
    publish('global', ['1.0.0']),
  );
  // An operator for all namespaces overlaps every tenant.
  const everywhere = await tenant({ grouped: false });
  await everywhere.group([]);
  await everywhere.subscribe('global');
  await everywhere.succeeded('global.v1.0.0');
  await install();
  await install();
  await olm.expectIdle();
});

afterEach(() => vi.restoreAllMocks());

test('one more install costs the same with more tenants and Roles, and reads none of them', async () => {
  const few = await costOf(install);
  while (teams.length < TENANTS) await Promise.all(Array.from({ length: 5 }, install));
  // Those that install at once all mark the CRD, and none has to start again for it.
  expect(olm.logs.filter((line) => line.includes('customresourcedefinitions') && line.includes('modified'))).toEqual(
    [],
  );
  for (const { namespace } of teams) {
    const create = (_, index) =>
      cluster.client.create(Role, { metadata: { namespace, name: `r${index}` }, rules: [RULE] });
    await Promise.all(Array.from({ length: 25 }, create));
  }
  await olm.expectIdle();
  // The earlier installs' delayed reconciles would read their own tenants.
  let before;
  const isStill = async () => before === (before = (await counts()).reconciles);
  await expect.poll(isStill, { interval: 2500 }).toBe(true);

  const others = new Set(teams.map(({ namespace }) => namespace));
  const reads = ['list', 'lookup'].map((method) => vi.spyOn(Cache.prototype, method));
  const many = await costOf(install);
  for (const name of Object.keys(COUNTS)) expect(many[name], name).toBeLessThanOrEqual(1.5 * few[name]);
  const read = reads.flatMap(({ mock }) => mock.results.flatMap(({ value }) => value));
  const seen = new Set(read.map(({ metadata }) => metadata.namespace ?? metadata.name.replace(/^shared\./, '')));
  // A few CSVs of the same name are read, to learn that the global operator has nothing new to reckon with.
  expect(seen.intersection(others).size).toBeLessThanOrEqual(4);
}, 180_000);

test('an unrelated Role, binding, Secret or ConfigMap causes no reconcile, even beside a CSV that waits', async () => {
  const team = await tenant();
  await applyByHand(team, 'waiting', owning('Missing'));
  await team.until(ClusterServiceVersion, 'waiting.v1.0.0', ({ status }) => status?.phase === 'Pending');
  await team.until(ClusterServiceVersion, 'global.v1.0.0', ({ status }) => status);
  await olm.expectIdle();

  const metadata = { namespace: team.namespace, name: 'bystander' };
  const binding = { roleRef: { kind: 'Role', name: metadata.name }, subjects: [{ kind: 'User', name: 'someone' }] };
  const gets = vi.spyOn(Cache.prototype, 'lookup');
  const { reconciles } = await costOf(async () => {
    for (const [kind, body] of [[Secret], [ConfigMap], [RoleBinding, binding], [Role, { rules: [RULE] }]]) {
      await cluster.client.create(kind, { metadata, ...body });
      await cluster.client.patch(kind, metadata, { metadata: { labels: { edited: 'true' } } });
      await cluster.client.delete(kind, metadata);
    }
    // OLM has seen all of that once it looks for this one's bindings.
    await cluster.client.create(Role, { metadata: { ...metadata, name: 'last' }, rules: [RULE] });
    await expect.poll(() => gets.mock.calls.some(([, , value]) => value === `${team.namespace}/last`)).toBe(true);
  });
  expect(reconciles).toBe(0);
});

test('an install does not write a crowded CRD, and still has it as a component, with roles for its users', async () => {
  const names = Array.from({ length: MAX_MARKED }, (_, index) => `operators.coreos.com/shared.former-${index}`);
  const labels = Object.fromEntries(names.map((name) => [name, '']));
  await cluster.client.patch(CustomResourceDefinition, CRD, { metadata: { labels } });
  await install();
  const { resourceVersion } = (await cluster.client.get(CustomResourceDefinition, CRD)).metadata;
  const { namespace } = await install();
  expect((await cluster.client.get(CustomResourceDefinition, CRD)).metadata.resourceVersion).toBe(resourceVersion);
  const components = async () =>
    (await cluster.client.get(Operator, { name: `shared.${namespace}` })).status?.components;
  await expect.poll(async () => (await components())?.refs).toContainEqual(expect.objectContaining(CRD));

  await cluster.client.patch(CustomResourceDefinition, CRD, { metadata: { labels: removing(names) } });
  await olm.expectIdle();
  expect((await components()).refs).toContainEqual(expect.objectContaining(CRD));
  await cluster.client.patch(CustomResourceDefinition, CRD, { metadata: { labels } });

  // The roles are kept up when the installs that have marks of their own have gone.
  const { annotations } = (await cluster.client.get(CustomResourceDefinition, CRD)).metadata;
  const own = Object.keys(annotations).filter((key) => key.includes('installed-alongside'));
  expect(own).toHaveLength(teams.length - 2);
  await cluster.client.patch(CustomResourceDefinition, CRD, { metadata: { annotations: removing(own) } });
  await olm.expectIdle();
  const role = { name: `${CRD.name}-v1-admin` };
  await cluster.client.delete(ClusterRole, role);
  await expect.poll(() => cluster.client.get(ClusterRole, role)).toBeDefined();
}, 180_000);

test('a restart writes nothing, and serves a new Subscription before the backlog', async () => {
  await olm.expectIdle();
  await olm.stop();
  const resolved = vi.spyOn(Resolutions.prototype, 'of');
  const order = () => [...new Set(resolved.mock.calls.map(([{ group }]) => group.metadata.namespace))];
  olm = await cluster.run(createOlm());
  await expect.poll(() => order().length).toBeGreaterThan(teams.length);
  await olm.expectNoWrites();

  // Its name comes last in every list.
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'zzz' } });
  const metadata = { namespace: 'zzz', name: 'shared' };
  await cluster.client.create(OperatorGroup, { metadata, spec: { targetNamespaces: ['zzz'] } });
  await expect.poll(async () => (await cluster.client.get(OperatorGroup, metadata)).status).toBeDefined();
  await olm.stop();
  await cluster.client.create(Subscription, {
    metadata,
    spec: { name: 'shared', source: 'main', sourceNamespace: 'olm' },
  });
  resolved.mockClear();
  olm = await cluster.run(createOlm());
  await expect.poll(() => order().length).toBeGreaterThan(teams.length + 1);
  expect(order().indexOf('zzz')).toBeLessThan(teams.length / 2);
});

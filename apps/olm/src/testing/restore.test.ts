import { Discovery, findCondition, waitFor } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Namespace,
  Role,
  RoleBinding,
  ServiceAccount,
} from '@ballast/framework/kinds';
import {
  CatalogSource,
  ClusterServiceVersion,
  InstallPlan,
  Operator,
  OperatorCondition,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import * as fc from 'fast-check';
import { beforeAll, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { asRestored, VERSIONS, withBackupField } from './backup.fixture.ts';
import { olmFixture } from './olm.fixture.ts';
import { installOf, kindOf, needs } from './samples.fixture.ts';

const [source, target] = [useControlPlane(), useControlPlane()];
const { publish, pushCatalog, tenant } = olmFixture(source);

const OLMS = [CatalogSource, OperatorGroup, Subscription, InstallPlan, ClusterServiceVersion, OperatorCondition];
const MADE = [ConfigMap, ServiceAccount, Role, RoleBinding, Deployment];
const shuffled = (seed) => async (all) =>
  (await fc.sample(fc.shuffledSubarray(all, { minLength: all.length }), { seed, numRuns: 1 }))[0];

/** `whole` also exports what OLM made for the operator. `late` starts OLM after the load. */
const CASES = [
  { name: 'forward', order: (all) => all },
  { name: 'backward', order: (all) => all.toReversed(), manual: true },
  { name: 'owned', order: (all) => all, manual: true, owners: true },
  { name: 'status', order: shuffled(1), status: true, manual: true },
  { name: 'whole', order: shuffled(2), whole: true },
  { name: 'late', order: shuffled(3), whole: true, status: true, manual: true, late: true },
];
const backups = new Map();
let olm;

/** Each operator needs a helper, whose Subscription is then pinned. 2.0.0 has no variable OLD. */
async function install({ name, manual }, helper) {
  const team = await tenant();
  const { others, spec } = withBackupField(name);
  const variable = (version) => (deployment) => {
    deployment.template.spec.containers[0].env = version === '2.0.0' ? [] : [{ name: 'OLD', value: 'x' }];
  };
  const packages = await Promise.all([
    publish(name, VERSIONS, {
      others,
      spec: (version) => ({ ...spec(), install: installOf(name, version, variable(version)) }),
      properties: () => [needs('helper', '>=1.0.0')],
    }),
    helper,
  ]);
  await team.create(CatalogSource, 'own', { sourceType: 'grpc', image: await pushCatalog(name, packages.flat()) });
  const own = { source: 'own', sourceNamespace: team.namespace, versionRange: '1.x' };
  await team.subscribe('helper', own);
  await team.succeeded('helper.v1.0.0');
  await team.subscribe(name, { ...own, startingCSV: `${name}.v1.0.0` });
  await team.succeeded(`${name}.v1.1.0`);
  await waitFor('1.0.0 to go', async () => (await team.names(ClusterServiceVersion)).length === 2);
  if (manual) {
    await team.patch(Subscription, name, { installPlanApproval: 'Manual', versionRange: null });
    await team.waitingPlan(name);
  }
  await team.create(kindOf('Db', `${name}.example.com`), 'db', { backup: 'daily' });
  await source.client.patch(ConfigMap, { ...team, name: 'settings' }, { data: { mine: 'x' } });
  return team;
}

async function exported({ name, whole }, team) {
  const lists = await Promise.all([
    ...[...OLMS, ...(whole ? MADE : [])].map((kind) => source.client.list(kind, team)),
    ...(whole ? [ClusterRole, ClusterRoleBinding].map(team.owned) : []),
    source.client.get(Operator, { name: `${name}.${team.namespace}` }),
    source.client.get(CustomResourceDefinition, { name: `dbs.${name}.example.com` }),
    source.client.list(kindOf('Db', `${name}.example.com`)),
  ]);
  return lists.flat().filter(({ metadata }) => !['default', 'kube-root-ca.crt'].includes(metadata.name));
}

/** OLM gets to act on each part of a backup before the next arrives. */
function reacted() {
  const counts = ['catalogsource', 'subscription', 'installplan'].flatMap((name) => [
    () => olm.metric('workqueue_depth', { name }),
    () => olm.metric('controller_runtime_active_workers', { controller: name }),
  ]);
  const isQuiet = async () => (await Promise.all(counts.map((count) => count()))).every((count) => count === 0);
  return waitFor('OLM to react', isQuiet, { intervalMs: 20 });
}

/** As `kubectl apply` does, until it passes: an object may come before its CRD, or after OLM has made it. */
async function load({ name, order, status, owners }) {
  const { namespace, objects } = backups.get(name);
  const { client } = target;
  await client.create(Namespace, { metadata: { name: namespace } });
  const waiting = [...(await order(objects))];
  const apply = async (object) => {
    const kind = await new Discovery(client).find(object);
    if (!kind) return false;
    const body = asRestored(object, { owners });
    await client.create(kind, body).catch(() => client.patch(kind, body.metadata, body));
    if (status && object.status && kind.group === Subscription.group)
      await client.patch(kind, body.metadata, { status: object.status }, { subresource: 'status' });
    return true;
  };
  const pass = async () => {
    for (const object of waiting.splice(0)) {
      if (!(await apply(object))) waiting.push(object);
      if (olm) await reacted();
    }
    return waiting.length === 0;
  };
  await waitFor('the load', pass, { timeoutMs: 100_000 });
}

beforeAll(async () => {
  const running = await source.run(createOlm());
  const helper = await publish('helper', ['1.0.0', '2.0.0']);
  const teams = await Promise.all(CASES.map((one) => install(one, helper)));
  await running.settled();
  await running.stop();
  for (const [index, team] of teams.entries())
    backups.set(CASES[index].name, { namespace: team.namespace, objects: await exported(CASES[index], team) });
  await target.authorize(createOlm());
  for (const one of CASES.filter(({ late }) => late)) await load(one);
  olm = await target.run(createOlm());
});

test.concurrent.for(CASES)(
  'a restore ends where the backup was: $name',
  { timeout: 180_000 },
  async (given, { expect }) => {
    const { name, manual, whole, late } = given;
    if (!late) await load(given);
    const { client } = target;
    const { namespace } = backups.get(name);
    const get = (kind, own) => client.get(kind, { namespace, name: own });
    const csvs = async () =>
      (await client.list(ClusterServiceVersion, { namespace }))
        .map(({ metadata, status }) => `${metadata.name} ${status?.phase}`)
        .sort();
    await expect.poll(csvs).toEqual([`${name}.v1.1.0 Succeeded`, 'helper.v1.0.0 Succeeded'].sort());
    const operator = client.scoped({ impersonate: `system:serviceaccount:${namespace}:${name}` });
    await expect
      .poll(() => operator.get(ConfigMap, { namespace, name: 'settings' }))
      .toMatchObject({ data: { version: '1.1.0', ...(whole && { mine: 'x' }) } });
    await operator.request({ method: 'GET', path: '/api/v1/nodes' });
    await expect.poll(() => client.get(ClusterRole, { name: `dbs.${name}.example.com-v1-edit` })).toBeDefined();
    expect((await get(kindOf('Db', `${name}.example.com`), 'db')).spec).toEqual({ backup: 'daily' });

    const open = async () =>
      (await client.list(InstallPlan, { namespace })).filter(({ status }) => status?.phase !== 'Complete');
    await expect
      .poll(open)
      .toMatchObject(manual ? [{ spec: { approved: false, clusterServiceVersionNames: [`${name}.v2.0.0`] } }] : []);
    expect(findCondition(await get(Subscription, name), 'ResolutionFailed')).toBeUndefined();
    if (manual) await client.patch(InstallPlan, (await open())[0].metadata, { spec: { approved: true } });
    else await client.patch(Subscription, { namespace, name }, { spec: { versionRange: null } });
    await expect.poll(csvs).toEqual([`${name}.v2.0.0 Succeeded`, 'helper.v1.0.0 Succeeded'].sort());
    const [{ env }] = (await get(Deployment, name)).spec.template.spec.containers;
    expect(env.map((variable) => variable.name)).toEqual(['OPERATOR_CONDITION_NAME']);
    await expect
      .poll(async () =>
        (await client.list(Role, { namespace })).filter(({ metadata }) => metadata.name.includes('v1.1.0')),
      )
      .toEqual([]);
  },
);

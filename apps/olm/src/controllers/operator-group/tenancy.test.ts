import { findCondition, grantManifests } from '@ballast/framework';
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
import { CatalogSource, ClusterServiceVersion, OLMConfig, OperatorGroup, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { APIService, WEBHOOK_KINDS } from '../../model/kinds.ts';
import { ownerLabels } from '../../model/ownership.ts';
import { createOlm } from '../../operator.ts';
import { EXTRA_OBJECTS } from '../../packaging/extra-objects.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, csvOf, installOf, owning, RULE, webhookOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
let olm;

const local =
  (name, more = {}) =>
  (version) => {
    const install = installOf(name, version);
    delete install.spec.clusterPermissions;
    return { install, ...more };
  };
const withApi = (name, kind, group) =>
  publish(name, ['1.0.0'], { others: () => [crdOf(kind, group)], spec: local(name, owning(kind, group)) });

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  await cluster.apply(...EXTRA_OBJECTS.filter(({ kind }) => kind === ClusterRole.kind || kind === OLMConfig.kind));
  const hijacked = crdOf('Gear');
  hijacked.spec.versions[0].schema.openAPIV3Schema.description = 'Mine now';
  const shadow = crdOf('Role', 'rbac.authorization.k8s.io');
  shadow.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved' };
  const apis = {
    owned: [{ name: 'things', group: 'api.example.com', version: 'v1', kind: 'Thing', deploymentName: 'server' }],
  };
  await offer(
    withApi('gear', 'Gear'),
    withApi('bolt', 'Bolt'),
    withApi('nut', 'Nut'),
    publish('modest', ['1.0.0'], { spec: local('modest') }),
    publish('greedy', ['1.0.0']),
    publish('hooked', ['1.0.0'], { spec: local('hooked', { webhookdefinitions: [webhookOf('hooked')] }) }),
    publish('server', ['1.0.0'], { spec: local('server', { apiservicedefinitions: apis }) }),
    publish('hijacker', ['1.0.0'], { others: () => [hijacked], spec: local('hijacker') }),
    publish('shadow', ['1.0.0'], {
      others: () => [shadow],
      spec: local('shadow', owning('Role', 'rbac.authorization.k8s.io')),
    }),
    publish('claimer', ['1.0.0'], { spec: local('claimer', owning('OperatorGroup', 'operators.coreos.com')) }),
  );
});

const as = (user) => cluster.client.scoped({ impersonate: user });
const mayRead = (team, account, namespace) =>
  as(`system:serviceaccount:${team.namespace}:${account}`)
    .get(ConfigMap, { namespace, name: 'any' })
    .then(
      () => true,
      () => false,
    );
const copyIn = (namespace, name) => cluster.client.get(ClusterServiceVersion, { namespace, name });
const reasonOf = (team, name, reason) =>
  team.until(ClusterServiceVersion, name, ({ status }) => status?.reason === reason);

async function groupWith(spec, annotations) {
  const team = await tenant({ grouped: false });
  await cluster.client.create(OperatorGroup, {
    metadata: { namespace: team.namespace, name: 'group', annotations },
    spec: spec(team.namespace),
  });
  return team;
}

describe('a group', () => {
  test('with a selector gives and takes rights, labels and copies as namespaces come and go', async () => {
    const team = await groupWith(() => ({ selector: { matchLabels: { served: 'yes' } } }));
    const first = await cluster.namespace({ served: 'yes' });
    await team.subscribe('gear');
    await team.succeeded('gear.v1.0.0');
    await expect
      .poll(() => copyIn(first, 'gear.v1.0.0'))
      .toMatchObject({ status: { phase: 'Succeeded', reason: 'Copied' } });
    const { metadata, spec } = await copyIn(first, 'gear.v1.0.0');
    expect([metadata.labels['olm.copiedFrom'], metadata.annotations['olm.targetNamespaces']]).toEqual([
      team.namespace,
      undefined,
    ]);
    expect(spec).toEqual((await team.get(ClusterServiceVersion, 'gear.v1.0.0')).spec);

    const second = await cluster.namespace();
    await cluster.client.patch(Namespace, { name: first }, { metadata: { labels: { served: null } } });
    await cluster.client.patch(Namespace, { name: second }, { metadata: { labels: { served: 'yes' } } });
    const label = `olm.operatorgroup.uid/${(await team.get(OperatorGroup, 'group')).metadata.uid}`;
    const stateOf = async (name) => [
      await mayRead(team, 'gear', name),
      !!(await copyIn(name, 'gear.v1.0.0')),
      label in (await cluster.client.get(Namespace, { name })).metadata.labels,
    ];
    await expect
      .poll(() => Promise.all([first, second].map(stateOf)))
      .toEqual([
        [false, false, false],
        [true, true, true],
      ]);
    await team.until(
      Deployment,
      'gear',
      (one) => one.spec.template.metadata.annotations['olm.targetNamespaces'] === second,
    );

    const roles = () =>
      cluster.client.list(ClusterRole, {
        selector: { matchLabels: { 'olm.owner.namespace': team.namespace, 'olm.owner.kind': 'OperatorGroup' } },
      });
    const rule = expect.objectContaining({ resources: ['gears'] });
    await expect
      .poll(async () => (await roles()).map(({ rules }) => rules))
      .toEqual(Array(3).fill(expect.arrayContaining([rule])));
    expect((await cluster.client.get(ClusterRole, { name: 'edit' })).rules).toContainEqual(rule);
    await team.uninstall('gear');
    await team.until(OperatorGroup, 'group', (group) => group.metadata.annotations['olm.providedAPIs'] === '');
    await team.remove(OperatorGroup, 'group');
    await expect.poll(async () => [await roles(), await stateOf(second)]).toEqual([[], [false, false, false]]);
  });

  test('for all namespaces advertises to each, repairs a copy, and stops when OLMConfig says so', async () => {
    const team = await groupWith(() => ({}));
    await team.subscribe('modest');
    const namespace = await cluster.namespace();
    const copy = () => copyIn(namespace, 'modest.v1.0.0');
    await expect.poll(copy).toMatchObject({ status: { phase: 'Succeeded' } });
    await cluster.client.patch(ClusterServiceVersion, (await copy()).metadata, { spec: { displayName: 'Edited' } });
    await expect.poll(copy).toMatchObject({ spec: { displayName: 'modest' }, metadata: { generation: 3 } });
    await cluster.client.delete(ClusterServiceVersion, (await copy()).metadata);
    await expect.poll(copy).toMatchObject({ status: { phase: 'Succeeded' } });
    await olm.expectIdle();

    const disable = (disableCopiedCSVs) =>
      cluster.client.patch(OLMConfig, { name: 'cluster' }, { spec: { features: { disableCopiedCSVs } } });
    await disable(true);
    await expect
      .poll(
        async () =>
          findCondition(await cluster.client.get(OLMConfig, { name: 'cluster' }), 'DisabledCopiedCSVs').status,
      )
      .toBe('True');
    expect(await copy()).toBeUndefined();
    await team.patch(OperatorGroup, 'group', { targetNamespaces: [team.namespace] });
    await expect.poll(() => mayRead(team, 'modest', namespace)).toBe(false);
    await disable(false);
  });

  test('that comes to overlap another loses their shared API and its pods, and regains them', async () => {
    const [first, second] = [await tenant(), await tenant()];
    for (const team of [first, second]) {
      await team.subscribe('bolt');
      await team.succeeded('bolt.v1.0.0');
    }
    const target = (team, namespace) => team.patch(OperatorGroup, 'group', { targetNamespaces: [namespace] });
    const shared = await cluster.namespace();
    await Promise.all([first, second].map((team) => target(team, shared)));
    const states = () =>
      Promise.all(
        [first, second].map(
          async (team) =>
            `${(await team.get(ClusterServiceVersion, 'bolt.v1.0.0')).status.reason} ${await team.names(Deployment)} ${await mayRead(team, 'bolt', shared)}`,
        ),
      );
    await expect
      .poll(async () => (await states()).sort())
      .toEqual(['InstallSucceeded bolt true', 'InterOperatorGroupOwnerConflict  false']);
    await target(second, second.namespace);
    await expect.poll(states).toEqual(['InstallSucceeded bolt true', 'InstallSucceeded bolt false']);
  });

  test('with static APIs reserves them, and takes no others', async () => {
    const other = await tenant();
    const team = await groupWith(() => ({ targetNamespaces: [other.namespace], staticProvidedAPIs: true }), {
      'olm.providedAPIs': 'Nut.v1.example.com',
    });
    await team.until(OperatorGroup, 'group', ({ status }) => status);
    await Promise.all([other.subscribe('nut'), team.subscribe('gear')]);
    expect((await other.condition('nut', 'InstallPlanFailed')).message).toContain(
      'already provides Nut.v1.example.com',
    );
    expect((await team.condition('gear', 'InstallPlanFailed')).message).toContain('has staticProvidedAPIs');
    await Promise.all([team.remove(Subscription, 'gear'), team.remove(OperatorGroup, 'group')]);
    await other.succeeded('nut.v1.0.0');
  });

  test('that is doubled, or does not suit, says so on itself, the Subscription and the CSV', async () => {
    const team = await tenant();
    await team.subscribe('modest');
    await team.succeeded('modest.v1.0.0');
    await team.create(OperatorGroup, 'second', {});
    await reasonOf(team, 'modest.v1.0.0', 'TooManyOperatorGroups');
    await team.until(OperatorGroup, 'group', (group) => findCondition(group, 'MultipleOperatorGroup'));
    expect((await team.condition('modest', 'ResolutionFailed')).message).toContain('group, second. Keep one');
    await team.remove(OperatorGroup, 'second');
    await team.succeeded('modest.v1.0.0');
    await team.patch(OperatorGroup, 'group', { targetNamespaces: ['default', 'olm'] });
    await reasonOf(team, 'modest.v1.0.0', 'UnsupportedOperatorGroup');
    expect(await mayRead(team, 'modest', 'default')).toBe(false);
  });
});

describe('a tenant', () => {
  const everything = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

  /** Its scoped account may do anything in its own namespace, and nothing elsewhere. */
  async function scoped(targets = (own) => [own]) {
    const team = await groupWith((own) => ({ targetNamespaces: targets(own), serviceAccountName: 'installer' }));
    const account = { namespace: team.namespace, name: 'installer' };
    await cluster.client.create(ServiceAccount, { metadata: account });
    await cluster.apply(...grantManifests(account, everything, account));
    return { ...team, account };
  }

  test.each([
    ['greedy', 'ClusterRole greedy'],
    ['hooked', 'ValidatingWebhookConfiguration'],
    ['server', 'APIService v1.api.example.com'],
    ['hijacker', 'CustomResourceDefinition gears.example.com'],
    ['shadow', 'CustomResourceDefinition roles.rbac.authorization.k8s.io'],
  ])('with a scoped account cannot install %s, and nothing is written', async (name, object) => {
    await cluster.apply(crdOf('Gear'));
    const team = await scoped();
    await team.subscribe(name);
    onTestFinished(() => team.remove(Subscription, name));
    await team.until(Subscription, name, (one) =>
      new RegExp(`^${object}.* is refused: .*forbidden`).test(findCondition(one, 'InstallPlanFailed')?.message),
    );
    for (const kind of [ClusterRole, Role, Deployment, APIService, ...Object.values(WEBHOOK_KINDS)])
      expect(await team.owned(kind)).toEqual([]);
    expect(await team.names(ClusterServiceVersion)).toEqual([]);
  });

  test('with a scoped account gets no auth binding, even if it may register webhooks', async () => {
    const team = await scoped();
    await cluster.apply(
      ...grantManifests(
        { name: team.namespace },
        [{ ...everything[0], apiGroups: ['admissionregistration.k8s.io'] }],
        team.account,
      ),
    );
    await team.subscribe('hooked');
    await team.until(Subscription, 'hooked', (one) =>
      /^RoleBinding hooked-service-auth-reader is refused/.test(findCondition(one, 'InstallPlanFailed')?.message),
    );
    await team.remove(Subscription, 'hooked');
    await team.create(ClusterServiceVersion, 'by-hand', {
      ...csvOf('hooked', '1.0.0').spec,
      webhookdefinitions: [webhookOf('hooked')],
      install: { strategy: 'deployment', spec: { deployments: installOf('hooked', '1').spec.deployments } },
    });
    await reasonOf(team, 'by-hand', 'InstallComponentFailedNoRetry');
    expect(await team.owned(ClusterRoleBinding)).toEqual([]);
    await team.remove(ClusterServiceVersion, 'by-hand');
  });

  test('with a scoped account gets rights in a target only once that account has them', async () => {
    const [first, second] = [await cluster.namespace(), await cluster.namespace()];
    const team = await scoped(() => [first]);
    await team.subscribe('modest');
    await team.until(Subscription, 'modest', (one) =>
      findCondition(one, 'InstallPlanFailed')?.message.includes(`in the namespace "${first}"`),
    );
    await cluster.apply(...grantManifests({ namespace: first, name: 'installer' }, everything, team.account));
    await team.succeeded('modest.v1.0.0');
    await team.patch(OperatorGroup, 'group', { targetNamespaces: [second] });
    await reasonOf(team, 'modest.v1.0.0', 'InstallComponentFailedNoRetry');
    expect([await mayRead(team, 'modest', first), await mayRead(team, 'modest', second)]).toEqual([false, false]);
    await team.uninstall('modest');
  });

  test("gets no role over someone else's API by calling it owned", async () => {
    const team = await scoped();
    await team.subscribe('claimer');
    await team.succeeded('claimer.v1.0.0');
    await olm.settled();
    expect(
      await cluster.client.get(ClusterRole, { name: 'operatorgroups.operators.coreos.com-v1-admin' }),
    ).toBeUndefined();
    expect(
      await cluster.client.get(CustomResourceDefinition, { name: 'roles.rbac.authorization.k8s.io' }),
    ).toBeUndefined();
    await team.uninstall('claimer');
  });

  test('gains nothing from forged labels, nor from editing an installed CSV', async () => {
    const team = await groupWith(() => ({}));
    const { namespace } = team;
    const secrets = { ...RULE, resources: ['secrets'] };
    await team.subscribe('modest');
    const installed = await team.succeeded('modest.v1.0.0');
    const permissions = (serviceAccountName) => [{ serviceAccountName, rules: [RULE, secrets] }];
    for (const [name, account] of [
      ['forged', 'default'],
      ['modest.v1.0.0', 'modest'],
    ]) {
      const labels = { ...ownerLabels({ namespace, name }), 'olm.managed': 'true', 'olm.permissions.hash': 'x' };
      const forged = grantManifests({ namespace, name: `${name}-x` }, [RULE, secrets], { namespace, name: account });
      await cluster.apply(...forged.map((one) => ({ ...one, metadata: { ...one.metadata, labels } })));
    }
    const { labels, annotations } = installed.metadata;
    const spec = {
      ...installed.spec,
      install: { strategy: 'deployment', spec: { deployments: [], permissions: permissions('default') } },
    };
    await cluster.client.create(ClusterServiceVersion, {
      metadata: { namespace, name: 'forged', labels, annotations },
      spec,
      status: installed.status,
    });
    await team.patch(ClusterServiceVersion, 'modest.v1.0.0', {
      install: { spec: { permissions: permissions('modest') } },
    });
    await team.succeeded('forged');
    await olm.expectIdle();
    expect((await team.owned(ClusterRole)).flatMap(({ rules }) => rules)).not.toContainEqual(secrets);
    expect(await mayRead(team, 'default', 'kube-system')).toBe(false);
    await team.remove(ClusterServiceVersion, 'forged');
    await team.uninstall('modest');
  });

  test("who is a namespace's admin may subscribe, and may not write a catalog, a group or a CSV", async () => {
    const team = await tenant();
    const metadata = { namespace: team.namespace, name: 'mine' };
    await cluster.client.create(RoleBinding, {
      metadata,
      roleRef: { apiGroup: Role.group, kind: 'ClusterRole', name: 'admin' },
      subjects: [{ kind: 'User', name: 'tenant' }],
    });
    const admin = as('tenant');
    const spec = { name: 'modest', source: 'main', sourceNamespace: 'olm' };
    await expect
      .poll(() => admin.create(Subscription, { metadata, spec }, { dryRun: true }).catch(String))
      .toMatchObject({ spec });
    for (const kind of [CatalogSource, OperatorGroup, ClusterServiceVersion])
      await expect(admin.create(kind, { metadata })).rejects.toThrow('forbidden');
  });
});

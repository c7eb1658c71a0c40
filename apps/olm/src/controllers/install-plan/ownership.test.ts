import { manifestOf } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  NetworkPolicy,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { asRestored } from '../../testing/backup.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, crdWith, owning, RULE, webhookOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
let olm;

const TWO = ['1.0.0', '2.0.0'];
const object = (kind, name, fields) => manifestOf(kind, { metadata: { name }, ...fields });
const rule = (resource) => ({ ...RULE, resources: [resource] });
const user = (name) => ({ apiGroup: Role.group, kind: 'User', name });
const bound = (kind, name, subjects) => ({ roleRef: { apiGroup: Role.group, kind, name }, subjects });
const ingress = (port) => ({ ports: [{ port }] });
const template = { metadata: { labels: { app: 'mine' } }, spec: { containers: [{ name: 'a', image: 'mine' }] } };
const workload = { spec: { selector: { matchLabels: { app: 'mine' } }, template } };

/** Each is a package, the kind and name that it writes, what its bundle has there, and what the user has. */
const CLASHES = [
  ['map', ConfigMap, 'map', { data: { a: 'bundle' } }, { data: { a: 'mine' } }],
  ['secret', Secret, 'secret', { stringData: { a: 'bundle' } }, { stringData: { a: 'mine' } }],
  [
    'service',
    Service,
    'service',
    { spec: { ports: [{ port: 80 }] } },
    { spec: { ports: [{ name: 'mine', port: 81 }] } },
  ],
  ['role', Role, 'role', { rules: [RULE] }, { rules: [rule('pods')] }],
  ['wide', ClusterRole, 'wide', { rules: [RULE] }, { rules: [rule('pods')] }],
  ['binding', RoleBinding, 'binding', bound('Role', 'a', [user('bundle')]), bound('Role', 'a', [user('mine')])],
  [
    'policy',
    NetworkPolicy,
    'policy',
    { spec: { podSelector: {} } },
    { spec: { podSelector: { matchLabels: { a: 'b' } } } },
  ],
  ['crd', CustomResourceDefinition, 'gears.example.com', crdOf('Gear'), crdWith('Gear', undefined, {})],
  ['workload', Deployment, 'workload', undefined, workload],
  ['hooked', Secret, 'hooked-service-cert', undefined, { stringData: { a: 'mine' } }],
  ['served', Service, 'served-service', undefined, { spec: { ports: [{ name: 'mine', port: 81 }] } }],
];

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const settings = (value) => () => [object(ConfigMap, 'config', { data: { value } })];
  await offer(
    ...CLASHES.map(([name, kind, own, fields]) =>
      publish(name, ['1.0.0'], {
        others: () => (fields ? [object(kind, own, fields)] : []),
        spec: () => (own.includes('-service') ? { webhookdefinitions: [webhookOf(name)] } : {}),
      }),
    ),
    publish('first', ['1.0.0'], { others: settings('a') }),
    publish('same', ['1.0.0'], { others: settings('a') }),
    publish('unlike', ['1.0.0'], { others: settings('b') }),
    ...['big', 'small'].map((name) =>
      publish(name, ['1.0.0'], {
        others: () => [object(ClusterRole, 'manager', { rules: [RULE, ...(name === 'big' ? [rule('secrets')] : [])] })],
      }),
    ),
    publish('narrowing', TWO, {
      others: (version) => [
        object(ClusterRole, 'narrowing', { rules: [RULE, ...(version === TWO[0] ? [rule('secrets')] : [])] }),
      ],
    }),
    publish('unmarked', ['1.0.0'], { others: () => [object(ClusterRole, 'unmarked', { rules: [RULE] })] }),
    publish('unrecorded', TWO, {
      others: (version) =>
        version === TWO[0]
          ? [
              object(Role, 'role', { rules: [RULE] }),
              object(ServiceAccount, 'account'),
              object(Service, 'service', { spec: { ports: [{ port: 80 }] } }),
            ]
          : [],
    }),
    publish('prepared', TWO, {
      others: () => [
        crdOf('Bolt'),
        object(ServiceAccount, 'prepared', {
          automountServiceAccountToken: true,
          imagePullSecrets: [{ name: 'bundle' }],
        }),
      ],
      spec: () => owning('Bolt'),
    }),
    publish('sharing', ['1.0.0'], {
      others: () => [
        object(
          ClusterRoleBinding,
          'sharing',
          bound('ClusterRole', 'view', [{ kind: 'ServiceAccount', name: 'sharing' }]),
        ),
      ],
    }),
    publish('growing', TWO, {
      others: (version) => [
        object(Role, 'role', { rules: [rule(version === TWO[0] ? 'pods' : 'events')] }),
        object(RoleBinding, 'binding', bound('Role', `role-${version}`, [user(version)])),
        object(NetworkPolicy, 'policy', { spec: { podSelector: {}, ingress: [ingress(version === TWO[0] ? 1 : 2)] } }),
        object(ConfigMap, 'map', { data: { blank: '' } }),
      ],
    }),
    publish('shrinking', TWO, {
      others: (version) =>
        version === TWO[0]
          ? [
              ...['used', 'unused'].map((name) => object(ConfigMap, name, { data: { a: 'bundle' } })),
              object(Secret, 'filled', { stringData: { token: '' } }),
              object(ClusterRole, 'shrinking', { rules: [RULE] }),
            ]
          : [],
    }),
  );
});

test.concurrent.for(CLASHES)(
  "the plan for %s waits at a user's object, until it is handed over",
  async ([name, kind, own, , fields], { expect }) => {
    const team = await tenant();
    const ref = { name: own, namespace: kind.namespaced ? team.namespace : undefined };
    const { metadata, ...theirs } = await cluster.client.create(kind, { ...fields, metadata: ref });
    await team.subscribe(name);
    const { message } = await team.condition(name, 'InstallPlanFailed');
    expect(message).toContain(`${kind.kind} ${kind.namespaced ? `${team.namespace}/` : ''}${own} `);
    expect(await team.names(ClusterServiceVersion)).toEqual([]);
    const live = await cluster.client.get(kind, ref);
    expect([live.metadata.labels, { ...live, metadata, status: 0 }]).toEqual([
      undefined,
      { ...theirs, metadata, status: 0 },
    ]);

    const [, key, value] = /kubectl annotate .* (\S+)=([^\s`]+)/.exec(message);
    await cluster.client.patch(kind, ref, { metadata: { annotations: { [key]: value } } });
    // No watch covers users' objects. This stands in for the interval at which a failed plan is tried again.
    await cluster.client.patch(Subscription, { ...team, name }, { metadata: { annotations: { nudge: '1' } } });
    await team.succeeded(`${name}.v1.0.0`);
    expect((await cluster.client.get(kind, ref)).metadata.labels['olm.managed']).toBe('true');
    expect((await team.get(Deployment, name)).spec.template.spec.containers).toMatchObject([{ name: 'manager' }]);
  },
);

test("another operator's object is shared if it is alike, and never overwritten", async () => {
  const team = await tenant();
  for (const name of ['first', 'same']) {
    await team.subscribe(name);
    await team.succeeded(`${name}.v1.0.0`);
  }
  await team.subscribe('unlike');
  expect((await team.condition('unlike', 'InstallPlanFailed')).message).toContain('another operator');
  await team.remove(Subscription, 'unlike');
  await team.uninstall('first');
  await team.until(
    ConfigMap,
    'config',
    ({ metadata, data }) => metadata.ownerReferences.length === 1 && data.value === 'a',
  );
});

test("another operator's role that allows more is not alike", async () => {
  const [first, second] = [await tenant(), await tenant()];
  await first.subscribe('big');
  await first.succeeded('big.v1.0.0');
  await second.subscribe('small');
  expect((await second.condition('small', 'InstallPlanFailed')).message).toContain('ClusterRole manager exists');
});

test('a shared role loses a rule once no install has it', async () => {
  const teams = [await tenant(), await tenant()];
  const rules = async () => (await cluster.client.get(ClusterRole, { name: 'narrowing' })).rules;
  for (const team of teams) {
    await team.subscribe('narrowing', { versionRange: '1.x' });
    await team.succeeded('narrowing.v1.0.0');
  }
  for (const team of teams) {
    expect(await rules()).toHaveLength(2);
    await team.patch(Subscription, 'narrowing', { versionRange: null });
    await team.succeeded('narrowing.v2.0.0');
  }
  expect(await rules()).toEqual([RULE]);
});

test('but not while an install that has left no record may need it', async () => {
  const teams = [await tenant(), await tenant()];
  const ref = { name: 'unmarked' };
  for (const team of teams) {
    await team.subscribe('unmarked');
    await team.succeeded('unmarked.v1.0.0');
    if (team === teams[0]) await cluster.client.patch(ClusterRole, ref, { metadata: { annotations: null } });
  }
  await teams[1].uninstall('unmarked');
  expect((await cluster.client.get(ClusterRole, ref)).rules).toEqual([RULE]);
});

test('a prepared account and a CRD that is alike are used, and stay as they are', async () => {
  const team = await tenant();
  const metadata = { namespace: team.namespace, name: 'prepared', annotations: { role: 'mine' } };
  const own = { automountServiceAccountToken: false, imagePullSecrets: [{ name: 'mine' }] };
  await cluster.client.create(ServiceAccount, { metadata, ...own });
  await cluster.client.create(CustomResourceDefinition, crdOf('Bolt'));
  await team.subscribe('prepared', { startingCSV: 'prepared.v1.0.0' });
  await team.succeeded('prepared.v2.0.0');
  await team.uninstall('prepared');
  const account = await team.get(ServiceAccount, 'prepared');
  expect(account).toMatchObject({ ...own, imagePullSecrets: [{ name: 'mine' }, { name: 'bundle' }] });
  const crd = await cluster.client.get(CustomResourceDefinition, { name: 'bolts.example.com' });
  expect([
    account.metadata.labels,
    account.metadata.ownerReferences,
    account.metadata.annotations,
    crd.metadata.labels,
  ]).toEqual([undefined, undefined, { role: 'mine' }, undefined]);
});

test('a binding that several installs share has the subjects of each, and goes with the last', async () => {
  const teams = [await tenant(), await tenant(), await tenant()];
  for (const team of teams) {
    await team.subscribe('sharing');
    await team.succeeded('sharing.v1.0.0');
  }
  const homes = async () =>
    (await cluster.client.get(ClusterRoleBinding, { name: 'sharing' }))?.subjects.map(({ namespace }) => namespace);
  for (const [index, team] of teams.entries()) {
    expect(new Set(await homes())).toEqual(new Set(teams.slice(index).map(({ namespace }) => namespace)));
    await team.uninstall('sharing');
  }
  expect(await homes()).toBeUndefined();
});

describe('what a user added', () => {
  async function upgraded(name, meanwhile) {
    const team = await tenant();
    await team.subscribe(name, { versionRange: '1.x' });
    await team.succeeded(`${name}.v1.0.0`);
    await meanwhile(
      (kind, own, body) =>
        cluster.client.patch(kind, { namespace: kind.namespaced ? team.namespace : undefined, name: own }, body),
      team,
    );
    await team.patch(Subscription, name, { versionRange: null });
    await expect.poll(() => team.names(ClusterServiceVersion)).toEqual([`${name}.v2.0.0`]);
    return team;
  }

  test.each([
    ['OLM has a record of the old bundle', {}],
    ['only the catalog has', { metadata: { annotations: { 'ballast.dev/bundle-fields': null } } }],
  ])('survives an upgrade, when %s', async (_, record) => {
    const team = await upgraded('growing', async (patch) => {
      await patch(Role, 'role', { ...record, rules: [rule('pods'), rule('mine')] });
      await patch(RoleBinding, 'binding', { ...record, subjects: [user('1.0.0'), user('mine')] });
      await patch(NetworkPolicy, 'policy', { ...record, spec: { ingress: [ingress(1), ingress(9)] } });
      await patch(ConfigMap, 'map', { ...record, data: { blank: 'mine' } });
    });
    expect((await team.get(Role, 'role')).rules).toEqual([rule('events'), rule('mine')]);
    expect(await team.get(RoleBinding, 'binding')).toMatchObject(
      bound('Role', 'role-2.0.0', [user('2.0.0'), user('mine')]),
    );
    expect((await team.get(NetworkPolicy, 'policy')).spec.ingress).toMatchObject([ingress(2), ingress(9)]);
    expect((await team.get(ConfigMap, 'map')).data).toEqual({ blank: 'mine' });
  });

  test('an edited value survives a deleted CSV, which comes back', async () => {
    const team = await tenant();
    await team.subscribe('shrinking', { versionRange: '1.x' });
    const { metadata } = await team.succeeded('shrinking.v1.0.0');
    await cluster.client.patch(ConfigMap, { ...team, name: 'used' }, { data: { a: 'mine' } });
    await team.remove(ClusterServiceVersion, metadata.name);
    await team.until(
      ClusterServiceVersion,
      metadata.name,
      (csv) => csv.metadata.uid !== metadata.uid && csv.status?.grant,
    );
    expect((await team.get(ConfigMap, 'used')).data).toEqual({ a: 'mine' });
    await team.uninstall('shrinking');
  });

  test('stays in a dropped object that OLM has no record of', async () => {
    const metadata = { annotations: { 'ballast.dev/bundle-fields': null } };
    const team = await upgraded('unrecorded', async (patch) => {
      await patch(Role, 'role', { metadata, rules: [RULE, rule('mine')] });
      await patch(ServiceAccount, 'account', { metadata, imagePullSecrets: [{ name: 'mine' }] });
      await patch(Service, 'service', { spec: { type: 'NodePort' } });
    });
    for (const kind of [Role, ServiceAccount, Service])
      expect(
        (await team.get(kind, kind.kind.toLowerCase().replace('serviceaccount', 'account'))).metadata.ownerReferences,
      ).toBeUndefined();
  });

  test('stays in a ConfigMap when the CSV is deleted in the foreground', async () => {
    const team = await tenant();
    await team.subscribe('first');
    const { metadata } = await team.succeeded('first.v1.0.0');
    await cluster.client.patch(ConfigMap, { ...team, name: 'config' }, { data: { mine: 'x' } });
    await team.remove(Subscription, 'first');
    await cluster.client.delete(ClusterServiceVersion, metadata, { propagation: 'Foreground' });
    await expect.poll(() => team.names(ClusterServiceVersion)).toEqual([]);
    expect((await team.get(ConfigMap, 'config')).data.mine).toBe('x');
  });

  test("stays when the bundle drops the object, without the bundle's rights, and so does a saved copy", async () => {
    const team = await upgraded('shrinking', async (patch, { get }) => {
      await patch(ConfigMap, 'used', { data: { mine: 'x' } });
      await patch(Secret, 'filled', { stringData: { token: 'issued' } });
      const role = asRestored(await cluster.client.get(ClusterRole, { name: 'shrinking' }));
      await patch(ClusterRole, 'shrinking', { rules: [RULE, rule('mine')] });
      for (const [kind, copy] of [
        [ClusterRole, role],
        [Deployment, asRestored(await get(Deployment, 'shrinking'))],
      ])
        await cluster.client.create(kind, { ...copy, metadata: { ...copy.metadata, name: 'saved' } });
    });
    await expect.poll(() => team.get(ConfigMap, 'unused')).toBeUndefined();
    await team.uninstall('shrinking');
    await olm.settled();
    const [map, secret] = [await team.get(ConfigMap, 'used'), await team.get(Secret, 'filled')];
    expect([map.data.mine, map.metadata.ownerReferences, atob(secret.data.token)]).toEqual(['x', undefined, 'issued']);
    expect((await cluster.client.get(ClusterRole, { name: 'shrinking' })).rules).toEqual([rule('mine')]);
    expect((await cluster.client.get(ClusterRole, { name: 'saved' })).rules).toEqual([RULE]);
    expect(await team.get(Deployment, 'saved')).toBeDefined();

    await team.subscribe('shrinking', { versionRange: '1.x' });
    await team.succeeded('shrinking.v1.0.0');
    expect((await team.get(ConfigMap, 'used')).data).toEqual({ a: 'bundle', mine: 'x' });
  });
});

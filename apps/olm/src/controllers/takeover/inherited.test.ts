// Objects with the metadata that the original gives them, which is less than ours.
import { findCondition, manifestOf, ownerReference } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  Deployment,
  Namespace,
  Role,
  RoleBinding,
  Secret,
} from '@ballast/framework/kinds';
import { Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { CA_HASH, hashOfCa } from '../../bundle/mounts.ts';
import { issueServingCert, servingCertData } from '../../certificates/serving-cert.ts';
import { createOlm } from '../../operator.ts';
import { applyByHand } from '../../testing/by-hand.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { installOf, RULE, webhookOf } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const MANAGED = { 'olm.managed': 'true' };
const rule = (resource) => ({ ...RULE, resources: [resource] });
const user = (name) => ({ apiGroup: Role.group, kind: 'User', name });
const KINDS = [ClusterRole, ClusterRoleBinding, Role, RoleBinding];
let olm;

/** What a bundle has for one of those kinds. */
const contentOf = ({ kind }, name, version) =>
  kind.endsWith('Binding')
    ? { roleRef: { apiGroup: Role.group, kind: kind.replace('Binding', ''), name }, subjects: [user(version)] }
    : { rules: [rule(version)] };

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  const withRbac = (name, versions) =>
    publish(name, versions, {
      others: (version) =>
        KINDS.map((kind) => manifestOf(kind, { metadata: { name }, ...contentOf(kind, name, version) })),
    });
  await offer(
    withRbac('listed', ['1.0.0', '2.0.0', '3.0.0']),
    ...['labelled', 'same', 'different'].map((name) => withRbac(name, ['1.0.0'])),
  );
});

const refOf = (kind, { namespace }, name) => ({ name, namespace: kind.namespaced ? namespace : undefined });
const rbacOf = (team, name) => Promise.all(KINDS.map((kind) => cluster.client.get(kind, refOf(kind, team, name))));
const entriesOf = async (team, name) => (await rbacOf(team, name)).map((one) => one?.rules ?? one?.subjects);

async function writeAsOriginal(team, name, version, labels) {
  for (const kind of KINDS) {
    const ref = refOf(kind, team, name);
    if (await cluster.client.get(kind, ref)) await cluster.client.delete(kind, ref);
    const metadata = { ...ref, labels: { ...MANAGED, ...labels } };
    await cluster.client.create(kind, { metadata, ...contentOf(kind, name, version) });
  }
}

test('a certificate whose Secret has only an owner reference is kept, since a new one would restart the operator', async () => {
  const team = await tenant({ grouped: false });
  const { namespace } = team;
  const csv = await applyByHand(team, 'hooked', { webhookdefinitions: [webhookOf('hooked')] });
  const keys = await issueServingCert({ namespace, name: 'hooked-service' }, '');
  const ownerReferences = [ownerReference(csv, { controller: false })];
  const { data } = await cluster.client.create(Secret, {
    metadata: { namespace, name: 'hooked-service-cert', labels: MANAGED, ownerReferences },
    type: 'kubernetes.io/tls',
    data: servingCertData(keys),
  });
  await team.group();
  await team.succeeded('hooked.v1.0.0');
  expect((await team.get(Secret, 'hooked-service-cert')).data).toEqual(data);
  expect((await team.get(Deployment, 'hooked')).spec.template.metadata.annotations[CA_HASH]).toBe(hashOfCa(keys.ca));
});

test("the replaced bundle's roles and bindings are upgraded, keep another install's subject, and outlive an uninstall", async () => {
  const team = await tenant();
  await team.subscribe('listed', { versionRange: '1.x' });
  await team.succeeded('listed.v1.0.0');
  await writeAsOriginal(team, 'listed', '1.0.0');
  await cluster.client.patch(ClusterRoleBinding, { name: 'listed' }, { subjects: [user('1.0.0'), user('other')] });

  await team.patch(Subscription, 'listed', { versionRange: null });
  await team.succeeded('listed.v3.0.0');
  await team.uninstall('listed');
  await olm.expectIdle();
  expect(await entriesOf(team, 'listed')).toEqual([
    [rule('3.0.0')],
    [user('3.0.0'), user('other')],
    [rule('3.0.0')],
    [user('3.0.0')],
  ]);
});

test("so are those labelled with the CSV's name, and with no old bundle to read they lose rules but no subject", async () => {
  const team = await tenant();
  await writeAsOriginal(team, 'labelled', 'old', { 'olm.owner': 'labelled.v1.0.0' });
  await team.subscribe('labelled');
  await team.succeeded('labelled.v1.0.0');
  const pair = [[rule('1.0.0')], [user('1.0.0'), user('old')]];
  await expect.poll(() => entriesOf(team, 'labelled')).toEqual([...pair, ...pair]);
});

test('those of an unknown operator are used as they are if identical, and otherwise hold the plan', async () => {
  const team = await tenant();
  await writeAsOriginal(team, 'same', '1.0.0');
  await writeAsOriginal(team, 'different', 'old', { 'olm.owner': 'another.v1.0.0' });
  const both = () => Promise.all([rbacOf(team, 'same'), rbacOf(team, 'different')]);
  const before = await both();
  await team.subscribe('same');
  await team.succeeded('same.v1.0.0');
  await team.uninstall('same');
  await team.subscribe('different');
  expect((await team.condition('different', 'InstallPlanFailed')).message).toContain('another operator has it');
  expect(await both()).toEqual(before);
});

test.each(['BundleUnpacking', 'BundleUnpackFailed', 'InstallPlanMissing'])('a Subscription loses %s', async (type) => {
  const team = await tenant();
  const { metadata } = await team.subscribe('absent');
  const status = { conditions: [{ type, status: 'True' }] };
  await cluster.client.patch(Subscription, metadata, { status }, { subresource: 'status' });
  await team.patch(Subscription, 'absent', { channel: 'other' });
  await expect.poll(async () => findCondition(await team.get(Subscription, 'absent'), type)).toBeUndefined();
});

test("OLM stops for an original in its chart's default namespace", async () => {
  const namespace = 'operator-lifecycle-manager';
  const [{ spec }] = installOf('olm-operator', '1').spec.deployments;
  await cluster.client.create(Namespace, { metadata: { name: namespace } });
  await cluster.client.create(Deployment, { metadata: { namespace, name: 'olm-operator' }, spec });
  await expect(olm.finished).rejects.toThrow(`running, as Deployment ${namespace}/olm-operator`);
});

import { reviewAccess } from '@ballast/framework';
import { ClusterRole, Namespace, Role, RoleBinding } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { CliManager } from '../../api/cli-manager.ts';
import { ImageConfig } from '../../api/foreign-kinds.ts';
import { OPERAND } from '../../api/names.ts';
import { looseCrdOf, operatorFixture } from '../../operator/operator.fixture.ts';
import { GRANT } from './namespace-grants.ts';

const cluster = useControlPlane();
const {
  namespace: home,
  manager,
  operand,
  operator,
  get,
  edit,
  condition,
  rolledOut,
  start,
} = operatorFixture(cluster);
const can = (account, resourceAttributes) =>
  reviewAccess(cluster.client, { username: `system:serviceaccount:${home}:${account}` }, { resourceAttributes });
const reads = (namespace, name = 'any', resource = 'secrets') =>
  expect.poll(() => can(OPERAND, { verb: 'get', resource, namespace, name }));
const granted = () => condition(CliManager, manager, 'NamespacesGranted');
const left = async () =>
  (await Promise.all([Role, RoleBinding].map((kind) => cluster.client.list(kind, { name: GRANT })))).flat();

test("by default the server reads only its own namespace's Secrets, and an upgrade takes its wider rights", async () => {
  const first = await start();
  await rolledOut();
  await first.stop();
  const wider = [
    { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] },
    { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'watch'] },
  ];
  const rules = [...wider, ...(await get(ClusterRole)).rules];
  await cluster.client.patch(ClusterRole, operand, { rules }, { fieldManager: home });
  await reads('default').toBe(true);

  await cluster.run(operator());
  await reads('default').toBe(false);
  await reads('default', 'any', 'configmaps').toBe(false);
  await reads('openshift-config', 'pull-secret').toBe(false);
  await reads(home).toBe(true);
  await granted().toBeUndefined();
});

test('the operator can list no Secret elsewhere, and write no Role there but its own', async () => {
  await cluster.authorize(operator());
  const role = { group: Role.group, resource: 'roles', namespace: 'default' };
  const tries = [
    { verb: 'list', resource: 'secrets', namespace: 'default' },
    { ...role, verb: 'create' },
    { ...role, verb: 'delete', name: 'other' },
  ];
  expect(await Promise.all(tries.map((one) => can(home, one)))).toEqual([false, false, false]);
});

test('rights follow the list, and a namespace that does not exist yet holds nothing up', async () => {
  const [team, common] = [await cluster.namespace(), await cluster.namespace()];
  const registries = { secretNamespaces: ['later', 'Not/A Name', team, team, home], pullSecrets: [`${common}/login`] };
  const running = await start({ registries });
  await rolledOut();
  await granted().toMatchObject({
    status: 'False',
    reason: 'NamespaceMissing',
    message: expect.stringContaining('"later"'),
  });
  await condition(CliManager, manager, 'Degraded').toMatchObject({ status: 'False' });
  await reads(team).toBe(true);
  await reads(common, 'login').toBe(true);
  await reads(common, 'other').toBe(false);
  await running.expectIdle();
  await cluster.client.create(Namespace, { metadata: { name: 'later' } });
  await reads('later').toBe(true);

  await running.stop();
  await edit(CliManager, manager, { registries: { secretNamespaces: ['later'], pullSecrets: null } });
  await cluster.run(operator());
  await granted().toMatchObject({ status: 'True' });
  await reads(team).toBe(false);
  expect((await left()).map(({ metadata }) => metadata.namespace)).toEqual(['later', 'later']);
});

test("someone else's Role of that name is not bound, changed or deleted", async () => {
  const namespace = await cluster.namespace();
  const theirs = await cluster.client.create(Role, { metadata: { namespace, name: GRANT }, rules: [] });
  await start();
  await edit(CliManager, manager, { registries: { secretNamespaces: [namespace, 'default'] } });
  await granted().toMatchObject({ reason: 'GrantFailed', message: expect.stringContaining(`${namespace}/${GRANT}`) });
  await reads('default').toBe(true);
  expect(await cluster.client.get(RoleBinding, theirs.metadata)).toBeUndefined();
  await edit(CliManager, manager, { registries: null });
  await granted().toBeUndefined();
  expect(await left()).toEqual([theirs]);
  await cluster.client.delete(Role, theirs.metadata);
});

test("of OpenShift's settings, the server reads only the ConfigMap of registry CAs", async () => {
  await cluster.apply(looseCrdOf(ImageConfig));
  await cluster.client.create(Namespace, { metadata: { name: 'openshift-config' } });
  await start();
  await cluster.client.create(ImageConfig, {
    metadata: { name: 'cluster' },
    spec: { additionalTrustedCA: { name: 'cas' } },
  });
  await reads('openshift-config', 'cas', 'configmaps').toBe(true);
  await reads('openshift-config', 'other', 'configmaps').toBe(false);
  await reads('openshift-config', 'pull-secret').toBe(false);
});

test('the rights go with the server, and not with a CliManager of another name', async () => {
  await start({ registries: { secretNamespaces: ['default'] } });
  await reads('default').toBe(true);
  const [other, before] = [{ namespace: home, name: 'other' }, await left()];
  await cluster.client.create(CliManager, { metadata: other, spec: {} });
  await condition(CliManager, other, 'Degraded').toMatchObject({ reason: 'InvalidName' });
  await cluster.client.delete(CliManager, other);
  await expect.poll(() => cluster.client.get(CliManager, other)).toBeUndefined();
  expect(await left()).toEqual(before);

  await edit(CliManager, manager, { managementState: 'Removed' });
  await expect.poll(left).toEqual([]);
  await edit(CliManager, manager, { managementState: 'Managed' });
  await reads('default').toBe(true);
  await cluster.client.delete(CliManager, manager);
  await expect.poll(() => cluster.client.get(CliManager, manager)).toBeUndefined();
  expect(await left()).toEqual([]);
});

import { X509Certificate } from 'node:crypto';
import { createLogger, findCondition } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  Ingress,
  Pod,
  RoleBinding,
  Secret,
  Service,
} from '@ballast/framework/kinds';
import { dataOf, issueCertificate, isUsable, pairIn } from '@ballast/framework/pki';
import { READY_ANNOTATION, useControlPlane } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { CliManager } from '../api/cli-manager.ts';
import { OPERAND } from '../api/names.ts';
import { operatorFixture } from './operator.fixture.ts';

const cluster = useControlPlane();
const { namespace, manager, operand, operator, get, container, settings, edit, condition, rolledOut, start } =
  operatorFixture(cluster);

describe('the operator', () => {
  test('says so when it has no image', async () => {
    await start({}, { image: '' });
    await condition(CliManager, manager, 'Degraded').toMatchObject({ status: 'True', reason: 'NoOperandImage' });
  });

  test("gives the operand the pull secrets of the operator's environment", async () => {
    const withSecrets = operator();
    const given = withSecrets.settings.read({}, { OPERAND_IMAGE_PULL_SECRETS: 'a, b c' });
    await cluster.run(withSecrets, { settings: given });
    await cluster.client.apply(CliManager, { metadata: manager, spec: {} }, { fieldManager: 'test' });
    await expect
      .poll(async () => (await get(Deployment))?.spec.template.spec.imagePullSecrets)
      .toEqual([{ name: 'a' }, { name: 'b' }, { name: 'c' }]);
  });

  test('deploys the operand, then writes nothing when idle or after a restart', async () => {
    const first = await start({ logLevel: 'Debug', externalURL: 'http://localhost:1234/' });
    await rolledOut();
    expect(await container()).toMatchObject({
      image: 'localhost/operand:1',
      args: expect.arrayContaining(['-v=4']),
    });
    expect((await cluster.client.get(CliManager, manager)).status.indexURL).toBe('http://localhost:1234/cli-manager');
    await condition(CliManager, manager, 'Available').toMatchObject({ status: 'True' });
    expect(await settings()).toEqual({ externalURL: 'http://localhost:1234' });
    await first.expectIdle();
    await first.stop();

    const second = await cluster.run(operator());
    await cluster.client.patch(Service, operand, { metadata: { annotations: { note: 'mine' } } });
    await second.expectNoWrites();
  });

  test('repairs what drifted while it was down', async () => {
    const first = await start();
    await rolledOut();
    await first.stop();
    const wanted = await container();
    const containers = [
      { ...wanted, image: 'localhost/edited', env: [{ name: 'ADDED', value: '1' }] },
      { name: 'added', image: 'localhost/added' },
    ];
    await edit(Deployment, operand, { template: { spec: { containers } } });
    await edit(Service, operand, { ports: [{ name: 'cli-manager-port', port: 1 }] });
    await cluster.client.delete(ClusterRole, operand);
    const { labels, ownerReferences } = (await get(RoleBinding)).metadata;
    await cluster.client.delete(RoleBinding, operand);
    const roleRef = { apiGroup: RoleBinding.group, kind: 'Role', name: 'other' };
    await cluster.client.create(RoleBinding, { metadata: { ...operand, labels, ownerReferences }, roleRef });

    const second = await cluster.run(operator());
    await expect.poll(async () => (await get(Deployment)).spec.template.spec.containers).toEqual([wanted]);
    expect((await get(Service)).spec.ports).toMatchObject([{ port: 9449 }]);
    expect(await get(ClusterRole)).toBeDefined();
    expect((await get(RoleBinding)).roleRef.name).toBe(OPERAND);
    await rolledOut();
    await second.expectIdle();
  });

  test("takes over the Go operator's objects, and prunes what an earlier version made", async () => {
    const first = await start();
    await rolledOut();
    await first.stop();
    const { labels, ownerReferences } = (await get(Service)).metadata;
    const spec = { ports: [{ name: 'cli-manager-port', port: 9449 }] };
    const old = { namespace, name: 'old' };
    await cluster.client.create(Service, { metadata: { ...old, labels, ownerReferences }, spec });
    await cluster.client.delete(Service, operand);
    const annotation = 'operator.openshift.io/spec-hash';
    await cluster.client.request({
      method: 'POST',
      path: `/api/v1/namespaces/${namespace}/services`,
      query: { fieldManager: 'cli-manager-operator' },
      body: { metadata: { ...operand, annotations: { [annotation]: 'x' } }, spec },
    });
    const { uid } = (await get(Service)).metadata;

    await cluster.run(operator());
    await expect.poll(() => cluster.client.get(Service, old)).toBeUndefined();
    const { metadata } = await get(Service);
    expect([metadata.uid, metadata.annotations[annotation]]).toEqual([uid, undefined]);
  });

  test("uses a user's certificate, and leaves a user's binding alone", async () => {
    const first = await start();
    await rolledOut();
    await first.stop();
    const certificate = { namespace, name: `${OPERAND}-serving-cert` };
    await cluster.client.delete(Secret, certificate);
    await cluster.client.delete(RoleBinding, operand);
    const theirs = await cluster.client.create(Secret, { metadata: certificate, stringData: { 'tls.crt': 'mine' } });
    const roleRef = { apiGroup: RoleBinding.group, kind: 'Role', name: 'other' };
    const binding = await cluster.client.create(RoleBinding, { metadata: operand, roleRef });

    await cluster.run(operator());
    const degraded = async () => findCondition(await cluster.client.get(CliManager, manager), 'Degraded');
    await expect.poll(degraded).toMatchObject({ status: 'True', reason: 'ResourceExists' });
    expect(await get(RoleBinding)).toEqual(binding);
    await cluster.client.delete(RoleBinding, operand);
    await expect.poll(degraded).toMatchObject({ status: 'False' });
    expect(await cluster.client.get(Secret, certificate)).toEqual(theirs);
    await cluster.client.delete(Secret, certificate);
  });

  test('follows operatorLogLevel without a restart', async () => {
    const log = createLogger('warn', { write() {} });
    await cluster.run(operator(), { log });
    await edit(CliManager, manager, { operatorLogLevel: 'Trace' });
    await expect.poll(() => log.level).toBe('trace');
    await edit(CliManager, manager, { operatorLogLevel: 'Normal' });
    await expect.poll(() => log.level).toBe('warn');
  });

  test('repairs drift', async () => {
    await start();
    await rolledOut();
    await edit(Deployment, operand, { replicas: 1 });
    await cluster.client.delete(Service, operand);
    await cluster.client.patch(ClusterRole, operand, { rules: [] });
    await expect.poll(async () => (await get(Deployment)).spec.replicas).toBe(2);
    await expect.poll(() => get(Service)).toBeDefined();
    await expect.poll(async () => (await get(ClusterRole)).rules?.length ?? 0).toBeGreaterThan(0);
  });

  test('has a certificate of its own, which it renews under the same CA', async () => {
    await start();
    await rolledOut();
    const secret = (suffix) => cluster.client.get(Secret, { namespace, name: `${OPERAND}-${suffix}` });
    const [authority, hosts] = [pairIn((await secret('ca')).data), [`${OPERAND}-metrics.${namespace}.svc`]];
    const served = async () => pairIn((await secret('serving-cert')).data);
    expect(isUsable(await served(), authority.cert, hosts)).toBe(true);
    const ending = await issueCertificate(authority, { commonName: 'ending', hosts, days: 1 / 86_400 });
    await cluster.client.patch(Secret, (await secret('serving-cert')).metadata, { data: dataOf(ending) });
    await expect.poll(async () => new X509Certificate((await served()).cert).subject).toBe(`CN=${OPERAND}`);
    expect(isUsable(await served(), authority.cert, hosts)).toBe(true);
  });

  test('makes an Ingress, and changes its host without rolling the pods', async () => {
    const running = await start({ ingress: { host: 'a.example.com', className: 'nginx' } });
    await rolledOut();
    const { generation } = (await get(Deployment)).metadata;
    await edit(CliManager, manager, { ingress: { host: 'b.example.com' } });
    await expect.poll(settings).toEqual({ externalURL: 'https://b.example.com' });
    const { spec } = await get(Ingress);
    expect(spec).toMatchObject({
      ingressClassName: 'nginx',
      rules: [{ host: 'b.example.com', http: { paths: [{ path: '/cli-manager' }] } }],
    });
    const { data } = await cluster.client.get(Secret, { namespace, name: spec.tls[0].secretName });
    expect(isUsable(pairIn(data), pairIn(data, 'ca').cert, ['b.example.com'])).toBe(true);
    expect((await get(Deployment)).metadata.generation).toBe(generation);
    await running.expectIdle();
    await edit(CliManager, manager, { ingress: null });
    await expect.poll(() => get(Ingress)).toBeUndefined();
  });

  test('lays overrides over the observed config, and says what they block and what they do not do', async () => {
    const observedConfig = { proxy: { httpsProxy: 'http://u:a$(b)@proxy.localhost', noProxy: '.svc' } };
    const unsupportedConfigOverrides = { replicas: 1, proxy: { noProxy: '.local', colour: 'red' } };
    await start({ observedConfig, unsupportedConfigOverrides });
    await condition(CliManager, manager, 'Upgradeable').toMatchObject({
      status: 'False',
      message: expect.stringContaining('no effect: proxy.colour'),
    });
    expect((await get(Deployment)).spec.replicas).toBe(1);
    expect((await container()).env).toEqual([
      { name: 'HTTPS_PROXY', value: 'http://u:a$$(b)@proxy.localhost' },
      { name: 'NO_PROXY', value: '.local' },
    ]);
    await edit(CliManager, manager, { managementState: 'Force' });
    await condition(CliManager, manager, 'Upgradeable').toMatchObject({ status: 'True' });
    await edit(CliManager, manager, { unsupportedConfigOverrides: { replicas: 'many' } });
    await condition(CliManager, manager, 'Degraded').toMatchObject({
      reason: 'InvalidConfig',
      message: expect.stringContaining('spec.unsupportedConfigOverrides.replicas'),
    });
    expect((await get(Deployment)).spec.replicas).toBe(1);
    await edit(CliManager, manager, { managementState: null, observedConfig: null, unsupportedConfigOverrides: null });
  });

  test('leaves the CA bundle that someone else fills in', async () => {
    const running = await start();
    await rolledOut();
    const [ref, data] = [{ namespace, name: `${OPERAND}-trusted-ca` }, { 'ca-bundle.crt': 'theirs' }];
    await cluster.client.patch(ConfigMap, ref, { data });
    await running.expectIdle();
    expect((await cluster.client.get(ConfigMap, ref)).data).toEqual(data);
  });

  test('is Degraded while a pod crashes', async () => {
    await start();
    await rolledOut();
    const [{ metadata }] = await cluster.client.list(Pod, { namespace });
    await cluster.client.patch(Pod, metadata, { metadata: { annotations: { [READY_ANNOTATION]: 'false' } } });
    await expect.poll(async () => (await cluster.client.get(CliManager, manager)).status.readyReplicas).toBe(1);
    const [old] = (await cluster.client.get(Pod, metadata)).status.containerStatuses;
    const state = { waiting: { reason: 'CrashLoopBackOff', message: 'it crashes' } };
    await cluster.client.patch(
      Pod,
      metadata,
      { status: { containerStatuses: [{ ...old, state }] } },
      { subresource: 'status' },
    );
    await condition(CliManager, manager, 'Degraded').toMatchObject({
      status: 'True',
      message: `${metadata.name} does not start: it crashes`,
    });
    await cluster.client.delete(Pod, metadata);
    await condition(CliManager, manager, 'Degraded').toMatchObject({ status: 'False' });
  });

  test('refuses another name, whose deletion leaves the operand', async () => {
    await start();
    const { uid } = (await get(Deployment)).metadata;
    const other = { namespace, name: 'other' };
    await cluster.client.create(CliManager, { metadata: other, spec: {} });
    await condition(CliManager, other, 'Degraded').toMatchObject({ status: 'True', reason: 'InvalidName' });
    await cluster.client.delete(CliManager, other);
    await expect.poll(() => cluster.client.get(CliManager, other)).toBeUndefined();
    expect((await get(Deployment)).metadata.uid).toBe(uid);
  });

  test('honours managementState', async () => {
    await start({ managementState: 'Unmanaged', logLevel: 'Trace' });
    await condition(CliManager, manager, 'Available').toMatchObject({ status: 'Unknown', reason: 'Unmanaged' });
    await condition(CliManager, manager, 'Progressing').toBeUndefined();
    expect((await container()).args).toContain('-v=2');

    await edit(CliManager, manager, { managementState: 'Removed' });
    await condition(CliManager, manager, 'Available').toMatchObject({ status: 'False', reason: 'Removed' });
    for (const kind of [Deployment, Service, ClusterRole]) expect(await get(kind)).toBeUndefined();

    await edit(CliManager, manager, { managementState: 'Force' });
    await expect.poll(async () => (await container())?.args ?? []).toContain('-v=6');
  });

  test('deletes the cluster-scoped objects with the CliManager', async () => {
    await start();
    await expect.poll(() => get(ClusterRoleBinding)).toBeDefined();
    await cluster.client.delete(CliManager, manager);
    await expect.poll(() => cluster.client.get(CliManager, manager)).toBeUndefined();
    for (const kind of [ClusterRole, ClusterRoleBinding, Deployment]) expect(await get(kind)).toBeUndefined();
  });
});

// What stays the same through an upgrade of the operator, and through deleting the resource. Each test begins where the last one ended.
import { Secret } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { uuidOf } from '../integrity/watchdog.ts';
import { installOperator, PROGRAM } from './install.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { releasedProgram, whyNoRelease } from './release.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { kindOf, pool, SECURED, SECURITY_API as API, specOf } from './specs.ts';

const PASSWORD = 'kept-through-it-7Q!';
const OBJECTS = [
  ['OpensearchUser', 'ada', { passwordFrom: { name: 'ada', key: 'password' } }],
  ['OpensearchRole', 'monitor', { clusterPermissions: ['cluster_monitor'] }],
  ['OpensearchUserRoleBinding', 'monitors', { roles: ['monitor'], users: ['ada'] }],
  ['OpensearchTenant', 'team', {}],
];

describeUnless(whyNoRealPods() ?? whyNoRelease(), "a secured cluster's identity", () => {
  const { cluster, open, startOperator } = useOpenSearch({ '2.19.1': ['opensearch-security'] });
  let site, secrets, uuid;
  const statusAs = (username, password) => site.statusOf('/_cluster/health', { login: { username, password } });
  const kept = () =>
    Promise.all(
      ['ca', 'admin-password', 'dashboards-password'].map(
        async (name) => (await site.get(Secret, `search-${name}`))?.data,
      ),
    );

  it('survives an upgrade from the first release, which restarts no pod', async () => {
    const program = await releasedProgram();
    await installOperator(cluster.started, program);
    const released = await startOperator(program);
    site = await open();
    await site.create(specOf([pool('nodes', 1)], { security: SECURED }));
    await site.operations.ready();
    await site.data.import({ shards: 2, replicas: 0 });
    await site.secret('ada', { password: PASSWORD });
    for (const object of OBJECTS) await site.declared(...object);
    // One node cannot take both copies when it replaces the other.
    await site.put('/_template/alone', {
      index_patterns: ['security-auditlog-*'],
      settings: { number_of_replicas: 0 },
    });
    await site.put('/security-auditlog-*/_settings', { number_of_replicas: 0 });
    const pods = await site.uids();
    [secrets, uuid] = [await kept(), await uuidOf(site.search)];

    await released.stop();
    await installOperator(cluster.started);
    await startOperator();
    for (const [kind, name] of OBJECTS)
      await expect.poll(async () => (await site.object(kind, name)).status.clusterUUID).toBe(uuid);
    await expect.poll(() => site.run(PROGRAM, 'plan', 'search')).toContain('Nothing would change.');
    expect([await site.uids(), await kept(), (await site.condition()).status]).toEqual([pods, secrets, 'True']);
  });

  it('refuses an older version when it is made again', async () => {
    await startOperator();
    await site.client.delete(site.kind, site.ref);
    // The tenant stays, and the others go without being taken out of OpenSearch.
    for (const [kind, name] of OBJECTS.slice(0, 3)) await site.remove(kind, name);
    await site.deleteCluster();
    await site.create(specOf([pool('nodes', 1)], { general: { version: '2.18.0' } }));
    await expect.poll(() => site.condition()).toMatchObject({ reason: 'UpgradeRefused' });
    await site.deleteCluster();
  });

  it('comes back under a renamed pool, secured, with its CA, passwords, users and roles', async () => {
    await startOperator();
    await site.create(specOf([pool('fresh', 1)], { security: undefined }));
    for (const object of OBJECTS.slice(0, 3)) await site.declare(...object);
    await site.operations.ready();
    expect([await uuidOf(site.search), await kept(), await site.data.validate()]).toEqual([uuid, secrets, []]);
    expect(await site.nodes()).toEqual([{ name: 'search-fresh-0' }]);
    for (const [kind, name] of OBJECTS) await site.settled(kind, name);
    expect(await statusAs('ada', PASSWORD)).toBe(200);
    await site.client.delete(kindOf('OpensearchUserRoleBinding'), { namespace: site.namespace, name: 'monitors' });
    await expect.poll(() => site.statusOf(`${API}/rolesmapping/monitor`)).toBe(404);
  });

  it('takes a login away once its Secret names another user, and gives a lent user back', async () => {
    await startOperator();
    const old = await site.search.secretText('search-admin-password', 'password');
    await site.put(`${API}/internalusers/grace`, { password: PASSWORD, backend_roles: ['readers', 'admin'] });
    await site.secret('root', { username: 'grace', password: PASSWORD });
    await site.secret('viewer', { username: 'viewer', password: PASSWORD });
    await site.operations.change((spec) => {
      spec.security = { config: { adminCredentialsSecret: { name: 'root' } } };
      spec.dashboards = { opensearchCredentialsSecret: { name: 'viewer' } };
    });
    const users = async () => site.search.ask(`${API}/internalusers`);
    await expect.poll(async () => Object.keys(await users()).sort(), PATIENCE).toEqual(['ada', 'grace', 'viewer']);
    expect([await statusAs('admin', old), await statusAs('grace', PASSWORD)]).toEqual([401, 200]);

    await site.secret('root', { username: 'root', password: PASSWORD });
    await expect
      .poll(async () => (await users()).grace)
      .toMatchObject({ backend_roles: ['readers', 'admin'], reserved: false });
    await expect.poll(async () => (await users()).grace.attributes).toEqual({});
  });

  it('is secured when it starts empty from a spec that says nothing of security', async () => {
    await site.close();
    await startOperator();
    site = await open();
    await site.create(
      specOf([pool('nodes', 1, undefined, { persistence: { emptyDir: {} } })], { security: undefined }),
    );
    await site.operations.ready();
    expect([
      (await site.condition('Secured')).status,
      await statusAs('admin', 'admin'),
      await site.statusOf('/'),
    ]).toEqual(['True', 401, 200]);
  });
});

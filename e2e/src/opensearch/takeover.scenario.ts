import { PersistentVolumeClaim, Secret, StatefulSet } from '@ballast/framework/kinds';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { restrictionsIn } from '../integrity/watchdog.ts';
import { PROGRAM } from './install.ts';
import { layOutCluster, layOutObject, LINES } from './original.fixture.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { SECURITY_API as API } from './specs.ts';

const PASSWORD = 'kept-through-it-7Q!';

describeUnless(whyNoRealPods(), "taking over a secured cluster in the original's layout", () => {
  const { open, startOperator } = useOpenSearch({ '2.19.1': ['opensearch-security'] });

  it.each(Object.keys(LINES))(
    'of its %s line keeps data, claims, CA and users, and restarts only once approved',
    async (line) => {
      const site = await open({ level: 'baseline', group: LINES[line].group });
      const { search, client, operations } = site;
      const managedCluster = (await layOutCluster(site, line)).metadata.uid;
      await expect
        .poll(() => search.ask('/_cluster/health?wait_for_nodes=3&wait_for_status=green&timeout=1s'), PATIENCE)
        .toBeDefined();
      await expect.poll(() => search.readyPods(), PATIENCE).toHaveLength(3);
      await site.data.import({ shards: 3, replicas: 1 });

      await site.secret('ada', { password: PASSWORD });
      const lay = (kind, name, spec, status) =>
        layOutObject(site, line, { kind, name, spec, status: { managedCluster, ...status } });
      const user = await lay('OpensearchUser', 'ada', { passwordFrom: { name: 'ada', key: 'password' } });
      await site.put(`${API}/internalusers/ada`, { password: PASSWORD, attributes: { 'k8s-uid': user.metadata.uid } });
      await site.put(`${API}/internalusers/by-api`, { password: PASSWORD });
      await lay('OpensearchRole', 'monitor', { clusterPermissions: ['cluster_monitor'] }, { existingRole: false });
      await site.put(`${API}/roles/monitor`, { cluster_permissions: ['cluster_monitor'] });
      await lay(
        'OpensearchUserRoleBinding',
        'monitors',
        { roles: ['monitor'], users: ['ada'] },
        { provisionedRoles: ['monitor'], provisionedUsers: ['ada'] },
      );
      await site.put(`${API}/rolesmapping/monitor`, { users: ['ada', 'by-api'] });
      await lay(
        'OpensearchIndexTemplate',
        'logs',
        { indexPatterns: ['logs-*'] },
        { existingIndexTemplate: false, indexTemplateName: 'logs' },
      );
      await site.put('/_index_template/logs', { index_patterns: ['logs-*'] });
      // It was stopped in the middle of a restart.
      await site.put('/_cluster/settings', { transient: { 'cluster.routing.allocation.enable': 'primaries' } });

      const kept = async () => [
        (await site.get(Secret, 'search-ca')).data,
        (await client.list(PersistentVolumeClaim, { namespace: site.namespace })).map(({ metadata }) => metadata.uid),
      ];
      const [before, pods, set] = [await kept(), await site.uids(), await site.get(StatefulSet, 'search-nodes')];
      const plan = await site.run(PROGRAM, 'plan', 'search');
      console.log(plan);
      expect(plan).toMatch(
        /green, 3 nodes[^]*replace +StatefulSet search-nodes[^]*restart +search-nodes-2[^]*ballast.dev\/adopt=true/,
      );
      expect(await site.get(StatefulSet, 'search-nodes')).toEqual(set);

      const operator = await startOperator();
      await expect.poll(() => site.condition('Progressing')).toMatchObject({ reason: 'AwaitingAdoption' });
      expect((await site.condition('Secured')).reason).toBe(line === '2.8' ? 'DefaultPassword' : 'SecurityOn');
      await expect.poll(() => restrictionsIn(search)).toEqual([]);
      await operations.ready();
      expect([await site.uids(), (await site.get(StatefulSet, 'search-nodes')).spec]).toEqual([pods, set.spec]);

      await site.underWrites(async () => {
        await client.patch(site.kind, site.ref, { metadata: { annotations: { 'ballast.dev/adopt': 'true' } } });
        await expect
          .poll(
            async () => Object.values(await site.uids()).filter((uid) => Object.values(pods).includes(uid)),
            PATIENCE,
          )
          .toEqual([]);
        await operations.ready();
      });
      expect(await kept()).toEqual(before);
      for (const username of ['ada', 'by-api'])
        expect(await site.statusOf('/_cluster/health', { login: { username, password: PASSWORD } })).toBe(200);
      const isReplaced = LINES[line].password === 'admin';
      expect(await site.statusOf('/', { login: { username: 'admin', password: LINES[line].password } })).toBe(
        isReplaced ? 401 : 200,
      );
      expect(await site.events('PasswordReplaced')).toHaveLength(Number(isReplaced));
      expect(await site.condition('Secured')).toMatchObject({
        status: 'True',
        message: expect.stringContaining('search-admin-password'),
      });
      await site.settled('OpensearchUser', 'ada');
      await Promise.all([
        site.remove('OpensearchUserRoleBinding', 'monitors'),
        site.remove('OpensearchIndexTemplate', 'logs'),
      ]);
      expect((await search.ask(`${API}/rolesmapping/monitor`)).monitor.users).toEqual(['by-api']);
      expect(await site.statusOf('/_index_template/logs')).toBe(404);
      await site.close();
      await operator.stop();
    },
  );
});

import { ClusterRole, ConfigMap } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { HAND_OVER } from '../model/adoption.ts';
import { createOlm } from '../operator.ts';
import { olmFixture } from './olm.fixture.ts';
import { revertible, rollbackFixture } from './rollback.fixture.ts';

const PATIENCE_MS = 280_000;
const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);

test('a package is installed, upgraded and uninstalled, whatever happens at each write', async () => {
  await cluster.authorize(createOlm());
  await offer(publish('app', ['1.0.0', '2.0.0'], revertible('app')));
  const target = await cluster.namespace();
  let team;

  async function install({ client, namespace }) {
    team = rollbackFixture(cluster, await tenant({ grouped: false, namespace }), 'app', PATIENCE_MS);
    await team.group([target]);
    const annotations = { [HAND_OVER]: `${namespace}/app` };
    await client.create(ConfigMap, { metadata: { namespace, name: 'old', annotations }, data: { mine: 'x' } });
    await team.subscribe('app', { versionRange: '1.0.0', deletionPolicy: 'Uninstall' });
    await team.reaches('1.0.0 Succeeded');
  }

  async function upgrade() {
    await team.setRange(null);
    await team.reaches('2.0.0 Succeeded');
  }

  async function loseStatusAndRights({ client }) {
    const { metadata, status } = await team.get(ClusterServiceVersion, 'app.v2.0.0');
    await client.patch(ClusterServiceVersion, metadata, { status: null }, { subresource: 'status' });
    for (const role of await team.owned(ClusterRole)) await client.delete(ClusterRole, role.metadata);
    const restored = async () => [
      (await team.get(ClusterServiceVersion, metadata.name)).status,
      await team.owned(ClusterRole),
    ];
    await expect
      .poll(restored, { timeout: PATIENCE_MS })
      .toMatchObject([{ phase: 'Succeeded', grantSignature: status.grantSignature }, [{}]]);
  }

  // The CRD stays after an uninstall, and so do its roles for users and the Operator that lists it.
  const roles = ['admin', 'edit', 'view', 'crdview'].map((role) => `ClusterRole dbs.app.example.com-v1-${role}`);
  const { writes } = await cluster.crashTest(() => createOlm({ renameGraceMs: 0 }), {
    steps: [install, upgrade, loseStatusAndRights],
    kept: ['Secret kube-system/olm-grant-key', 'Operator', ...roles],
    // Both tell what happened on the way: a step that is run again says Present, and a CSV logs each phase that it passed.
    ignore: ['InstallPlan status.plan[*].status', 'ClusterServiceVersion status.conditions'],
    together: true,
  });
  expect(writes.length).toBeGreaterThan(60);
});

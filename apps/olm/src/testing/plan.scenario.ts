import { mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatKubeconfig, manifestOf } from '@ballast/framework';
import { Subscription } from '@ballast/olm-api';
import { run, useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { olmFixture } from './olm.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const BALLAST = join(import.meta.dirname, '../../../../dist/ballast.js');

test('ballast plan shows an installation and an upgrade, and leaves the cluster and the disk as they were', async () => {
  const connection = await cluster.authorize(createOlm());
  await offer(publish('plain', ['1.0.0', '2.0.0']));
  const olm = await cluster.run(createOlm());
  const [old, fresh] = [await tenant(), await tenant()];
  await old.subscribe('plain', { startingCSV: 'plain.v1.0.0', versionRange: '<2.0.0' });
  await old.succeeded('plain.v1.0.0');
  await old.condition('plain', 'Ready');
  await olm.expectIdle();
  await olm.stop();

  const { folder } = cluster.started;
  const proxy = await cluster.proxy();
  const kubeconfig = join(folder, 'planner.yaml');
  await writeFile(kubeconfig, formatKubeconfig(proxy.route(connection.context)));
  const [file, TMPDIR] = [join(folder, 'planned.json'), await mkdtemp(join(folder, 'tmp-'))];
  const plan = async ({ namespace }, more) => {
    const spec = { name: 'plain', source: 'main', sourceNamespace: 'olm', ...more };
    await writeFile(file, JSON.stringify(manifestOf(Subscription, { metadata: { namespace, name: 'plain' }, spec })));
    const args = [BALLAST, 'plan', join(import.meta.dirname, '../main.ts'), '--kubeconfig', kubeconfig];
    // The shell prints the exit code, which `run` would take for a failure.
    const command = ['sh', '-c', '"$@"; echo "exit $?"', 'sh', process.execPath, ...args];
    return run(namespace ? [...command, '-f', file] : command, { env: { TMPDIR } });
  };
  const [idle, installation, upgrade] = [await plan({}), await plan(fresh), await plan(old, { versionRange: '2.x' })];
  expect(idle).toMatch(/^Nothing would change[^]*exit 0/);
  expect(installation).toMatch(/create +InstallPlan[^]*create +ClusterServiceVersion plain.v2.0.0[^]*exit 1/);
  expect(upgrade).toMatch(/create +ClusterServiceVersion plain.v2.0.0[^]*restart +every pod of Deployment[^]*exit 1/);
  const writes = proxy.requests.filter(({ method, query }) => method !== 'GET' && query.dryRun !== 'All');
  expect(writes.filter(({ path }) => !path.endsWith('reviews'))).toEqual([]);
  expect(await readdir(TMPDIR)).toEqual([]);
});

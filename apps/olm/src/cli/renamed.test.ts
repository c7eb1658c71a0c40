import { join } from 'node:path';
import { Deployment } from '@ballast/framework/kinds';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { run, useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { olmFixture } from '../testing/olm.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);
const MAIN = join(import.meta.dirname, '../main.ts');
const setting = (value) => ({ env: [{ name: 'DB', value }] });

beforeAll(async () => {
  await cluster.run(createOlm());
  await offer(publish('old', ['1.0.0']));
});

async function renamed() {
  const team = await tenant();
  await team.subscribe('old', { config: setting('prod') }, 'mine');
  await team.succeeded('old.v1.0.0');
  await team.until(Subscription, 'mine', ({ status }) => status.installedCSV);
  await team.patch(Subscription, 'mine', { name: 'typo' });
  await team.until(Subscription, 'mine', ({ status }) => !status.installedCSV);
  const olm = (...args) =>
    run([process.execPath, MAIN, ...args, '-n', team.namespace, '--kubeconfig', cluster.started.kubeconfig]);
  return { ...team, olm };
}

describe('while a Subscription names another package than it installed', { timeout: 120_000 }, () => {
  test('its operator is listed, and has its config until another Subscription follows it', async () => {
    const { olm, get, patch, subscribe } = await renamed();
    const database = async () =>
      (await get(Deployment, 'old')).spec.template.spec.containers[0].env.find(({ name }) => name === 'DB')?.value;
    await patch(Subscription, 'mine', { config: setting('next') });
    await expect.poll(database).toBe('next');
    expect(await olm('list')).toMatch(/typo +- +old.v1.0.0 +Stuck/);

    await subscribe('absent', { config: setting('theirs') }, 'theirs');
    await expect(olm('status', 'theirs')).rejects.toThrow('Stuck');
    await patch(Subscription, 'theirs', { name: 'old' });
    await expect.poll(database).toBe('theirs');
    expect(await olm('list')).toMatch(/typo +- +- +Stuck/);
  });

  test('`olm uninstall` removes its operator', async () => {
    const { olm, names } = await renamed();
    await olm('uninstall', 'mine');
    expect([await names(Subscription), await names(ClusterServiceVersion)]).toEqual([[], []]);
  });
});

import { join } from 'node:path';
import { contextOf, nodeImage, saveKubeconfig } from '@ballast/cluster';
import { ConfigMap, Lease, Pod, Secret } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import { pushImage } from '@ballast/oci';
import { describeUnless, run, useControlPlane, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { BALLAST } from './machine.fixture.ts';
import { outcomeOf, Shop, SHOP, shopOperator } from './shop.fixture.ts';

const why = (kubeconfig, ...args) => outcomeOf([...BALLAST, 'why', '--kubeconfig', kubeconfig, ...args]);

async function openShop(cluster) {
  const { client } = cluster;
  const ref = { namespace: await cluster.namespace(), name: 'one' };
  const settled = () =>
    expect
      .poll(() => client.get(Shop, ref), { timeout: 180_000 })
      .toSatisfy(({ metadata, status }) => status?.observedGeneration === metadata.generation);
  await client.create(Shop, { metadata: ref, spec: { image: 'localhost/none' } });
  await settled();
  const edit = (spec) => client.patch(Shop, ref, { spec }, { fieldManager: 'an-editor' });
  return { ref, edit, settled };
}

describe('an operator on this machine', () => {
  const cluster = useControlPlane();

  test('says what woke each reconcile, what it wrote and how it ended, and when it has restarted', async () => {
    const { client, started } = cluster;
    const { context } = await cluster.authorize(shopOperator);
    const start = () => cluster.spawn([SHOP], context);
    const operator = await start();
    const { ref, edit, settled } = await openShop(cluster);
    const ask = async (target = 'shop/one') => (await why(started.kubeconfig, target, '-n', ref.namespace)).output;
    const shelf = { ...ref, name: 'one-0' };

    await edit({ motto: 'hello' });
    await settled();
    await client.delete(ConfigMap, shelf);
    await expect.poll(() => client.get(ConfigMap, shelf)).toBeDefined();
    const first = await ask();
    expect(first).toContain(`as shop-operator remembers it on this machine (process ${operator.pid})`);
    expect(first).toMatch(/itself changed by an-editor: spec.motto\n[^]*ConfigMap \S+\/one-0 changed: data.motto/);
    expect(first).toMatch(/ConfigMap \S+\/one-0 deleted\n[^]*ended +done/);

    await client.patch(ConfigMap, shelf, { metadata: { labels: { 'ballast.dev/managed-by': null } } });
    await expect.poll(() => ask()).toMatch(/one-0 left the selector\n[^]*one-0 changed, and is back in the selector/);
    expect(await ask('cm/one-0')).toContain(`ballast why shop/one -n ${ref.namespace}`);
    expect((await why(started.kubeconfig, 'shop', 'one', '-n', ref.namespace)).output).toContain('remembers it');

    await client.apply(Secret, { metadata: ref, stringData: { password: 'open-sesame' } }, { fieldManager: 'vault' });
    await expect.poll(() => ask('sh/one')).toMatch(/Secret \S+ created by vault/);
    await edit({ mood: 'polling' });
    await expect.poll(() => ask('shops.debug.example.com/one')).toMatch(/last of \d+ alike\n +woken by +requeueAfter/);
    await edit({ mood: 'failing' });
    await expect.poll(() => ask()).toMatch(/a retry\n[^]*failed with Error, and is retried[^]*Cannot log in/);
    const failing = await ask();
    expect(failing.split('Its last Warning events')[0]).not.toContain('open-sesame');

    await edit({ mood: 'hanging' });
    await operator.stop();
    expect(await ask()).toContain('Found no running operator');
    await start();
    await expect.poll(() => ask()).toMatch(/knows nothing of reconciles before[^]*still running\n +woken by +start-up/);
    expect(await ask('shop/none')).toContain('does not exist now');
    expect(await ask('mall/one')).toContain('has no kind "mall"');
  });
});

describeUnless(whyNoRealPods(), 'an operator in a pod', () => {
  const cluster = useRealCluster();

  test('is found by its Lease, and answers only those who may exec in it', async () => {
    const { client, registry, folder, kubeconfig } = cluster.started;
    const [base, tag] = ['library/node:24-slim', 'team/shop-operator:0.1.0'].map(
      (path) => `${registry.pushAddress}/${path}`,
    );
    const bundle = join(folder, 'shop.js');
    await run([...BALLAST, 'build', SHOP, '--output', bundle]);
    await pushImage(base, await nodeImage());
    await run([...BALLAST, 'image', bundle, '--base-image', base, '--tag', tag]);
    const manifests = await run([...BALLAST, 'manifests', bundle, '--registry', `${registry.pullAddress}/team`]);
    await cluster.apply(...parseDocuments(manifests, 'manifests'));
    const { ref, edit, settled } = await openShop(cluster);
    await edit({ shelves: 0 });
    await settled();

    const namespace = shopOperator.name;
    const [pod] = await client.list(Pod, { namespace });
    expect((await client.list(Lease, { namespace }))[0].spec.holderIdentity).toContain(pod.metadata.name);
    const { code, output } = await why(kubeconfig, 'shop/one', '-n', ref.namespace);
    expect(output).toContain(`in pod ${namespace}/${pod.metadata.name}`);
    expect(output).toMatch(/changed by an-editor: spec.shelves[^]*ConfigMap \S+ deleted/);
    expect(code).toBe(0);

    const tenant = await saveKubeconfig(folder, await contextOf(client, { ...ref, name: 'default' }));
    expect(await why(tenant, 'shop/one', '-n', ref.namespace, '--pod', `${namespace}/${pod.metadata.name}`)).toEqual({
      code: 1,
      output: expect.stringContaining('forbidden'),
    });
  });
});

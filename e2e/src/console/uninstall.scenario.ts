// The Uninstall dialog's lists, where what goes is not plain from the operator's own namespace.
import { ownerReference } from '@ballast/framework';
import { ClusterRole, CustomResourceDefinition, Deployment, Namespace, Secret } from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan } from '@ballast/olm-api';
import { describeUnless } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { packageOf } from './packages.fixture.ts';
import { crdOf, shop, Store } from './shop.fixture.ts';
import { useOlm } from './site.fixture.ts';
import { tenantOf } from './tenant.fixture.ts';

const STORES = `stores.${Store.group}`;
const reader = (name) => ({
  apiVersion: ClusterRole.apiVersion,
  kind: ClusterRole.kind,
  metadata: { name },
  rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }],
});
/** It requires Stores, and its bundle has a ClusterRole of its own name. */
const till = (name) =>
  packageOf(name, [
    {
      version: '1.0.0',
      spec: { customresourcedefinitions: { required: [{ name: STORES, version: 'v1', kind: Store.kind }] } },
      others: [reader(name)],
    },
  ]);

describeUnless(whyNoChromium(), "the console's Uninstall dialog", () => {
  const { cluster, offer, startConsole } = useOlm();
  const open = useBrowser({ timeout: 45_000 });
  let address;

  beforeAll(async () => {
    await cluster.apply(crdOf('Store', Store.group));
    await offer('shop', [...shop(), ...['till', 'scale', 'safe'].flatMap(till)]);
    address = await startConsole();
  });

  async function tenantWith(name, spec) {
    const team = await tenantOf(cluster);
    await team.subscribe(name, spec);
    await team.runs(`${name}.v1.0.0`);
    return team;
  }
  async function dialogOf({ namespace }, name) {
    const page = await open(address, `/operators/${namespace}/${name}`);
    await page.press('Uninstall');
    await page.named('list', 'These go').waitFor();
    return {
      page,
      listed: (title) => page.named('list', title).getByRole('listitem').allInnerTexts(),
      async confirm() {
        await page.press('Uninstall', page.getByRole('dialog'));
        await page.named('heading', 'Installed operators').waitFor();
      },
    };
  }
  const roleOf = (name) => cluster.client.get(ClusterRole, { name });
  const ownedBy = (owner) => ({ ownerReferences: [ownerReference(owner)] });
  const createStore = (namespace, name, owner) =>
    cluster.client.create(Store, { metadata: { namespace, name, ...ownedBy(owner) }, spec: {} });

  test('a dependency that only OLM can decide on is not said to stay', async () => {
    const team = await tenantWith('guard', { deletionPolicy: 'Uninstall' });
    await team.runs('lamp.v1.0.0');
    await team.subscribe('clock', { installPlanApproval: 'Manual' });
    await expect.poll(() => cluster.client.list(InstallPlan, { namespace: team.namespace })).toHaveLength(2);
    const { page, listed, confirm } = await dialogOf(team, 'guard');
    expect(await listed('These stay')).toEqual([]);
    expect(await listed('These may go')).toEqual([
      'Subscription lamp-stable-shop-olm',
      expect.stringMatching(/^ClusterServiceVersion lamp.v1.0.0: .* only if .* clock/),
      'Deployment lamp',
    ]);
    expect(await listed(/^These go /)).toContain('ServiceAccount lamp');
    await page.isAccessible();
    await confirm();
    expect(await team.get(ClusterServiceVersion, 'lamp.v1.0.0')).toBeUndefined();
  });

  test('a ClusterRole that two installs share goes with the last, and takes no custom resource along', async () => {
    const [first, last] = [await tenantWith('scale'), await tenantWith('scale')];
    await createStore(first.namespace, 'left', await roleOf('scale'));
    await createStore(last.namespace, 'kept', await roleOf('scale'));
    const before = await dialogOf(first, 'scale');
    expect(await before.listed(/^These go /)).not.toContain('ClusterRole scale');
    await before.confirm();
    expect((await first.get(Store, 'left')).metadata.ownerReferences ?? []).toEqual([]);
    expect((await last.get(Store, 'kept')).metadata.ownerReferences).toHaveLength(1);

    const { listed, confirm } = await dialogOf(last, 'scale');
    expect(await listed(/^These go /)).toContain('ClusterRole scale');
    await confirm();
    await expect.poll(() => roleOf('scale')).toBeUndefined();
    expect((await last.get(Store, 'kept')).metadata.ownerReferences ?? []).toEqual([]);
  });

  test('an object of a required CRD is freed from its owner, and is not said to go', async () => {
    const team = await tenantWith('till');
    await createStore(team.namespace, 'own', await team.get(Deployment, 'till'));
    const { listed, confirm } = await dialogOf(team, 'till');
    expect(await listed(/^These go /)).not.toContain('Store own');
    await confirm();
    await expect.poll(() => team.get(Deployment, 'till')).toBeUndefined();
    expect((await team.get(Store, 'own')).metadata.ownerReferences ?? []).toEqual([]);
  });

  test('what a ClusterRole owns is listed, wherever it is', async () => {
    const [{ client }, team] = [cluster, await tenantWith('safe')];
    const owned = ownedBy(await roleOf('safe'));
    const far = await client.create(Secret, { metadata: { namespace: 'default', name: 'far', ...owned } });
    await client.create(Namespace, { metadata: { name: 'annex', ...owned } });
    await client.create(Secret, { metadata: { namespace: 'annex', name: 'inner' } });
    await client.patch(CustomResourceDefinition, { name: STORES }, { metadata: owned });
    await client.create(Store, { metadata: { namespace: 'default', name: 'unowned' }, spec: {} });
    await createStore('default', 'stray', await roleOf('safe'));
    const { listed, confirm } = await dialogOf(team, 'safe');
    const parts = await listed(/^These go /);
    expect(parts).toEqual(expect.arrayContaining(['Secret default/far', 'Namespace annex', 'Secret annex/inner']));
    expect(parts.filter((one) => /^(Store|CustomResourceDefinition) /.test(one))).toEqual([]);
    await confirm();
    await expect.poll(() => client.get(Secret, far.metadata)).toBeUndefined();
    for (const name of ['unowned', 'stray']) {
      expect((await client.get(Store, { namespace: 'default', name })).metadata.ownerReferences ?? []).toEqual([]);
    }
  });
});

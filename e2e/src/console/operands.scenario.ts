// What the console says of an operator's custom resources.
import { ownerReference } from '@ballast/framework';
import { PersistentVolumeClaim, StatefulSet } from '@ballast/framework/kinds';
import { describeUnless } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { crdOf, shop, Store } from './shop.fixture.ts';
import { useOlm } from './site.fixture.ts';
import { tenantOf } from './tenant.fixture.ts';

const Shelf = { ...Store, apiVersion: `${Store.group}/v1alpha1`, version: 'v1alpha1', kind: 'Shelf', plural: 'shelfs' };

describeUnless(whyNoChromium(), "the console, on an operator's resources", () => {
  const { cluster, offer, startConsole } = useOlm();
  const open = useBrowser({ timeout: 45_000 });
  let [address, team, list] = [];

  beforeAll(async () => {
    await offer('shop', shop());
    team = await tenantOf(cluster);
    await team.subscribe('stores');
    await team.runs('stores.v1.0.0');
    // A kind that no CSV names, and that its group's preferred version lacks.
    const shelves = crdOf('Shelf', Store.group);
    shelves.spec.versions[0].name = 'v1alpha1';
    await cluster.apply(shelves);
    address = await startConsole();
    list = `/operators/${team.namespace}/stores/stores.${Store.group}`;
  });

  const pools = [
    { name: 'nodes', size: 3 },
    { name: 'hot', size: 1 },
  ];
  const create = (name, more) =>
    cluster.client.create(Store, { metadata: { namespace: team.namespace, name, ...more }, spec: { pools } });
  const pageOf = (name, at = address) => open(at, `${list}/${name}?namespace=${team.namespace}`);
  const report = ({ metadata: { namespace, name } }, status) =>
    cluster.client.request({
      method: 'PATCH',
      path: `/apis/${Store.apiVersion}/namespaces/${namespace}/stores/${name}/status`,
      contentType: 'application/merge-patch+json',
      body: { status },
    });
  const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True', observedGeneration: 1 }] };

  test('shows every pool, and green only for a current report of health', async () => {
    const store = await create('corner', { finalizers: ['example.com/drain'] });
    await report(store, { ...ready, message: 'Open until six' });
    const page = await pageOf('corner');
    const green = () => page.locator('[data-tone=teal]').allInnerTexts();
    for (const row of ['nodes 3 pods', 'hot 1 pod']) await page.named('row', row).waitFor();
    await page.shows('Open until six', page.getByRole('status'));
    expect(await green()).toEqual(['Ready', 'Running', 'True']);
    await page.picture('store');
    await page.isAccessible();

    await cluster.client.patch(Store, store.metadata, { spec: { restock: true } });
    await page.shows(/^Out of date$/);
    expect(await green()).toEqual([]);
    await page.isAccessible();

    const conditions = [
      { type: 'Ready', status: 'False', reason: 'Available', message: '1 of 4', observedGeneration: 2 },
    ];
    await report(store, { message: null, conditions });
    await page.shows('Available: 1 of 4');
    expect(await green()).toEqual([]);
    await page.isAccessible();
    await page.follow('Stores');
    await page.named('row', /corner .* Not ready Available: 1 of 4/).waitFor();
    await page.isAccessible();
    await page.follow('corner');

    await report(store, { ...ready, conditions: [{ type: 'Ready', status: 'True' }] });
    await cluster.client.delete(Store, store.metadata);
    await page.shows('It is being deleted, and waits for example.com/drain.');
    expect(await green()).toEqual([]);
    expect(await page.getByText(/^(Edit|Delete|Restock)$/).count()).toBe(0);
    await cluster.client.patch(Store, store.metadata, { metadata: { finalizers: null } });
    await page.shows('This Store has been deleted');
    expect(await page.getByText(/Ready|pods|Edit/).count()).toBe(0);
    await page.isAccessible();
  });

  test('Delete says which claims stay and which go, and that is what happens', async () => {
    const { metadata } = await create('depot');
    const { namespace } = metadata;
    const ownerReferences = [{ apiVersion: Store.apiVersion, kind: Store.kind, name: 'depot', uid: metadata.uid }];
    for (const [name, whenDeleted] of Object.entries({ kept: 'Retain', scratch: 'Delete' })) {
      const labels = { pool: name };
      const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      const spec = {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'localhost/store' }] } },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
        persistentVolumeClaimRetentionPolicy: { whenDeleted },
      };
      await cluster.client.create(StatefulSet, { metadata: { namespace, name, ownerReferences }, spec });
    }
    const claims = async () =>
      (await cluster.client.list(PersistentVolumeClaim, { namespace })).map((one) => one.metadata.name);
    await expect
      .poll(async () => (await team.get(PersistentVolumeClaim, 'data-scratch-0'))?.metadata.ownerReferences)
      .toBeDefined();
    await expect.poll(claims).toHaveLength(2);

    const page = await pageOf('depot');
    const dialog = page.getByRole('dialog');
    await page.activate(page.named('button', 'Restock'));
    await page.shows('spec.restock', dialog);
    await page.isAccessible();
    await page.keyboard.press('Escape');
    await page.activate(page.named('button', 'Delete'));
    await page.shows('PersistentVolumeClaim data-kept-0', page.named('list', 'These stay'));
    await page.shows('PersistentVolumeClaim data-scratch-0', page.named('list', 'These go'));
    await page.picture('delete');
    await page.isAccessible();
    await page.activate(page.named('button', 'Delete', dialog));
    await page.shows('No Store yet');
    await expect.poll(claims, { timeout: 90_000 }).toEqual(['data-kept-0']);
  });

  const claimOf = (name, more) =>
    cluster.client.create(PersistentVolumeClaim, {
      metadata: { namespace: team.namespace, name, ...more },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
  /** A Store that owns a Shelf, which owns a claim. Another claim has only its label. */
  async function createChain(name) {
    const [store, labels] = [await create(name), { store: name }];
    const metadata = { namespace: team.namespace, name, labels, ownerReferences: [ownerReference(store)] };
    const shelf = await cluster.client.create(Shelf, { metadata });
    await cluster.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
    await claimOf(`${name}-owned`, { labels, ownerReferences: [ownerReference(shelf)] });
    return { store, loose: await claimOf(`${name}-loose`, { labels }) };
  }
  const itemsOf = (page, title) => page.named('list', title).getByRole('listitem').allInnerTexts();

  test('Delete follows owners through any kind, and deletes only what it has shown', async () => {
    const { store, loose } = await createChain('chain');
    const page = await pageOf('chain');
    await page.press('Delete');
    await page.shows('These go');
    const goes = ['PersistentVolumeClaim chain-owned', 'ConfigMap chain', 'Shelf chain'];
    expect(await itemsOf(page, 'These go')).toEqual(goes);
    expect(await itemsOf(page, 'These stay')).toEqual(['PersistentVolumeClaim chain-loose']);

    const metadata = { ownerReferences: [ownerReference(store)] };
    await cluster.client.patch(PersistentVolumeClaim, loose.metadata, { metadata });
    const confirm = () => page.press('Delete', page.named('dialog', `Delete chain in namespace ${team.namespace}?`));
    await confirm();
    await page.shows('has changed since it was shown');
    await page.shows('PersistentVolumeClaim chain-loose', page.named('list', 'These go'));
    expect(await team.get(Store, 'chain')).toBeDefined();
    await confirm();
    await expect.poll(() => team.get(Store, 'chain')).toBeUndefined();
  });

  test('Delete waits for its list, and a user who cannot read a chain is told so and may go on', async () => {
    await createChain('hidden');
    const page = await pageOf('hidden', await startConsole(await team.userWith('edit')));
    const dialog = page.getByRole('dialog');
    await page.route(/deletion/, (route) => route.fulfill({ status: 500, json: { message: 'Broken' } }), { times: 1 });
    await page.press('Delete');
    await page.shows('Broken');
    expect(await page.named('button', 'Delete', dialog).isDisabled()).toBe(true);
    await page.press('Try again');
    await page.shows('PersistentVolumeClaim hidden-owned', page.named('list', 'These may go'));
    expect(await itemsOf(page, 'These stay')).toEqual(['PersistentVolumeClaim hidden-loose']);
    await page.picture('delete-unknown');
    await page.isAccessible();
    await page.press('Delete', dialog);
    await expect.poll(() => team.get(Store, 'hidden')).toBeUndefined();
  });

  test("the header never names another namespace than the object's", async () => {
    const other = await cluster.namespace();
    await create('twin');
    await cluster.client.create(Store, { metadata: { namespace: other, name: 'twin' }, spec: { pools } });
    const page = await pageOf('twin');
    await page.press('Restock');
    await page.named('dialog', `Restock: twin in namespace ${team.namespace}?`).waitFor();
    await page.press('Cancel');
    await page.field('Shown namespace').fill(other);
    await page.named('option', other).click();
    await page.shows(`stores does not serve namespace ${other}`);
    await page.follow('twin');
    await page.shows(`Store in ${other}`);
    await page.shows(`stores does not serve namespace ${other}`);
    await page.goto(`${list}/twin?namespace=${team.namespace}`);
    await page.shows(`Store in ${team.namespace}`);
    expect(await page.field('Shown namespace').inputValue()).toBe(team.namespace);
  });

  test('an action whose value was set when its dialog opened still sets it', async () => {
    const { metadata } = await create('again');
    await cluster.client.patch(Store, metadata, { spec: { restock: true } });
    const page = await pageOf('again');
    await page.press('Restock');
    await cluster.client.patch(Store, metadata, { spec: { restock: null } });
    await page.press('Restock', page.getByRole('dialog'));
    await expect.poll(async () => (await team.get(Store, 'again')).spec).toEqual({ pools, restock: true });
  });

  test('no button is enabled before the check of its right has answered', async () => {
    const page = await open(address, '/operators');
    const { promise, resolve } = Promise.withResolvers();
    await page.route(/api\/access/, (route) => promise.then(() => route.continue()));
    await page.follow('stores');
    for (const label of ['Uninstall', 'Roll back']) expect(await page.named('button', label).isDisabled()).toBe(true);
    resolve();
    await page.press('Uninstall');
    await page.named('dialog', `Uninstall stores from namespace ${team.namespace}?`).waitFor();
  });

  test('a user who may only view sees each write disabled, with the reason', async () => {
    await create('window');
    const page = await pageOf('window', await startConsole(await team.userWith('view')));
    await page.shows(`You may not change stores in namespace ${team.namespace}. You may not delete stores`);
    for (const label of ['Restock', 'Edit', 'Delete'])
      await page.named('button', label).and(page.locator(':disabled')).waitFor();
    await page.picture('view-role');
    await page.isAccessible();
    await page.follow('Stores');
    for (const label of ['Create Store', 'Uninstall', 'Roll back'])
      await page.named('button', label).and(page.locator(':disabled')).waitFor();
    await page.isAccessible();
  });

  test.each(['/operators/default/absent', '/packages/absent', '/nowhere', '/packages/stores'])(
    '%s is accessible',
    async (path) => {
      const page = await open(address, path, { viewport: { width: 400, height: 800 } });
      await page.getByRole('heading', { level: 1 }).waitFor();
      await page.isAccessible();
    },
  );
});

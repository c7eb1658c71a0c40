// Each test of the first suite begins where the last one ended.
import { contextOf } from '@ballast/cluster';
import { grantManifests } from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { describeUnless, run, whyNoCorpus } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { HOSTILE_NAME, Kettle, madeUp, many } from './packages.fixture.ts';
import { OLM, renderCorpus, useOlm } from './site.fixture.ts';

const OPERATOR = '/operators/kitchen/kettles';
const KETTLES = `${OPERATOR}/kettles.brew.example.com`;
const ref = { namespace: 'kitchen', name: 'morning' };

describeUnless(whyNoChromium(), 'the console', () => {
  const { cluster, offer, startConsole } = useOlm();
  const open = useBrowser();
  const stored = async () => (await cluster.client.get(Kettle, ref))?.spec;
  let address;

  beforeAll(async () => {
    address = await startConsole();
  });

  test('is empty at first, and shows nothing without its token', async () => {
    const page = await open(address);
    await page.shows('No packages');
    expect(page.url()).not.toContain('token');
    await page.follow('Installed');
    await page.shows('No operator is installed here');
    await page.picture('empty');
    await (await open(new URL(address).origin)).shows('Not signed in');
  });

  test('tells the page of a change, with no polling', async () => {
    const { origin, hash } = new URL(address);
    const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
    const changes = (await fetch(`${origin}/api/changes`, { headers })).body.getReader();
    await changes.read();
    const spec = { name: 'absent', source: 'made-up', sourceNamespace: 'olm' };
    await cluster.client.create(Subscription, { metadata: { namespace: 'operators', name: 'absent' }, spec });
    expect(String(Buffer.from((await changes.read()).value))).toContain('changed');
    await changes.cancel();
  });

  test('installs by keyboard, after showing the dependency and the rights', async () => {
    await offer('made-up', madeUp());
    const page = await open(address);
    await page.field('Search packages').pressSequentially('kett');
    await page.shows('1 of 3');
    await page.named('link', /Kettle Operator/).press('Enter');
    await page.named('button', 'Install').press('Enter');
    await expect.poll(() => page.field('Channel').evaluate((field) => field.matches(':focus'))).toBe(true);
    await page.tabTo(page.field('Namespace'));
    await page.keyboard.type('kitchen');
    await page.keyboard.press('Tab');
    await page.keyboard.type('Its own');
    await page.named('row', 'configmaps kitchen get').waitFor();
    await page.named('row', 'services kitchen watch').waitFor();
    await page.shows('water.v1.0.0', page.getByRole('listitem'));
    await page.field('Approval').selectOption('Manual');
    await page.picture('install');
    expect(await cluster.client.list(Subscription, { namespace: 'kitchen' })).toEqual([]);
    await page.activate(page.named('button', 'Confirm and install'));
    await page.shows('Its installation awaits approval');
    await page.press('Approve');
    await page.named('tab', 'Kettles').waitFor();
    await page.shows(/^Ready$/);
  });

  test('creates an operand by form, with a refusal beside its field', async () => {
    await cluster.client.create(Secret, { metadata: { namespace: 'kitchen', name: 'earl-grey' } });
    const page = await open(address, KETTLES);
    await page.shows('No Kettle yet');
    await page.follow('Create Kettle');
    await page.field('Size').fill('12');
    await page.named('switch', 'Whistle').check();
    await page.field('Tea').selectOption('black');
    await page.field('Degrees').fill('95');
    await page.field('Code').fill('0123');
    await page.field('Recipe').click();
    await page.named('option', 'earl-grey').click();
    await page.field('Memory limit').fill('1Gi');
    expect(await Promise.all(['Timer', 'Serial'].map((label) => page.field(label).count()))).toEqual([0, 0]);
    await page.getByText('Advanced').click();
    await page.field('Timer').fill('5m');
    expect(await page.field('Code').getAttribute('type')).toBe('password');
    expect(await page.field('YAML').inputValue()).toContain('tea: black');
    await page.press('Create');
    await page.shows(/less than or equal to 9/, page.locator('.mantine-TextInput-root', { has: page.field('Size') }));
    await page.picture('refusal');
    await page.field('Size').fill('3');
    await page.press('Create');
    await page.named('heading', 'morning').waitFor();
    expect(await stored()).toEqual({
      size: 3,
      whistle: true,
      tea: 'black',
      degrees: 95,
      code: '0123',
      secret: 'earl-grey',
      resources: { limits: { memory: '1Gi' } },
      timer: '5m',
      serial: 'K-1',
    });
  });

  test("shows an operand's status and resources as they change, and runs its action", async () => {
    const page = await open(address, `${KETTLES}/morning?namespace=kitchen`);
    await page.shows('It has made none yet');
    const { uid } = (await cluster.client.get(Kettle, ref)).metadata;
    const ownerReferences = [{ apiVersion: Kettle.apiVersion, kind: 'Kettle', name: 'morning', uid }];
    await cluster.client.create(ConfigMap, { metadata: { ...ref, name: 'its-own', ownerReferences } });
    const conditions = [{ type: 'Ready', status: 'True', reason: 'Hot', message: 'The water boils' }];
    const status = { phase: 'Running', members: { ready: ['a', 'b'] }, url: 'https://example.com/k', conditions };
    await cluster.client.patch(Kettle, ref, { status });
    for (const text of ['The water boils', '2: a, b', 'its-own']) await page.shows(text);
    expect(await page.named('link', status.url).getAttribute('href')).toBe(status.url);
    expect(await page.named('region', 'Settings').ariaSnapshot()).not.toContain('0123');
    await page.picture('operand', true);
    await page.press('Descale');
    await page.press('Descale', page.getByRole('dialog'));
    await expect.poll(stored).toMatchObject({ descale: true, serial: 'K-1' });
  });

  test("an edit keeps what it does not show and others' changes, and shows a conflict beside its field", async () => {
    await cluster.client.patch(Kettle, ref, { spec: { extras: { deep: [{ kept: null }] } } });
    const page = await open(address, `${KETTLES}/morning/edit?namespace=kitchen`);
    await page.field('Size').fill('4');
    await cluster.client.patch(Kettle, ref, { spec: { size: 5 } });
    await page.press('Save');
    await page.named('radio', 'Theirs: 5', page.named('radiogroup', 'Conflict in spec.size')).check();
    await page.field('YAML').fill(`${await page.field('YAML').inputValue()}  sise: 1\n`);
    await page.press('Save');
    await page.shows('spec.sise: There is no such field');
    const yaml = await page.field('YAML').inputValue();
    await page.field('YAML').fill(yaml.replace('size: 5', 'size: 6').replace('  sise: 1\n', ''));
    const { spec } = await cluster.client.patch(Kettle, ref, { spec: { tea: 'green' } });
    await page.press('Save');
    await expect.poll(stored).toEqual({ ...spec, size: 6 });
  });

  test('shows what an upgrade changes in rights and CRDs, and approves it', async () => {
    const page = await open(address, '/operators', { colorScheme: 'dark' });
    await page.named('row', /Kettle Operator 1.0.0 stable Ready/).waitFor();
    await offer('made-up', madeUp(true));
    await page.named('row', /Kettle Operator .* Needs approval/).waitFor();
    await page.follow('Kettle Operator');
    for (const row of ['secrets kitchen + get', 'pods kitchen − list', /v1 adds spec.spout v1 removes spec.lid/])
      await page.named('row', row).waitFor();
    await page.picture('upgrade');
    await page.press('Approve');
    await page.shows('1.1.0 · channel stable');
  });

  test('shows a pause, and a rollback with what it changes, and approves that', async () => {
    const edit = (spec) => cluster.client.patch(Subscription, { namespace: 'kitchen', name: 'kettles' }, { spec });
    const page = await open(address, '/operators');
    await page.named('row', /Kettle Operator 1.1.0 stable Ready/).waitFor();
    await edit({ paused: true });
    await page.named('row', /Kettle Operator 1.1.0 stable Paused/).waitFor();
    await page.follow('Kettle Operator');
    await page.shows('It is paused');

    await edit({ paused: null, versionRange: '1.0.0' });
    await page.shows('A rollback awaits approval');
    await page.shows('It goes back from kettles.v1.1.0 to kettles.v1.0.0');
    await page.named('row', 'pods kitchen + list').waitFor();
    expect(await page.getByText('removes spec.spout').count()).toBe(0);
    await page.picture('rollback');
    await page.press('Roll back');
    await page.shows('1.0.0 · channel stable · namespace kitchen · held to 1.0.0 · 1.1.0 is available');
    await page.follow('Installed');
    await page.named('row', /Kettle Operator 1.0.0 1.1.0 is available stable Ready/).waitFor();

    await edit({ versionRange: null, installPlanApproval: 'Automatic' });
    await page.named('row', /Kettle Operator 1.1.0 stable Ready/).waitFor();
  });

  test('says why an operator is stuck, in the words of `olm status`', async () => {
    const page = await open(address, '/operators');
    const why = await page
      .named('row', /absent Stuck/)
      .getByRole('cell')
      .last()
      .innerText();
    const status = [process.execPath, OLM, 'status', '-n', 'operators', '--kubeconfig', cluster.started.kubeconfig];
    expect(why).toContain('absent');
    expect(await run(status).catch(String)).toContain(why);
    await page.picture('installed');
  });

  test('tells a user without rights so, and does nothing for them', async () => {
    const account = { namespace: 'kitchen', name: 'default' };
    const context = await contextOf(cluster.client, account);
    const page = await open(await startConsole(context), '/operators');
    await page.shows('You do not have the right');
    await page.picture('forbidden');
    const rules = [{ apiGroups: ['operators.coreos.com', Kettle.group], resources: ['*'], verbs: ['get', 'list'] }];
    await cluster.apply(...grantManifests({ namespace: 'kitchen', name: 'reader' }, rules, account));
    await page.follow('Kettle Operator');
    await page.named('tab', 'Kettles').click();
    await page.follow('morning');
    await page.shows('You may not delete kettles in namespace kitchen.');
    await expect.poll(() => page.named('button', 'Delete').isDisabled()).toBe(true);
    expect(
      await page.evaluate('document.documentElement.outerHTML + JSON.stringify([localStorage, sessionStorage])'),
    ).not.toContain(context.user.token);
  });

  test('deletes an operand and uninstalls, each after asking', async () => {
    const page = await open(address, `${KETTLES}/morning?namespace=kitchen`);
    await page.press('Delete');
    await page.press('Delete', page.getByRole('dialog'));
    await page.shows('No Kettle yet');
    const csv = () => cluster.client.get(ClusterServiceVersion, { namespace: 'kitchen', name: 'kettles.v1.1.0' });
    await page.press('Uninstall');
    await page.shows('ClusterServiceVersion kettles.v1.1.0', page.named('list', 'These go'));
    await page.shows('ClusterServiceVersion water.v1.0.0', page.named('list', 'These stay'));
    await page.picture('uninstall');
    await page.press('Cancel');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    expect(await csv()).toBeDefined();
    await page.press('Uninstall');
    await page.press('Uninstall', page.getByRole('dialog'));
    await page.named('heading', 'Installed operators').waitFor();
    expect(await csv()).toBeUndefined();
  });

  test('shows hostile text as text', async () => {
    const page = await open(address);
    await page.follow(/onerror/);
    await page.named('heading', HOSTILE_NAME).waitFor();
    for (const text of ['<u>Old</u>', '<b>Team</b>', 'Manual', 'press']) await page.shows(text);
    await page.locator('main img').waitFor();
    await page.getByText('press').click();
    expect(await page.locator('main :is(script, iframe, img:not([src^="data:image/"]))').count()).toBe(0);
    expect(await page.locator('main a').evaluateAll((links) => links.map((link) => link.getAttribute('href')))).toEqual(
      ['/', 'http://other.invalid/pixel.png', 'mailto:team@example.com%3Fbcc%3Dother%40example.com'],
    );
    await page.picture('hostile');
  });

  test('of 500 packages, draws and fetches only the first cards, and searches all', async () => {
    const namespace = await cluster.namespace();
    await offer('many', many(497), namespace);
    const page = await open(address);
    await page.field('Shown namespace').fill(namespace);
    await page.named('option', namespace).click();
    await page.shows('500 of 500');
    expect(await page.locator('.card').count()).toBe(24);
    await page.field('Search packages').fill('package-496');
    await page.shows('1 of 500');
    expect(await page.evaluate('performance.getEntriesByType("resource").length')).toBeLessThan(50);
  });

  describeUnless(whyNoCorpus(), 'with real catalogs', () => {
    beforeAll(async () => {
      await offer('community', await renderCorpus('community/kubernetes'));
      await offer('gatekeeper', await renderCorpus('fbc/gatekeeper'));
    });

    test('browses by category, and draws the upgrade graph', async () => {
      const page = await open(address);
      await page.locator('.card img').nth(5).waitFor();
      await page.picture('real-catalog');
      const all = await page.getByRole('status').innerText();
      await page.field('Category').click();
      await page.named('option', 'Database').click();
      await expect.poll(() => page.getByRole('status').innerText()).not.toBe(all);
      await page.goto('/packages/gatekeeper-operator-product');
      const graph = page.named('group', /Upgrade graph of channel stable/);
      await graph.waitFor();
      expect(await graph.locator('polyline').count()).toBeGreaterThan(5);
      for (const section of ['About', 'Provided APIs', 'Links', 'Maintainers'])
        await page.named('region', section).waitFor();
      await page.picture('real-package');
    });

    test('installs etcd, and creates its example', async () => {
      const page = await open(address, '/packages/etcd');
      await page.press('Install');
      await page.press('Confirm and install');
      await page.named('tab', 'etcd Cluster').click();
      await page.follow('Create EtcdCluster');
      await page.field('Size').fill('5');
      await page.picture('real-form');
      await page.press('Create');
      await page.shows('5 pods');
    });
  });
});

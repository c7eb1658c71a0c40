// Slips of the hand, and things that go wrong around an open editor.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { listen, waitFor } from '@ballast/framework';
import { ClusterServiceVersion, OperatorGroup } from '@ballast/olm-api';
import { describeUnless } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { Barn, BARNS, useBarns } from './edit.fixture.ts';
import { OLM } from './site.fixture.ts';

describeUnless(whyNoChromium(), "the console's editor, when something slips", () => {
  const { cluster, edit, open } = useBarns();
  const openAt = useBrowser();

  test('a double click, or a held key, presses a button once', async () => {
    const { page, save } = await edit({ args: ['a', 'b', 'c', 'd'] });
    // If the page had to scroll, the second click would miss the next item by luck.
    await page.setViewportSize({ width: 1280, height: 2000 });
    await page.named('button', 'Remove Args 1').dblclick({ delay: 60 });
    expect(await page.field('Args 1').inputValue()).toBe('b');
    await page.named('button', 'Remove Args 3').focus();
    for (const step of ['down', 'down', 'up']) await page.keyboard[step]('Enter');
    await page.named('button', 'Add to Args').dblclick({ delay: 60 });
    await page.keyboard.type('e');
    expect(await save()).toEqual({ args: ['b', 'c', 'e'] });
  });

  test('a switch that is not set says so, and can be unset again', async () => {
    const { page, save } = await edit({ port: 1 });
    await page.getByText(/More fields/).click();
    const control = page.locator('.switch', { has: page.named('switch', 'Swept') });
    await page.shows('Not set', control);
    await page.picture('unset-switch', true);
    await page.named('switch', 'Swept').check();
    await page.named('switch', 'Swept').uncheck();
    await page.shows('Off', control);
    await page.isAccessible();
    expect(await save()).toEqual({ port: 1, swept: false });
    await page.follow('Edit');
    await page.press('Unset Swept');
    expect(await save()).toEqual({ port: 1 });
  });

  test('a refusal names the field and the remedy', async () => {
    const { page } = await edit({ port: 1, settings: { 'a.b': 'x' } });
    await page.field('Settings').fill('a.b: false');
    await page.press('Save');
    await page.shows(/^a\.b: Write text\. In YAML, put it in quotes/);
    await page.field('YAML').fill((await page.field('YAML').inputValue()).replace('port:', 'prot:'));
    await page.press('Save');
    await page.shows('spec.prot: There is no such field', page.getByRole('alert'));
  });

  test('an object that is being deleted is saved only knowingly', async () => {
    const { page, ref, stored } = await edit({ port: 1 }, { metadata: { finalizers: ['example.com/sweep'] } });
    await page.field('Port').fill('2');
    // The deletion begins just as Save is pressed.
    const late = async (route) => {
      if (route.request().method() === 'PUT') await cluster.client.delete(Barn, ref);
      await route.continue();
    };
    await page.route('**/objects/**', late);
    await Promise.all([page.waitForResponse((reply) => reply.request().method() === 'PUT'), page.press('Save')]);
    expect((await stored()).spec).toEqual({ port: 1 });
    await page.shows('example.com/sweep', page.getByRole('alert'));
    await page.press('Save anyway');
    await expect.poll(async () => (await stored()).spec).toEqual({ port: 2 });
  });

  async function start(context, ...flags) {
    const program = await cluster.spawn([OLM, 'console', ...flags], context);
    return { program, address: await waitFor('its address', () => /http:\S+/.exec(program.logs.join(''))?.[0]) };
  }
  /** Starts a console on the port of this page, and opens it in a new tab. */
  async function startBeside(page, context) {
    const { program, address } = await start(context, '--port', new URL(page.url()).port);
    const opened = page.waitForEvent('popup');
    await page.evaluate((url) => void globalThis.open(url), address);
    await page.named('link', 'Catalog', await opened).waitFor();
    await page.bringToFront();
    return program;
  }

  test('edits outlive a restart of the console, by the steps that the page gives', async () => {
    const [ref, { context }] = [{ namespace: 'default', name: 'patient' }, cluster.client.connection];
    await cluster.client.create(Barn, { metadata: ref, spec: { port: 1 } });
    const { program, address } = await start(context);
    const page = await openAt(address, `${BARNS}/patient/edit?namespace=default`);
    await page.field('Port').fill('2');
    await program.stop();
    await page.press('Save');
    await page.shows(new RegExp(`olm console --port ${new URL(address).port}.*new tab`));
    await startBeside(page, context);
    await page.press('Save');
    await expect.poll(async () => (await cluster.client.get(Barn, ref)).spec).toEqual({ port: 2 });
  });

  test('a tab writes nothing through a console that was restarted for another cluster', async () => {
    const [ref, { context }] = [{ namespace: 'default', name: 'stray' }, cluster.client.connection];
    // The one API server stands in for both. A relay gives it a second address.
    const server = new URL(context.cluster.server);
    const relay = createServer((socket) => pipeline(socket, connect(server.port, server.hostname), socket, () => {}));
    onTestFinished(() => void relay.close());
    const port = await listen(relay, { host: '127.0.0.1', port: 0 });
    const other = { ...context, cluster: { ...context.cluster, server: `https://127.0.0.1:${port}` } };

    const { program, address } = await start(context);
    const page = await openAt(address, `${BARNS}/~new?namespace=default`);
    await page.field('Name').fill(ref.name);
    await program.stop();
    const mistaken = await startBeside(page, other);
    await Promise.all([page.waitForResponse((reply) => reply.request().method() === 'POST'), page.press('Create')]);
    expect(await cluster.client.get(Barn, ref)).toBeUndefined();
    await page.shows('now serves another cluster', page.getByRole('alert'));

    await mistaken.stop();
    await startBeside(page, context);
    await page.press('Create');
    await expect.poll(() => cluster.client.get(Barn, ref)).toBeDefined();
  });

  test("a new object's draft belongs to the namespace that it was started in", async () => {
    const page = await open(`${BARNS}/~new?namespace=prod`);
    const visit = (namespace) =>
      page.evaluate((url) => history.pushState(null, '', url), `${BARNS}/~new?namespace=${namespace}`);
    await page.field('Name').fill('trial');
    await visit('staging');
    await expect.poll(() => page.field('Namespace').inputValue()).toBe('staging');
    await visit('prod');
    await expect.poll(() => page.field('Name').inputValue()).toBe('trial');
  });

  test('Create warns of a namespace that the operator does not serve', async () => {
    const [{ client }, namespace] = [cluster, 'default'];
    await client.create(OperatorGroup, {
      metadata: { namespace, name: 'own' },
      spec: { targetNamespaces: [namespace] },
    });
    const installModes = [{ type: 'OwnNamespace', supported: true }];
    await client.patch(ClusterServiceVersion, { namespace, name: 'barns.v1' }, { spec: { installModes } });
    const page = await open(`${BARNS}/~new`);
    await page.field('Namespace').fill('elsewhere');
    await page.shows('does not serve namespace elsewhere', page.getByRole('alert'));
    await page.named('button', 'Create anyway').waitFor();
    await page.field('Namespace').fill(namespace);
    await page.named('button', 'Create').waitFor();
  });
});

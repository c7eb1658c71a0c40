// The console saves what the user meant, or nothing. Another client stands in for kubectl.
import { contextOf } from '@ballast/cluster';
import { formatJson, grantManifests } from '@ballast/framework';
import { describeUnless } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';
import { whyNoChromium } from './browser.fixture.ts';
import { Barn, BARNS, conflictIn, hasFocus, nodesOf, pool, useBarns } from './edit.fixture.ts';

async function keys(page, ...names) {
  for (const name of names) await page.keyboard.press(name);
}
function writesOf(page) {
  const methods = [];
  page.on('request', (request) => request.method() === 'GET' || methods.push(request.method()));
  return methods;
}

describeUnless(whyNoChromium(), "the console's editor", () => {
  const { cluster, edit, open } = useBarns();

  test('tells a user who may not save so, before they type', async () => {
    const account = { namespace: 'default', name: 'default' };
    const rules = [{ apiGroups: ['operators.coreos.com', Barn.group], resources: ['*'], verbs: ['get', 'list'] }];
    await cluster.apply(...grantManifests({ namespace: 'default', name: 'reader' }, rules, account));
    await cluster.client.create(Barn, { metadata: { namespace: 'default', name: 'locked' }, spec: {} });
    const page = await open(`${BARNS}/locked/edit?namespace=default`, await contextOf(cluster.client, account));
    await page.shows(/may not .*barns/i, page.getByRole('alert'));
    await page.isAccessible();
  });

  describe('lists', () => {
    test('an edit does not land on the item that has replaced its own', async () => {
      const { page, patch, save, stored } = await edit({ pools: [pool('nodes', 5), pool('hot')] });
      await nodesOf(page, 2).fill('1');
      const { spec } = await patch({ spec: { pools: [pool('nodes', 5), pool('warm')] } });
      await Promise.all([page.waitForResponse((reply) => reply.request().method() === 'PUT'), page.press('Save')]);
      expect((await stored()).spec).toEqual(spec);
      await page.named('radio', /^Theirs: component: warm/, conflictIn(page, 'spec.pools[component=hot]')).check();
      expect(await save()).toEqual(spec);
    });

    test('an edit follows its item through appends and reorders', async () => {
      const doors = [{ side: 'north' }, { side: 'south', width: 1 }];
      const { page, patch, save } = await edit({ pools: [pool('nodes'), pool('hot')], doors, args: ['-a', '1'] });
      await nodesOf(page, 2).fill('1');
      await page.field('Width', page.named('group', 'Doors 2')).fill('2');
      await page.field('Args 2').fill(' 2 ');
      const pools = [pool('nodes'), pool('hot'), pool('warm')];
      await patch({ spec: { pools, doors: doors.toReversed(), args: ['-a', '1', '-b'] } });
      expect(await save()).toEqual({
        pools: pools.with(1, pool('hot', 1)),
        doors: [{ side: 'south', width: 2 }, { side: 'north' }],
        args: ['-a', ' 2 ', '-b'],
      });
    });

    test("the API server's error stands beside its item, after others have moved that", async () => {
      const { page, patch } = await edit({ pools: [pool('hot')] });
      await nodesOf(page, 1).fill('12');
      await patch({ spec: { pools: [pool('warm'), pool('hot')] } });
      await page.press('Save');
      await page.shows('less than or equal to 9', page.named('group', 'Pools 2'));
      await hasFocus(nodesOf(page, 2));
      expect(await nodesOf(page, 2).inputValue()).toBe('12');
    });

    test('items are added and removed by keyboard, and a required list may be empty', async () => {
      const { page, save } = await edit({ limits: [{ conditions: ['a'] }], args: ['x'] });
      await page.named('button', 'Remove Conditions 1').press('Enter');
      await hasFocus(page.named('button', 'Add to Conditions'));
      await page.named('button', 'Add to Limits').press('Enter');
      await hasFocus(page.named('button', 'Add to Conditions', page.named('group', 'Limits 2')));
      await page.named('button', 'Add to Args').press('Enter');
      await hasFocus(page.field('Args 2'));
      await keys(page, 'Enter');
      await page.shows('spec.args.1: Fill it in, or remove it', page.getByRole('alert'));
      await page.isAccessible();
      await keys(page, 'y');
      const limits = [{ conditions: [] }, { conditions: [] }];
      expect(await save(() => keys(page, 'Enter'))).toEqual({ limits, args: ['x', 'y'] });
    });
  });

  describe('values', () => {
    test('a number is what was typed', async () => {
      const { page, save } = await edit({ port: 8080, count: 1000, ratio: 1, surge: '25%' });
      await page.field('Port').focus();
      await keys(page, 'Home', 'Delete', '9');
      await page.field('Count').focus();
      await keys(page, 'Home', 'Delete', '-', '5');
      await page.field('Ratio').pressSequentially('-0.0');
      await page.field('Surge').fill('2');
      expect(await save()).toEqual({ port: 9080, count: -5000, ratio: -0.01, surge: 2 });
    });

    test('text that is no valid value stays, is refused, and gets the focus', async () => {
      const { page, save } = await edit({ port: 1 });
      const writes = writesOf(page);
      await page
        .getByText(/More fields/)
        .first()
        .click();
      await page.field('Count').pressSequentially('1.5');
      expect(await page.field('Count').inputValue()).toBe('1.5');
      await page
        .getByText(/More fields/)
        .first()
        .click();
      await page.field('YAML').fill((await page.field('YAML').inputValue()).replace('port: 1', 'port: 2'));
      await page.press('Save');
      await page.shows('spec.count: Write a whole number', page.getByRole('alert'));
      await hasFocus(page.field('Count'));
      await page.field('Count').fill('15');
      for (const [label, bad, good] of [
        ['Port', '2147483648', '2'],
        ['Memory limit', '2GB', '2Gi'],
        ['Extras', 'a: [', 'a: [1]'],
      ]) {
        await page.field(label).fill(bad);
        await page.press('Save');
        await hasFocus(page.field(label));
        await page.field(label).fill(good);
      }
      expect(writes).toEqual([]);
      expect(await save()).toEqual({
        port: 2,
        count: 15,
        resources: { limits: { memory: '2Gi' } },
        extras: { a: [1] },
      });
    });

    test('an int64 is exact, whether it is typed, visited or left alone', async () => {
      const odd = JSON.parse('{"__proto__":{"a":1},"constructor":"x","a.b":null,"yes":"010","none":[],"empty":""}');
      const extras = { ...odd, big: 9007199254740993n, float: 1e21 };
      const spec = { count: 9007199254740993n, limits: [{ conditions: [], max: 2n ** 63n - 1n }], extras };
      const { page, save } = await edit(spec);
      await page.field('Max').focus();
      await page.field('Count').focus();
      await page.field('Note').fill('a');
      await page.field('YAML').fill(`${await page.field('YAML').inputValue()}# Read again\n`);
      expect(formatJson((await save()).extras)).toContain('"__proto__":{"a":1}');
      await page.follow('Edit');
      await page.field('Count').fill('-9223372036854775807');
      expect(await save()).toEqual({ ...spec, note: 'a', count: 1n - 2n ** 63n });
    });

    test('pasted lines stay lines, and stored line ends stay as they are', async () => {
      const { page, paste, save } = await edit({ secret: { name: 'a\r\nb\r\n' } });
      await paste(page.field('Note'), 'one\ntwo\nthree');
      await paste(page.field('Code'), 'BEGIN\nkey\nEND\n');
      await keys(page, 'x');
      await page.field('Name', page.named('group', 'Secret')).press('Control+End');
      await keys(page, 'c', 'Enter');
      expect(await save()).toEqual({
        note: 'one\ntwo\nthree',
        code: 'BEGIN\nkey\nEND\nx',
        secret: { name: 'a\r\nb\r\nc\r\n' },
      });
    });

    test("clearing a group's last field removes the group", async () => {
      const { page, save } = await edit({ secret: { name: 'a' }, port: 1 });
      await page.field('Name', page.named('group', 'Secret')).clear();
      expect(await save()).toEqual({ port: 1 });
    });

    test('the form is locked while the YAML is broken', async () => {
      const { page, save } = await edit({ port: 1 });
      const yaml = (await page.field('YAML').inputValue()).replace('port: 1', 'port: 2');
      await page.field('YAML').fill(yaml);
      await page.field('YAML').fill(`${yaml}  [`);
      expect(await page.field('Port').isDisabled()).toBe(true);
      await page.press('Save');
      await hasFocus(page.field('YAML'));
      await page.isAccessible();
      await keys(page, 'Tab', 'Enter');
      await page.field('Note').fill('a');
      expect(await save()).toEqual({ port: 2, note: 'a' });
    });
  });

  describe('conflicts', () => {
    test('each is named and shown with both values, is settled by keyboard, and the other edits stay', async () => {
      const metadata = { labels: { 'a.b/c': 'old' } };
      const pools = ['a', 'b', 'c', 'hot'].map((name) => pool(name));
      const { page, patch, save, stored } = await edit({ port: 1, pools }, { metadata });
      await nodesOf(page, 4).fill('1');
      await page.field('Note').fill('mine');
      await patch({ spec: { pools: [pool('hot', 7), ...pools.slice(0, 3)], count: 4 } });
      await keys(page, 'Enter');
      const nodes = conflictIn(page, 'spec.pools[component=hot].nodes');
      await hasFocus(page.named('radio', 'Yours: 1', nodes));
      const { y } = await page.named('radio', 'Theirs: 7', nodes).boundingBox();
      expect(y > 60 && y < 600).toBe(true);
      await page.picture('conflict');
      await page.isAccessible();
      await keys(page, 'Space');

      // These come while the first is being settled.
      await page.field('Port').fill('2');
      await page.field('YAML').fill((await page.field('YAML').inputValue()).replace(': old', ': mine'));
      await patch({ metadata: { labels: { 'a.b/c': 'theirs' } }, spec: { port: 3 } });
      await page.press('Save');
      await hasFocus(page.named('radio', 'Yours: mine', conflictIn(page, 'metadata.labels["a.b/c"]')));
      await keys(page, 'Space', 'Enter');
      await hasFocus(page.named('radio', 'Yours: 2'));
      await page.named('button', 'spec.port').press('Enter');
      await keys(page, 'ArrowDown');
      await page.picture('conflicts');
      const merged = { port: 3, count: 4, note: 'mine', pools: [pool('hot', 1), ...pools.slice(0, 3)] };
      expect(await save(() => keys(page, 'Enter'))).toEqual(merged);
      expect((await stored()).metadata.labels).toEqual({ 'a.b/c': 'mine' });
    });

    test('a pasted manifest with no resourceVersion is saved, and wipes no metadata or status', async () => {
      const metadata = { labels: { a: 'b' }, annotations: { c: 'd' }, finalizers: ['example.com/sweep'] };
      const status = { phase: 'Full' };
      const { page, patch, ref, save, stored } = await edit({ port: 1, note: 'old' }, { metadata, status });
      const manifest = (name) =>
        `apiVersion: ${Barn.apiVersion}\r\nkind: Barn\r\nmetadata: {name: ${name}}\r\nspec: {port: 2}\r\n`;
      await patch({ spec: { count: 1 } });
      await page.field('YAML').fill(manifest('other'));
      await page.press('Save');
      await page.shows('an edit cannot rename an object');
      await page.field('YAML').fill(manifest(ref.name));
      await page.shows('It keeps label a, annotation c, finalizer example.com/sweep');
      expect(await save()).toEqual({ port: 2, count: 1 });
      expect(await stored()).toMatchObject({ metadata, status });
    });
  });

  describe('the object that was seen', () => {
    test.each(['Delete', 'Sweep'])('%s leaves alone another that has taken its name', async (label) => {
      const { page, recreate, stored } = await edit({ note: 'first' }, { view: true });
      await page.press(label);
      await page.tabTo(page.named('button', label, page.getByRole('dialog')));
      await recreate({ note: 'second' });
      await page.shows('second');
      const sent = page.waitForResponse((reply) => reply.request().method() !== 'GET');
      await page.press(label, page.getByRole('dialog'));
      await sent;
      expect((await stored())?.spec).toEqual({ note: 'second' });
      await page.shows('deleted and created again', page.getByRole('dialog'));
    });

    test('an edit outlives the object, and is not saved to its successor', async () => {
      const { page, ref, save, stored } = await edit({ port: 1 });
      await page.field('Port').fill('2');
      await cluster.client.delete(Barn, ref);
      await page.shows('has been deleted');
      await Promise.all([page.waitForResponse((reply) => reply.request().method() === 'PUT'), page.press('Save')]);
      expect(await stored()).toBeUndefined();
      await cluster.client.create(Barn, { metadata: ref, spec: { port: 1, count: 1 } });
      await page.shows('was deleted and created again');
      await Promise.all([page.waitForResponse((reply) => reply.request().method() === 'PUT'), page.press('Save')]);
      expect([await page.field('Port').inputValue(), (await stored()).spec.port]).toEqual(['2', 1]);
      await page.press('Edit the new one');
      await page.field('Count').fill('3');
      expect(await save()).toEqual({ port: 1, count: 3 });
    });

    test('unsaved edits outlive a link and the Back button, and a reload asks first', async () => {
      const { page, patch, save } = await edit({ port: 1 });
      const asksFirst = () => page.evaluate('!dispatchEvent(new Event("beforeunload", { cancelable: true }))');
      expect(await asksFirst()).toBe(false);
      await page.field('Port').fill('2');
      await page.follow('Installed');
      await page.named('heading', 'Installed operators').waitFor();
      await patch({ spec: { count: 1 } });
      expect(await asksFirst()).toBe(true);
      await page.goBack();
      await page.shows('You have unsaved edits');
      expect(await save()).toEqual({ port: 2, count: 1 });
      expect(await asksFirst()).toBe(false);
    });

    test('an exported manifest is created, once, however often it is submitted', async () => {
      const page = await open(`${BARNS}/~new`);
      const writes = writesOf(page);
      const metadata = { name: 'copy', namespace: 'default', uid: 'u1', resourceVersion: '7' };
      await page
        .field('YAML')
        .fill(formatJson({ apiVersion: Barn.apiVersion, kind: 'Barn', metadata, spec: { port: 1 } }));
      await page.named('button', 'Create').evaluate((button) => [button.click(), button.click()]);
      await page.named('heading', 'copy').waitFor();
      expect(writes).toEqual(['POST']);
    });
  });
});

// After a conflict, the form shows what Save will store.
import { describeUnless } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { whyNoChromium } from './browser.fixture.ts';
import { Barn, conflictIn, hasFocus, nodesOf, pool, useBarns } from './edit.fixture.ts';

describeUnless(whyNoChromium(), "the console's editor, after a conflict", () => {
  const { edit } = useBarns();

  test('a value that is typed is stored, even the one that was there at first', async () => {
    const { page, patch, save } = await edit({ port: 1, pools: [pool('hot')] });
    await nodesOf(page, 1).fill('5');
    await patch({ spec: { port: 2, pools: [pool('warm'), pool('hot', 1)] } });
    await page.press('Save');
    await page.named('radio', 'Theirs: 1').check();
    expect([await page.field('Port').inputValue(), await nodesOf(page, 2).inputValue()]).toEqual(['2', '1']);
    await nodesOf(page, 2).fill('3');
    await page.field('Port').fill('1');
    await page.shows('No conflict is left');
    expect(await save()).toEqual({ port: 1, pools: [pool('warm'), pool('hot', 3)] });
  });

  test('a pasted manifest is not overruled by a change that came after the editor opened', async () => {
    const { page, patch, ref, save } = await edit({ port: 1, pools: [pool('cold', 2)] });
    await patch({ spec: { pools: [pool('cold', 9)] } });
    const spec = { port: 2, pools: [pool('cold', 2)] };
    const manifest = { apiVersion: Barn.apiVersion, kind: 'Barn', metadata: { name: ref.name }, spec };
    await page.field('YAML').fill(JSON.stringify(manifest));
    await page.press('Save');
    await page.named('radio', 'Yours: 2', conflictIn(page, 'spec.pools[component=cold].nodes')).check();
    expect(await save()).toEqual(spec);
  });

  test('a rename and a scale are one conflict, and one pool is stored', async () => {
    const { page, patch, save } = await edit({ pools: [pool('hot'), pool('cold', 2)] });
    const name = page.field('Component', page.named('group', 'Pools 2'));
    await name.fill('frozen');
    const { spec } = await patch({ spec: { pools: [pool('hot'), pool('cold', 6)] } });
    await page.press('Save');
    await hasFocus(page.named('radio', /^Yours: component: frozen/));
    await page.keyboard.press('ArrowDown');
    await hasFocus(page.named('radio', /^Theirs: component: cold/));
    expect(await name.inputValue()).toBe('cold');
    await page.isAccessible();
    expect(await save()).toEqual(spec);
  });

  test('edits from an earlier visit are shown on the object as it is now', async () => {
    const { page, patch, save } = await edit({ port: 1, count: 2 });
    await page.field('Port').fill('2');
    await page.follow('Installed');
    await page.named('heading', 'Installed operators').waitFor();
    await patch({ spec: { count: 8 } });
    await page.goBack();
    expect(await page.field('Count').inputValue()).toBe('8');
    expect(await save()).toEqual({ port: 2, count: 8 });
  });
});

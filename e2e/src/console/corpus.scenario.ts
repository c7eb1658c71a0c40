// The console on packages that others wrote.
import { describeUnless, whyNoCorpus } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { renderCorpus, useOlm } from './site.fixture.ts';

describeUnless(whyNoChromium() ?? whyNoCorpus(), 'the console with a community catalog', () => {
  const { offer, startConsole } = useOlm();
  const open = useBrowser({ timeout: 90_000 });
  let address;

  beforeAll(async () => {
    await offer('community', await renderCorpus('community/kubernetes'));
    address = await startConsole();
  });

  test('knows the rights of each package that can be installed', async () => {
    const { origin, hash } = new URL(address);
    const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
    const get = async (path) => (await fetch(`${origin}/api/packages${path}`, { headers })).json();
    const bundles = [];
    for (const { name } of (await get('')).cards) {
      const { bundles: own } = await get(`/${name}/preview?namespace=trial`);
      bundles.push(...(own.length > 0 ? own : (await get(`/${name}/preview?namespace=trial&targets=trial`)).bundles));
    }
    expect(bundles.flatMap(({ unreadable }) => unreadable ?? [])).toEqual([]);
    expect(bundles.filter(({ rights }) => rights.length > 1).length).toBeGreaterThan(20);
  });

  test('the catalog, a package and its preview are accessible', async () => {
    const page = await open(address);
    await page.locator('.card img').first().waitFor();
    await page.isAccessible();
    await page.goto('/packages/etcd');
    await page.named('region', 'About').waitFor();
    await page.isAccessible();
    await page.press('Install');
    await page.shows('Rights that');
    await page.isAccessible();
  });
});

import { join } from 'node:path';
import { findProgram } from '@ballast/cluster';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const program = () => ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);
export const whyNoChromium = () => (program() ? undefined : 'Chromium is not on PATH');

/** Gives `open`. A test fails if its page throws, breaks the security policy, or asks another host for anything. */
export function useBrowser({ timeout = 20_000 } = {}) {
  let browser;
  beforeAll(async () => {
    // No name resolves, so nothing leaves this machine even if the page is at fault.
    const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    browser = await chromium.launch({ executablePath: program(), args });
  });
  afterAll(() => browser?.close());

  return async function open(address, path = '/', options = {}) {
    const { origin, hash } = new URL(address);
    const viewport = { width: 1280, height: 800 };
    const page = await browser.newPage({ baseURL: origin, viewport, reducedMotion: 'reduce', ...options });
    const faults = [];
    page.setDefaultTimeout(timeout);
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('dialog', (dialog) => faults.push(`a script ran: ${dialog.message()}`));
    page.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') console.log(await page.locator('body').ariaSnapshot());
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(path + hash);
    return withShortcuts(page);
  };
}

function withShortcuts(page) {
  const named = (role, name, within = page) => within.getByRole(role, { name, exact: typeof name === 'string' });
  return Object.assign(page, {
    named,
    press: (name, within) => named('button', name, within).click(),
    follow: (name) => named('link', name).first().click(),
    /** The asterisk of a required field is part of its label. */
    field: (label, within = page) =>
      within.getByLabel(new RegExp(`^${label}( \\*)?$`)).and(page.locator('input, select, textarea')),
    shows: (text, within = page) => within.getByText(text).first().waitFor(),
    tabTo: (target) => tabTo(page, target),
    /** Reaches a control with Tab alone, and presses Enter. */
    async activate(target) {
      await tabTo(page, target);
      await page.keyboard.press('Enter');
    },
    isAccessible: () => checkAccessibility(page),
    /** Saves a screenshot if BALLAST_SCREENSHOTS names a folder. */
    async picture(name, fullPage = false) {
      const folder = process.env.BALLAST_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled', fullPage });
    },
  });
}

async function tabTo(page, target) {
  await target.and(page.locator(':not(:disabled, [aria-disabled=true])')).waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
    if (presses === 80) throw new Error(`Tab does not reach ${target}`);
    await page.keyboard.press('Tab');
  }
}

/** Runs all of axe's default rules on the page as it is, in each colour scheme. */
async function checkAccessibility(page) {
  await page.evaluate(axe.source);
  const useScheme = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
    // A colour that is still fading in has too little contrast.
    await page.evaluate(() => {
      const finite = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
      return Promise.allSettled(finite.map(({ finished }) => finished)).then(() => {});
    });
  };
  const own = await page.locator('html').getAttribute('data-mantine-color-scheme');
  const faults = [];
  for (const scheme of [own === 'dark' ? 'light' : 'dark', own]) {
    await useScheme(scheme);
    const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
    for (const { id, nodes } of violations)
      faults.push(...nodes.map(({ html, failureSummary }) => `${scheme}, ${id}: ${html} ${failureSummary}`));
  }
  expect.soft(faults, faults.join('\n')).toEqual([]);
}

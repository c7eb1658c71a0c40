import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../machine.fixture.ts';
import { PAGES } from './pages.fixture.ts';

const textOf = (path) => readFileSync(join(ROOT, path), 'utf8');

const anchorsIn = (page) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const links = PAGES.flatMap((page) =>
  [
    ...textOf(page)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/(?:\]\(|<img src=")(?!https:)([^)#"]*)#?([^)"]*)/g),
  ].map(([, path, anchor]) => ({ page, target: path ? join(dirname(page), path) : page, anchor })),
);

test('every link in the docs leads somewhere', () => {
  const leads = ({ target, anchor }) =>
    existsSync(join(ROOT, target)) && (!anchor || anchorsIn(target).includes(anchor));
  expect(links.length).toBeGreaterThan(PAGES.length);
  expect(links.filter((link) => !leads(link))).toEqual([]);
});

test('every page can be reached from the README', () => {
  const reached = new Set(['README.md']);
  for (const from of reached) for (const { page, target } of links) if (page === from) reached.add(target);
  expect(PAGES.filter((page) => !reached.has(page) && !reached.has(dirname(page)))).toEqual([]);
});

test('every page with commands is named by a test that follows it', () => {
  const sources = globSync('{apps/*,e2e}/src/**/*.{test,scenario,fixture}.ts', { cwd: ROOT }).map(textOf).join();
  // The README's two commands are the tests themselves, and start.test.ts.
  const withCommands = PAGES.filter(
    (page) => page !== 'README.md' && /^\s*```(sh|bash|shell|console)$/m.test(textOf(page)),
  );
  expect(withCommands).toContain('docs/olm/README.md');
  expect(withCommands.filter((page) => !sources.includes(`'${relative('docs', page)}'`))).toEqual([]);
});

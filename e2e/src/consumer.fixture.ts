import { join } from 'node:path';
import { globSync } from 'node:fs';
import { expect } from 'vitest';
import { scratchFolder } from './machine.fixture.ts';
import { inFolder, readJson, writeInto } from './project.fixture.ts';

export const INSTALL = ['npm', 'install', '--prefer-offline'];

const TYPED = `import { defineController, defineResource, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';

const Widget = defineResource({ group: 'example.com', version: 'v1', kind: 'Widget', spec: z.object({ size: z.int() }) });
export const widgets = defineController({
  for: Widget,
  async reconcile({ spec }, { apply }) {
    // @ts-expect-error A type that had decayed to any would allow this.
    await apply(ConfigMap, { metadata: { name: 'a' }, data: { size: spec.size } });
  },
});
`;

/** Imports every export of the installed packages, in Node and in the type checker. */
export async function expectUsable(project) {
  const specifiers = globSync(join(project, 'node_modules/@ballast/*')).flatMap((folder) => {
    const { name, exports } = readJson(folder, 'package.json');
    const modules = Object.keys(exports).filter((subpath) => !subpath.endsWith('.json'));
    return modules.map((subpath) => name + subpath.slice(1));
  });
  expect(specifiers).toContain('@ballast/framework/kinds');
  const imports = specifiers.map((specifier, index) => `export * as module${index} from '${specifier}';\n`);
  writeInto(project, 'all.ts', imports.join('') + TYPED);
  await inFolder(project, [process.execPath, 'all.ts']).succeeds();

  const compilerOptions = { module: 'nodenext', target: 'esnext', types: ['node'], strict: true, noEmit: true };
  writeInto(project, 'tsconfig.json', JSON.stringify({ compilerOptions, files: ['all.ts'] }));
  const tsc = inFolder(project, [process.execPath, 'node_modules/typescript/bin/tsc']);
  await tsc.exit;
  // Declarations are checked too, which finds an undeclared dependency. Other people's faults are not ours to fix.
  const isOthers = (line) => /^\S*node_modules\/(?!@ballast\/)/.test(line.replace(/^\S*\/(?=node_modules\/)/, ''));
  const errors = tsc
    .output()
    .split('\n')
    .filter((line) => /^\S/.test(line));
  expect(errors.filter((line) => !isOthers(line))).toEqual([]);
}

export function emptyProject() {
  const folder = scratchFolder();
  writeInto(folder, 'package.json', '{ "private": true, "type": "module" }');
  return folder;
}

/** Installs, tests, checks and bundles what `ballast new` has written. */
export async function expectWorkingOperator(project, env) {
  await inFolder(project, INSTALL, env).succeeds();
  const locked = Object.entries(readJson(project, 'package-lock.json').packages);
  const sources = locked.filter(([path]) => /@ballast\/[^/]+$/.test(path)).map(([, { resolved }]) => resolved);
  expect(sources).toEqual(Array(6).fill(expect.stringMatching(/^file:vendor\//)));
  expect(await inFolder(project, ['npm', 'test'], env).succeeds()).toContain('2 passed');
  for (const script of ['check', 'bundle']) await inFolder(project, ['npm', 'run', script], env).succeeds();
}

/** The environment of a user who has only `home`: no cache, no Node 24, and nothing that npm or nx set for this test. */
export function newcomerEnv(home) {
  const ours = /^(npm_|NX_|BALLAST_|XDG_|VITEST|GO|MAMBA_|CONDA_|NODE_COMPILE_CACHE$|KUBEBUILDER_ASSETS$)/;
  const inherited = Object.keys(process.env).filter((name) => ours.test(name));
  const PATH = '/usr/local/bin:/usr/bin:/bin';
  return { ...Object.fromEntries(inherited.map((name) => [name, undefined])), HOME: home, PATH };
}

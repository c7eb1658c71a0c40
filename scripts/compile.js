// Compiles packages for use outside the workspace: Node runs no TypeScript from node_modules.
import { cpSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { fail } from './machine.js';
import { root } from './workspace.js';

const PACKAGES = join(root, 'packages');
const TESTS = /\.(test|fixture|scenario)\.ts$/;

// npm never installs an optional peer by itself. Our own packages must not come from a registry, where anyone may
// hold their names; and only k3s needs testcontainers, which is half of all the dependencies.
const isOptionalPeer = (name) => /^(@ballast\/|@testcontainers\/|testcontainers$)/.test(name);

const LAUNCHER = `#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import { runOnNode24 } from './run-on-node.js';

await runOnNode24(fileURLToPath(new URL('../main.js', import.meta.url)));
`;

const sourceManifest = (name) => JSON.parse(readFileSync(join(PACKAGES, name, 'package.json'), 'utf8'));

/** The folders in packages/ that others may install. */
export const publicPackages = () =>
  globSync('*/package.json', { cwd: PACKAGES })
    .map(dirname)
    .filter((name) => !sourceManifest(name).private);

/** The text of a package's package.json, as its tarball has it. */
export function packedManifest(name) {
  const { exports, dependencies = {}, devDependencies, scripts, nx, generators, ...rest } = sourceManifest(name);
  const compiled = ([subpath, source]) => {
    // nx finds the devkit's generator through this one.
    if (subpath === './package.json') return [subpath, source];
    const stem = /^\.\/src\/(.+)\.ts$/.exec(source)?.[1];
    if (!stem) fail(`packages/${name}/package.json: the export "${subpath}" must be a .ts file in ./src/.`);
    return [subpath, { types: `./dist/${stem}.d.ts`, default: `./dist/${stem}.js` }];
  };
  const peers = Object.entries(dependencies).filter(([dependency]) => isOptionalPeer(dependency));
  const manifest = {
    ...rest,
    engines: { node: '>=24' },
    files: ['dist'],
    bin: name === 'devkit' ? { ballast: 'dist/bin/ballast.js' } : undefined,
    exports: Object.fromEntries(Object.entries(exports).map(compiled)),
    dependencies: Object.fromEntries(Object.entries(dependencies).filter(([one]) => !isOptionalPeer(one))),
    peerDependencies: { ...rest.peerDependencies, ...Object.fromEntries(peers) },
    peerDependenciesMeta: {
      ...rest.peerDependenciesMeta,
      ...Object.fromEntries(peers.map(([peer]) => [peer, { optional: true }])),
    },
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

/** Writes each named package's JavaScript and types into the folder `distOf(name)`. */
export function compile(names, distOf) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.base.json'), ts.sys.readFile);
  const options = {
    ...ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options,
    typeRoots: [join(root, 'node_modules', '@types')],
    noEmit: false,
    // `npm run check` checks the types.
    noCheck: true,
    declaration: true,
    rewriteRelativeImportExtensions: true,
  };
  const sources = names
    .flatMap((name) => globSync(join(name, 'src/**/*.ts'), { cwd: PACKAGES }))
    .filter((file) => !TESTS.test(file))
    .map((file) => join(PACKAGES, file));
  // One program for all, since most of the time goes into reading their shared dependencies' types.
  const program = ts.createProgram(sources, options);
  const write = (file, text) => {
    const [name, , ...path] = relative(PACKAGES, file).split('/');
    const target = join(distOf(name), ...path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, text);
  };
  const problems = sources
    .map((file) => program.getSourceFile(file))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.emit(file, write).diagnostics]);
  if (problems.length > 0) throw new Error(ts.formatDiagnostics(problems, ts.createCompilerHost(options)));

  for (const name of names) cpSync(join(root, 'LICENSE'), join(distOf(name), 'LICENSE'));
  if (names.includes('devkit')) addLauncher(join(distOf('devkit'), 'bin'));
}

function addLauncher(folder) {
  for (const file of ['conda.js', 'machine.js', 'node.js', 'run-on-node.js'])
    cpSync(join(root, 'scripts', file), join(folder, file));
  writeFileSync(join(folder, 'ballast.js'), LAUNCHER, { mode: 0o755 });
}

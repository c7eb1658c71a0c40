import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { parse, resolve } from 'node:path';
import type { BuildOptions } from 'esbuild';

const OPTIONS = {
  bundle: true,
  platform: 'node',
  target: 'node24',
  format: 'esm',
  // Identifiers stay, so that stack traces can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // esbuild cannot be bundled. The rest are optional native accelerators, which their packages do without.
  external: ['esbuild', '*.node', 'cpu-features', 'bufferutil', 'utf-8-validate'],
  define: { BALLAST_BUNDLE: 'true' },
  banner: {
    js: [
      '#!/usr/bin/env node',
      "import { createRequire as createBundleRequire } from 'node:module';",
      'const require = createBundleRequire(import.meta.url), __dirname = import.meta.dirname;',
    ].join('\n'),
  },
} satisfies BuildOptions;

/** Writes a program and all that it imports as one executable file. It needs esbuild, and imports no other package of ours. */
export async function bundleProgram(entry: string, outfile: string): Promise<void> {
  const { build } = await import('esbuild').catch((cause: unknown) => {
    throw new Error("esbuild is not installed beside this command. Use `npm run build` in the operator's folder.", {
      cause,
    });
  });
  const options = { ...OPTIONS, absWorkingDir: process.cwd() };
  // The first pass only learns which modules are used, since their workers must come too.
  const { metafile } = await build({
    ...options,
    entryPoints: [entry],
    write: false,
    metafile: true,
    logLevel: 'error',
  });
  const { entryPoint = entry, inputs = {} } = Object.values(metafile.outputs)[0] ?? {};
  const stdin = { contents: entryModule(entryPoint, Object.keys(inputs)), resolveDir: process.cwd() };
  await build({ ...options, stdin, outfile, logLevel: 'warning' });
  await writeFile(outfile, withAsciiLicences(await readFile(outfile, 'utf8')));
}

/**
 * Node keeps a program's source in memory, at two bytes a character unless all of it is ASCII. esbuild escapes the code's
 * other characters, but not those of the licences that it puts at the end.
 */
function withAsciiLicences(program: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return program.replace(/^\/\*! Bundled license information:\n[^]*/m, (text) =>
    text.replace(/[\x80-\uffff]/g, escape),
  );
}

/**
 * A bundle's first module: it runs the main program, or else the worker that the framework's `workerEntry` names.
 * Each is imported only once chosen, so a worker runs none of the main program.
 */
function entryModule(main: string, modules: readonly string[]): string {
  const run = (file: string): string => `await import(${JSON.stringify(resolve(file))});`;
  const workers = modules.flatMap((module) => {
    const { dir, name, ext } = parse(module);
    const file = resolve(dir, `${name}.worker-entry${ext}`);
    return existsSync(file) ? [`if (worker === ${JSON.stringify(name)}) ${run(file)}`] : [];
  });
  return [
    `const worker = /^--ballast-worker=(.*)/.exec(process.argv[2] ?? '')?.[1]; if (worker === undefined) ${run(main)}`,
    ...workers,
    "throw new Error('This program has no worker named ' + worker);",
  ].join('\nelse ');
}

import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Defined in the bundles that `ballast build` writes, and nowhere else. */
declare const BALLAST_BUNDLE: true | undefined;

/**
 * What a thread or a child process must run to be the worker `NAME.worker-entry.ts`, which lies beside `NAME.ts`.
 * That module calls this with its own `import.meta.url`. In a bundle the file is the bundle, and `argv` makes it run
 * the worker in place of the main program.
 */
export function workerEntry(name: string, moduleUrl: string): { file: string; argv: string[] } {
  const module = fileURLToPath(moduleUrl);
  if (typeof BALLAST_BUNDLE !== 'undefined') return { file: module, argv: [`--ballast-worker=${name}`] };
  return { file: fileURLToPath(new URL(`${name}.worker-entry${extname(module)}`, moduleUrl)), argv: [] };
}

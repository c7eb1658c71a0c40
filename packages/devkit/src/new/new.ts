import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { codeOf, Command } from '@ballast/framework';
import { writeFiles } from '../packaging/deploy-folder.ts';
import { checkName, standaloneFiles } from './template.ts';

/** What a new operator uses, and all of ours that those use in turn. */
export const VENDORED = ['cluster', 'devkit', 'framework', 'oci', 'olm-api', 'testkit'];

/** `ballast new`, which vendors the packages at `version`. */
export function newCommand(version: string): Command {
  return new Command('new')
    .description('start an operator: a resource, a controller, a test, and scripts to run and ship it')
    .argument('<name>', "the operator's name and its folder, or a path that ends in the name")
    .option('--tarballs <folder>', 'where the @ballast tarballs are; default: those that came with this command')
    .action(async (path: string, { tarballs = join(import.meta.dirname, 'packages') }: { tarballs?: string }) => {
      await createOperator(path, { tarballs, version });
      console.log(`Created ${resolve(path)}. In that folder:\n\n  npm install\n  npm test\n  npm run dev`);
    });
}

/** Writes a new operator into the folder `path`, which gives it its name. A refusal writes nothing. */
export async function createOperator(
  path: string,
  { tarballs, version }: { tarballs: string; version: string },
): Promise<void> {
  const folder = resolve(path);
  const name = path === '' ? '' : basename(folder);
  checkName(name);
  await checkEmpty(folder);
  const fileOf = (one: string): string => `ballast-${one}-${version}.tgz`;
  const found = await readdir(tarballs).catch((): string[] => []);
  const missing = VENDORED.map(fileOf).filter((file) => !found.includes(file));
  if (missing.length > 0) {
    throw new Error(
      `${tarballs} lacks ${missing.join(', ')}. Name a folder that has them with --tarballs; ` +
        'in a clone of Ballast, `npm run build` writes them to dist/packages.',
    );
  }

  await mkdir(join(folder, 'vendor'), { recursive: true });
  for (const file of VENDORED.map(fileOf)) await copyFile(join(tarballs, file), join(folder, 'vendor', file));
  const vendored = Object.fromEntries(VENDORED.map((one) => [`@ballast/${one}`, `vendor/${fileOf(one)}`]));
  await writeFiles(folder, standaloneFiles(name, vendored));
}

async function checkEmpty(folder: string): Promise<void> {
  const entries = await readdir(folder).catch((cause: unknown) => {
    if (codeOf(cause) === 'ENOENT') return [];
    if (codeOf(cause) === 'ENOTDIR') throw new Error(`A file is in the way of ${folder}. Choose another name.`);
    throw cause;
  });
  // A repository that was just made or cloned for the operator counts as empty.
  const other = entries.find((entry) => entry !== '.git');
  if (other) throw new Error(`${folder} is not empty: it holds ${other}. Choose another name, or empty the folder.`);
}

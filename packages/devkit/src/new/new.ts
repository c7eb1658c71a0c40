import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { codeOf, Command } from '@ballast/framework';
import { writeFiles } from '../packaging/deploy-folder.ts';
import { addPart, type Part, type PartOptions, PARTS } from './parts/add.ts';
import { checkName, standaloneFiles } from './template.ts';

/** What a new operator uses, and all of ours that those use in turn. */
export const VENDORED = ['cluster', 'devkit', 'framework', 'oci', 'olm-api', 'testkit'];

interface NewOptions extends PartOptions {
  tarballs?: string;
}

/** The flags that each form of the command takes. */
const FLAGS: Record<Part | 'operator', string[]> = {
  operator: ['--tarballs'],
  resource: ['--group', '--api-version', '--cluster-scoped'],
  controller: [],
  webhook: ['--mutating'],
};

/** `ballast new`, which vendors the packages at `version`. */
export function newCommand(version: string): Command {
  const command = new Command('new')
    .usage('NAME | resource KIND | controller KIND | webhook KIND')
    .description('start an operator, or add a resource, a controller or a webhook to the one in this folder')
    .argument('<name>', `the operator's name and its folder, or a path that ends in the name; or ${PARTS.join(', ')}`)
    .argument('[kind]', 'a new kind for a resource; else one that src exports, or a built-in one')
    .option('--tarballs <folder>', 'where the @ballast tarballs are; default: those that came with this command')
    .option('--group <group>', "a resource's API group; default: that of the operator's other resources")
    .option('--api-version <version>', "a resource's version; default: v1")
    .option('--cluster-scoped', 'a resource whose objects have no namespace')
    .option('--mutating', 'a webhook that changes objects; default: one that validates them');
  return command.action(async (name: string, kind: string | undefined, options: NewOptions) => {
    const part = partOf(name, kind);
    const form = part ?? 'operator';
    const given = command.options.filter((option) => option.attributeName() in options);
    const stray = given.find(({ long = '' }) => !FLAGS[form].includes(long));
    if (stray) throw new Error(`${stray.long} does not apply to a new ${form}. Leave it out.`);
    if (part && kind !== undefined)
      return console.log(`Wrote ${addPart(process.cwd(), part, kind, options).join(', ')}`);
    await createOperator(name, { tarballs: options.tarballs ?? join(import.meta.dirname, 'packages'), version });
    console.log(`Created ${resolve(name)}. In that folder:\n\n  npm install\n  npm test\n  npm run dev`);
  });
}

function partOf(name: string, kind: string | undefined): Part | undefined {
  const part = PARTS.find((one) => one === name);
  if (kind !== undefined && !part)
    throw new Error(`Cannot add a ${JSON.stringify(name)}. Add one of: ${PARTS.join(', ')}.`);
  // Elsewhere, these words name a new operator as any other does.
  if (kind === undefined && part && existsSync('src/main.ts')) throw new Error(`Name a kind: ballast new ${part} KIND`);
  return kind === undefined ? undefined : part;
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

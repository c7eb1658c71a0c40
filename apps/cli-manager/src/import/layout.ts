// Where krew would put an archive's files. It works on names alone, so no path of an archive or a manifest reaches the disk.
import { posix } from 'node:path';
import { abridge } from '@ballast/framework';
import { matchesGlob } from './glob.ts';
import { type Move, type Recipe, withSlashes } from './manifest.ts';

export const MAX_ENTRIES = 100_000;
const MAX_FILES = 1000;

/** A file or a folder of an archive. */
export interface Entry<File> {
  name: string;
  /** Absent for a folder. */
  file?: File;
}

/** Files with the same digest have the same content. */
interface Content {
  digest: string;
}

type Folder<File> = Map<string, Folder<File> | File>;

/** The files of the plugin's folder after an install, by path, sorted. */
export function installedFiles<File extends Content>(
  entries: readonly Entry<File>[],
  { moves, platform }: Pick<Recipe, 'moves' | 'platform'>,
): Map<string, File> {
  const [unpacked, installed] = [treeOf(entries, platform), new Map<string, Folder<File> | File>()];
  for (const [index, move] of moves.entries()) {
    for (const { from, to } of pathsOf(unpacked, move, `files[${index}]`)) {
      const [node, parent] = [nodeAt(unpacked, from), nodeAt(unpacked, from.slice(0, -1))];
      // krew moves, so a later item no longer finds what an earlier one took.
      const moved = from.length === 0 ? new Map(unpacked) : node;
      if (from.length === 0) unpacked.clear();
      else if (parent instanceof Map) parent.delete(from.at(-1) ?? '');
      if (moved) folderAt(installed, to.slice(0, -1)).set(to.at(-1) ?? '', moved);
    }
  }
  const files = [...filesIn(installed, '')].sort(([a], [b]) => (a < b ? -1 : 1));
  if (files.length > MAX_FILES) {
    throw new Error(
      `it installs ${files.length} files, and the limit is ${MAX_FILES}. List those that it needs in files.`,
    );
  }
  return new Map(files);
}

function treeOf<File extends Content>(entries: readonly Entry<File>[], platform: string): Folder<File> {
  const root: Folder<File> = new Map();
  let count = entries.length;
  const onNew = (): void => {
    // Each folder may be counted once as an entry, and once here.
    if (++count > 2 * MAX_ENTRIES)
      throw new Error(`the archive has more than ${MAX_ENTRIES} folders. Use a smaller one.`);
  };
  for (const { name, file } of entries) {
    const path = partsOf(withSlashes(name, platform));
    const folder = folderAt(root, file ? path.slice(0, -1) : path, onNew);
    if (!file) continue;
    const earlier = folder.get(path.at(-1) ?? '');
    if (path.length === 0 || earlier instanceof Map || (earlier && earlier.digest !== file.digest)) {
      throw new Error(
        `the archive has ${JSON.stringify(name)} twice, with different contents. Pack it again with one.`,
      );
    }
    folder.set(path.at(-1) ?? '', file);
  }
  return root;
}

/** A `from` that exists is renamed to `to`. Any other is a pattern, whose matches go into the folder `to`. */
function pathsOf<File>(root: Folder<File>, move: Move, field: string): { from: string[]; to: string[] }[] {
  const [from, to] = [partsOf(move.from), partsOf(move.to)];
  if (from[0] === '..' || to[0] === '..') {
    throw new Error(`${field} leads out of the plugin's folder. Write its from and to with no "..".`);
  }
  if (nodeAt(root, from)) {
    if (from.length + to.length === 0)
      throw new Error(`${field}.from is the whole archive. Write "*" for all its files.`);
    return [{ from, to: to.length > 0 ? to : from.slice(-1) }];
  }
  const matches = from.reduce<string[][]>(
    (paths, pattern) =>
      paths.flatMap((path) =>
        namesIn(nodeAt(root, path))
          .filter((name) => matchesGlob(pattern, name))
          .map((name) => [...path, name]),
      ),
    [[]],
  );
  if (matches.length === 0) {
    const left = listOf(namesIn(root));
    throw new Error(
      `${field}.from ${JSON.stringify(move.from)} matches nothing. Correct it; the archive has left: ${left}`,
    );
  }
  return matches.map((path) => ({ from: path, to: [...to, ...path.slice(-1)] }));
}

/** The first few names, for a message. */
export function listOf(names: readonly string[]): string {
  const quoted = names.map((name) => JSON.stringify(name));
  return abridge(quoted, 10).join(', ') || 'nothing';
}

function partsOf(path: string): string[] {
  return posix
    .join('.', path)
    .split('/')
    .filter((part) => part !== '' && part !== '.');
}

function namesIn<File>(node: Folder<File> | File | undefined): string[] {
  return node instanceof Map ? [...node.keys()].sort() : [];
}

function nodeAt<File>(root: Folder<File>, path: readonly string[]): Folder<File> | File | undefined {
  let node: Folder<File> | File | undefined = root;
  for (const name of path) node = node instanceof Map ? node.get(name) : undefined;
  return node;
}

/** Makes the folders that are missing. */
function folderAt<File>(root: Folder<File>, path: readonly string[], onNew?: () => void): Folder<File> {
  let folder = root;
  for (const [index, name] of path.entries()) {
    if (!folder.has(name)) onNew?.();
    const next: Folder<File> | File = folder.get(name) ?? new Map<string, File>();
    if (!(next instanceof Map)) {
      throw new Error(`${JSON.stringify(path.slice(0, index + 1).join('/'))} is both a file and a folder. Rename one.`);
    }
    folder.set(name, next);
    folder = next;
  }
  return folder;
}

function* filesIn<File>(folder: Folder<File>, prefix: string): Generator<[string, File]> {
  for (const [name, node] of folder) {
    if (node instanceof Map) yield* filesIn(node, `${prefix}${name}/`);
    else yield [prefix + name, node];
  }
}

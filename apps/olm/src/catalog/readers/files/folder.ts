// One interface for files on disk and files in an image.
import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import type { ImageFiles } from '@ballast/oci';
import { compareText } from '../../../model/text.ts';

export interface SourceFile {
  name: string;
  /** For messages. */
  path: string;
  /** Each chunk is valid only until the next is asked for. */
  open(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** Sorted by name. */
export interface Listing {
  files: SourceFile[];
  folders: Folder[];
}

export interface Folder {
  name: string;
  path: string;
  list(): Listing;
}

const CHUNK_BYTES = 64 * 1024;

/** A folder, or one file as if it were alone in a folder. It reads synchronously, since only the CLI uses it. */
export function diskFolder(path: string): Folder {
  if (statSync(path).isDirectory()) return folderAt(path, []);
  return { name: '', path: dirname(path), list: () => ({ files: [fileAt(path)], folders: [] }) };
}

function folderAt(path: string, ancestors: readonly string[]): Folder {
  function list(): Listing {
    const listing: Listing = { files: [], folders: [] };
    const real = realpathSync.native(path);
    // A symlink to an enclosing folder would make the walk endless.
    if (ancestors.includes(real)) return listing;
    for (const entry of readdirSync(path, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
      const child = join(path, entry.name);
      const target = entry.isSymbolicLink() ? existsSync(child) && statSync(child) : entry;
      if (target && target.isDirectory()) listing.folders.push(folderAt(child, [...ancestors, real]));
      // A dangling symlink counts as a file, so that it is reported.
      else if (!target || target.isFile()) listing.files.push(fileAt(child));
      // Reading a pipe or a device may never end.
      else listing.files.push({ name: entry.name, path: child, open: refuseToOpen });
    }
    return listing;
  }
  return { name: basename(path), path, list };
}

function refuseToOpen(): never {
  throw new Error('it is not a regular file, and is not read. Put the content itself there, or remove it');
}

function fileAt(path: string): SourceFile {
  function* chunks(): Generator<Buffer> {
    const descriptor = openSync(path, 'r');
    try {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk))
        yield chunk.subarray(0, size);
    } finally {
      closeSync(descriptor);
    }
  }
  return { name: basename(path), path, open: chunks };
}

/** A folder of an image. `paths` are those of all the files beneath it. */
export function imageFolder(image: ImageFiles, folder: string, paths = image.list(folder, { all: true })): Folder {
  const path = posix.join('/', folder);
  function list(): Listing {
    const listing: Listing = { files: [], folders: [] };
    for (const [name, members] of Map.groupBy(paths, (file) => posix.relative(path, file).split('/', 1).join())) {
      const child = posix.join(path, name);
      if (members[0] !== child) listing.folders.push(imageFolder(image, child, members));
      else listing.files.push({ name, path: child, open: () => image.file(child)?.open() ?? refuseToOpen() });
    }
    return listing;
  }
  return { name: posix.basename(path), path, list };
}

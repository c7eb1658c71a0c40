import { readdirSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';

const isIgnored = (name: string): boolean => /^(\..*|node_modules|dist|deploy|bundle|release|vendor)$/.test(name);
const isSource = (name: string): boolean => /\.([cm]?[jt]s|json|ya?ml)$/.test(name) && !/\.(test|fixture)\./.test(name);
const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/**
 * A signal that aborts when a source file under `folder` is next saved, or when `stop` does. It watches folders, and
 * not files, since many editors save by putting a new file in the old one's place.
 */
export function nextSave(folder: string, stop: AbortSignal): AbortSignal {
  const saved = new AbortController();
  const signal = AbortSignal.any([saved.signal, stop]);
  const visit = (path: string): void => {
    const notice = (_: string, name: string | null): void => {
      if (name !== null && isIgnored(name)) return;
      // A new folder counts too, or what is then saved in it would be missed.
      if (name === null || isSource(name) || isFolder(join(path, name))) saved.abort();
    };
    watch(path, { signal }, notice).on('error', () => saved.abort());
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.isDirectory() && !isIgnored(entry.name)) visit(join(path, entry.name));
    }
  };
  visit(folder);
  return signal;
}

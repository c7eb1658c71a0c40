// Reads the bundle that `olm install` or `olm upgrade` names.
import { existsSync } from 'node:fs';
import { messageOf } from '@ballast/framework';
import { FROM_DISK, Usage } from '../catalog/content/limits.ts';
import { diskFolder } from '../catalog/readers/files/folder.ts';
import { isBundleFolder, readBundleFolder } from '../catalog/readers/formats/bundle-folder.ts';
import { namesRegistry, readAnnotatedImage } from '../catalog/readers/formats/bundle-image.ts';
import { type LoneBundle, loneBundleOf } from '../packages/lone-bundle.ts';
import { type LocationFlags, pullerFor } from './location.ts';
import { plain } from './output.ts';

/** No package's name has a slash, or starts with a dot. */
export function namesBundle(argument: string): boolean {
  return /^\.|[/\\]/.test(argument);
}

export function isBundlePath(path: string): boolean {
  return existsSync(path) && isBundleFolder(diskFolder(path).list());
}

export async function openBundle(location: string, flags: LocationFlags): Promise<LoneBundle> {
  const isFolder = isBundlePath(location);
  if (!isFolder && (existsSync(location) || !namesRegistry(location))) {
    throw new Error(
      `${location} is no folder with manifests/ and metadata/. To name an image, start with its registry, as in quay.io/team/bundle:v1.`,
    );
  }
  using usage = new Usage(FROM_DISK);
  const context = { usage, memory: usage.memory };
  try {
    const found = isFolder
      ? await readBundleFolder(diskFolder(location), context)
      : await readAnnotatedImage(await pullerFor(flags)(location), context);
    const bundle = await loneBundleOf({ ...found, file: location });
    for (const warning of bundle.warnings) console.error(`warning: ${plain(warning)}`);
    return bundle;
  } catch (cause) {
    throw new Error(`Cannot read ${location} as a bundle: ${plain(messageOf(cause))}`, { cause });
  }
}

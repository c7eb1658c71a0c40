import { posix } from 'node:path';
import { ImageFiles, type RemoteImage } from '@ballast/oci';
import { CATALOG_FOLDER_LABEL, MANIFESTS_FOLDER } from '@ballast/olm-api';
import { MAX_BUNDLE_BYTES } from '../../content/limits.ts';
import { ByteBudget } from '../../content/memory.ts';
import type { ReadContext } from '../files/documents.ts';
import { imageFolder } from '../files/folder.ts';
import { isDataName } from '../files/guess-content.ts';
import { type AnnotatedBundle, readBundleFolder } from './bundle-folder.ts';

export const BUNDLE_IMAGE_FOLDERS = [MANIFESTS_FOLDER, 'metadata'];

/** The reader also looks into the data files beside those folders, to report content that is misplaced. */
export function dataFilesBeside(files: ImageFiles): string[] {
  return files.list('/').filter((path) => posix.dirname(path) === '/' && isDataName(posix.basename(path)));
}

/** Whether a reference starts with a host. Without one, a mistyped path would be looked for on Docker Hub. */
export function namesRegistry(reference: string): boolean {
  return /^(localhost|[\w[][^/]*[.:][^/]*)\/./.test(reference);
}

/** Reads a bundle image with its metadata. It throws for any other image. */
export async function readAnnotatedImage(image: RemoteImage, context: ReadContext): Promise<AnnotatedBundle> {
  const labels = image.config.Labels ?? {};
  if (labels[CATALOG_FOLDER_LABEL]) throw new Error("it is a catalog's image. Name a bundle's");
  using space = new ByteBudget(context.usage.share.disk);
  const limits = { maxBytes: MAX_BUNDLE_BYTES, beforeWrite: space.reserve, beforeHold: context.memory.reserve };
  await using files = await ImageFiles.open(image, { ...limits, only: BUNDLE_IMAGE_FOLDERS });
  await files.include(dataFilesBeside(files));
  return await readBundleFolder(imageFolder(files, '/'), context, labels);
}

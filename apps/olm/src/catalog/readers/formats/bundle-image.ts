import { ImageFiles, type RemoteImage } from '@ballast/oci';
import { CATALOG_FOLDER_LABEL } from '@ballast/olm-api';
import { DISK_SPACE } from '../../content/memory.ts';
import type { ReadContext } from '../files/documents.ts';
import { imageFolder } from '../files/folder.ts';
import { type AnnotatedBundle, readBundleFolder } from './bundle-folder.ts';

/** For an unpacked bundle image, which may have a base image too. */
const MAX_BUNDLE_BYTES = 256 * 2 ** 20;

/** Whether a reference starts with a host. Without one, a mistyped path would be looked for on Docker Hub. */
export function namesRegistry(reference: string): boolean {
  return /^(localhost|[\w[][^/]*[.:][^/]*)\/./.test(reference);
}

/** Reads a bundle image with its metadata. It throws for any other image. */
export async function readAnnotatedImage(image: RemoteImage, context: ReadContext): Promise<AnnotatedBundle> {
  const labels = image.config.Labels ?? {};
  if (labels[CATALOG_FOLDER_LABEL]) throw new Error("it is a catalog's image. Name a bundle's");
  using space = DISK_SPACE.child();
  const limits = { maxBytes: MAX_BUNDLE_BYTES, beforeWrite: space.reserve, beforeHold: context.memory.reserve };
  await using files = await ImageFiles.open(image, limits);
  return await readBundleFolder(imageFolder(files, '/'), context, labels);
}

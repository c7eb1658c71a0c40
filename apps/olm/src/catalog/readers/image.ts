import { messageOf } from '@ballast/framework';
import { ImageFiles, type RemoteImage, UnreadableImageError } from '@ballast/oci';
import { type BundleObjects, CATALOG_FOLDER_LABEL, MANIFESTS_FOLDER } from '@ballast/olm-api';
import type { CatalogBuilder } from '../content/builder.ts';
import { CatalogLimitError } from '../content/limit-error.ts';
import { FROM_REMOTE, MAX_BUNDLE_BYTES, Usage } from '../content/limits.ts';
import { ByteBudget } from '../content/memory.ts';
import type { Share } from '../content/shares.ts';
import { imageFolder } from './files/folder.ts';
import { PACKAGE_LABEL, readBundleFolder, readManifests } from './formats/bundle-folder.ts';
import { BUNDLE_IMAGE_FOLDERS, dataFilesBeside } from './formats/bundle-image.ts';
import { BundlePackages } from './formats/bundle-packages.ts';
import { addTree } from './tree.ts';

const SQLITE_LABEL = 'operators.operatorframework.io.index.database.v1';

/** An image whose content only its own server can read. */
export class ServerOnlyImageError extends Error {}

/** A failure to fetch or store an image's files, which says nothing about the image. */
export class DownloadError extends Error {}

/** Adds a catalog image, or a bundle image as a package of one. `folder` overrides the image's label. */
export async function addImage(
  builder: CatalogBuilder,
  image: RemoteImage,
  { reference, folder }: { reference: string; folder?: string },
): Promise<void> {
  const labels = image.config.Labels ?? {};
  const root = folder ?? labels[CATALOG_FOLDER_LABEL];
  if (!root && labels[SQLITE_LABEL])
    throw new ServerOnlyImageError('it is a SQLite index, which only its own server reads');
  const runnable = (image.config.Entrypoint ?? image.config.Cmd ?? []).length > 0;
  const unlabelled = new ServerOnlyImageError(`it has no label ${CATALOG_FOLDER_LABEL}, and it is not a bundle`);
  if (!root && runnable && !labels[PACKAGE_LABEL]) throw unlabelled;

  const { disk, pace } = builder.usage.share;
  using space = new ByteBudget(disk);
  using memory = builder.usage.memory.child();
  // An image that opm has built also holds its server and a cache, which may be far larger than the catalog.
  await using files = await ImageFiles.open(image, {
    only: root ? [root] : BUNDLE_IMAGE_FOLDERS,
    maxBytes: root ? FROM_REMOTE.bytes : MAX_BUNDLE_BYTES,
    beforeWrite: space.reserve,
    beforeHold: memory.reserve,
    pace,
  }).catch(asDownloadError);
  if (root) {
    // A missing folder would read as an empty catalog, and replace the last good content.
    if (!files.isFolder(root)) throw new Error(`it has no folder ${root}. Put the catalog there, or name its folder`);
    await addTree(builder, imageFolder(files, root));
    return;
  }
  if (files.list(MANIFESTS_FOLDER).length === 0) throw new Error(unlabelled.message);
  await files.include(dataFilesBeside(files)).catch(asDownloadError);
  using bundles = new BundlePackages(builder);
  const bundle = await readBundleFolder(imageFolder(files, '/'), { usage: builder.usage, memory }, labels);
  bundles.add({ ...bundle, file: reference, image: reference }, 'replaces-mode', reference);
  bundles.finish();
}

/** The objects in a bundle image. */
export async function readBundleImage(image: RemoteImage, share: Share): Promise<BundleObjects> {
  using space = new ByteBudget(share.disk);
  using usage = new Usage({ ...FROM_REMOTE, bytes: MAX_BUNDLE_BYTES, share });
  const { memory } = usage;
  const limits = {
    maxBytes: MAX_BUNDLE_BYTES,
    beforeWrite: space.reserve,
    beforeHold: memory.reserve,
    pace: share.pace,
  };
  await using files = await ImageFiles.open(image, { ...limits, only: [MANIFESTS_FOLDER] }).catch(asDownloadError);
  return (await readManifests(imageFolder(files, MANIFESTS_FOLDER), { usage, memory })).objects;
}

function asDownloadError(cause: unknown): never {
  if (cause instanceof UnreadableImageError || cause instanceof CatalogLimitError) throw cause;
  throw new DownloadError(messageOf(cause), { cause });
}

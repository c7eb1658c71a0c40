import { ImageFiles, type RemoteImage } from '@ballast/oci';
import { type BundleObjects, CATALOG_FOLDER_LABEL, MANIFESTS_FOLDER } from '@ballast/olm-api';
import type { CatalogBuilder } from '../content/builder.ts';
import { FROM_REMOTE, Usage } from '../content/limits.ts';
import { DISK_SPACE } from '../content/memory.ts';
import { imageFolder } from './files/folder.ts';
import { PACKAGE_LABEL, readBundleFolder, readManifests } from './formats/bundle-folder.ts';
import { BundlePackages } from './formats/bundle-packages.ts';
import { addTree } from './tree.ts';

/** For an unpacked bundle image, which may have a base image too. */
const MAX_BUNDLE_BYTES = 256 * 2 ** 20;

const SQLITE_LABEL = 'operators.operatorframework.io.index.database.v1';

/** An image whose content only its own server can read. */
export class ServerOnlyImageError extends Error {}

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

  using space = DISK_SPACE.child();
  using memory = builder.usage.memory.child();
  const maxBytes = root ? FROM_REMOTE.bytes : MAX_BUNDLE_BYTES;
  await using files = await ImageFiles.open(image, {
    maxBytes,
    beforeWrite: space.reserve,
    beforeHold: memory.reserve,
  });
  if (root) {
    // A missing folder would read as an empty catalog, and replace the last good content.
    if (!files.isFolder(root)) throw new Error(`it has no folder ${root}. Put the catalog there, or name its folder`);
    await addTree(builder, imageFolder(files, root));
    return;
  }
  if (files.list(MANIFESTS_FOLDER).length === 0) throw new Error(unlabelled.message);
  using bundles = new BundlePackages(builder);
  const bundle = await readBundleFolder(imageFolder(files, '/'), { usage: builder.usage, memory }, labels);
  bundles.add({ ...bundle, file: reference, image: reference }, 'replaces-mode', reference);
  bundles.finish();
}

/** The objects in a bundle image. */
export async function readBundleImage(image: RemoteImage): Promise<BundleObjects> {
  using space = DISK_SPACE.child();
  using usage = new Usage({ ...FROM_REMOTE, bytes: MAX_BUNDLE_BYTES });
  const { memory } = usage;
  const limits = { maxBytes: MAX_BUNDLE_BYTES, beforeWrite: space.reserve, beforeHold: memory.reserve };
  await using files = await ImageFiles.open(image, limits);
  return (await readManifests(imageFolder(files, MANIFESTS_FOLDER), { usage, memory })).objects;
}

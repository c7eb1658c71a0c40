import { Readable } from 'node:stream';
import type { Layer } from './layer.ts';
import { type Descriptor, digestOf, localPlatform, MEDIA_TYPES, type Platform, type RunConfig } from './manifest.ts';
import type { RemoteImage } from './pull.ts';
import { parseReference } from './reference.ts';
import { type RegistryOptions, Repository } from './repository.ts';

/** What one platform's image is made of. */
export interface ImageRecipe {
  /** Its layers come first, and its configuration is kept where `config` is silent. */
  base?: RemoteImage;
  layers: readonly Layer[];
  config?: RunConfig;
  /** Default: the base's, or else Linux on this machine's architecture. */
  platform?: Platform;
}

/** No real time, so that the same content has the same digest. */
const CREATED = '1970-01-01T00:00:00Z';

/** Pushes an image, with no daemon, and returns its digest. Several recipes make a multi-platform index. */
export async function pushImage(
  reference: string,
  recipes: ImageRecipe | readonly ImageRecipe[],
  options: RegistryOptions = {},
): Promise<string> {
  const image = parseReference(reference);
  const repository = new Repository(image, options, 'pull,push');
  const all = [recipes].flat();
  const manifests = [];
  for (const recipe of all) manifests.push(await pushOne(repository, recipe, all.length === 1 ? image.tag : undefined));
  if (manifests.length === 1 && manifests[0]) return manifests[0].digest;
  const index = { schemaVersion: 2, mediaType: MEDIA_TYPES.index, manifests };
  return (await repository.putManifest(index, image.tag)).digest;
}

async function pushOne(
  repository: Repository,
  { base, layers: own, config, platform = base?.platform ?? localPlatform() }: ImageRecipe,
  tag: string | undefined,
): Promise<Descriptor & { platform: Platform }> {
  const layers = [...(base ? layersOf(base) : []), ...own];
  const rootfs = { type: 'layers', diff_ids: layers.map(({ diffId }) => diffId) };
  // The specification makes it optional, but Quay has refused an image without an entry for each layer.
  const history = layers.map((layer) => ({
    created: CREATED,
    created_by: own.includes(layer) ? 'ballast' : 'base image',
  }));
  const described = { created: CREATED, ...platform, config: { ...base?.config, ...config }, rootfs, history };
  const bytes = Buffer.from(JSON.stringify(described));
  const configBlob = { mediaType: MEDIA_TYPES.config, digest: digestOf(bytes), size: bytes.length };
  for (const layer of layers)
    await repository.putBlob(layer, () => layer.open(), own.includes(layer) ? undefined : base?.repository);
  await repository.putBlob(configBlob, () => Readable.from([bytes]));
  const manifest = {
    schemaVersion: 2,
    mediaType: MEDIA_TYPES.manifest,
    config: configBlob,
    layers: layers.map(({ mediaType, digest, size }) => ({ mediaType, digest, size })),
  };
  return { ...(await repository.putManifest(manifest, tag)), platform };
}

function layersOf({ repository, layers, diffIds }: RemoteImage): Layer[] {
  return layers.map((layer, index) => ({
    ...layer,
    // Docker's layers are the same bytes under another name, and an OCI manifest must use the OCI one.
    mediaType: layer.mediaType.replace('docker.image.rootfs.diff.tar.gzip', 'oci.image.layer.v1.tar+gzip'),
    diffId: diffIds[index] ?? layer.digest,
    open: () => Readable.from(repository.getBlob(layer), { objectMode: false }),
  }));
}

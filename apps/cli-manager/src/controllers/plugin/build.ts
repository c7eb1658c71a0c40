import { jsonEqual, jsonHash, KeyedLimiter, messageOf } from '@ballast/framework';
import { type ImageFile, ImageFiles, parseReference, type RemoteImage, type TarEntry } from '@ballast/oci';
import type { PluginPlatform, PluginSpec, Publication, PublishedArchive } from '../../api/plugin.ts';
import { type PullContext, pullPlatformImage } from './pull.ts';
import type { Archives } from '../../store/archives.ts';
import { BuildError, isFaultOfImage } from '../../decisions/plugin/build-error.ts';
import { archivePath, binOf, installedPath } from '../../decisions/plugin/validate.ts';
import { platformWarning } from '../../decisions/plugin/warnings.ts';

/** What came of extracting one platform from an image. */
export type Outcome = { digest: string } & ({ archive: PublishedArchive } | { error: BuildError });

/** Files beside the wanted ones are kept up to this size, since a program's path is often a link to one of them. */
const SPARE_BYTES = 2 ** 30;

export interface BuildContext extends PullContext {
  archives: Archives;
  /** Keyed by registry, so that one which stalls holds up no other. */
  limiter: KeyedLimiter;
  /** Of this Plugin's earlier tries, so that a retry downloads no image to the same end. */
  outcomes: Map<string, Outcome>;
}

/** One run over a Plugin's platforms. */
interface Job extends BuildContext {
  name: string;
  /** Gives an image's files. Layers that an earlier platform has read are not read again. */
  unpack: (image: RemoteImage) => Promise<ImageFiles>;
}

/**
 * Makes sure that there is an archive for each platform. Those of `earlier` are reused where their inputs are the same.
 * Its digests hold until the version or the image changes, or a moved tag would give replicas different bytes.
 */
export async function buildArchives(
  name: string,
  spec: PluginSpec,
  earlier: Publication | undefined,
  context: BuildContext,
): Promise<PublishedArchive[]> {
  await using cleanUp = new AsyncDisposableStack();
  let files: ImageFiles | undefined;
  const only = spec.platforms.flatMap((entry) => entry.files.map(({ from }) => from));
  const unpack = async (image: RemoteImage): Promise<ImageFiles> => {
    await files?.switchTo(image);
    return (files ??= cleanUp.use(await ImageFiles.open(image, { only, spareBytes: SPARE_BYTES })));
  };
  const before = (earlier?.spec.platforms ?? []).flatMap((entry) => {
    const archive = earlier?.archives.find(({ platform }) => platform === entry.platform);
    return archive ? [{ entry, archive }] : [];
  });
  const isSameVersion = earlier?.spec.version === spec.version;
  // A tag is resolved once for all platforms.
  const digests = new Map(isSameVersion ? before.map(({ entry, archive }) => [entry.image, archive.imageDigest]) : []);
  const built: PublishedArchive[] = [];
  for (const [index, entry] of spec.platforms.entries()) {
    const field = `spec.platforms[${index}]`;
    const old = before.find((one) => one.entry.platform === entry.platform && context.archives.has(one.archive.sha256));
    const build = async (): Promise<PublishedArchive> => {
      const digest = digests.get(entry.image);
      const key = jsonHash({ field, entry, digest });
      const image = await pullPlatformImage(entry, field, { digest, known: knownOutcome(key, context) }, context);
      digests.set(entry.image, image.digest);
      if ('error' in image) throw image.error;
      if ('archive' in image) return image.archive;
      const isSame =
        old?.archive.imageDigest === image.digest &&
        jsonEqual([old.entry.files, old.entry.bin], [entry.files, entry.bin]);
      try {
        const archive = isSame ? old.archive : await extract(entry, field, image, { ...context, name, unpack });
        context.outcomes.set(key, { digest: image.digest, archive });
        return archive;
      } catch (error) {
        if (isFaultOfImage(error)) context.outcomes.set(key, { digest: image.digest, error });
        throw error;
      }
    };
    const isUntouched = old && isSameVersion && jsonEqual(old.entry, entry);
    built.push(isUntouched ? old.archive : await context.limiter.run(registryOf(entry), build, context.signal));
  }
  return built;
}

function knownOutcome(key: string, { outcomes, archives }: BuildContext): Outcome | undefined {
  const outcome = outcomes.get(key);
  return outcome && ('error' in outcome || archives.has(outcome.archive.sha256)) ? outcome : undefined;
}

/** Builds what is published, where this replica lacks it. */
export async function restoreArchives(name: string, published: Publication, context: BuildContext): Promise<void> {
  const built = await buildArchives(name, published.spec, published, context);
  const index = built.findIndex(({ sha256 }, place) => sha256 !== published.archives[place]?.sha256);
  if (index >= 0)
    throw new BuildError('Sha256ChecksumError', `spec.platforms[${index}]: its archive differs from the published one`);
}

/** Empty for a bad reference, which the pull then reports. */
export function registryOf({ image }: PluginPlatform): string {
  try {
    return parseReference(image).registry;
  } catch {
    return '';
  }
}

async function extract(
  entry: PluginPlatform,
  field: string,
  image: RemoteImage,
  { name, unpack, archives, signal }: Job,
): Promise<PublishedArchive> {
  try {
    const files = await unpack(image);
    const found = entry.files.map((wanted, index) => ({
      path: archivePath(wanted.from),
      isBin: installedPath(wanted) === binOf(name, entry),
      file: fileAt(files, wanted.from, `${field}.files[${index}].from`, entry.image),
    }));
    const entries = found.map(({ path, isBin, file }): TarEntry => {
      // krew adds no execute bit of its own.
      const mode = isBin || (file.mode & 0o111) !== 0 ? 0o755 : 0o644;
      return { path, mode, size: file.size, open: () => file.open() };
    });
    const head = await headOf(found.find(({ isBin }) => isBin)?.file);
    const warning = platformWarning(entry.platform, image.platform, head);
    const stored = await archives.write(name, entries, signal);
    return { platform: entry.platform, imageDigest: image.digest, warning, ...stored };
  } catch (cause) {
    if (cause instanceof BuildError) throw cause;
    throw new BuildError('ExtractFromImageError', `${field}.image ${entry.image}: ${messageOf(cause)}`, { cause });
  }
}

function fileAt(files: ImageFiles, path: string, field: string, image: string): ImageFile {
  let reason = `${image} has no file at ${path}`;
  try {
    const file = files.file(path);
    if (file) return file;
  } catch (error) {
    reason = messageOf(error);
  }
  throw new BuildError('BinaryNotFound', `${field}: ${reason}. Name one file, and no folder or pattern.`);
}

async function headOf(file: ImageFile | undefined): Promise<Buffer> {
  for await (const chunk of file?.open() ?? []) return chunk;
  return Buffer.alloc(0);
}

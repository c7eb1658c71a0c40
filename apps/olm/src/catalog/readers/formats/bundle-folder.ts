// The `registry+v1` format: a folder, or an image, with `manifests/` and `metadata/`.
import { isRecord, type Manifest, parseWith, z } from '@ballast/framework';
import { ReadBudget } from '@ballast/framework/yaml';
import {
  BUNDLE_LIMITS,
  type BundleObjects,
  bundleObjectsOf,
  MANIFESTS_FOLDER,
  mayHoldObjects,
  objectsAmong,
  type Property,
  propertySchema,
} from '@ballast/olm-api';
import { parseFailFast } from '../../../model/parse-fail-fast.ts';
import { CATALOG_LIMITS } from '../../content/limits.ts';
import type { Problem } from '../../content/model.ts';
import { withCoreVersion } from '../files/core-version.ts';
import { type ReadContext, readWhole } from '../files/documents.ts';
import type { Folder, Listing } from '../files/folder.ts';
import { isDataName, startsLikeCatalog } from '../files/guess-content.ts';
import { isHidden } from '../files/index-ignore.ts';
import { FileError, inPackage, parsingFile } from '../files/try-read.ts';
import type { FoundBundle } from './convert.ts';

const PREFIX = 'operators.operatorframework.io.bundle.';
const METADATA_FOLDER = 'metadata';
/** The last is for `operator-sdk scorecard`. */
const BUNDLE_FOLDERS = [MANIFESTS_FOLDER, METADATA_FOLDER, 'tests'];

/** The label, or annotation, that names a bundle's package. */
export const PACKAGE_LABEL = `${PREFIX}package.v1`;

/** Something in a bundle's folder that is not part of the bundle. */
type Omission = Pick<Problem, 'file' | 'message'>;

/** A bundle, with the package and channels that its annotations name. */
export interface AnnotatedBundle extends FoundBundle {
  packageName: string;
  /** It may be empty, as a template gives a bundle its channels. */
  channels: string[];
  defaultChannel: string | undefined;
  omissions: Omission[];
}

const metadataSchema = z.object({
  annotations: z.record(z.string(), z.unknown()).nullish(),
  dependencies: z.array(propertySchema).nullish(),
  properties: z.array(propertySchema).nullish(),
});

const child = ({ folders }: Listing, name: string): Folder | undefined => folders.find((one) => one.name === name);

export function isBundleFolder(listing: Listing): boolean {
  return child(listing, MANIFESTS_FOLDER) !== undefined && child(listing, METADATA_FOLDER) !== undefined;
}

/** Reads `manifests/`. */
export async function readManifests(
  folder: Folder | undefined,
  context: ReadContext,
): Promise<{ objects: BundleObjects; omissions: Omission[] }> {
  const { files = [], folders = [] } = folder?.list() ?? {};
  const budget = new ReadBudget(BUNDLE_LIMITS);
  const [found, omissions] = [new Array<Manifest[]>(), unreadFolders(folders)];
  for (const file of files.filter(({ name }) => mayHoldObjects(name))) {
    const documents = await readWhole(file, context, budget);
    const objects = parsingFile(() => objectsAmong(documents.map(withCoreVersion), file.path));
    found.push(objects);
    const message = 'a document is left out, since it is no Kubernetes object. Remove it';
    if (objects.length < documents.length) omissions.push({ file: file.path, message });
  }
  return { objects: bundleObjectsOf(found.flat()), omissions };
}

function unreadFolders(folders: readonly Folder[]): Omission[] {
  const message = `it is left out, since a bundle is only the files in ${MANIFESTS_FOLDER}/ and ${METADATA_FOLDER}/. Move it`;
  return folders.filter(({ name }) => !isHidden(name)).map(({ path }) => ({ file: path, message }));
}

/** Reports what is beside `manifests/` and `metadata/`, and may have been meant as content. */
async function strayContentIn({ files, folders }: Listing): Promise<Omission[]> {
  const omissions = unreadFolders(folders.filter(({ name }) => !BUNDLE_FOLDERS.includes(name)));
  for (const file of files.filter(({ name }) => isDataName(name))) {
    const message = "it is left out, since it is in a bundle's folder. Move it";
    if (await startsLikeCatalog(file)) omissions.push({ file: file.path, message });
  }
  return omissions;
}

interface Metadata {
  annotations: Record<string, unknown>;
  properties: Property[];
  omissions: Omission[];
}

/** Files are known by their top-level keys. After an error, `into` still tells which package it affects. */
async function readMetadata(folder: Folder | undefined, context: ReadContext, into: Metadata): Promise<void> {
  const { files = [], folders = [] } = folder?.list() ?? {};
  const budget = new ReadBudget(BUNDLE_LIMITS);
  const keys = Object.keys(metadataSchema.shape);
  into.omissions = unreadFolders(folders);
  for (const file of files.filter(({ name }) => mayHoldObjects(name))) {
    const documents = await readWhole(file, context, budget);
    if (documents.some((document) => !isRecord(document) || !keys.some((key) => key in document))) {
      const fault = `it has none of the keys ${keys.join(', ')}`;
      // A warning is not enough here: the operator would be installed without its dependencies.
      if (keys.some((key) => file.name.startsWith(key)))
        throw new FileError(`${file.path}: ${fault}. Add the one that it is for`);
      into.omissions.push({ file: file.path, message: `it is left out, since ${fault}` });
    }
    for (const document of documents.filter(isRecord)) {
      const parsed = parsingFile(() => parseFailFast(metadataSchema, document, file.path));
      Object.assign(into.annotations, parsed.annotations);
      for (const property of parsed.properties ?? []) into.properties.push(property);
      for (const dependency of parsed.dependencies ?? []) into.properties.push(requirementProperty(dependency));
    }
  }
}

/** Reads a bundle. Its annotations win over `labels`. */
export async function readBundleFolder(
  folder: Folder,
  context: ReadContext,
  labels: Record<string, string> = {},
): Promise<AnnotatedBundle> {
  const listing = folder.list();
  const metadata: Metadata = { annotations: { ...labels }, properties: [], omissions: [] };
  try {
    await readMetadata(child(listing, METADATA_FOLDER), context, metadata);
    const place = channelsOf(metadata.annotations);
    const { objects, omissions } = await readManifests(child(listing, MANIFESTS_FOLDER), context);
    const all = [...metadata.omissions, ...omissions, ...(await strayContentIn(listing))];
    return { file: folder.path, objects, properties: metadata.properties, omissions: all, ...place };
  } catch (error) {
    const packageName = metadata.annotations[PACKAGE_LABEL];
    throw typeof packageName === 'string' ? inPackage(packageName.trim(), error) : error;
  }
}

function channelsOf(
  annotations: Metadata['annotations'],
): Pick<AnnotatedBundle, 'packageName' | 'channels' | 'defaultChannel'> {
  const text = (suffix: string): string => {
    const value = annotations[PREFIX + suffix] ?? '';
    if (typeof value === 'string') return value.trim();
    // YAML has already turned 4.10 into 4.1.
    throw new Error(`the annotation ${PREFIX}${suffix} is not text. Put its value in quotes`);
  };
  const format = text('mediatype.v1');
  if (format && format !== 'registry+v1') throw new Error(`its format is ${format}, and only registry+v1 is read`);
  const channels = text('channels.v1').split(',', CATALOG_LIMITS.channels + 1);
  if (channels.length > CATALOG_LIMITS.channels)
    throw new Error(`it names more than the limit of ${CATALOG_LIMITS.channels} channels`);
  if (!text('package.v1')) throw missingAnnotation('package.v1');
  return {
    packageName: text('package.v1'),
    channels: [...new Set(channels.map((name) => name.trim()).filter(Boolean))],
    defaultChannel: text('channel.default.v1') || undefined,
  };
}

export function missingAnnotation(suffix: string): Error {
  return new Error(`the annotation ${PREFIX}${suffix} is missing. Add it to metadata/annotations.yaml`);
}

/** Turns an entry of `dependencies.yaml`, or of the gRPC API's `dependencies`, into a property. */
export function requirementProperty({ type, value }: Property): Property {
  if (type === 'olm.gvk' || type === 'olm.label') return { type: `${type}.required`, value };
  if (type === 'olm.constraint') return { type, value };
  if (type !== 'olm.package') {
    throw new Error(`a dependency has the type ${type}. Write olm.package, olm.gvk, olm.label or olm.constraint`);
  }
  const dependency = z.object({ packageName: z.string(), version: z.string() });
  const { packageName, version } = parseWith(dependency, value, 'dependency olm.package');
  return { type: 'olm.package.required', value: { packageName, versionRange: version } };
}

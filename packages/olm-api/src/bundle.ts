// The `registry+v1` bundle format: a folder, or an image, with `manifests/` and `metadata/`.
import { isList, isManifest, isRecord, type Manifest, messageOf } from '@ballast/framework';
import { formatDocuments, parseDocuments, ReadBudget, type ReadLimits } from '@ballast/framework/yaml';
import { ClusterServiceVersion } from './resources/cluster-service-version.ts';

/** The objects of one version of an operator. */
export interface BundleObjects {
  csv: Manifest;
  others: Manifest[];
}

/** The package and channel of a bundle. */
export interface BundlePlace {
  packageName: string;
  channel: string;
}

/** The folder of a bundle that holds its objects. */
export const MANIFESTS_FOLDER = 'manifests';

/** For all the objects of a bundle together. The original's must fit in a ConfigMap of 1 MiB once they are compressed. */
export const BUNDLE_LIMITS: ReadLimits = { bytes: 32 * 2 ** 20, depth: 200, values: 1_000_000 };

/** For a CSV, or what a catalog says of one. The API server stores no object of over 1.5 MiB by default. */
export const CSV_LIMITS: ReadLimits = { bytes: 4 * 2 ** 20, depth: 200, values: 100_000 };

/** The annotations of a bundle, which its image repeats as labels. */
export function bundleAnnotations({ packageName, channel }: BundlePlace): Record<string, string> {
  const values = {
    'mediatype.v1': 'registry+v1',
    'manifests.v1': `${MANIFESTS_FOLDER}/`,
    'metadata.v1': 'metadata/',
    'package.v1': packageName,
    'channels.v1': channel,
    'channel.default.v1': channel,
  };
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value]),
  );
}

/** A bundle's files, by path. */
export function formatBundle({ csv, others }: BundleObjects, place: BundlePlace): Map<string, string> {
  const files = [csv, ...others].map((object): [string, string] => {
    const name = object === csv ? place.packageName : object.metadata.name;
    return [`${MANIFESTS_FOLDER}/${name}.${object.kind.toLowerCase()}.yaml`, formatDocuments([object])];
  });
  return new Map([
    ...files,
    ['metadata/annotations.yaml', formatDocuments([{ annotations: bundleAnnotations(place) }])],
  ]);
}

/** Reads the files of `manifests/`, by name. Hidden files, and documents with no kind or apiVersion, are skipped. */
export function parseBundleObjects(files: Iterable<[name: string, content: Uint8Array]>): BundleObjects {
  const budget = new ReadBudget(BUNDLE_LIMITS);
  return bundleObjectsOf(
    [...files]
      .filter(([name]) => mayHoldObjects(name))
      .flatMap(([name, content]) => objectsAmong(parseDocuments(content, name, budget), name)),
  );
}

/** Whether a file of `manifests/` is to be read. */
export function mayHoldObjects(name: string): boolean {
  return !name.startsWith('.') && !/\.(md|txt)$/i.test(name);
}

/** The objects among a file's documents. It throws for one that is incomplete, since the bundle would lack it. */
export function objectsAmong(documents: readonly unknown[], file: string): Manifest[] {
  const looksLikeObject = (value: unknown): boolean => isRecord(value) && ('kind' in value || 'apiVersion' in value);
  for (const [index, document] of documents.entries()) {
    const subject = documents.length > 1 ? `${file}: document ${index + 1}` : `${file}: it`;
    const items = isRecord(document) && !isManifest(document) ? document.items : document;
    if (isList(items) && items.some(looksLikeObject))
      throw new Error(`${subject} is a list of objects. Write each as a document of its own`);
    if (looksLikeObject(document) && !isManifest(document))
      throw new Error(`${subject} lacks one of apiVersion, kind and metadata.name. Add it, or remove the object`);
  }
  return documents.filter(isManifest);
}

/** Throws if a CSV, or a description of one, is past {@link CSV_LIMITS}. */
export function checkCsvSize(csv: unknown, subject: string): void {
  try {
    new ReadBudget(CSV_LIMITS).charge([csv]);
  } catch (cause) {
    throw new Error(`${subject}: ${messageOf(cause)}`, { cause });
  }
}

/** Finds the one CSV among a bundle's objects. It throws for none, several, or one past {@link CSV_LIMITS}. */
export function bundleObjectsOf(objects: readonly Manifest[]): BundleObjects {
  const csvs = objects.filter(({ kind }) => kind === ClusterServiceVersion.kind);
  const [csv] = csvs;
  if (!csv || csvs.length > 1) {
    throw new Error(
      `A bundle needs exactly one ClusterServiceVersion in ${MANIFESTS_FOLDER}/, and this has ${csvs.length}`,
    );
  }
  checkCsvSize(csv, `ClusterServiceVersion ${csv.metadata.name.slice(0, 253)}`);
  return { csv, others: objects.filter((object) => object !== csv) };
}

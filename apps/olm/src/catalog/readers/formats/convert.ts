// Turns bundles that come as manifests, in folders, images or a ConfigMap, into the objects of a file-based catalog.
import { formatJson, isRecord, jsonHash, messageOf, z } from '@ballast/framework';
import { parseJsonWithin, ReadBudget } from '@ballast/framework/yaml';
import {
  BUNDLE_LIMITS,
  type BundleObjects,
  type ChannelEntry,
  CSV_LIMITS,
  type Property,
  propertySchema,
} from '@ballast/olm-api';
import semver from 'semver';
import { apiPropertiesOf, apisOfCrd, type CsvFacts, imagesOf, losesImages, readCsv } from '../../../model/csv-apis.ts';
import { parseFailFast } from '../../../model/parse-fail-fast.ts';
import { isVersion } from '../../../model/version-range.ts';
import type { CatalogBuilder } from '../../content/builder.ts';
import { sizeOfEntry } from '../../content/memory-sizes.ts';
import { sizeOf } from '../../content/memory.ts';
import type { StoredObject } from '../../content/model.ts';

/** One bundle as it was found. */
export interface FoundBundle {
  file: string;
  objects: BundleObjects;
  image?: string;
  /** From its metadata files. */
  properties?: Property[];
}

/** A bundle's version and upgrade edges. Nothing else of it stays in memory while its package is read. */
export interface BundleSummary {
  name: string;
  version: string;
  release: string;
  file: string;
  replaces: string | undefined;
  skips: string[];
  skipRange: string | undefined;
}

export interface AddedBundle extends BundleSummary {
  /** Its description and icon. They are on disk, since those of all bundles together are large. */
  display: StoredObject;
}

export function sizeOfSummary(member: BundleSummary): number {
  return sizeOfEntry(member) + sizeOf(member.version, member.release, member.file);
}

export function summaryOf({ file, objects }: FoundBundle): BundleSummary {
  const { metadata, spec } = readCsv(objects.csv);
  const version = spec.version.replace(/^v/, '');
  if (!isVersion(version)) {
    throw new Error(`${metadata.name}: spec.version "${spec.version}" is not a semantic version such as 1.2.0`);
  }
  // A string from the YAML parser is a slice of its file, and would keep all of that in memory.
  return structuredClone({
    name: metadata.name,
    version,
    release: spec.release ?? '',
    file,
    replaces: spec.replaces || undefined,
    skips: spec.skips,
    skipRange: metadata.annotations?.['olm.skipRange'] || undefined,
  });
}

/** Lowest first. */
export function byVersion(a: BundleSummary, b: BundleSummary): number {
  return semver.compareBuild(a.version, b.version) || a.release.localeCompare(b.release, 'en', { numeric: true });
}

/** A channel entry with the edges that the CSV states. */
export function entryOf({ name, replaces, skips, skipRange }: BundleSummary): ChannelEntry {
  return { name, replaces, skips: skips.length > 0 ? skips : undefined, skipRange };
}

/** Adds the `olm.bundle`, with its manifests inline. */
export function addBundle(builder: CatalogBuilder, packageName: string, found: FoundBundle): AddedBundle {
  const { document, member } = convertBundle(builder, packageName, found);
  builder.add(document, found.file);
  return member;
}

/** Makes the `olm.bundle` and reports its faults, and does not add it. */
export function convertBundle(
  builder: CatalogBuilder,
  packageName: string,
  found: FoundBundle,
): { document: Record<string, unknown>; member: AddedBundle } {
  const { file, image = '', objects } = found;
  const csv = readCsv(objects.csv);
  const member = summaryOf(found);
  const { name, version, release } = member;
  new ReadBudget(BUNDLE_LIMITS).charge([objects.csv, ...objects.others]);
  const declared = [...(found.properties ?? []), ...annotatedProperties(csv)];
  const derived = [
    ...apiPropertiesOf(csv.spec),
    ...objects.others.flatMap(apisOfCrd).map((value) => ({ type: 'olm.gvk', value })),
    ...declared.filter(({ type }) => type !== 'olm.package'),
  ];
  const properties = [
    { type: 'olm.package', value: { packageName, version, release: release || undefined } },
    ...new Map(derived.map((property) => [jsonHash(property), property])).values(),
    ...[objects.csv, ...objects.others].map((object) => inlineProperty(formatJson(object))),
  ];
  const relatedImages = imagesOf(csv);
  // Tools that mirror a catalog copy the images in this list.
  if (image && !relatedImages.some((one) => one.image === image)) relatedImages.push({ name: '', image });
  const document = { schema: 'olm.bundle', package: packageName, name, image, properties, relatedImages };

  const shipped = new Set(objects.others.filter((object) => apisOfCrd(object).length > 0).map((o) => o.metadata.name));
  for (const crd of new Set(csv.spec.customresourcedefinitions?.owned.map((owned) => owned.name)).difference(shipped)) {
    const message = `package ${packageName}, bundle ${name} owns the CRD ${crd}, and does not hold it. Add its manifest`;
    builder.report({ severity: 'invalid', file, packageName, message });
  }
  if (losesImages(objects.csv, csv)) {
    const message = `package ${packageName}, bundle ${name}: spec.relatedImages is left out. Make it a list, with an image in each item`;
    builder.report({ severity: 'warning', file, packageName, message });
  }
  const { description, icon } = csv.spec;
  const display = builder.stash(
    { description: description || undefined, icon: icon.find(({ base64data }) => base64data) },
    file,
  );
  return { document, member: { ...member, display } };
}

/** The property that holds one manifest. */
export function inlineProperty(json: string): Property {
  return { type: 'olm.bundle.object', value: { data: Buffer.from(json).toString('base64') } };
}

function annotatedProperties({ metadata }: CsvFacts): Property[] {
  const subject = `${metadata.name}: annotation olm.properties`;
  let value: unknown;
  try {
    value = parseJsonWithin(metadata.annotations?.['olm.properties'] || '[]', new ReadBudget(CSV_LIMITS));
  } catch (cause) {
    throw new Error(`${subject} cannot be read as a JSON list: ${messageOf(cause)}`, { cause });
  }
  return parseFailFast(z.array(propertySchema), value, subject);
}

/** A package whose bundles have been added. */
interface PackageOutline {
  name: string;
  file: string;
  defaultChannel: string;
  channels: readonly string[];
  /** Lowest version first. It is asked for one channel at a time, since all of them may not fit in memory. */
  entriesIn: (channel: string) => ChannelEntry[];
  members: ReadonlyMap<string, AddedBundle>;
}

/** Adds the `olm.package` and its channels. The newest bundle of the default channel gives the description and icon. */
export function addPackage(builder: CatalogBuilder, outline: PackageOutline): void {
  const { name, file, defaultChannel, channels, entriesIn, members } = outline;
  const inDefault = channels.includes(defaultChannel) ? entriesIn(defaultChannel) : [];
  const newest = inDefault.flatMap((entry) => members.get(entry.name) ?? []).at(-1);
  const display = newest?.display.read();
  builder.add({ schema: 'olm.package', name, defaultChannel, ...(isRecord(display) && display) }, file);
  for (const channel of channels)
    builder.add({ schema: 'olm.channel', package: name, name: channel, entries: entriesIn(channel) }, file);
}

// Turns bundles that come as manifests, in folders, images or a ConfigMap, into the objects of a file-based catalog.
import { formatJson, jsonHash, messageOf, parseJson, parseWith, z } from '@ballast/framework';
import { type BundleObjects, type ChannelEntry, type Property, propertySchema } from '@ballast/olm-api';
import semver from 'semver';
import type { CatalogBuilder } from '../catalog/builder.ts';
import { isVersion } from '../catalog/version-range.ts';
import { apiPropertiesOf, apisOfCrd, type CsvFacts, imagesOf, readCsv } from './csv.ts';

/** One bundle as it was found. */
export interface FoundBundle {
  file: string;
  objects: BundleObjects;
  image?: string;
  /** From its metadata files. */
  properties?: Property[];
}

/** A bundle's place in its package, which is all that is kept of it while the package is read. */
export interface Member {
  name: string;
  version: string;
  release: string;
  file: string;
  replaces: string | undefined;
  skips: string[];
  skipRange: string | undefined;
  description: string | undefined;
  icon: CsvFacts['spec']['icon'][number] | undefined;
}

export function memberOf({ file, objects }: FoundBundle): Member {
  const { metadata, spec } = readCsv(objects.csv);
  const version = spec.version.replace(/^v/, '');
  if (!isVersion(version)) {
    throw new Error(`${metadata.name}: spec.version "${spec.version}" is not a semantic version such as 1.2.0`);
  }
  return {
    name: metadata.name,
    version,
    release: spec.release ?? '',
    file,
    replaces: spec.replaces || undefined,
    skips: spec.skips,
    skipRange: metadata.annotations?.['olm.skipRange'] || undefined,
    description: spec.description,
    icon: spec.icon.find(({ base64data }) => base64data),
  };
}

/** Lowest first. */
export function byVersion(a: Member, b: Member): number {
  return semver.compareBuild(a.version, b.version) || a.release.localeCompare(b.release, 'en', { numeric: true });
}

/** A channel entry with the edges that the CSV states. */
export function entryOf({ name, replaces, skips, skipRange }: Member): ChannelEntry {
  return { name, replaces, skips: skips.length > 0 ? skips : undefined, skipRange };
}

/** Adds the `olm.bundle`, with its manifests inline. */
export function addBundle(builder: CatalogBuilder, packageName: string, found: FoundBundle): void {
  const { file, image = '', objects } = found;
  const csv = readCsv(objects.csv);
  const { name, version, release } = memberOf(found);
  const declared = [...(found.properties ?? []), ...annotatedProperties(csv)];
  const derived = [
    ...apiPropertiesOf(csv.spec),
    ...objects.others.flatMap(apisOfCrd).map((value) => ({ type: 'olm.gvk', value })),
    ...declared.filter(({ type }) => type !== 'olm.package'),
  ];
  const properties = [
    { type: 'olm.package', value: { packageName, version, release: release || undefined } },
    ...new Map(derived.map((property) => [jsonHash(property), property])).values(),
    ...[objects.csv, ...objects.others].map((object) => ({
      type: 'olm.bundle.object',
      value: { data: Buffer.from(formatJson(object)).toString('base64') },
    })),
  ];
  builder.add(
    { schema: 'olm.bundle', package: packageName, name, image, properties, relatedImages: imagesOf(csv) },
    file,
  );

  const shipped = new Set(objects.others.filter((object) => apisOfCrd(object).length > 0).map((o) => o.metadata.name));
  for (const crd of new Set(csv.spec.customresourcedefinitions?.owned.map((owned) => owned.name)).difference(shipped)) {
    const message = `package ${packageName}, bundle ${name} owns the CRD ${crd}, and does not hold it. Add its manifest`;
    builder.report({ severity: 'invalid', file, packageName, message });
  }
}

function annotatedProperties({ metadata }: CsvFacts): Property[] {
  const subject = `${metadata.name}: annotation olm.properties`;
  let value: unknown;
  try {
    value = parseJson(metadata.annotations?.['olm.properties'] || '[]');
  } catch (cause) {
    throw new Error(`${subject} is not a JSON list: ${messageOf(cause)}`, { cause });
  }
  return parseWith(z.array(propertySchema), value, subject);
}

/** A package whose bundles have been added. */
export interface PackageOutline {
  name: string;
  file: string;
  defaultChannel: string;
  channels: Map<string, ChannelEntry[]>;
  members: readonly Member[];
}

/** Adds the `olm.package` and its channels. The newest bundle of the default channel gives the description and icon. */
export function addPackage(builder: CatalogBuilder, outline: PackageOutline): void {
  const { name, file, defaultChannel, channels, members } = outline;
  const inDefault = new Set(channels.get(defaultChannel)?.map((entry) => entry.name));
  const { description, icon } = members.toSorted(byVersion).findLast((member) => inDefault.has(member.name)) ?? {};
  builder.add({ schema: 'olm.package', name, defaultChannel, description, icon }, file);
  for (const [channel, entries] of channels) {
    builder.add({ schema: 'olm.channel', package: name, name: channel, entries }, file);
  }
}

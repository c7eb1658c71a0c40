// A bundle as the registry API sends it.
import { formatJson, isRecord, parseJson, z } from '@ballast/framework';
import { type ChannelEntry, ClusterServiceVersion, type Property, propertySchema } from '@ballast/olm-api';
import { inlineObjectsOf, propertiesOf } from '../content/bundle-content.ts';
import type { Bundle, Channel, Package } from '../content/model.ts';

/** A bundle at one place in one channel. */
export interface ListedBundle {
  owner: Package;
  channel: Channel;
  entry: ChannelEntry;
  bundle: Bundle;
}

export function deprecationOf({ deprecation }: { deprecation?: string }): object | undefined {
  return deprecation ? { message: deprecation } : undefined;
}

/** For `ListBundles`: with edges, and with manifests only if there is no image. */
export function listedMessage(listed: ListedBundle): object {
  const { replaces, skips } = listed.entry;
  return { ...common(listed), replaces, skips, ...(listed.bundle.image ? undefined : manifestsOf(listed)) };
}

/** For the calls that return one bundle: with manifests, and no edges. */
export function singleMessage(listed: ListedBundle): object {
  return { ...common(listed), ...manifestsOf(listed) };
}

function common({ channel, entry, bundle }: ListedBundle): object {
  const properties = z.array(propertySchema).parse(parseJson(bundle.propertiesJson));
  const apis = (wanted: string): object[] =>
    properties.flatMap(({ type, value }) =>
      type === wanted && isRecord(value) ? [{ group: value.group, version: value.version, kind: value.kind }] : [],
    );
  const asText = ({ type, value }: Property): object => ({ type, value: formatJson(value ?? null) });
  return {
    csvName: bundle.name,
    packageName: bundle.packageName,
    channelName: channel.name,
    bundlePath: bundle.image,
    version: bundle.version,
    skipRange: entry.skipRange,
    providedApis: apis('olm.gvk'),
    requiredApis: apis('olm.gvk.required'),
    dependencies: properties.flatMap(dependencyOf).map(asText),
    properties: properties.map(asText),
    deprecation: deprecationOf(bundle),
  };
}

function dependencyOf({ type, value }: Property): Property[] {
  if (type === 'olm.gvk.required') return [{ type: 'olm.gvk', value }];
  if (type !== 'olm.package.required' || !isRecord(value)) return [];
  return [{ type: 'olm.package', value: { packageName: value.packageName, version: value.versionRange } }];
}

/** A bundle's CSV, or as much of it as its catalog has. */
export function csvOf(listed: Pick<ListedBundle, 'owner' | 'bundle'>): object | undefined {
  return listed.bundle.inline ? inlineObjectsOf(listed.bundle).csv : stubCsv(listed);
}

function manifestsOf(listed: ListedBundle): { csvJson: string; object: string[] } | undefined {
  const { csv, others } = listed.bundle.inline ? inlineObjectsOf(listed.bundle) : { csv: stubCsv(listed), others: [] };
  return csv && { csvJson: formatJson(csv), object: [csv, ...others].map((object) => formatJson(object)) };
}

/** What user interfaces show of a bundle whose manifests are only in its image. It has no Deployments. */
function stubCsv({ owner, bundle }: Pick<ListedBundle, 'owner' | 'bundle'>): object | undefined {
  const metadata = propertiesOf(bundle).find(({ type }) => type === 'olm.csv.metadata')?.value;
  if (!isRecord(metadata)) return undefined;
  const { annotations, labels, crdDescriptions, apiServiceDefinitions, ...described } = metadata;
  const [definition, stored] = [owner.definition?.read(), bundle.read()];
  const { icon, description } = isRecord(definition) ? definition : {};
  return {
    apiVersion: ClusterServiceVersion.apiVersion,
    kind: ClusterServiceVersion.kind,
    metadata: { name: bundle.name, annotations, labels },
    spec: {
      description,
      ...described,
      version: bundle.version,
      icon: icon ? [icon] : undefined,
      relatedImages: isRecord(stored) ? stored.relatedImages : undefined,
      customresourcedefinitions: crdDescriptions,
      apiservicedefinitions: apiServiceDefinitions,
      install: { strategy: 'deployment' },
    },
  };
}

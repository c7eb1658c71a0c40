// A catalog's package as a PackageManifest.
import { isRecord, type KubeObject, z } from '@ballast/framework';
import type { CatalogSource } from '@ballast/olm-api';
import semver from 'semver';
import { displayFieldsOf, inlineObjectsOf, stubCsv } from '../catalog/content/bundle-content.ts';
import { headBundle, usableChannels } from '../catalog/content/channel.ts';
import type { Channel, Package } from '../catalog/content/model.ts';
import { deprecationOf } from '../catalog/grpc/bundle-message.ts';
import { compareText } from '../model/text.ts';

export const PACKAGES = {
  group: 'packages.operators.coreos.com',
  version: 'v1',
  kind: 'PackageManifest',
  plural: 'packagemanifests',
};
export const PACKAGES_VERSION = `${PACKAGES.group}/${PACKAGES.version}`;
/** `details` and `preview` are for the console. */
export const SUBRESOURCES = ['icon', 'details', 'preview'].map((name) => `${PACKAGES.plural}/${name}`);

/** One package of one catalog. */
export interface CatalogPackage {
  source: CatalogSource;
  owner: Package;
}

export interface PackageManifest {
  apiVersion: string;
  kind: string;
  metadata: Pick<KubeObject['metadata'], 'name' | 'namespace' | 'creationTimestamp'> & {
    labels: Record<string, string>;
  };
  spec: object;
  status: Record<string, unknown> & { catalogSourceDisplayName: string };
}

const texts = z.record(z.string(), z.string()).catch({});
const iconSchema = z.object({ base64data: z.string().min(1), mediatype: z.string() });
const images = z.array(z.object({ image: z.string().catch('') })).catch([]);
const pod = z.object({ containers: images, initContainers: images });
const deployments = z.array(z.object({ spec: z.object({ template: z.object({ spec: pod }) }) }));
const csvSchema = z.object({
  metadata: z.object({ labels: texts, annotations: z.unknown().optional() }),
  spec: z.looseObject({
    provider: z.object({ name: z.string().optional(), url: z.string().optional() }).catch({}),
    icon: z.array(iconSchema).catch([]),
    relatedImages: images,
    install: z.object({ spec: z.object({ deployments }) }).catch({ spec: { deployments: [] } }),
  }),
});
type CsvDescription = z.output<typeof csvSchema>;

/** The default channel, or if that is broken or missing, the first that can be followed. */
export const mainChannelOf = (owner: Package): Channel | undefined => usableChannels(owner)[0];

/** A head whose catalog holds only its image is shown with just its version. */
export function headOf(owner: Package, channel = mainChannelOf(owner)): CsvDescription {
  const bundle = headBundle(owner, channel);
  try {
    return csvSchema.parse(bundle && (bundle.inline ? inlineObjectsOf(bundle).csv : stubCsv(owner, bundle)));
  } catch {
    return csvSchema.parse({ metadata: {}, spec: {} });
  }
}

export function iconOf(owner: Package): z.output<typeof iconSchema> | undefined {
  const definition = owner.definition?.read();
  return headOf(owner).spec.icon[0] ?? iconSchema.safeParse(isRecord(definition) && definition.icon).data;
}

export function packageManifestOf({ source, owner }: CatalogPackage, namespace: string): PackageManifest {
  const usable = usableChannels(owner).sort((a, b) => compareText(a.name, b.name));
  const heads = new Map(usable.map((channel) => [channel.name, headOf(owner, channel)]));
  const main = heads.get(owner.defaultChannel) ?? headOf(owner, usable[0]);
  const { provider } = main.spec;
  const own = { ...source.metadata.labels, ...main.metadata.labels };
  const assumed = (prefix: string, value: string): Record<string, string> =>
    Object.keys(own).some((key) => key.startsWith(prefix)) ? {} : { [prefix + value]: 'supported' };
  const labels = {
    ...own,
    ...assumed('operatorframework.io/os.', 'linux'),
    ...assumed('operatorframework.io/arch.', 'amd64'),
    catalog: source.metadata.name,
    'catalog-namespace': source.metadata.namespace,
    provider: provider.name ?? '',
    'provider-url': provider.url ?? '',
  };
  return {
    apiVersion: PACKAGES_VERSION,
    kind: PACKAGES.kind,
    metadata: { name: owner.name, namespace, labels, creationTimestamp: source.metadata.creationTimestamp },
    spec: {},
    status: {
      catalogSource: source.metadata.name,
      catalogSourceNamespace: source.metadata.namespace,
      catalogSourceDisplayName: source.spec.displayName ?? '',
      catalogSourcePublisher: source.spec.publisher ?? '',
      packageName: owner.name,
      provider,
      defaultChannel: owner.defaultChannel,
      deprecation: deprecationOf(owner),
      channels: usable.map((channel) => describeChannel(owner, channel, heads.get(channel.name) ?? main)),
    },
  };
}

/** What a mirror must hold: the images that a CSV lists, and those of its Deployments. */
function imagesIn({ relatedImages, install }: CsvDescription['spec']): string[] {
  const pods = install.spec.deployments.map(({ spec }) => spec.template.spec);
  const all = [...relatedImages, ...pods.flatMap((one) => [...one.initContainers, ...one.containers])];
  return [...new Set(all.map(({ image }) => image).filter(Boolean))];
}

/** It has no icon, which would be most of a list's bytes. The subresource `icon` serves that. */
function describeChannel(owner: Package, channel: Channel, { metadata, spec }: CsvDescription): object {
  const entries = channel.entries
    .flatMap(({ name }) => owner.bundles.get(name) ?? [])
    .sort((a, b) => semver.compareBuild(b.version, a.version));
  const head = headBundle(owner, channel);
  return {
    name: channel.name,
    currentCSV: head?.name,
    currentCSVDesc: {
      ...displayFieldsOf(spec),
      customresourcedefinitions: spec.customresourcedefinitions,
      apiservicedefinitions: spec.apiservicedefinitions,
      version: head?.version,
      provider: spec.provider,
      annotations: metadata.annotations,
      nativeApis: spec.nativeAPIs,
      relatedImages: imagesIn(spec),
    },
    deprecation: deprecationOf(channel),
    entries: entries.map((one) => ({ name: one.name, version: one.version, deprecation: deprecationOf(one) })),
  };
}

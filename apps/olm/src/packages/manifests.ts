// A catalog's package as a PackageManifest.
import { isRecord, type KubeObject, z } from '@ballast/framework';
import type { CatalogSource } from '@ballast/olm-api';
import semver from 'semver';
import type { Channel, Package } from '../catalog/content/model.ts';
import { csvOf, deprecationOf } from '../catalog/grpc/bundle-message.ts';
import { compareText } from '../model/text.ts';

export const PACKAGES = {
  group: 'packages.operators.coreos.com',
  version: 'v1',
  kind: 'PackageManifest',
  plural: 'packagemanifests',
};
export const PACKAGES_VERSION = `${PACKAGES.group}/${PACKAGES.version}`;
/** The last two are the console's. */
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
const csvSchema = z.object({
  metadata: z.object({ labels: texts, annotations: z.unknown().optional() }),
  spec: z.looseObject({
    provider: z.object({ name: z.string().optional(), url: z.string().optional() }).catch({}),
    icon: z.array(iconSchema).catch([]),
    relatedImages: z.array(z.object({ image: z.string() })).catch([]),
  }),
});
type CsvDescription = z.output<typeof csvSchema>;

const SHOWN =
  'displayName description keywords links maintainers maturity installModes customresourcedefinitions apiservicedefinitions minKubeVersion'.split(
    ' ',
  );

/** A head whose catalog holds only its image is shown with just its version. */
export function headOf(owner: Package, channel: Channel | undefined): CsvDescription {
  const bundle = owner.bundles.get(channel?.installable[0]?.name ?? '');
  try {
    return csvSchema.parse(bundle && csvOf({ owner, bundle }));
  } catch {
    return csvSchema.parse({ metadata: {}, spec: {} });
  }
}

export function iconOf({ owner }: CatalogPackage): z.output<typeof iconSchema> | undefined {
  const definition = owner.definition?.read();
  return (
    headOf(owner, owner.channels.get(owner.defaultChannel)).spec.icon[0] ??
    iconSchema.safeParse(isRecord(definition) && definition.icon).data
  );
}

export function packageManifestOf({ source, owner }: CatalogPackage, namespace: string): PackageManifest {
  const usable = [...owner.channels.values()].filter(({ fault }) => !fault).sort((a, b) => compareText(a.name, b.name));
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

function describeChannel({ bundles }: Package, channel: Channel, { metadata, spec }: CsvDescription): object {
  const entries = channel.entries
    .flatMap(({ name }) => bundles.get(name) ?? [])
    .sort((a, b) => semver.compareBuild(b.version, a.version));
  const head = bundles.get(channel.installable[0]?.name ?? '');
  return {
    name: channel.name,
    currentCSV: head?.name,
    currentCSVDesc: {
      ...Object.fromEntries(SHOWN.map((field) => [field, spec[field]])),
      version: head?.version,
      provider: spec.provider,
      annotations: metadata.annotations,
      icon: spec.icon.length > 0 ? spec.icon : undefined,
      nativeApis: spec.nativeAPIs,
      relatedImages: spec.relatedImages.map(({ image }) => image),
    },
    deprecation: deprecationOf(channel),
    entries: entries.map((bundle) => ({
      name: bundle.name,
      version: bundle.version,
      deprecation: deprecationOf(bundle),
    })),
  };
}

// A catalog behind the registry gRPC API.
import { createHash } from 'node:crypto';
import { isList, isRecord, jsonHash, parseJson, z } from '@ballast/framework';
import type { ChannelEntry, Property } from '@ballast/olm-api';
import type { CatalogBuilder } from '../catalog/builder.ts';
import { CatalogLimitError } from '../catalog/scratch.ts';
import type { RegistryClient } from '../registry/client.ts';
import { attempt } from './attempt.ts';
import { requirementProperty } from './bundle-folder.ts';

const MAX_ENTRIES = 2_000_000;
const MAX_PACKAGES = 10_000;
const CALLS_AT_ONCE = 8;
const SHOWN =
  'displayName description installModes keywords links maintainers maturity minKubeVersion nativeAPIs provider'.split(
    ' ',
  );

const deprecation = z.object({ message: z.string() }).nullish();
const apis = z.array(z.object({ group: z.string(), version: z.string(), kind: z.string() }));
const texts = z.array(z.object({ type: z.string(), value: z.string() }));
const bundleSchema = z.object({
  csvName: z.string(),
  packageName: z.string(),
  channelName: z.string(),
  csvJson: z.string(),
  object: z.array(z.string()),
  bundlePath: z.string(),
  providedApis: apis,
  requiredApis: apis,
  version: z.string(),
  skipRange: z.string(),
  dependencies: texts,
  properties: texts,
  replaces: z.string(),
  skips: z.array(z.string()),
  deprecation,
});
const packageSchema = z.object({
  defaultChannelName: z.string(),
  channels: z.array(z.object({ name: z.string(), csvName: z.string(), deprecation })),
  deprecation,
});

type BundleMessage = z.output<typeof bundleSchema>;

type PackageMessage = z.output<typeof packageSchema>;

interface Head {
  properties: Property[];
  icon: unknown;
}

interface Gathered {
  channels: Map<string, ChannelEntry[]>;
  bundles: Set<string>;
  deprecations: { reference: { schema: string; name?: string }; message: string }[];
}

export interface RegistryPlace {
  client: RegistryClient;
  /** For messages. */
  file: string;
  signal?: AbortSignal;
}

/** Adds all that a server has. Returns a digest of it, which does not depend on the order of the replies. */
export async function addRegistry(builder: CatalogBuilder, place: RegistryPlace): Promise<string> {
  const { client, file, signal } = place;
  const packages = new Map<string, Gathered>();
  let [entries, digest] = [0, 0n];
  const note = (reply: unknown): void => {
    digest ^= BigInt(`0x${createHash('sha256').update(JSON.stringify(reply)).digest('hex')}`);
  };
  const { described, heads } = await describePackages(place);
  for await (const reply of client.call('ListBundles', {}, signal)) {
    if (++entries > MAX_ENTRIES) throw new CatalogLimitError(`It has over ${MAX_ENTRIES} channel entries. Split it.`);
    note(reply);
    const message = bundleSchema.parse(reply);
    const { packageName, csvName } = message;
    const owner: Gathered = packages.get(packageName) ?? { channels: new Map(), bundles: new Set(), deprecations: [] };
    packages.set(packageName, owner);
    addEntry(owner, message);
    if (owner.bundles.has(csvName)) continue;
    owner.bundles.add(csvName);
    if (message.deprecation)
      owner.deprecations.push({ reference: { schema: 'olm.bundle', name: csvName }, ...message.deprecation });
    await attempt(builder, { file: `${file}, ${csvName}`, packageName }, () =>
      builder.add(bundleObjectOf(message, heads.get(`${packageName} ${csvName}`)), file),
    );
  }
  for (const [name, gathered] of packages) {
    const description = described.get(name) ?? { defaultChannelName: '', channels: [] };
    const head = description.channels.find((channel) => channel.name === description.defaultChannelName)?.csvName;
    note({ ...description, name, channels: description.channels.map(jsonHash).sort() });
    const [definition, ...rest] = packageObjectsOf(name, description, gathered);
    for (const object of [{ ...definition, icon: heads.get(`${name} ${head ?? ''}`)?.icon }, ...rest])
      builder.add(object, file);
  }
  return digest.toString(16);
}

/** Each package, and by package and CSV what user interfaces show of its channels' heads. A list of bundles lacks that. */
async function describePackages({
  client,
  signal,
}: RegistryPlace): Promise<{ described: Map<string, PackageMessage>; heads: Map<string, Head> }> {
  const ask = async (method: string, request: object): Promise<unknown> =>
    (await Array.fromAsync(client.call(method, request, signal)))[0];
  const [described, heads, names] = [new Map<string, PackageMessage>(), new Map<string, Head>(), new Array<string>()];
  for await (const reply of client.call('ListPackages', {}, signal)) {
    if (names.push(z.object({ name: z.string() }).parse(reply).name) > MAX_PACKAGES) {
      throw new CatalogLimitError(`It has over ${MAX_PACKAGES} packages. Split it.`);
    }
  }
  const waiting = names.values();
  const work = async (): Promise<void> => {
    for (const name of waiting) {
      const description = packageSchema.parse(await ask('GetPackage', { name }));
      described.set(name, description);
      for (const channel of description.channels.filter(({ csvName }) => !heads.has(`${name} ${csvName}`))) {
        // A head that cannot be described can still be installed.
        const head = await ask('GetBundleForChannel', { pkgName: name, channelName: channel.name })
          .then(headOf)
          .catch(() => undefined);
        if (head) heads.set(`${name} ${channel.csvName}`, head);
      }
    }
  };
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, work));
  return { described, heads };
}

function headOf(reply: unknown): Head | undefined {
  const { csvJson, bundlePath } = bundleSchema.parse(reply);
  const fields = z.record(z.string(), z.unknown());
  const { metadata, spec } = z.object({ metadata: fields, spec: fields }).parse(parseJson(csvJson));
  const { customresourcedefinitions, apiservicedefinitions, icon } = spec;
  const shown = Object.fromEntries(SHOWN.map((field) => [field, spec[field]]));
  const value = {
    ...shown,
    annotations: metadata.annotations,
    labels: metadata.labels,
    crdDescriptions: customresourcedefinitions,
    apiServiceDefinitions: apiservicedefinitions,
  };
  return {
    properties: bundlePath ? [{ type: 'olm.csv.metadata', value }] : [],
    icon: isList(icon) ? icon[0] : undefined,
  };
}

/** A SQLite server may list a bundle once for each of its edges. */
function addEntry({ channels }: Gathered, { channelName, csvName, replaces, skips, skipRange }: BundleMessage): void {
  const entries = channels.get(channelName) ?? [];
  channels.set(channelName, entries);
  const previous = entries.at(-1)?.name === csvName ? entries.pop() : undefined;
  const others = previous?.replaces && replaces && previous.replaces !== replaces ? [replaces] : [];
  const allSkips = [...new Set([...(previous?.skips ?? []), ...others, ...skips])].filter(Boolean);
  entries.push({
    name: csvName,
    replaces: previous?.replaces ?? (replaces || undefined),
    skips: allSkips.length > 0 ? allSkips : undefined,
    skipRange: skipRange || undefined,
  });
}

/** Older servers say some things only in fields of their own, and newer ones repeat them as properties. */
function bundleObjectOf(message: BundleMessage, head: Head | undefined): Record<string, unknown> {
  const { csvName: name, packageName, bundlePath: image, csvJson, object } = message;
  const parsed = ({ type, value }: { type: string; value: string }): Property => ({ type, value: parseJson(value) });
  const stated = message.properties.map(parsed);
  const identity = stated.find(({ type }) => type === 'olm.package')?.value;
  const rest = [
    ...stated.filter(({ type }) => type !== 'olm.package'),
    ...message.providedApis.map((value) => ({ type: 'olm.gvk', value })),
    ...message.requiredApis.map((value) => ({ type: 'olm.gvk.required', value })),
    ...message.dependencies
      .filter(({ type }) => type)
      .map(parsed)
      .map(requirementProperty),
  ];
  const manifests = image ? [] : object.length > 0 ? object : [csvJson];
  const properties = [
    { type: 'olm.package', value: isRecord(identity) ? identity : { packageName, version: message.version } },
    ...new Map(rest.map((property) => [jsonHash(property), property])).values(),
    ...(head?.properties ?? []),
    ...manifests.map((json) => ({ type: 'olm.bundle.object', value: { data: Buffer.from(json).toString('base64') } })),
  ];
  return { schema: 'olm.bundle', package: packageName, name, image, properties };
}

function packageObjectsOf(name: string, described: PackageMessage, gathered: Gathered): Record<string, unknown>[] {
  const entries = [
    ...(described.deprecation ? [{ reference: { schema: 'olm.package' }, ...described.deprecation }] : []),
    ...described.channels.flatMap((channel) =>
      channel.deprecation ? [{ reference: { schema: 'olm.channel', name: channel.name }, ...channel.deprecation }] : [],
    ),
    ...gathered.deprecations,
  ];
  return [
    { schema: 'olm.package', name, defaultChannel: described.defaultChannelName },
    ...[...gathered.channels].map(([channel, members]) => ({
      schema: 'olm.channel',
      package: name,
      name: channel,
      entries: members,
    })),
    ...(entries.length > 0 ? [{ schema: 'olm.deprecations', package: name, entries }] : []),
  ];
}

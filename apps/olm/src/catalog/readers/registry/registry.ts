// A catalog behind the registry gRPC API.
import { createHash, type Hash } from 'node:crypto';
import { isRecord, jsonHash } from '@ballast/framework';
import { parseJsonWithin, ReadBudget } from '@ballast/framework/yaml';
import type { ChannelEntry, Property } from '@ballast/olm-api';
import { listOf } from '../../../model/text.ts';
import type { CatalogBuilder } from '../../content/builder.ts';
import { DOCUMENT_LIMITS } from '../../content/limits.ts';
import { sizeOfEntry } from '../../content/memory-sizes.ts';
import { sizeOf } from '../../content/memory.ts';
import { tryRead } from '../files/try-read.ts';
import { requirementProperty } from '../formats/bundle-folder.ts';
import { inlineProperty } from '../formats/convert.ts';
import { describePackages, type Head, headSchema, type RegistryTarget } from './packages.ts';
import { type BundleMessage, bundleSchema, type PackageMessage } from './replies.ts';

const METADATA = 'olm.csv.metadata';
interface PendingPackage {
  channels: Map<string, ChannelEntry[]>;
  bundles: Set<string>;
  deprecations: { reference: { schema: string; name?: string }; message: string }[];
}

/** Adds all that a server has. Returns a digest of it, which does not depend on the order of the replies. */
export async function addRegistry(builder: CatalogBuilder, place: RegistryTarget): Promise<string> {
  const { client, file, signal } = place;
  using memory = builder.usage.memory.child();
  const packages = new Map<string, PendingPackage>();
  let digest = 0n;
  const addToDigest = (reply: unknown): void => {
    digest ^= BigInt(`0x${hashReply(createHash('sha256'), reply).digest('hex')}`);
  };
  const { described, heads } = await describePackages(builder, memory, place);
  const headOf = (packageName: string, csvName = ''): Head =>
    headSchema.parse(heads.get(`${packageName} ${csvName}`)?.read() ?? {});
  for await (const reply of client.call('ListBundles', {}, signal)) {
    await builder.usage.share.pace();
    builder.usage.read(0, 1);
    addToDigest(reply);
    const message = bundleSchema.parse(reply);
    const { packageName, channelName, csvName } = message;
    memory.reserve(
      sizeOfEntry({ ...message, name: csvName }) + sizeOf(packageName, channelName, message.deprecation?.message),
    );
    const owner: PendingPackage = packages.get(packageName) ?? {
      channels: new Map(),
      bundles: new Set(),
      deprecations: [],
    };
    packages.set(packageName, owner);
    addEntry(owner, message);
    if (owner.bundles.has(csvName)) continue;
    owner.bundles.add(csvName);
    if (message.deprecation)
      owner.deprecations.push({ reference: { schema: 'olm.bundle', name: csvName }, ...message.deprecation });
    await tryRead(builder, { file: `${file}, ${csvName}`, packageName }, () =>
      builder.add(bundleObjectOf(message, headOf(packageName, csvName)), file),
    );
  }
  for (const [name, gathered] of packages) {
    const description = described.get(name) ?? { defaultChannelName: '', channels: [] };
    const head = description.channels.find((channel) => channel.name === description.defaultChannelName)?.csvName;
    addToDigest({ ...description, name, channels: description.channels.map(jsonHash).sort() });
    const [definition, ...rest] = packageObjectsOf(name, description, gathered);
    for (const object of [{ ...definition, icon: headOf(name, head).icon }, ...rest]) builder.add(object, file);
  }
  for (const [packageName, { channels }] of described) {
    const lacking = channels.map(({ name }) => name).filter((name) => !packages.get(packageName)?.channels.has(name));
    if (packages.has(packageName) && lacking.length === 0) continue;
    addToDigest([packageName, ...lacking.sort()]);
    const message = `the server has package ${packageName}, but lists no bundle of it${lacking.length > 0 ? ` in channel ${listOf(lacking, 'or')}` : ''}`;
    builder.report({ severity: 'unreadable', file, packageName, message });
  }
  return digest.toString(16);
}

/** Hashes a reply part by part. As JSON it could be six times its size. */
function hashReply(hash: Hash, value: unknown): Hash {
  if (typeof value !== 'object' || value === null) return hash.update(`${String(value).length}:`).update(String(value));
  for (const member of Object.values(value)) hashReply(hash, member);
  return hash.update(';');
}

/** A SQLite server may list a bundle once for each of its edges. */
function addEntry(
  { channels }: PendingPackage,
  { channelName, csvName, replaces, skips, skipRange }: BundleMessage,
): void {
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

/** Old servers send APIs and dependencies only in their own fields. Newer ones repeat them as properties. */
function bundleObjectOf(message: BundleMessage, head: Head): Record<string, unknown> {
  const { csvName: name, packageName, bundlePath: image, csvJson, object } = message;
  const budget = new ReadBudget(DOCUMENT_LIMITS);
  const parsed = ({ type, value }: { type: string; value: string }): Property => ({
    type,
    value: parseJsonWithin(value, budget),
  });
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
    ...(head.metadata && !stated.some(({ type }) => type === METADATA)
      ? [{ type: METADATA, value: head.metadata }]
      : []),
    ...manifests.map(inlineProperty),
  ];
  return { schema: 'olm.bundle', package: packageName, name, image, properties };
}

function packageObjectsOf(
  name: string,
  described: PackageMessage,
  gathered: PendingPackage,
): Record<string, unknown>[] {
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

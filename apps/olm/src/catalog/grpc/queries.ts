// The methods of the registry API. Each returns its replies, and throws `NotFound` if there are none.
import { isRecord } from '@ballast/framework';
import { apiName } from '../../model/requirement.ts';
import { predecessorsOf, usableChannels } from '../content/channel.ts';
import type { Catalog, Channel, Package } from '../content/model.ts';
import { deprecationOf, type ListedBundle, listedMessage, singleMessage } from './bundle-message.ts';

export class NotFound extends Error {}

/** Every field of a request is text. */
export type Query = (request: Record<string, string | undefined>) => Iterable<unknown>;

/** By method name. A channel that is broken is not served. */
export function queriesOn({ packages, others }: Catalog): Record<string, Query> {
  const packageOf = (name = ''): Package => packages.get(name) ?? refuse(`package "${name}" not found`);
  const inChannel = (packageName?: string, name = ''): ListedBundle[] => {
    const owner = packageOf(packageName);
    const channel = owner.channels.get(name) ?? refuse(`package "${owner.name}", channel "${name}" not found`);
    return channel.fault ? refuse(`channel "${name}" is broken: ${channel.fault}`) : listedIn(owner, channel);
  };
  const everything = (): ListedBundle[] =>
    [...packages.values()].flatMap((owner) => usableChannels(owner).flatMap((channel) => listedIn(owner, channel)));
  const providing = ({ group = '', version = '', kind = '' }: Parameters<Query>[0]): ListedBundle[] =>
    everything().filter(({ bundle }) => bundle.apis.includes(apiName({ group, version, kind })));
  const [noProvider, noSuccessor] = ['no entry provides that API', 'no entry replaces or skips that CSV'];

  return {
    ListPackages: () =>
      [...packages.values()].filter((one) => usableChannels(one).length > 0).map(({ name }) => ({ name })),
    GetPackage: ({ name }) => [packageMessage(packageOf(name))],
    ListBundles: () => everything().values().map(listedMessage),
    GetBundle: ({ pkgName, channelName, csvName = '' }) =>
      one(
        inChannel(pkgName, channelName).find(({ bundle }) => bundle.name === csvName),
        `bundle "${csvName}" not found`,
      ),
    GetBundleForChannel: ({ pkgName, channelName }) => one(inChannel(pkgName, channelName).find(isHead), 'no head'),
    GetChannelEntriesThatReplace: ({ csvName = '' }) =>
      some(everything().filter(upgrades(csvName)), noSuccessor).map((listed) => entryMessage(listed, csvName)),
    GetBundleThatReplaces: ({ pkgName, channelName, csvName = '' }) =>
      one(inChannel(pkgName, channelName).find(upgrades(csvName)), noSuccessor),
    GetChannelEntriesThatProvide: (api) => some(providing(api), noProvider).flatMap(edgeMessages),
    GetLatestChannelEntriesThatProvide: (api) => some(providing(api).filter(isHead), noProvider).flatMap(edgeMessages),
    GetDefaultBundleThatProvides: (api) =>
      one(
        providing(api).find((listed) => isHead(listed) && listed.channel.name === listed.owner.defaultChannel),
        noProvider,
      ),
    ExperimentalListPackageCustomSchemas: ({ schema, packageName }) =>
      others
        .values()
        .map((stored) => stored.read())
        .filter((object) => isRecord(object) && object.schema === schema && (object.package ?? '') === packageName),
  };
}

/** The head first, then down its path, and then the rest. */
function listedIn(owner: Package, channel: Channel): ListedBundle[] {
  return [...new Set([...channel.installable, ...channel.entries])].flatMap((entry) => {
    const bundle = owner.bundles.get(entry.name);
    return bundle ? [{ owner, channel, entry, bundle }] : [];
  });
}

function isHead({ channel, entry }: ListedBundle): boolean {
  return channel.installable[0] === entry;
}

function upgrades(name: string): (listed: ListedBundle) => boolean {
  return ({ entry }) => entry.replaces === name || entry.skips?.includes(name) === true;
}

function packageMessage(owner: Package): object {
  return {
    name: owner.name,
    defaultChannelName: owner.defaultChannel,
    deprecation: deprecationOf(owner),
    channels: usableChannels(owner).map((channel) => ({
      name: channel.name,
      csvName: channel.installable[0]?.name,
      deprecation: deprecationOf(channel),
    })),
  };
}

function entryMessage({ owner, channel, entry }: ListedBundle, replaces: string): object {
  return { packageName: owner.name, channelName: channel.name, bundleName: entry.name, replaces };
}

/** One entry for the `replaces` edge, and one for each skip. */
function edgeMessages(listed: ListedBundle): object[] {
  return [...new Set(predecessorsOf(listed.entry))].map((older) => entryMessage(listed, older));
}

function one(listed: ListedBundle | undefined, otherwise: string): object[] {
  return [singleMessage(listed ?? refuse(otherwise))];
}

function some(listed: ListedBundle[], otherwise: string): ListedBundle[] {
  return listed.length > 0 ? listed : refuse(otherwise);
}

function refuse(message: string): never {
  throw new NotFound(message);
}

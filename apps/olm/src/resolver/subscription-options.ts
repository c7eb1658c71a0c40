// The bundles that a Subscription would accept as its next step, best first.
import { keyOf } from '@ballast/framework';
import type { Capabilities } from '../model/capabilities.ts';
import { type Release, successorsIn } from '../catalog/content/channel.ts';
import { type Channel, type AvailableBundle, type Package, readErrorFor } from '../catalog/content/model.ts';
import { isNewer } from '../model/version-order.ts';
import { listOf } from '../model/text.ts';
import type { Source, SubscriptionRequest } from './request.ts';

/** What a Subscription names may be in a catalog that cannot be read. */
export class UnknownContent extends Error {
  readonly catalog: string;

  constructor(message: string, catalog: string) {
    super(message);
    this.catalog = catalog;
  }
}

/** Makes the error for something that a catalog seems to lack. */
type Lack = (message: string) => Error;

/** It throws if the Subscription names something that its catalog lacks, or has in a broken state. */
export function offersFor(
  subscription: SubscriptionRequest,
  source: Source,
  installed: Capabilities | undefined,
): AvailableBundle[] {
  const cause = source.outage ?? readErrorFor(source.catalog, subscription.packageName);
  const unknown = `CatalogSource ${keyOf(source)} cannot be read${source.outage ? '' : ' in full'}, so what it has of package ${subscription.packageName} is not known: ${cause ?? ''}`;
  const lack: Lack = (message) => (cause ? new UnknownContent(unknown, keyOf(source)) : new Error(message));
  const owner = packageFor(subscription, source, lack);
  const channels = channelsFor(subscription, owner, lack);
  if (installed) return successorsOf(installed, owner, channels);
  if (subscription.last) return comebacksOf(subscription.last, owner, channels, lack);

  const offers = offersAmong(owner, channels, ({ entries, installable }) =>
    subscription.startingCSV ? entries.filter(({ name }) => name === subscription.startingCSV) : installable,
  );
  if (offers.length > 0) return offers;
  const where = subscription.channel
    ? `Channel ${subscription.channel} of package ${owner.name}`
    : `Package ${owner.name}`;
  const names = channels.flatMap(({ installable }) => installable.map(({ name }) => name));
  throw lack(
    `${where} has no entry ${subscription.startingCSV ?? ''}. Set spec.startingCSV to ${listOf(names, 'or')}.`,
  );
}

function offersAmong(
  owner: Package,
  channels: readonly Channel[],
  accepted: (channel: Channel) => readonly { name: string }[],
): AvailableBundle[] {
  const offers = new Map<string, AvailableBundle>();
  for (const channel of channels) {
    for (const { name } of accepted(channel)) {
      const bundle = owner.bundles.get(name);
      if (bundle && !offers.has(name)) offers.set(name, { bundle, channel: channel.name });
    }
  }
  return [...offers.values()];
}

function successorsOf(release: Release, owner: Package, channels: readonly Channel[]): AvailableBundle[] {
  return offersAmong(owner, channels, ({ installable }) =>
    successorsIn(installable, release, (name) => owner.bundles.get(name)?.version),
  );
}

/** For an operator whose CSV has gone: that version, or else its successor, or else the nearest later one. */
function comebacksOf(last: Release, owner: Package, channels: readonly Channel[], lack: Lack): AvailableBundle[] {
  const later = (): AvailableBundle[] =>
    offersAmong(owner, channels, ({ installable }) => installable.toReversed()).filter(({ bundle }) =>
      isNewer(bundle.version, last.version),
    );
  const same = offersAmong(owner, channels, () => [last]).filter(({ bundle }) => !bundle.withdrawn);
  const offers = [same, successorsOf(last, owner, channels), later()].find((some) => some.length > 0);
  const error = lack(
    `It was at ${last.name}, and the catalog has neither that nor a later version. Use a catalog that does, or make the Subscription anew to start again.`,
  );
  // The same version may be in the part that cannot be read.
  if (!offers || (offers !== same && error instanceof UnknownContent)) throw error;
  return offers;
}

function packageFor({ packageName }: SubscriptionRequest, { name, catalog }: Source, lack: Lack): Package {
  const found = catalog.packages.get(packageName);
  if (found && found.channels.size > 0) return found;
  if (found) throw lack(`Package ${packageName} has no channel in catalog ${name}.`);
  if (catalog.packages.size === 0) throw lack(`Catalog ${name} is empty. Choose another in spec.source.`);
  const all = [...catalog.packages.keys()];
  const similar = all.filter((other) => other.includes(packageName) || packageName.includes(other));
  const choices = listOf(similar.length > 0 ? similar : all, 'or');
  throw lack(`Catalog ${name} has no package ${packageName}. Set spec.name to ${choices}.`);
}

/** With no channel named, all count. A broken one is then passed over, unless it is the default. */
function channelsFor({ channel: named }: SubscriptionRequest, owner: Package, lack: Lack): Channel[] {
  const sound = [...owner.channels.values()].filter(({ fault }) => !fault);
  const names = sound.map(({ name }) => name);
  const choice = sound.length > 0 ? ` Set spec.channel to ${listOf(names, 'or')}.` : '';
  const main = owner.channels.get(named || owner.defaultChannel);
  if (!main) throw lack(`Package ${owner.name} has no ${named ? `channel ${named}` : 'default channel'}.${choice}`);
  if (main.fault) {
    const fault = `Channel ${main.name} of package ${owner.name} is broken in the catalog: ${main.fault}.`;
    throw lack(`${fault} That is for the catalog's author to do.${choice}`);
  }
  return named ? [main] : sound;
}

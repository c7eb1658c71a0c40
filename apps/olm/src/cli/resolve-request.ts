// Turns the arguments of `olm resolve` into a request.
import { predecessorsOf } from '../catalog/content/channel.ts';
import { type Capabilities, CapabilityReader } from '../model/capabilities.ts';
import { listOf } from '../model/text.ts';
import { isVersion } from '../model/version-range.ts';
import type { Request, Source, SubscriptionRequest } from '../resolver/request.ts';

export interface RequestFlags {
  channel?: string;
  from?: string;
  startingCsv?: string;
  versionRange?: string;
  installed?: string[];
  installMode?: string;
  kubeVersion?: string;
}

/** A package is `NAME[/CHANNEL][@INSTALLED]`. */
export function parsePackage(text: string): { packageName: string; channel?: string; from?: string } {
  const [, packageName = text, channel, from] = /^([^/@]+)(?:\/([^@]+))?(?:@(.+))?$/.exec(text) ?? [];
  return { packageName, channel, from };
}

/** Earlier sources are preferred. */
export function requestOf(sources: readonly Source[], packages: readonly string[], flags: RequestFlags): Request {
  const { channel, from, startingCsv: startingCSV, versionRange, installMode, kubeVersion } = flags;
  if (packages.length > 1 && (channel ?? from ?? startingCSV ?? versionRange) !== undefined) {
    throw new Error(
      '--channel, --from, --starting-csv and --version-range are for one package. Write NAME/CHANNEL@VERSION.',
    );
  }
  if (kubeVersion && !/^v?\d+\.\d+/.test(kubeVersion))
    throw new Error('--kube-version must be a version such as 1.34.0.');
  const sourceOf = (name: string): Source | undefined =>
    sources.find(({ catalog }) => catalog.packages.has(name)) ?? sources[0];
  const wanted = packages.map(parsePackage);
  const subscriptions = wanted.map(({ packageName, ...own }): SubscriptionRequest => ({
    name: packageName,
    packageName,
    source: sourceOf(packageName) ?? { problem: 'Name a catalog.' },
    channel: own.channel ?? channel,
    startingCSV,
    versionRange,
  }));
  const pinned = (flags.installed ?? []).map(parsePackage);
  if (pinned.some((one) => !one.from)) throw new Error('--installed takes NAME@VERSION.');
  const installed = [...wanted.map((one) => ({ ...one, from: one.from ?? from })), ...pinned].flatMap((one) =>
    one.from ? [installedAs(one.packageName, one.from, sourceOf(one.packageName))] : [],
  );
  const installModes = installMode ? [installMode] : undefined;
  return { namespace: 'default', sources, subscriptions, installed, installModes, kubeVersion };
}

/** A version or a CSV's name. It need not be in the catalog, whose edges may still name it or hold it in a range. */
function installedAs(packageName: string, text: string, source: Source | undefined): Capabilities {
  const owner = source?.catalog.packages.get(packageName);
  const bundles = [...(owner?.bundles.values() ?? [])];
  const bare = text.replace(/^v(?=\d)/, '');
  const found = bundles.find(({ name }) => name === text) ?? bundles.find(({ version }) => version === bare);
  if (found) return found;
  const version = isVersion(bare) ? bare : (/[.-]v?(\d+\.\d+\.\d+.*)$/.exec(text)?.[1] ?? '');
  if (!isVersion(version)) {
    const versions = bundles.map((bundle) => bundle.version);
    const known = versions.length > 0 ? `, such as ${listOf(versions, 'or')}` : '';
    throw new Error(
      `"${text}" is not a version of package ${packageName}. Write a CSV's name or a whole version${known}.`,
    );
  }
  const entries = [...(owner?.channels.values() ?? [])].flatMap((channel) => channel.entries);
  const named = entries.flatMap(predecessorsOf);
  const guess =
    named.find((name) => name.replace(/^.*?[.-]v?(?=\d+\.\d+\.\d)/, '') === version) ?? `${packageName}.v${version}`;
  return new CapabilityReader().read(isVersion(bare) ? guess : text, [
    { type: 'olm.package', value: { packageName, version } },
  ]);
}

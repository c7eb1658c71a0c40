import type { AvailableBundle, BundleIndex, Package } from './model.ts';

/** Indexes packages, which are sorted by name. Default channels come first, then package, channel and position. */
export function indexBundles(packages: Iterable<Package>): BundleIndex {
  const [preferred, rest]: [AvailableBundle[], AvailableBundle[]] = [[], []];
  for (const { channels, bundles, defaultChannel } of packages) {
    const seen = new Set<string>();
    for (const { name: channel, installable } of channels.values()) {
      const fresh = installable.flatMap(({ name }) => (seen.has(name) ? [] : (bundles.get(name) ?? [])));
      for (const bundle of fresh) {
        seen.add(bundle.name);
        (channel === defaultChannel ? preferred : rest).push({ bundle, channel });
      }
    }
  }
  const all = preferred.concat(rest);
  const byApi = new Map<string, AvailableBundle[]>();
  for (const available of all) {
    for (const api of available.bundle.apis) if (!byApi.get(api)?.push(available)) byApi.set(api, [available]);
  }
  return { all, byApi, byPackage: Map.groupBy(all, ({ bundle }) => bundle.packageName) };
}

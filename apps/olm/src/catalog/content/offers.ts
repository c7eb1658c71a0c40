import type { Offer, Offers, Package } from './model.ts';

/** Indexes packages, which are sorted by name. Default channels come first, then package, channel and position. */
export function offersOf(packages: Iterable<Package>): Offers {
  const [preferred, rest]: [Offer[], Offer[]] = [[], []];
  for (const { channels, bundles, defaultChannel } of packages) {
    const seen = new Set<string>();
    for (const { name: channel, offered } of channels.values()) {
      const fresh = offered.flatMap(({ name }) => (seen.has(name) ? [] : (bundles.get(name) ?? [])));
      for (const bundle of fresh) {
        seen.add(bundle.name);
        (channel === defaultChannel ? preferred : rest).push({ bundle, channel });
      }
    }
  }
  const all = preferred.concat(rest);
  const byApi = new Map<string, Offer[]>();
  for (const offer of all) {
    for (const api of offer.bundle.apis) if (!byApi.get(api)?.push(offer)) byApi.set(api, [offer]);
  }
  return { all, byApi, byPackage: Map.groupBy(all, ({ bundle }) => bundle.packageName) };
}

// Records which install added which rules and subjects to a shared role or binding, so that an uninstall removes its
// own and no other's.
import { type CacheReader, type KubeObject, z } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { installIdOf } from '../model/adoption.ts';
import { isInstalled } from '../model/chain.ts';
import { jsonAnnotation } from '../model/fields.ts';
import { componentLabelsOf } from '../model/names.ts';
import { capabilitiesOf } from '../model/properties.ts';

const SHARES = 'ballast.dev/shares';
const shareSchema = z.object({ rules: z.array(z.string()).catch([]), subjects: z.array(z.string()).catch([]) });
const sharesSchema = z.record(z.string(), shareSchema);

/** The identities of entries, as in a field set. */
export type Share = z.output<typeof shareSchema>;
/** By `NAMESPACE/PACKAGE`. */
export type Shares = Record<string, Share>;

export function shareOf(fieldSet: object = {}): Share {
  return shareSchema.parse(fieldSet);
}

export function sharesIn(live: KubeObject): Shares {
  return jsonAnnotation(live, SHARES, sharesSchema) ?? {};
}

export function sharesAnnotation(shares: Shares): Record<string, string> {
  return { [SHARES]: JSON.stringify(shares) };
}

const byPackage = (csv: ClusterServiceVersion): string[] => [capabilitiesOf(csv).packageName];

/**
 * The entries that only this CSV's install needs. If another install has left no record, it may need any, so there are
 * none.
 */
export function exclusiveEntries(
  shares: Shares,
  live: KubeObject,
  csv: ClusterServiceVersion,
  cache: CacheReader,
): Share {
  const install = installIdOf(csv);
  if (!shares[install]) return shareOf();
  const users = [
    ...cache.lookup(ClusterServiceVersion, byPackage, capabilitiesOf(csv).packageName),
    ...componentLabelsOf(live).flatMap((label) => cache.lookup(ClusterServiceVersion, componentLabelsOf, label)),
  ];
  if (users.filter(isInstalled).some((user) => !shares[installIdOf(user)])) return shareOf();
  const others = Object.entries(shares).flatMap(([key, share]) => (key === install ? [] : share));
  const sole = (list: keyof Share): string[] =>
    (shares[install]?.[list] ?? []).filter((entry) => !others.some((share) => share[list].includes(entry)));
  return { rules: sole('rules'), subjects: sole('subjects') };
}

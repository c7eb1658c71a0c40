// The Go OLM records no owner on a bundle's roles and bindings, and several installs may rely on one. Upgrades keep such
// an object current, and it never gets an owner, so no uninstall deletes it.
import { type CacheReader, fieldsOf, type KubeObject, type Manifest } from '@ballast/framework';
import { Role } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { fieldSetOf } from '../../bundle/field-set.ts';
import { upgradePatch } from '../../bundle/merge.ts';
import { replacesChainOf } from '../../model/chain.ts';
import { isOlmManaged } from '../../model/ownership.ts';

/** Whether an object that names no owner is a role or binding which the Go OLM wrote for some bundle. */
export function isUnownedRbac(live: KubeObject): boolean {
  return live.apiVersion === Role.apiVersion && isOlmManaged(live);
}

/** The patch for such an object, if it was written for this operator. `old` is the object in the replaced bundle. */
export function unownedPatch(
  { wanted, live, old }: { wanted: Manifest; live: KubeObject & Manifest; old: Manifest | undefined },
  csv: ClusterServiceVersion,
  cache: CacheReader,
): Record<string, unknown> | undefined {
  // The Go OLM adds this label, with no namespace, when it writes a cluster-scoped one for the second time.
  const lastWriter = live.metadata.labels?.['olm.owner'] ?? '';
  if (!old && !replacesChainOf(csv, cache).has(lastWriter)) return undefined;
  // Without the old bundle a role's rules are replaced. A binding's subjects stay, since they may be another install's.
  const patch = upgradePatch(wanted, live, old ? fieldSetOf(old) : live.roleRef ? {} : undefined);
  const metadata = fieldsOf(patch.metadata);
  return {
    ...patch,
    metadata: { ...metadata, labels: { ...fieldsOf(metadata.labels), 'olm.owner': csv.metadata.name } },
  };
}

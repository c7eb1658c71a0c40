// Whether OLM may take over an object that already has a name which a CSV needs. OLM has an administrator's rights, so
// a wrong yes overwrites a user's object, and deletes it at the uninstall.
import { type CacheReader, keyOf, type KubeObject, type ObjectRef, shellWord } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { replacesChainOf } from './chain.ts';
import { componentLabelsOf, isComponentOf } from './names.ts';
import { csvOwnersOf, isOlmManaged, labelledOwner } from './ownership.ts';
import { capabilitiesOf } from './properties.ts';

/** On an object, names the operator for which OLM may overwrite and own it. */
export const HAND_OVER = 'ballast.dev/hand-over-to';

/**
 * `ours`: this OLM or the original made it for this operator. `shared`: for the same package in another namespace.
 * `otherOperator`: for another operator. `foreign`: OLM did not make it.
 */
export type Ownership = 'ours' | 'shared' | 'otherOperator' | 'foreign';

/** `NAMESPACE/PACKAGE`, which names one install across its upgrades. It is the value of {@link HAND_OVER}. */
export function installIdOf(csv: ClusterServiceVersion): string {
  return `${csv.metadata.namespace}/${capabilitiesOf(csv).packageName || csv.metadata.name}`;
}

export function isHandedOver({ metadata }: KubeObject, csv: ClusterServiceVersion): boolean {
  return metadata.annotations?.[HAND_OVER] === installIdOf(csv);
}

export function liveOwnersOf(object: KubeObject, cache: CacheReader): ClusterServiceVersion[] {
  return csvOwnersOf(object)
    .flatMap((ref) => (ref.namespace ? (cache.get(ClusterServiceVersion, ref) ?? []) : []))
    .filter(({ metadata }) => !metadata.deletionTimestamp);
}

export function ownershipOf(live: KubeObject, csv: ClusterServiceVersion, cache: CacheReader): Ownership {
  const { namespace } = csv.metadata;
  const [owners, chain] = [csvOwnersOf(live), replacesChainOf(csv, cache)];
  const isInChain = (one: ObjectRef): boolean => one.namespace === namespace && chain.has(one.name);
  if (isHandedOver(live, csv) || labelledOwner(live).some(isInChain)) return 'ours';
  if (isUsedByAnother(live, csv, cache)) return 'otherOperator';
  if (owners.some(isInChain)) return 'ours';
  // An object of OLM's may have no owner: it is shared, or a restore stripped it. It then still has its Operator's
  // label.
  const hasOperator = componentLabelsOf(live).length > 0;
  if (owners.length === 0 && !(isOlmManaged(live) && hasOperator)) return 'foreign';

  const { packageName } = capabilitiesOf(csv);
  const liveOwners = liveOwnersOf(live, cache);
  const isOfPackage =
    isComponentOf(packageName, live) || liveOwners.some((one) => capabilitiesOf(one).packageName === packageName);
  const holders = owners.length > 0 ? owners : [live.metadata];
  if (holders.some((home) => home.namespace !== namespace)) return isOfPackage ? 'shared' : 'otherOperator';
  return liveOwners.length === 0 && (isOfPackage || !hasOperator) ? 'ours' : 'otherOperator';
}

/** Whether an operator of another package, which is still installed, has a part in an object that OLM made. */
function isUsedByAnother(live: KubeObject, csv: ClusterServiceVersion, cache: CacheReader): boolean {
  const labelled = isOlmManaged(live) ? componentLabelsOf(live) : [];
  const users = [
    ...liveOwnersOf(live, cache),
    ...labelled.flatMap((label) => cache.lookup(ClusterServiceVersion, componentLabelsOf, label)),
  ];
  const chain = replacesChainOf(csv, cache);
  return users.some(
    (one) => capabilitiesOf(one).packageName !== capabilitiesOf(csv).packageName && !chain.has(one.metadata.name),
  );
}

/**
 * Why a CSV's controller may not write an object, if it may not. A cluster-scoped object whose CSV has gone is free.
 */
export function adoptionConflict(live: KubeObject, csv: ClusterServiceVersion, cache: CacheReader): string | undefined {
  const ownership = ownershipOf(live, csv, cache);
  const isOrphan = ownership !== 'foreign' && !live.metadata.namespace && liveOwnersOf(live, cache).length === 0;
  return ownership === 'ours' || isOrphan ? undefined : conflictMessage(live, ownership, csv);
}

/** Names the object that is in the way, and the two remedies. */
export function conflictMessage(
  { kind, metadata }: KubeObject,
  ownership: Ownership,
  csv: ClusterServiceVersion,
): string {
  const whose = ownership === 'foreign' ? 'OLM did not make it' : 'another operator has it';
  const place = metadata.namespace ? ['-n', metadata.namespace] : [];
  const words = [
    'kubectl annotate --overwrite',
    ...[...place, kind, metadata.name, `${HAND_OVER}=${installIdOf(csv)}`].map(shellWord),
  ];
  return `${kind} ${keyOf(metadata)} exists, and ${whose}. Delete or rename it, or let OLM overwrite it: \`${words.join(' ')}\`.`;
}

// Whose an object is, when it has the name of one that a CSV needs.
import { type CacheReader, keyOf, type KubeObject, type ObjectRef } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { componentLabelsOf, isComponentOf } from './names.ts';
import { shellWord } from './text.ts';
import { lineageOf } from './chain.ts';
import { csvOwnersOf, isOlmManaged, labelledOwner } from './ownership.ts';
import { asInstalled } from './properties.ts';

/** On an object, names the operator for which OLM may overwrite and own it. */
export const HAND_OVER = 'ballast.dev/hand-over-to';

/**
 * An object is `ours` if this OLM or the original made it for this operator, `shared` if for the same package in
 * another namespace, and a `neighbours` if for another operator. Anything else is `foreign`.
 */
export type Standing = 'ours' | 'shared' | 'neighbours' | 'foreign';

/** The value of {@link HAND_OVER} for a CSV. It lasts across upgrades. */
export function heirOf(csv: ClusterServiceVersion): string {
  return `${csv.metadata.namespace}/${asInstalled(csv).packageName || csv.metadata.name}`;
}

export function isHandedOver({ metadata }: KubeObject, csv: ClusterServiceVersion): boolean {
  return metadata.annotations?.[HAND_OVER] === heirOf(csv);
}

export function livingOwnersOf(object: KubeObject, cache: CacheReader): ClusterServiceVersion[] {
  return csvOwnersOf(object)
    .flatMap((ref) => (ref.namespace ? (cache.get(ClusterServiceVersion, ref) ?? []) : []))
    .filter(({ metadata }) => !metadata.deletionTimestamp);
}

export function standingOf(live: KubeObject, csv: ClusterServiceVersion, cache: CacheReader): Standing {
  const { namespace } = csv.metadata;
  const [owners, lineage] = [csvOwnersOf(live), lineageOf(csv, cache)];
  const isKin = (one: ObjectRef): boolean => one.namespace === namespace && lineage.has(one.name);
  if (isHandedOver(live, csv) || labelledOwner(live).some(isKin)) return 'ours';
  if (isUsedByAnother(live, csv, cache)) return 'neighbours';
  if (owners.some(isKin)) return 'ours';
  // A restore may strip owner references, and a shared object has no owner. Both keep their Operator's label.
  const hasOperator = componentLabelsOf(live).length > 0;
  if (owners.length === 0 && !(isOlmManaged(live) && hasOperator)) return 'foreign';

  const { packageName } = asInstalled(csv);
  const living = livingOwnersOf(live, cache);
  const isOfPackage =
    isComponentOf(packageName, live) || living.some((one) => asInstalled(one).packageName === packageName);
  const homes = owners.length > 0 ? owners : [live.metadata];
  if (homes.some((home) => home.namespace !== namespace)) return isOfPackage ? 'shared' : 'neighbours';
  return living.length === 0 && (isOfPackage || !hasOperator) ? 'ours' : 'neighbours';
}

/** Whether an operator of another package, which is still installed, has a part in an object that OLM made. */
function isUsedByAnother(live: KubeObject, csv: ClusterServiceVersion, cache: CacheReader): boolean {
  const labelled = isOlmManaged(live) ? componentLabelsOf(live) : [];
  const users = [
    ...livingOwnersOf(live, cache),
    ...labelled.flatMap((label) => cache.lookup(ClusterServiceVersion, componentLabelsOf, label)),
  ];
  const lineage = lineageOf(csv, cache);
  return users.some(
    (one) => asInstalled(one).packageName !== asInstalled(csv).packageName && !lineage.has(one.metadata.name),
  );
}

/** Why a CSV's controller may not write an object, if it may not. An APIService whose CSV has gone is free. */
export function objectionTo(live: KubeObject, csv: ClusterServiceVersion, cache: CacheReader): string | undefined {
  const standing = standingOf(live, csv, cache);
  const isOrphan = standing !== 'foreign' && !live.metadata.namespace && livingOwnersOf(live, cache).length === 0;
  return standing === 'ours' || isOrphan ? undefined : clashWith(live, standing, csv);
}

/** Names an object that is in the way, and both ways out. */
export function clashWith({ kind, metadata }: KubeObject, standing: Standing, csv: ClusterServiceVersion): string {
  const whose = standing === 'foreign' ? 'OLM did not make it' : 'another operator has it';
  const place = metadata.namespace ? ['-n', metadata.namespace] : [];
  const words = [
    'kubectl annotate --overwrite',
    ...[...place, kind, metadata.name, `${HAND_OVER}=${heirOf(csv)}`].map(shellWord),
  ];
  return `${kind} ${keyOf(metadata)} exists, and ${whose}. Delete or rename it, or let OLM overwrite it: \`${words.join(' ')}\`.`;
}

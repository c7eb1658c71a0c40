// Whose an object is. The operator changes only what belongs to this cluster: a name alone proves nothing.
import { groupOf, type Kind, type KubeObject, type OwnerReference } from '@ballast/framework';
import { Secret, type StatefulSet } from '@ballast/framework/kinds';
import { ADOPT, type Ledger, OpenSearchCluster } from '../../api/cluster.ts';
import { GROUP, OLD_GROUP } from '../../api/groups.ts';
import type { Settings } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isOurs, type Live } from '../../model/live.ts';
import { clusterOf, DASHBOARDS_LABEL, isPodOf, nameOf } from '../../model/names.ts';
import { ENABLE, excludedNames, unionOf } from '../rollout/allocation-settings.ts';

export interface ExistingObject {
  kind: Kind;
  object: KubeObject;
}

/** An object's owner references to a cluster of this name, in either group. */
export function ownersIn({ metadata }: KubeObject, cluster: string): OwnerReference[] {
  return (metadata.ownerReferences ?? []).filter(
    ({ kind, name, apiVersion }) =>
      kind === OpenSearchCluster.kind && name === cluster && [GROUP, OLD_GROUP].includes(groupOf(apiVersion)),
  );
}

/** Whether an object is this cluster's, whichever operator made it. */
export function belongsTo(cluster: string, object: KubeObject): boolean {
  const labelled = [clusterOf(object), object.metadata.labels?.[DASHBOARDS_LABEL]];
  return ownersIn(object, cluster).length > 0 || (!isControlled(object) && labelled.includes(cluster));
}

function isControlled({ metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ controller }) => controller) ?? false;
}

/** Whether `apply` may take over an existing object. Anything else with the name is left alone, and the step fails. */
export function mayAdopt(object: KubeObject, cluster: string, { sets }: Pick<Live, 'sets'>): boolean {
  // Some of the original's Secrets have neither owner nor label, but its running pods have been using them.
  return belongsTo(cluster, object) || (object.kind === Secret.kind && !isControlled(object) && !sets.every(isOurs));
}

export function nameConflicts(found: readonly ExistingObject[], cluster: string): string[] {
  return found
    .filter(({ object }) => !belongsTo(cluster, object))
    .map(({ kind, object }) => `${kind.kind} ${nameOf(object)} exists and is not this cluster's; choose other names`);
}

/** Whether pools exist, and the original operator made them all. */
export const isOriginals = ({ sets }: Live): boolean => sets.length > 0 && !sets.some(isOurs);

/** Whether the original's StatefulSets are there, and nobody has agreed to the restart that replacing them costs. */
export function awaitsApproval({ resource, live }: Pick<ClusterContext, 'resource' | 'live'>): boolean {
  return resource.metadata.annotations?.[ADOPT] !== 'true' && isOriginals(live);
}

/** Only exclusions of the cluster's own pods are taken on. Any other is a user's, and stays. */
export function inheritedLedger(transient: Settings['transient'], sets: readonly StatefulSet[]): Ledger {
  const excluded = excludedNames({ transient, persistent: {} }).filter((name) =>
    sets.some((set) => isPodOf(set, name)),
  );
  const limit = transient[ENABLE] === 'primaries' ? { node: '', uid: '', since: 0 } : undefined;
  return { limit, excluded: unionOf(excluded) };
}

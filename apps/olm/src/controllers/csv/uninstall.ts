// What becomes of a bundle's objects when their CSV goes, and no successor has taken them.
import {
  type AnyKind,
  defineKind,
  fieldsOf,
  getManaged,
  isList,
  isNotFound,
  optional,
  isSavedCopy,
  itemsOf,
  keyOf,
  type Kind,
  type KubeObject,
  MANAGED_BY,
  type Manifest,
} from '@ballast/framework';
import { ClusterRole, ClusterRoleBinding, Role } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { addedEntries, hasFullFieldSet, identityIn } from '../../bundle/field-set.ts';
import { BUNDLE_KINDS, holdsData } from '../../bundle/kinds.ts';
import { exclusiveEntries, sharesAnnotation, sharesIn } from '../../bundle/shares.ts';
import { HAND_OVER, installIdOf, liveOwnersOf } from '../../model/adoption.ts';
import { type Fields, removing } from '../../model/fields.ts';
import { installedCsvOf } from '../../model/installed.ts';
import { RBAC_KINDS } from '../../model/kinds.ts';
import { componentLabelsOf, isComponentOf, isOlmManager } from '../../model/names.ts';
import { csvOwnersOf, labelledFor, NO_OWNER_LABELS } from '../../model/ownership.ts';
import { capabilitiesOf } from '../../model/properties.ts';
import type { Context } from './installation.ts';

const MANAGED = { matchExpressions: [{ key: 'olm.managed', operator: 'Exists' }] };

/** Deletes or releases a CSV's roles and bindings, in every namespace. */
export async function cleanUpRbac(csv: ClusterServiceVersion, context: Context): Promise<void> {
  const { cache } = context;
  const { namespace, name } = csv.metadata;
  // The Go OLM gives a bundle's roles an owner reference, and no owner labels.
  const isReferenced = (live: KubeObject): boolean =>
    csvOwnersOf(live).some((ref) => ref.namespace === namespace && ref.name === name);
  for (const kind of RBAC_KINDS) {
    const local = kind.namespaced ? cache.list<KubeObject>(kind, { namespace }).filter(isReferenced) : [];
    for (const live of new Set([...labelledFor<KubeObject>(csv, kind, cache), ...local]))
      await deleteOrRelease(kind, { ...live }, csv, context);
  }
  if (!installedCsvOf(capabilitiesOf(csv).packageName, namespace, cache)) await removeShares(csv, context);
}

/** Takes an uninstalled operator's rules and subjects out of the cluster's shared RBAC. The last to go deletes it. */
async function removeShares(csv: ClusterServiceVersion, { cache, client }: Context): Promise<void> {
  const labels = componentLabelsOf(csv);
  for (const kind of [ClusterRoleBinding, ClusterRole]) {
    for (const stored of labels.flatMap((label) => cache.lookup<KubeObject>(kind, componentLabelsOf, label))) {
      const live: KubeObject & Manifest = { ...stored };
      const { [installIdOf(csv)]: own, ...others } = sharesIn(live);
      if (!own || isSavedCopy(live)) continue;
      const { resourceVersion } = live.metadata;
      const list = kind === ClusterRole ? 'rules' : 'subjects';
      const gone = exclusiveEntries(sharesIn(live), live, csv, cache)[list];
      const rest = itemsOf(live.aggregationRule ? [] : live[list]).filter(
        (item) => !gone.includes(identityIn(list, item)),
      );
      const metadata = { resourceVersion, labels: removing(labels), annotations: sharesAnnotation(others) };
      const patch = { metadata, [list]: live.aggregationRule ? undefined : rest };
      if (rest.length === 0 && Object.keys(others).length === 0)
        await client.delete(kind, live.metadata, { resourceVersion });
      else await client.patch<KubeObject>(kind, live.metadata, patch);
    }
  }
}

/**
 * Cleans up a CSV's other namespaced objects. They are not cached, so they are listed. Cluster-scoped ones always stay.
 */
export async function cleanUpObjects(csv: ClusterServiceVersion, context: Context): Promise<void> {
  const { namespace, name } = csv.metadata;
  // An upgrade that was undone left its ConfigMaps and Secrets, in case this CSV needed them. They go now.
  const isOwnedByCsv = (live: KubeObject): boolean =>
    csvOwnersOf(live).some(
      (ref) =>
        ref.namespace === namespace &&
        (ref.name === name || (holdsData(live.kind) && isComponentOf(capabilitiesOf(csv).packageName, live))),
    );
  for (const known of BUNDLE_KINDS.filter(({ namespaced, group }) => namespaced && group !== Role.group)) {
    const kind: AnyKind = optional(defineKind(known));
    const all = await context.client.list(kind, { namespace, selector: MANAGED }).catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
      return [];
    });
    for (const live of all.filter(isOwnedByCsv)) await deleteOrRelease(kind, live, csv, context);
  }
}

/**
 * Deletes an object that holds only what its bundle gave it. One that others wrote to is released instead, or their
 * data would be lost; a new install of the package adopts it.
 */
async function deleteOrRelease(
  kind: Kind,
  live: KubeObject & Manifest,
  csv: ClusterServiceVersion,
  context: Context,
): Promise<void> {
  const { cache, client } = context;
  const { resourceVersion, ownerReferences = [], deletionTimestamp } = live.metadata;
  if (deletionTimestamp || liveOwnersOf(live, cache).length > 0) return;
  const [isCopy, added] = [isSavedCopy(live), addedEntries(live)];
  const otherOwners = ownerReferences.filter((owner) => owner.kind !== csv.kind);
  if (!isCopy && [...added.values()].flat().length === 0 && !(await isWrittenByOthers(kind, live, context))) {
    // An object with an owner reference is left to the garbage collector, which honours `--cascade=orphan`.
    const lacksOwnerReference = holdsData(kind.kind) || live.metadata.namespace !== csv.metadata.namespace;
    if (lacksOwnerReference && otherOwners.length === 0) await client.delete(kind, live.metadata, { resourceVersion });
    return;
  }

  const metadata = {
    resourceVersion,
    labels: { ...removing([...componentLabelsOf(live), 'olm.managed']), ...NO_OWNER_LABELS },
    annotations: isCopy ? undefined : { [HAND_OVER]: installIdOf(csv) },
    ownerReferences: otherOwners.length > 0 ? otherOwners : null,
  };
  // A released role or binding keeps only what others added. The operator's rights must not outlive it.
  const rights =
    kind.group === Role.group && !isCopy ? { ...withoutAccounts(live, csv), ...Object.fromEntries(added) } : {};
  await client.patch(kind, live.metadata, { metadata, ...rights });
  context.event('Normal', 'ObjectKept', `${kind.kind} ${keyOf(live.metadata)} stays, since others have written to it.`);
}

/**
 * For a binding with no field set: takes out the operator's own accounts, which are all that its bundle can have meant.
 */
function withoutAccounts({ subjects }: Manifest, { metadata }: ClusterServiceVersion): object {
  return isList(subjects) ? { subjects: subjects.filter((one) => fieldsOf(one).namespace !== metadata.namespace) } : {};
}

/** `managedFields` also shows edited values, and covers the Go OLM's objects, which have no field set. */
async function isWrittenByOthers(kind: Kind, live: KubeObject & Manifest, { client }: Context): Promise<boolean> {
  // Tokens and the certificates that OLM issues are always deleted, since they would leak access.
  const isReplaceable =
    live.type === 'kubernetes.io/service-account-token' || live.metadata.labels?.[MANAGED_BY] === 'olm';
  if (isReplaceable || (kind.group === Role.group && hasFullFieldSet(live))) return false;
  return hasOtherWriter(kind.kind, (await getManaged(client, kind, live.metadata))?.managedFields);
}

/** Whether `managedFields` shows that a person or their tool wrote content, and not only metadata or status. */
export function hasOtherWriter(kind: string, managedFields: readonly Fields[] = []): boolean {
  return managedFields.some(({ manager, subresource, fieldsV1 }) => {
    if (subresource || isOlmManager(manager)) return false;
    const { 'f:metadata': metadata, ...content } = fieldsOf(fieldsV1);
    // A restore tool owns every field, our label included, and controllers fill in accounts and roles. Neither is a
    // user's edit.
    const isAutomatic =
      'f:olm.managed' in fieldsOf(fieldsOf(metadata)['f:labels']) || /controller/.test(String(manager));
    return Object.keys(content).length > 0 && (holdsData(kind) || !isAutomatic);
  });
}

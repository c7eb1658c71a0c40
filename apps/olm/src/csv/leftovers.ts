// What becomes of a bundle's objects when their CSV goes, and no successor has taken them.
import {
  type AnyKind,
  defineKind,
  getManaged,
  isNotFound,
  isSavedCopy,
  keyOf,
  type Kind,
  type KubeObject,
  MANAGED_BY,
  type Manifest,
} from '@ballast/framework';
import { ConfigMap, Role, Secret } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { BUNDLE_KINDS } from '../install-plan/bundle-kinds.ts';
import { addedEntries, fieldsOf } from '../install-plan/outline.ts';
import { componentLabelsOf, ORIGINAL_MANAGERS } from '../names.ts';
import { RBAC_KINDS } from './grant.ts';
import type { Context } from './installation.ts';
import { csvOwnersOf, NO_OWNER_LABELS, ownedBy } from './ownership.ts';
import { HAND_OVER, heirOf, livingOwnersOf } from './standing.ts';

const MANAGED = { matchExpressions: [{ key: 'olm.managed', operator: 'Exists' }] };

export async function settleRights(csv: ClusterServiceVersion, context: Context): Promise<void> {
  for (const kind of RBAC_KINDS)
    for (const live of context.cache.list<KubeObject>(kind, ownedBy(csv)))
      await settle(kind, { ...live }, csv, context);
}

/** The other kinds are not cached. Those that are cluster-scoped always stay. */
export async function settleObjects(csv: ClusterServiceVersion, context: Context): Promise<void> {
  const { namespace, name } = csv.metadata;
  for (const known of BUNDLE_KINDS.filter(({ namespaced, group }) => namespaced && group !== Role.group)) {
    const kind: AnyKind = defineKind(known);
    const all = await context.client.list(kind, { namespace, selector: MANAGED }).catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
      return [];
    });
    for (const live of all.filter((one) =>
      csvOwnersOf(one).some((ref) => ref.namespace === namespace && ref.name === name),
    ))
      await settle(kind, live, csv, context);
  }
}

/** An object that someone has added to is let go, and any other is deleted. The same package takes it back. */
async function settle(
  kind: Kind,
  live: KubeObject & Manifest,
  csv: ClusterServiceVersion,
  context: Context,
): Promise<void> {
  const { cache, client } = context;
  const { resourceVersion, ownerReferences = [], deletionTimestamp } = live.metadata;
  if (deletionTimestamp || livingOwnersOf(live, cache).length > 0) return;
  const [isCopy, added] = [isSavedCopy(live), addedEntries(live)];
  const otherOwners = ownerReferences.filter((owner) => owner.kind !== csv.kind);
  if (!isCopy && [...added.values()].flat().length === 0 && !(await holdsOthersData(kind, live, context))) {
    // With an owner reference, Kubernetes deletes it.
    if (ownerReferences.length === 0) await client.delete(kind, live.metadata, { resourceVersion });
    return;
  }
  const labels = Object.fromEntries([...componentLabelsOf(live), 'olm.managed'].map((key) => [key, null]));
  const metadata = {
    resourceVersion,
    labels: { ...labels, ...NO_OWNER_LABELS },
    annotations: isCopy ? undefined : { [HAND_OVER]: heirOf(csv) },
    ownerReferences: otherOwners.length > 0 ? otherOwners : null,
  };
  // The bundle's rights must not outlive it.
  const rights = kind.group === Role.group && !isCopy ? Object.fromEntries(added) : {};
  await client.patch(kind, live.metadata, { metadata, ...rights });
  context.event('Normal', 'ObjectKept', `${kind.kind} ${keyOf(live.metadata)} stays, since others have written to it.`);
}

/** The API server's record of writers also shows edited values, and covers what the original made. */
async function holdsOthersData(kind: Kind, live: Manifest, { client }: Context): Promise<boolean> {
  // Tokens, and the certificates that OLM issues, must not linger.
  const isReplaceable =
    live.type === 'kubernetes.io/service-account-token' || live.metadata.labels?.[MANAGED_BY] === 'olm';
  if (isReplaceable || (kind.kind !== ConfigMap.kind && kind.kind !== Secret.kind)) return false;
  const { managedFields = [] } = (await getManaged(client, kind, live.metadata)) ?? {};
  return managedFields.some(
    ({ manager, fieldsV1 }) =>
      !ORIGINAL_MANAGERS.includes(String(manager)) &&
      ['f:data', 'f:binaryData', 'f:stringData'].some((key) => key in fieldsOf(fieldsV1)),
  );
}

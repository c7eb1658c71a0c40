// What Kubernetes deletes with an operand, and what of its data it leaves.
import { type Client, isOfKind, jsonHash, type KubeObject, type z } from '@ballast/framework';
import { Pod, StatefulSet } from '@ballast/framework/kinds';
import type { deletionSchema } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { atRiskOf, CLAIM, DATA_KINDS, descendantsOf, entriesOf, hashOf } from './garbage.ts';
import { type Listing, listEverything, type Relative } from './relatives.ts';

export async function deletionOf(client: Client, operand: KubeObject): Promise<z.output<typeof deletionSchema>> {
  const { namespace, uid, finalizers = [] } = operand.metadata;
  const listing = await listEverything(client, namespace);
  const { goes, mayGo, stays } = effectsOfDeleting(operand, listing);
  return {
    goes: entriesOf(goes, namespace),
    mayGo: entriesOf(mayGo, namespace),
    stays: entriesOf(stays, namespace),
    unknown: listing.unknown,
    finalizers: [...finalizers],
    fingerprint: jsonHash([uid, finalizers, hashOf(goes), hashOf(mayGo), listing.unknown]),
  };
}

/** Throws unless what would go with the operand is what the user was shown. */
export async function checkDeletion(client: Client, operand: KubeObject, seen: string | null): Promise<void> {
  if ((await deletionOf(client, operand)).fingerprint === seen) return;
  const message = `What goes with ${operand.metadata.name} has changed since it was shown, so nothing was deleted.`;
  throw new StatusError(409, 'Conflict', `${message} Read the list again.`);
}

export function effectsOfDeleting(
  { metadata }: KubeObject,
  { all, unknown }: Listing,
): Record<'goes' | 'mayGo' | 'stays', Relative[]> {
  const goes = descendantsOf([metadata.uid], all, 'every');
  const family = descendantsOf([metadata.uid], all, 'some');
  const atRisk = atRiskOf([metadata.uid], all);
  // Operators label what they make with its operand's name, and that alone ties an old claim or a kept Secret to it.
  const marks = new Set(
    [...family].flatMap(({ object }) =>
      Object.entries(object.metadata.labels ?? {}).flatMap(([key, value]) => (value === metadata.name ? key : [])),
    ),
  );
  const isRelated = (one: Relative): boolean =>
    [...marks].some((key) => one.object.metadata.labels?.[key] === metadata.name) ||
    (one.kind === CLAIM && [...family].some(({ object }) => usesClaim(object, one.object)));
  const isData = ({ kind }: Relative): boolean => DATA_KINDS.includes(kind);
  const rest = all.filter(
    (one) => !goes.has(one) && one.object.metadata.uid !== metadata.uid && !one.object.metadata.deletionTimestamp,
  );
  const shown = rest.filter((one) => family.has(one) || (isData(one) && (atRisk.has(one) || isRelated(one))));
  // A cluster-scoped operand may own whole namespaces.
  const mayOwnAll = !metadata.namespace && unknown.includes('Namespace');
  const { mayGo = [], stays = [] } = Object.groupBy(shown, (one) => (mayOwnAll || atRisk.has(one) ? 'mayGo' : 'stays'));
  return { goes: [...goes], mayGo, stays };
}

function usesClaim(user: KubeObject, { metadata: claim }: KubeObject): boolean {
  if (user.metadata.namespace !== claim.namespace) return false;
  if (isOfKind(Pod, user))
    return user.spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === claim.name) ?? false;
  const templates = isOfKind(StatefulSet, user) ? (user.spec?.volumeClaimTemplates ?? []) : [];
  return templates.some(
    ({ metadata }) => claim.name.replace(/-\d+$/, '') === `${metadata?.name ?? ''}-${user.metadata.name}`,
  );
}

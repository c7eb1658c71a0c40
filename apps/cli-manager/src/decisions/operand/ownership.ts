// Which existing objects the operator may overwrite or delete. Anything else is someone else's, and is left alone.
import { APPLIED_HASH, keyOf, type KubeObject, MANAGED_BY, ownersOf } from '@ballast/framework';
import { CliManager } from '../../api/cli-manager.ts';

/** The Go operator's objects name their CliManager as an owner, but not as their controller. */
export function isOwnedByGoOperator(object: KubeObject): boolean {
  const isControlled = object.metadata.ownerReferences?.some(({ controller }) => controller) ?? false;
  return !isControlled && ownersOf(object, CliManager).length > 0 && !object.metadata.labels?.[MANAGED_BY];
}

/** Without a service CA, the Go operator's users supply the certificate. Overwriting that Secret would lose their key. */
export function isUserProvided({ metadata }: KubeObject): boolean {
  return !metadata.labels?.[MANAGED_BY] && !metadata.annotations?.[APPLIED_HASH];
}

/** A Role or binding of our name may be a user's, or another CliManager's. Deleting it would revoke their rights. */
export function isGrantOf(manager: CliManager, object: KubeObject): boolean {
  const isOwned = ownersOf(object, CliManager).some((owner) => keyOf(owner) === keyOf(manager.metadata));
  return isOwned && Boolean(object.metadata.labels?.[MANAGED_BY]);
}

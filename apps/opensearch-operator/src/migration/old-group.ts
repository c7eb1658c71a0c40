// Moving from the original operator: its finalizers, and objects that exist in both API groups.
import {
  allow,
  findCondition,
  type Kind,
  type KubeObject,
  ownerReference,
  type ReconcileContext,
  removeFinalizer,
  type Right,
} from '@ballast/framework';
import { type BothGroups, isSuperseded, OLD_GROUP } from '../api/groups.ts';

/** The original's finalizers. Nothing else would remove them, so a deletion would hang for ever. */
const STALE_FINALIZERS = ['Opensearch', 'Opster', 'opensearch.org/migration'];

/** RBAC to remove finalizers, and to give an old object an owner. Kubernetes may demand `delete` for the latter. */
export function migrationRight(kind: Kind): Right {
  return allow(kind, kind.group === OLD_GROUP ? ['patch', 'delete'] : ['patch']);
}

export async function releaseFinalizers<T extends KubeObject>(
  kind: Kind<T>,
  object: T,
  { client }: ReconcileContext<T>,
  also: readonly string[] = [],
): Promise<void> {
  for (const name of [...STALE_FINALIZERS, ...also].filter((one) => object.metadata.finalizers?.includes(one)))
    await removeFinalizer({ client, kind, object }, name);
}

type WithConditions = KubeObject & { status?: { conditions?: { type: string }[] } };

/**
 * Where both groups have a name, only the current one's object is acted on. The old one says so, and is deleted
 * with it. Returns whether `object` is such an old one.
 */
export async function handleSuperseded<T extends WithConditions>(
  [current, old]: BothGroups<Kind<T>>,
  object: T,
  context: ReconcileContext<T>,
  finalizers: readonly string[] = [],
): Promise<boolean> {
  if (!object.apiVersion.startsWith(OLD_GROUP)) return false;
  const successor = context.cache.get(current, object.metadata);
  if (!successor && !isSuperseded(object)) return false;
  // Until the successor is reconciled, this object still owns the children. Releasing it now could delete them.
  if (successor && !findCondition(successor, 'Ready')) return true;
  if (successor && !isSuperseded(object) && !object.metadata.deletionTimestamp) {
    const ownerReferences = [
      ...(object.metadata.ownerReferences ?? []),
      ownerReference(successor, { controller: false }),
    ];
    await context.client.patch(old, object.metadata, { metadata: { ownerReferences } });
  }
  await releaseFinalizers(old, object, context, finalizers);
  const message = `${current.kind} ${object.metadata.name} in ${current.group} is acted on in its place. Edit that one.`;
  if (!object.metadata.deletionTimestamp)
    context.status.condition({ type: 'Ready', status: 'Unknown', reason: 'Superseded', message });
  return true;
}

import type { KubeObject } from '../core/api/object.ts';
import { jsonEqual } from '../core/values/json.ts';

/**
 * Whether an update only lets a deletion go on, by taking away a finalizer or an owner. A rule that the stored object
 * no longer meets would otherwise hold that deletion for ever.
 */
export function onlyUnblocksDeletion(previous: KubeObject, current: KubeObject): boolean {
  const [before, after] = [previous, current].map(({ metadata: { finalizers = [], ownerReferences = [] } }) => [
    ...finalizers,
    ...ownerReferences.map((owner) => JSON.stringify(owner)),
  ]);
  if (!before || !after || after.length >= before.length || !after.every((one) => before.includes(one))) return false;
  // Controllers tidy their own labels and annotations in the write that removes their finalizer.
  const tidied = previous.metadata.deletionTimestamp && { labels: undefined, annotations: undefined };
  const ignored = { ...tidied, finalizers: undefined, ownerReferences: undefined, managedFields: undefined };
  const restOf = (object: KubeObject): object => ({ ...object, metadata: { ...object.metadata, ...ignored } });
  return jsonEqual(restOf(previous), restOf(current));
}

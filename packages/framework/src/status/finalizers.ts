import type { KubeObject } from '../core/api/object.ts';
import { patchLatest, type Target } from './patch-latest.ts';

/**
 * Adds a finalizer, unless the object is being deleted. The same write removes those that it `replaces`, so the object
 * is never without one. Returns the object, or `undefined` if it has gone.
 */
export function addFinalizer<T extends KubeObject>(
  target: Target<T>,
  name: string,
  { fieldManager, replaces = [] }: { fieldManager?: string; replaces?: readonly string[] } = {},
): Promise<T | undefined> {
  return patchLatest(
    target,
    ({ metadata: { finalizers = [], deletionTimestamp } }) => {
      const kept = finalizers.filter((other) => !replaces.includes(other));
      if (deletionTimestamp || (kept.includes(name) && kept.length === finalizers.length)) return undefined;
      return { metadata: { finalizers: kept.includes(name) ? kept : [...kept, name] } };
    },
    { fieldManager },
  );
}

/** Removes one finalizer and keeps the others. It retries conflicts, and does nothing if the object has gone. */
export async function removeFinalizer<T extends KubeObject>(target: Target<T>, name: string): Promise<void> {
  await removeFinalizers(target, [name]);
}

/** Removes several in one write. Returns the object, or `undefined` if it had gone. */
export function removeFinalizers<T extends KubeObject>(
  target: Target<T>,
  names: readonly string[],
): Promise<T | undefined> {
  return patchLatest(target, ({ metadata: { finalizers = [] } }) => {
    const kept = finalizers.filter((name) => !names.includes(name));
    return kept.length < finalizers.length ? { metadata: { finalizers: kept } } : undefined;
  });
}

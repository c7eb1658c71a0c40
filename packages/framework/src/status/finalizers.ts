import type { KubeObject } from '../core/api/object.ts';
import { patchLatest, type Target } from './patch-latest.ts';

/** Adds a finalizer, unless the object has it or is being deleted. Returns the object, or `undefined` if it has gone. */
export function addFinalizer<T extends KubeObject>(
  target: Target<T>,
  name: string,
  options?: { fieldManager?: string },
): Promise<T | undefined> {
  return patchLatest(
    target,
    ({ metadata: { finalizers = [], deletionTimestamp } }) =>
      finalizers.includes(name) || deletionTimestamp ? undefined : { metadata: { finalizers: [...finalizers, name] } },
    options,
  );
}

/** Removes one finalizer and keeps the others. It retries conflicts, and does nothing if the object has gone. */
export async function removeFinalizer<T extends KubeObject>(target: Target<T>, name: string): Promise<void> {
  await patchLatest(target, ({ metadata: { finalizers = [] } }) =>
    finalizers.includes(name) ? { metadata: { finalizers: finalizers.filter((other) => other !== name) } } : undefined,
  );
}

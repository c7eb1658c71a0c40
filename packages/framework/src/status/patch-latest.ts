import type { CacheReader } from '../cache/cache.ts';
import { isNewer } from '../cache/store.ts';
import { isConflict, isNotFound } from '../client/api-error.ts';
import type { Client, WriteOptions } from '../client/client.ts';
import type { Kind } from '../core/api/kind.ts';
import type { KubeObject } from '../core/api/object.ts';
import { pause } from '../process/wait.ts';

const CONFLICT_DELAYS_MS = [10, 50, 250];

/** An object, and the means to write to it. */
export interface Target<T extends KubeObject> {
  client: Client;
  kind: Kind<T>;
  object: T;
  /** Where a newer version may be found. Starting from that spares a write that would be refused. */
  cache?: Pick<CacheReader, 'peek'>;
}

/**
 * Sends the merge patch that `patchFor` gives, if any, on condition that the object has not changed. After a conflict
 * it reads the object live and asks again, four times in all. Returns `undefined` if the object has gone.
 */
export async function patchLatest<T extends KubeObject>(
  { client, kind, object, cache }: Target<T>,
  patchFor: (latest: T) => { metadata?: object; status?: unknown } | undefined,
  options?: WriteOptions & { fieldManager?: string },
): Promise<T | undefined> {
  const cached: T | undefined = cache?.peek(kind, object.metadata);
  const isBehind =
    cached?.metadata.uid === object.metadata.uid &&
    isNewer(cached.metadata.resourceVersion, object.metadata.resourceVersion);
  let latest: T | undefined = isBehind && patchFor(object) ? cached : object;
  // Another uid is another object under the same name.
  for (let attempt = 0; latest?.metadata.uid === object.metadata.uid; attempt++) {
    const patch = patchFor(latest);
    if (!patch) return latest;
    const metadata = { ...patch.metadata, resourceVersion: latest.metadata.resourceVersion };
    try {
      return await client.patch(kind, object.metadata, { ...patch, metadata }, options);
    } catch (error) {
      const delay = CONFLICT_DELAYS_MS[attempt];
      // A 404 also comes from a CRD without the subresource, and that must not pass for a deletion.
      if (isNotFound(error) && !(await client.get(kind, object.metadata))) return undefined;
      if (!isConflict(error) || delay === undefined) throw error;
      await pause(delay);
    }
    latest = await client.get(kind, object.metadata);
  }
  return undefined;
}

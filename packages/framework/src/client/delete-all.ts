// Kubernetes' own `deletecollection` is not used: its reply does not say what became of each object, so a cache could
// not show it, and it cannot be stopped when the lease is lost.
import { checkFilter, type Filter } from '../core/api/filter.ts';
import { type Kind, metadataOnly } from '../core/api/kind.ts';
import type { KubeObject } from '../core/api/object.ts';
import { formatSelector } from '../core/api/selector.ts';
import { isConflict } from './api-error.ts';
import type { Client, DeleteOptions } from './client.ts';

const ATTEMPTS = 4;

export async function deleteMatching(
  client: Client,
  kind: Kind,
  filter: Filter,
  options: DeleteOptions,
): Promise<number> {
  checkNarrow(kind, filter);
  const list = (part: Filter): Promise<KubeObject[]> => client.list(metadataOnly(kind), { ...filter, ...part });
  /** Only the version that matched can go. One that has changed since is matched again. */
  async function remove({ metadata }: KubeObject, attempt = 1): Promise<boolean> {
    // One that has gone since the list counts: it may be our own delete, sent again after a lost reply, that finds it so.
    if (metadata.deletionTimestamp) return attempt > 1;
    try {
      await client.delete(kind, metadata, { ...options, resourceVersion: metadata.resourceVersion });
      return true;
    } catch (error) {
      if (!isConflict(error) || attempt === ATTEMPTS) throw error;
    }
    const [latest] = await list({ name: metadata.name });
    return latest?.metadata.uid === metadata.uid && remove(latest, attempt + 1);
  }
  let count = 0;
  for (const object of await list({})) if (await remove(object)) count++;
  return count;
}

/** A variable that is undefined or empty must never widen a deletion. */
function checkNarrow(kind: Kind, filter: Filter): void {
  checkFilter(kind, filter);
  const { namespace, selector, fields } = filter;
  const refuse = (need: string): never => {
    throw new TypeError(`deleteAll of ${kind.kind} needs ${need}. Nothing was deleted.`);
  };
  if (kind.namespaced && !namespace) refuse('a namespace');
  if (!kind.namespaced && namespace) refuse('a filter with no namespace, since the kind is cluster-scoped');
  const isEmpty = (selector && !formatSelector(selector)) || (fields && Object.keys(fields).length === 0);
  if (isEmpty || !(selector ?? fields)) refuse('a selector or fields, and neither may be empty');
}

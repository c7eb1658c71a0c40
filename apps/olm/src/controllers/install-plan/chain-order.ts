// Puts a plan's CSV at the end of its chain. In a rollback, and in the upgrade after one, the CSV that is to be replaced
// may itself name that one in `replaces`, and a failed upgrade has even left it in place.
import type { CacheReader, Client } from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { csvsIn, replacedBy, replacesChainOf, succeededAt, successorsOf } from '../../model/chain.ts';
import { isReturning, RETURNING, ROLLBACK_LABEL } from '../../model/rollback.ts';

/** The CSV of this name that exists, and is not yet where the plan wants it. Deleting it could take the Deployment. */
function returningCsv(wanted: ClusterServiceVersion, cache: CacheReader): ClusterServiceVersion | undefined {
  const live = cache.get(ClusterServiceVersion, wanted.metadata);
  const [replaced] = replacedBy(wanted, cache);
  return live && replaced && !replacesChainOf(live, cache).has(replaced.metadata.name) ? live : undefined;
}

/** Whether the CSV of this name is being retired. It is too late to keep it, and too early to make it again. */
export function isRetiring({ metadata }: ClusterServiceVersion, cache: CacheReader): boolean {
  const live = cache.get(ClusterServiceVersion, metadata);
  if (!live) return false;
  const csvs = csvsIn(cache, metadata.namespace);
  // One that is returning is left alone, whatever its successor does.
  const isDue = !isReturning(live) && successorsOf(live, csvs).some((one) => succeededAt(one, csvs) !== undefined);
  return isDue || live.status?.phase === 'Deleting' || live.metadata.deletionTimestamp !== undefined;
}

/** No write leaves a cycle, in which neither CSV would count as installed. */
export async function moveToEnd(
  wanted: ClusterServiceVersion,
  { cache, client }: { cache: CacheReader; client: Client },
): Promise<void> {
  const { name, labels } = wanted.metadata;
  const returning = returningCsv(wanted, cache);
  const follower = replacedBy(wanted, cache).find(({ spec }) => spec.replaces === name);
  if (returning) {
    // It starts again, as a new CSV does. Its old success would retire the other before it has taken over.
    const { uid, resourceVersion } = returning.metadata;
    const message = `It is to replace ${wanted.spec.replaces ?? ''}`;
    const status = { phase: null, conditions: null, grant: null, grantSignature: null, reason: RETURNING, message };
    const body = { metadata: { uid, resourceVersion }, status };
    await client.patch(ClusterServiceVersion, returning.metadata, body, { subresource: 'status' });
  }
  const link = ({ metadata }: ClusterServiceVersion, replaces?: string, mark?: string): Promise<unknown> =>
    client.patch(ClusterServiceVersion, metadata, {
      metadata: { uid: metadata.uid, labels: { [ROLLBACK_LABEL]: mark ?? null } },
      spec: { replaces: replaces ?? null },
    });
  if (follower) await link(follower, returning?.spec.replaces);
  if (returning) await link(returning, wanted.spec.replaces, labels?.[ROLLBACK_LABEL]);
}

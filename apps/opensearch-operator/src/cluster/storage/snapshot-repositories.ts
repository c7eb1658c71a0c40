import { jsonEqual, z } from '@ballast/framework';
import { pathOf } from '../../client/request.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';

const repositoriesReply = z.record(
  z.string(),
  z.object({ type: z.string(), settings: z.record(z.string(), z.unknown()).default({}) }),
);

/** Taking an entry out of the spec deletes nothing. */
export async function reconcileRepositories({ cluster, opensearch }: ClusterContext): Promise<void> {
  const { snapshotRepositories = [] } = cluster.general;
  if (snapshotRepositories.length === 0) return;
  const live = repositoriesReply.parse(await opensearch.get('/_snapshot?flat_settings=true'));
  for (const [index, { name, type, settings = {} }] of snapshotRepositories.entries()) {
    if (jsonEqual(live[name], { type, settings })) continue;
    await opensearch
      .call(pathOf`/_snapshot/${name}`, { method: 'PUT', body: { type, settings }, timeoutMs: 35_000 })
      .catch((cause: unknown) => {
        throw new Error(`spec.general.snapshotRepositories[${index}]: ${cause instanceof Error ? cause.message : ''}`, {
          cause,
        });
      });
  }
}

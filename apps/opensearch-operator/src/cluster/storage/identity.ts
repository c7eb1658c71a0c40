import { ConfigMap } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { type Identity, IDENTITY_FILE, identityIn } from '../../model/identity.ts';
import { liveOf, setOf } from '../../model/live.ts';
import { clusterLabels, identityName, poolOf } from '../../model/names.ts';
import { hasVolumes, imageOf } from '../../model/spec.ts';
import { tlsOf } from '../../model/tls.ts';

/**
 * Writes the identity record. Unless `isApplied`, the spec may have been refused, so the recorded pools and image stay.
 */
export async function recordIdentity(
  context: ClusterContext,
  version: string | undefined,
  isApplied: boolean,
): Promise<void> {
  const { cluster, resource } = context;
  const [uuid, name] = [resource.status?.clusterUUID, identityName(cluster)];
  const old = identityIn(context.cache.peek(ConfigMap, { namespace: cluster.namespace, name }));
  const known = [...(isApplied || !old ? cluster.nodePools : []), ...(old?.pools ?? [])];
  const live = liveOf(cluster, context.cache);
  // The spec's pools count too, since a StatefulSet is missing for a moment while it is recreated.
  const components = new Set([...live.sets.map(poolOf), ...cluster.nodePools.map(({ component }) => component)]);
  const pools = [...components].sort().flatMap((component) => {
    const pool = known.find((one) => one.component === component);
    return pool ? [{ ...pool, replicas: setOf(live, component)?.spec?.replicas ?? pool.replicas }] : [];
  });
  if (!uuid || (!old && !(isApplied && hasVolumes({ nodePools: pools })))) return;
  // A user's ConfigMap of this name is not in the cache. This throws for it, so that it is not overwritten.
  if (!old) identityIn(await context.configMap(name));
  const { setVMMaxMapCount } = cluster.general;
  const image = isApplied ? imageOf(cluster) : old?.image;
  const identity: Identity = { uuid, version, image, secured: tlsOf(cluster) !== undefined, setVMMaxMapCount, pools };
  const draft = {
    metadata: { name, labels: clusterLabels(cluster) },
    data: { [IDENTITY_FILE]: JSON.stringify(identity) },
  };
  await context.apply(ConfigMap, draft, { owned: false });
}

/** Deletes the record when a new cluster is bootstrapped. The volumes that it describes have gone. */
export async function forgetIdentity({ cluster, cache, client }: ClusterContext): Promise<void> {
  const stale = cache.peek(ConfigMap, { namespace: cluster.namespace, name: identityName(cluster) });
  if (stale) await client.delete(ConfigMap, stale.metadata);
}

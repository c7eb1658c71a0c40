import { ConfigMap } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { type Identity, IDENTITY_FILE, identityIn } from '../../model/identity.ts';
import { liveOf } from '../../model/live.ts';
import { clusterLabels, identityName, poolOf } from '../../model/names.ts';
import { hasVolumes, imageOf } from '../../model/spec.ts';
import { tlsOf } from '../../model/tls.ts';

/** `isApplied` says that the StatefulSets are as the spec has them. Otherwise the pools stay as they were recorded. */
export async function recordIdentity(
  context: ClusterContext,
  version: string | undefined,
  isApplied: boolean,
): Promise<void> {
  const { cluster, resource } = context;
  const [uuid, name] = [resource.status?.clusterUUID, identityName(cluster)];
  const old = identityIn(context.cache.peek(ConfigMap, { namespace: cluster.namespace, name }));
  const known = [...(isApplied || !old ? cluster.nodePools : []), ...(old?.pools ?? [])];
  const { sets } = liveOf(cluster, context.cache);
  // A set is away for a moment while it is made anew.
  const components = [...new Set([...sets.map(poolOf), ...cluster.nodePools.map(({ component }) => component)])].sort();
  const pools = components.flatMap((component) => {
    const pool = known.find((one) => one.component === component);
    const replicas = sets.find((set) => poolOf(set) === component)?.spec?.replicas;
    return pool ? [{ ...pool, replicas: replicas ?? pool.replicas }] : [];
  });
  if (!uuid || (!old && !(isApplied && hasVolumes({ nodePools: pools })))) return;
  // One that is someone else's is not in the cache.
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

/** A new cluster is being founded, so what is recorded is of volumes that have gone. */
export async function forgetIdentity({ cluster, cache, client }: ClusterContext): Promise<void> {
  const stale = cache.peek(ConfigMap, { namespace: cluster.namespace, name: identityName(cluster) });
  if (stale) await client.delete(ConfigMap, stale.metadata);
}

import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { Caller, ClientPool, OpenSearchClient } from '../client/client.ts';
import { effectiveSpec } from '../model/effective-spec.ts';
import { identityIn, onVolumes } from '../model/identity.ts';
import { liveOf } from '../model/live.ts';
import { bootstrapPodName, claimName, identityName } from '../model/names.ts';
import type { EffectiveSpec } from '../model/spec.ts';
import { clientTlsOf } from './client-tls.ts';
import type { ClusterContext } from './cluster-context.ts';
import type { Inputs, Reader } from './inputs.ts';

/** What all controllers share. */
export interface Dependencies {
  inputs: Inputs;
  clients: ClientPool;
}

/** `use` says what the calls are for, since users may give the operator a lesser certificate for all but security. */
export async function connectTo(
  cluster: EffectiveSpec,
  use: 'cluster' | 'security',
  shared: Dependencies,
  context: Reader & Caller,
): Promise<OpenSearchClient> {
  const { httpPort: port, operatorClusterURL } = cluster.general;
  const tls = await clientTlsOf(cluster, use, shared.inputs(cluster.namespace, context));
  const { pods } = liveOf(cluster, context.cache);
  // The pools are asked first. If their volumes hold a cluster, the bootstrap pod would answer for a second, empty one.
  const askLast = bootstrapPodName(cluster);
  return shared.clients.to(cluster, { pods, askLast, port, host: operatorClusterURL || undefined, tls }, context);
}

/** What Kubernetes has of a cluster, and the effective spec that follows from it. */
export async function readCluster(
  resource: OpenSearchCluster,
  shared: Dependencies,
  reader: Reader,
): Promise<Pick<ClusterContext, 'cluster' | 'problems' | 'identity' | 'live'>> {
  const { metadata, spec, status } = resource;
  const claimOf = (pod: string): PersistentVolumeClaim | undefined => {
    const claim = reader.cache.get(PersistentVolumeClaim, { namespace: metadata.namespace, name: claimName(pod) });
    return claim?.metadata.deletionTimestamp ? undefined : claim;
  };
  const isKnown = status?.clusterUUID && liveOf(metadata, reader.cache).sets.length > 0;
  const { configMap } = shared.inputs(metadata.namespace, reader);
  const recorded = isKnown ? undefined : identityIn(await configMap(identityName(metadata)));
  const wanted = { name: metadata.name, nodePools: spec?.nodePools ?? [] };
  const identity = recorded && onVolumes(recorded, wanted, (pod) => claimOf(pod) !== undefined);
  const live = liveOf(metadata, reader.cache);
  return { ...effectiveSpec(resource, { live, identity, claimOf }), identity, live };
}

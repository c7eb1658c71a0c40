import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { Caller, ClientPool, OpenSearchClient } from '../client/client.ts';
import { effectiveSpec } from '../model/effective-spec.ts';
import { identityIn, onVolumes } from '../model/identity.ts';
import { liveOf } from '../model/live.ts';
import { bootstrapPodName, claimName, identityName } from '../model/names.ts';
import type { EffectiveSpec } from '../model/spec.ts';
import { identityOf } from './client-tls.ts';
import type { ClusterContext, InputReader } from './cluster-context.ts';
import type { Inputs, Reader } from './inputs.ts';

/** What all controllers share. */
export interface Dependencies {
  inputs: Inputs;
  clients: ClientPool;
}

export function inputsIn(namespace: string, { inputs }: Dependencies, reader: Reader): InputReader {
  return {
    secret: (name) => inputs.secrets.get({ namespace, name }, reader),
    configMap: (name) => inputs.configMaps.get({ namespace, name }, reader),
  };
}

/** `use` says what the calls are for, since users may give the operator a lesser certificate for all but security. */
export async function connectTo(
  cluster: EffectiveSpec,
  use: 'cluster' | 'security',
  shared: Dependencies,
  context: Reader & Caller,
): Promise<OpenSearchClient> {
  const { httpPort: port, operatorClusterURL } = cluster.general;
  const tls = await identityOf(cluster, use, inputsIn(cluster.namespace, shared, context));
  const { pods } = liveOf(cluster, context.cache);
  // If old volumes have elected a manager of their own, theirs is the cluster that counts.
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
  const recorded = isKnown
    ? undefined
    : identityIn(await inputsIn(metadata.namespace, shared, reader).configMap(identityName(metadata)));
  const identity =
    recorded &&
    onVolumes(recorded, { name: metadata.name, nodePools: spec?.nodePools ?? [] }, (pod) => claimOf(pod) !== undefined);
  const live = liveOf(metadata, reader.cache);
  return { ...effectiveSpec(resource, { live, identity, claimOf }), identity, live };
}

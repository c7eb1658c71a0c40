import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { Caller, Link, Links } from '../client/client.ts';
import { effectiveSpec } from '../model/effective-spec.ts';
import { identityIn, onVolumes } from '../model/identity.ts';
import { liveOf } from '../model/live.ts';
import { bootstrapPodName, claimName, identityName } from '../model/names.ts';
import type { Blueprint } from '../model/spec.ts';
import { identityOf } from './client-tls.ts';
import type { Pass, Reading } from './cluster-context.ts';
import type { Inputs, Reader } from './inputs.ts';

/** What all controllers share. */
export interface Shared {
  inputs: Inputs;
  links: Links;
}

export function readingIn(namespace: string, { inputs }: Shared, reader: Reader): Reading {
  return {
    secret: (name) => inputs.secrets.get({ namespace, name }, reader),
    configMap: (name) => inputs.configMaps.get({ namespace, name }, reader),
  };
}

/** `use` says what the calls are for, since users may give the operator a lesser certificate for all but security. */
export async function linkTo(
  cluster: Blueprint,
  use: 'cluster' | 'security',
  shared: Shared,
  context: Reader & Caller,
): Promise<Link> {
  const { httpPort: port, operatorClusterURL } = cluster.general;
  const tls = await identityOf(cluster, use, readingIn(cluster.namespace, shared, context));
  const { pods } = liveOf(cluster, context.cache);
  // If old volumes have elected a manager of their own, theirs is the cluster that counts.
  const lastResort = bootstrapPodName(cluster);
  return shared.links.to(cluster, { pods, lastResort, port, host: operatorClusterURL || undefined, tls }, context);
}

/** What Kubernetes has of a cluster, and the effective spec that follows from it. */
export async function readCluster(
  resource: OpenSearchCluster,
  shared: Shared,
  reader: Reader,
): Promise<Pick<Pass, 'cluster' | 'problems' | 'identity' | 'live'>> {
  const { metadata, spec, status } = resource;
  const claimOf = (pod: string): PersistentVolumeClaim | undefined => {
    const claim = reader.cache.get(PersistentVolumeClaim, { namespace: metadata.namespace, name: claimName(pod) });
    return claim?.metadata.deletionTimestamp ? undefined : claim;
  };
  const isKnown = status?.clusterUUID && liveOf(metadata, reader.cache).sets.length > 0;
  const recorded = isKnown
    ? undefined
    : identityIn(await readingIn(metadata.namespace, shared, reader).configMap(identityName(metadata)));
  const identity =
    recorded &&
    onVolumes(recorded, { name: metadata.name, nodePools: spec?.nodePools ?? [] }, (pod) => claimOf(pod) !== undefined);
  const live = liveOf(metadata, reader.cache);
  return { ...effectiveSpec(resource, { live, identity, claimOf }), identity, live };
}

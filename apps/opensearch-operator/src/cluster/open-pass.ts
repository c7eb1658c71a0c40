import { codeOf, type Kind, messageOf } from '@ballast/framework';
import { PersistentVolumeClaim } from '@ballast/framework/kinds';
import type { Blueprint } from '../api/cluster-spec.ts';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { Inputs, Reader } from '../inputs.ts';
import type { Caller, Link, Links } from '../rest/link.ts';
import { observe } from '../rest/observe.ts';
import { OpenSearchError } from '../rest/rest.ts';
import { identityOf } from '../security/identity.ts';
import { adopting } from './adoption.ts';
import { identityIn, onVolumes } from './identity.ts';
import { liveOf } from './live.ts';
import { bootstrapPodName, claimName, identityName } from './names.ts';
import type { Context, Pass, Reading } from './pass.ts';
import { effectiveSpec } from './spec/effective.ts';

/** What all controllers share. */
export interface Shared {
  inputs: Inputs;
  links: Links;
}

const NO_ANSWER = "OpenSearch does not answer, or has no elected manager. See the pods' logs";
const OUTSIDE = '. Outside the cluster, the operator also needs the right to port-forward to pods';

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

/** Reads Kubernetes, and asks OpenSearch. It writes nothing. */
export async function openPass(
  kind: Kind<OpenSearchCluster>,
  resource: OpenSearchCluster,
  shared: Shared,
  context: Context,
): Promise<Pass> {
  const known = await readCluster(resource, shared, context);
  const { cluster, live } = known;
  const link = await linkTo(cluster, 'cluster', shared, context);
  let silence = NO_ANSWER + (context.client.connection.inCluster ? '' : OUTSIDE);
  const observation =
    live.pods.length === 0
      ? undefined
      : await observe(link).catch((error: unknown) => {
          context.log.debug({ error: messageOf(error) }, 'OpenSearch did not answer');
          const isAboutTrust =
            error instanceof OpenSearchError
              ? [401, 403].includes(error.status)
              : /CERT|ALTNAME|VERIFY/.test(codeOf(error) ?? '');
          if (isAboutTrust) silence = `The operator and the nodes do not trust each other: ${messageOf(error)}`;
          return undefined;
        });
  return {
    ...known,
    kind,
    resource,
    link,
    observation,
    silence,
    context: adopting(context, cluster.name, live),
    ...readingIn(cluster.namespace, shared, context),
  };
}

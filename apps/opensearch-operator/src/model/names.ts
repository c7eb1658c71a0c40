// The original operator's names and labels. Only a name ties a pod to its volume, so changing one would orphan the
// data.
import type { Draft, KubeObject } from '@ballast/framework';
import type { NodePool } from '../api/cluster-spec.ts';
import type { EffectiveSpec } from './spec.ts';

export const CLUSTER_LABEL = 'opensearch.org/opensearch-cluster';
export const POOL_LABEL = 'opensearch.org/opensearch-nodepool';
export const OLD_CLUSTER_LABEL = 'opster.io/opensearch-cluster';
const OLD_POOL_LABEL = 'opster.io/opensearch-nodepool';
export const DASHBOARDS_LABEL = 'opensearch.cluster.dashboards';
export const CONFIG_ANNOTATION = 'opensearch.org/config';
/** The version that a pod template was made for, whatever its image is called. */
export const VERSION_ANNOTATION = 'ballast.dev/opensearch-version';
export const TRANSPORT_PORT = 9300;
export const DATA_VOLUME = 'data';
export const CONTAINER = 'opensearch';
export const SYSCTL_CONTAINER = 'init-sysctl';

type Named = Pick<EffectiveSpec, 'name'>;
type Pool = Pick<NodePool, 'component'>;

export const clusterLabels = ({ name }: Named): Record<string, string> => ({ [CLUSTER_LABEL]: name });
export const dashboardsLabels = ({ name }: Named): Record<string, string> => ({ [DASHBOARDS_LABEL]: name });
export const poolLabels = (cluster: Named, { component }: Pool): Record<string, string> => ({
  ...clusterLabels(cluster),
  [POOL_LABEL]: component,
});

/** Users' own Services and policies select on either family, so pods carry both. */
export function podLabels(cluster: Named, pool?: Pool): Record<string, string> {
  return {
    ...clusterLabels(cluster),
    [OLD_CLUSTER_LABEL]: cluster.name,
    ...(pool && { [POOL_LABEL]: pool.component, [OLD_POOL_LABEL]: pool.component }),
  };
}

export const clusterOf = ({ metadata: { labels } }: KubeObject): string | undefined =>
  labels?.[CLUSTER_LABEL] ?? labels?.[OLD_CLUSTER_LABEL];
export const poolOf = ({ metadata }: { metadata?: { labels?: Record<string, string> } }): string | undefined =>
  metadata?.labels?.[POOL_LABEL] ?? metadata?.labels?.[OLD_POOL_LABEL];
export const nameOf = ({ metadata }: Draft): string => metadata.name;
export const ordinalOf = (name: string): number => Number(/\d+$/.exec(name)?.[0]);

export const setName = ({ name }: Named, { component }: Pool): string => `${name}-${component}`;
export const isPodOf = (set: KubeObject, pod: string): boolean => pod === `${nameOf(set)}-${ordinalOf(pod)}`;
export const discoveryName = ({ name }: Named): string => `${name}-discovery`;
export const bootstrapPodName = ({ name }: Named): string => `${name}-bootstrap-0`;
export const bootstrapClaimName = ({ name }: Named): string => `${name}-bootstrap-data`;
export const adminPasswordName = ({ name }: Named): string => `${name}-admin-password`;
export const dashboardsPasswordName = ({ name }: Named): string => `${name}-dashboards-password`;
export const dashboardsName = ({ name }: Named): string => `${name}-dashboards`;
export const dashboardsServiceName = ({ general }: EffectiveSpec): string => `${general.serviceName}-dashboards`;
export const authorityName = ({ name }: Named): string => `${name}-ca`;
export const appliedConfigName = ({ name }: Named): string => `${name}-security-config-applied`;
export const identityName = ({ name }: Named): string => `${name}-ballast-identity`;
export const inventoryName = ({ name }: Named): string => `${name}-ballast-objects`;
export const claimName = (pod: string): string => `${DATA_VOLUME}-${pod}`;
export const securitySeedName = ({ name }: Named): string => `${name}-security-config-generated`;

/** The names of a pool's pods, which are also the names of its OpenSearch nodes. */
export function podNames(cluster: Named, pool: Pool & { replicas: number }): string[] {
  return Array.from({ length: pool.replicas }, (_, ordinal) => `${setName(cluster, pool)}-${ordinal}`);
}

/** A Service's names, the full one last. */
export function hostsOf(service: string, namespace: string): string[] {
  const inCluster = `${service}.${namespace}.svc`;
  return [service, `${service}.${namespace}`, inCluster, `${inCluster}.${process.env.DNS_BASE || 'cluster.local'}`];
}

/** The name by which the operator, Dashboards and Prometheus know the cluster. */
export function hostOf({ general, namespace }: EffectiveSpec): string {
  return general.operatorClusterURL || (hostsOf(general.serviceName, namespace).at(-1) ?? '');
}

/** The pods that the spec asks for. */
export function wantedPods(cluster: EffectiveSpec): string[] {
  return cluster.nodePools.flatMap((pool) => podNames(cluster, pool));
}

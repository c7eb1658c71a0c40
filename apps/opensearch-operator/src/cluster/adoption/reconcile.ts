// Adopts the objects that the original operator made for a cluster, and finds names that are taken by someone else's.
import { type Kind, type KubeObject, ownerReference } from '@ballast/framework';
import {
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  StatefulSet,
} from '@ballast/framework/kinds';
import { observeSettings } from '../../client/observe.ts';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { SecretMetadata } from '../../context/inputs.ts';
import * as names from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { certificateName, suppliedBy, tlsOf } from '../../model/tls.ts';
import { configsOf } from '../render/config.ts';
import { servicesOf } from '../render/services.ts';
import { ENABLE } from '../rollout/allocation-settings.ts';
import { retainedSecrets } from '../storage/retention.ts';
import { type ExistingObject, inheritedLedger, isOriginals, ownersIn } from './ownership.ts';

const CERTIFICATES = ['ca', 'transport-cert', 'http-cert', 'admin-cert', 'dashboards-cert'];
const CREDENTIALS = ['admin-password', 'dashboards-password', 'hash-key'];
const SECRET_SUFFIXES = [...CERTIFICATES, ...CREDENTIALS, 'security-config-generated', 'security-config-applied'];

/** What exists under the names that this cluster needs. */
export async function findExisting({
  cluster,
  resource,
  live,
  cache,
  client,
}: ClusterContext): Promise<ExistingObject[]> {
  const { namespace } = cluster;
  const ifNew = (name: string): string[] => (resource.status?.clusterUUID ? [] : [name]);
  const ifDashboards = (name: string): string[] => (cluster.dashboards?.enable ? [name] : []);
  const dashboards = names.dashboardsName(cluster);
  const needed: [Kind, string[]][] = [
    [PersistentVolumeClaim, ifNew(names.bootstrapClaimName(cluster))],
    [Pod, ifNew(names.bootstrapPodName(cluster))],
    [StatefulSet, [...cluster.nodePools.map((pool) => names.setName(cluster, pool)), ...live.sets.map(names.nameOf)]],
    [Service, [...servicesOf(cluster).map(names.nameOf), ...ifDashboards(names.dashboardsServiceName(cluster))]],
    [ConfigMap, [...configsOf(cluster).map(({ configMap }) => configMap), ...ifDashboards(`${dashboards}-config`)]],
    [Deployment, ifDashboards(dashboards)],
  ];
  const found: ExistingObject[] = [];
  for (const [kind, all] of needed) {
    for (const name of new Set(all)) {
      // The cache holds only what this operator applied.
      const object = cache.peek(kind, { namespace, name }) ?? (await client.get(kind, { namespace, name }));
      if (object) found.push({ kind, object });
    }
  }
  const isOwned = (object: KubeObject): boolean => ownersIn(object, cluster.name).length > 0;
  // A user's Secret conflicts only if a new cluster would overwrite it. A running cluster has been using it all along.
  const written = live.sets.length > 0 ? [] : secretsWrittenFor(cluster);
  for (const suffix of SECRET_SUFFIXES) {
    const object = cache.get(SecretMetadata, { namespace, name: `${cluster.name}-${suffix}` });
    if (object && (isOwned(object) || written.includes(object.metadata.name))) found.push({ kind: Secret, object });
  }
  const budgets = cache.list(PodDisruptionBudget, { namespace }).filter(isOwned);
  return [...found, ...budgets.map((object) => ({ kind: PodDisruptionBudget, object }))];
}

function secretsWrittenFor(cluster: EffectiveSpec): string[] {
  const { tls, enable } = cluster.dashboards ?? {};
  const sides = (['transport', 'http', 'admin'] as const).map((side) => certificateName(cluster, side));
  return [
    ...(tlsOf(cluster) ? [...sides, names.securitySeedName(cluster), names.appliedConfigName(cluster)] : []),
    ...(enable && tls?.enable && !suppliedBy(tls) ? [`${names.dashboardsName(cluster)}-cert`] : []),
    `${cluster.name}-hash-key`,
  ];
}

/**
 * Makes this resource the owner, so that deleting the old group's object or CRD takes nothing along. The Secrets that
 * must stay with the volumes lose their owner. No pod restarts.
 */
export async function takeOwnership(found: readonly ExistingObject[], context: ClusterContext): Promise<void> {
  const { resource, cluster, cache, client } = context;
  const retained = retainedSecrets(cluster, cache);
  for (const { kind, object } of found) {
    const { metadata } = object;
    const owners = ownersIn(object, cluster.name);
    const isRetained = kind === Secret && retained.includes(metadata.name);
    if (metadata.deletionTimestamp || !owners.some(({ uid }) => isRetained || uid !== resource.metadata.uid)) continue;
    const others = (metadata.ownerReferences ?? []).filter((owner) => !owners.includes(owner));
    const ownerReferences = isRetained ? others : [...others, ownerReference(resource)];
    // With no owner, only the label says whose it is.
    const labels = isRetained ? names.clusterLabels(cluster) : undefined;
    const { resourceVersion } = metadata;
    await client.patch(kind, metadata, { metadata: { resourceVersion, ownerReferences, labels } });
  }
}

/**
 * Gives running pods both families of labels. Otherwise our Services and StatefulSets would stop selecting the
 * original's pods.
 */
export async function relabelPods({ cluster, live, client }: ClusterContext): Promise<void> {
  for (const pod of live.pods) {
    const component = names.poolOf(pod);
    const labels = names.podLabels(cluster, component ? { component } : undefined);
    if (Object.entries(labels).some(([key, value]) => pod.metadata.labels?.[key] !== value))
      await client.patch(Pod, pod.metadata, { metadata: { labels } });
  }
}

/**
 * The original may have been stopped in the middle of a restart, with allocation limited and a node excluded. These go
 * into the ledger, so that the rollout undoes them. Otherwise replicas would stay unassigned for ever.
 */
export async function inheritSettings({
  resource,
  live,
  opensearch,
  observation,
  status,
}: ClusterContext): Promise<void> {
  const { clusterUUID, initialized } = resource.status ?? {};
  if (!observation || clusterUUID || !initialized || !isOriginals(live)) return;
  const { transient } = await observeSettings(opensearch);
  // The original ends a restart with a transient `all`, which would mask a user's persistent setting.
  if (transient[ENABLE] === 'all')
    await opensearch.call('/_cluster/settings', { method: 'PUT', body: { transient: { [ENABLE]: null } } });
  status.set({ clusterUUID: observation.uuid, ledger: inheritedLedger(transient, live.sets) });
  await status.save();
}

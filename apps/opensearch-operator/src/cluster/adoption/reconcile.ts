// Objects that are already there: the original's, which are taken over, and strangers', which are not.
import { groupOf, type Kind, type KubeObject, ownerReference } from '@ballast/framework';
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
import { ADOPT, OpenSearchCluster } from '../../api/cluster.ts';
import { GROUP, OLD_GROUP } from '../../api/groups.ts';
import { observeSettings } from '../../client/observe.ts';
import type { ClusterContext, Context } from '../../context/cluster-context.ts';
import { SecretMetadata } from '../../context/inputs.ts';
import { isOurs } from '../../model/live.ts';
import { dashboardsServiceName } from '../../model/names.ts';
import * as names from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { certificateName, suppliedBy, tlsOf } from '../../model/tls.ts';
import { configsOf } from '../render/config.ts';
import { servicesOf } from '../render/services.ts';
import { ENABLE, excludedNames } from '../rollout/allocation-settings.ts';
import { retainedSecrets } from '../storage/retention.ts';

export interface ExistingObject {
  kind: Kind;
  object: KubeObject;
}

const SECRETS = [
  'ca',
  'transport-cert',
  'http-cert',
  'admin-cert',
  'dashboards-cert',
  'admin-password',
  'dashboards-password',
  'security-config-generated',
  'security-config-applied',
  'hash-key',
];

/** Whether the original's StatefulSets are there, and nobody has agreed to the restart that replacing them costs. */
export function awaitsApproval({ resource, live }: Pick<ClusterContext, 'resource' | 'live'>): boolean {
  return resource.metadata.annotations?.[ADOPT] !== 'true' && live.sets.length > 0 && !live.sets.some(isOurs);
}

/** What exists under the names that this cluster needs. */
export async function findExisting({
  cluster,
  resource,
  live,
  cache,
  client,
}: ClusterContext): Promise<ExistingObject[]> {
  const named = (kind: Kind, all: readonly string[]): { kind: Kind; name: string }[] =>
    all.map((name) => ({ kind, name }));
  const wanted = [
    ...(resource.status?.clusterUUID
      ? []
      : [
          ...named(PersistentVolumeClaim, [names.bootstrapClaimName(cluster)]),
          ...named(Pod, [names.bootstrapPodName(cluster)]),
        ]),
    ...named(StatefulSet, [
      ...cluster.nodePools.map((pool) => names.setName(cluster, pool)),
      ...live.sets.map(({ metadata }) => metadata.name),
    ]),
    ...named(
      Service,
      servicesOf(cluster).map(({ metadata }) => metadata.name),
    ),
    ...named(
      ConfigMap,
      configsOf(cluster).map(({ configMap }) => configMap),
    ),
    ...(cluster.dashboards?.enable
      ? [
          ...named(Deployment, [names.dashboardsName(cluster)]),
          ...named(ConfigMap, [`${names.dashboardsName(cluster)}-config`]),
          ...named(Service, [dashboardsServiceName(cluster)]),
        ]
      : []),
  ];
  const found: ExistingObject[] = [];
  for (const { kind, name } of new Map(wanted.map((one) => [`${one.kind.kind} ${one.name}`, one])).values()) {
    // The cache holds only what this operator applied.
    const ref = { namespace: cluster.namespace, name };
    const object = cache.peek(kind, ref) ?? (await client.get(kind, ref));
    if (object) found.push({ kind, object });
  }
  // One of these that a user made is used, and stays theirs.
  const secrets = SECRETS.flatMap(
    (suffix) => cache.get(SecretMetadata, { namespace: cluster.namespace, name: `${cluster.name}-${suffix}` }) ?? [],
  );
  // A new cluster would overwrite these. One that runs has been using them, whoever made them.
  const written = live.sets.length > 0 ? [] : secretsWrittenFor(cluster);
  const budgets = cache.list(PodDisruptionBudget, { namespace: cluster.namespace });
  const others = [
    ...secrets.map((object) => ({ kind: Secret, object })),
    ...budgets.map((object) => ({ kind: PodDisruptionBudget, object })),
  ];
  return [
    ...found,
    ...others.filter(
      ({ kind, object }) =>
        ownersIn(object, cluster.name).length > 0 || (kind === Secret && written.includes(object.metadata.name)),
    ),
  ];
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

/** An object's owner references to a cluster of this name, in either group. */
export function ownersIn(
  { metadata }: KubeObject,
  cluster: string,
): NonNullable<KubeObject['metadata']['ownerReferences']> {
  return (metadata.ownerReferences ?? []).filter(
    ({ kind, name, apiVersion }) =>
      kind === OpenSearchCluster.kind && name === cluster && [GROUP, OLD_GROUP].includes(groupOf(apiVersion)),
  );
}

/** Whether an object is this cluster's, whichever operator made it. */
export function belongsTo(cluster: string, object: KubeObject): boolean {
  const labelled = [names.clusterOf(object), object.metadata.labels?.['opensearch.cluster.dashboards']];
  return ownersIn(object, cluster).length > 0 || (!isControlled(object) && labelled.includes(cluster));
}

function isControlled({ metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ controller }) => controller) ?? false;
}

/** A context whose `apply` adopts what the original made for this cluster, and refuses whatever else has the name. */
export function adopting(context: Context, cluster: string, live: ClusterContext['live']): Context {
  // Some of the original's Secrets have neither owner nor label, but its running pods have been using them.
  const isInherited = (object: KubeObject): boolean =>
    object.kind === Secret.kind && !isControlled(object) && !live.sets.every(isOurs);
  const adopt = (object: KubeObject): boolean => belongsTo(cluster, object) || isInherited(object);
  return { ...context, apply: (kind, draft, options) => context.apply(kind, draft, { adopt, ...options }) };
}

export function nameConflicts(found: readonly ExistingObject[], cluster: string): string[] {
  return found
    .filter(({ object }) => !belongsTo(cluster, object))
    .map(
      ({ kind, object }) => `${kind.kind} ${object.metadata.name} exists and is not this cluster's; choose other names`,
    );
}

/**
 * Makes this resource the owner, so that deleting the old group's object or CRD takes nothing along. The Secrets that
 * must stay with the volumes lose their owner. No pod restarts.
 */
export async function takeOwnership(
  found: readonly ExistingObject[],
  { resource, cluster, cache, client }: ClusterContext,
): Promise<void> {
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
    await client.patch(kind, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion, ownerReferences, labels },
    });
  }
}

/** Gives running pods both families of labels, before any Service or StatefulSet selects on the one that they lack. */
export async function relabelPods({ cluster, live, client }: ClusterContext): Promise<void> {
  for (const pod of live.pods) {
    const component = names.poolOf(pod);
    const labels = names.podLabels(cluster, component ? { component } : undefined);
    if (Object.entries(labels).some(([key, value]) => pod.metadata.labels?.[key] !== value))
      await client.patch(Pod, pod.metadata, { metadata: { labels } });
  }
}

/** At first sight of the original's cluster, claims what it may have left in the middle of a restart, so that it is undone. */
export async function inheritSettings({
  resource,
  live,
  opensearch,
  observation,
  status,
}: ClusterContext): Promise<void> {
  if (
    !observation ||
    resource.status?.clusterUUID ||
    live.sets.length === 0 ||
    live.sets.some(isOurs) ||
    !resource.status?.initialized
  )
    return;
  const { transient } = await observeSettings(opensearch);
  const isItsPod = (name: string): boolean =>
    live.sets.some(({ metadata }) => name === `${metadata.name}-${names.ordinalOf(name)}`);
  const excluded = excludedNames({ transient, persistent: {} }).filter(isItsPod);
  const limit = transient[ENABLE] === 'primaries' ? { node: '', uid: '', since: 0 } : undefined;
  // Its `all` would mask a user's persistent choice.
  if (transient[ENABLE] === 'all')
    await opensearch.call('/_cluster/settings', { method: 'PUT', body: { transient: { [ENABLE]: null } } });
  status.set({
    clusterUUID: observation.uuid,
    ledger: { limit, excluded: excluded.length > 0 ? excluded : undefined },
  });
  await status.save();
}

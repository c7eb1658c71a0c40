// Which Secrets outlive the resource. The data claims do, and without its CA and passwords that data could not be
// opened.
import type { CacheReader } from '@ballast/framework';
import { Deployment, Secret } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isOurs } from '../../model/live.ts';
import {
  adminPasswordName,
  appliedConfigName,
  authorityName,
  clusterLabels,
  dashboardsName,
  dashboardsPasswordName,
} from '../../model/names.ts';
import { type EffectiveSpec, hasVolumes } from '../../model/spec.ts';
import { hasCurrentFormat } from '../render/template-format.ts';

/** The Secrets that have no owner. */
export function retainedSecrets(cluster: EffectiveSpec, cache: CacheReader): string[] {
  if (!hasVolumes(cluster)) return [];
  // Any write to its Secret restarts Dashboards, which upgrading the operator must not do. So it waits for the next
  // rollout.
  const dashboards = cache.peek(Deployment, { namespace: cluster.namespace, name: dashboardsName(cluster) });
  const wouldRoll = dashboards && isOurs(dashboards) && !hasCurrentFormat(dashboards.spec?.template);
  const always = [authorityName(cluster), adminPasswordName(cluster), appliedConfigName(cluster)];
  return [...always, ...(wouldRoll ? [] : [dashboardsPasswordName(cluster)])];
}

/** Applies a Secret that may be retained. One that has no owner, such as a user's, never gets one: it would be deleted. */
export async function applyRetainedSecret(
  name: string,
  stored: Secret | undefined,
  data: Record<string, string>,
  { cluster, cache, apply }: ClusterContext,
): Promise<void> {
  const isUnowned = stored !== undefined && !stored.metadata.ownerReferences?.length;
  const owned = !isUnowned && !retainedSecrets(cluster, cache).includes(name);
  await apply(Secret, { metadata: { name, labels: clusterLabels(cluster) }, data }, { owned });
}

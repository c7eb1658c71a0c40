// Which objects stay when the resource is deleted. The data stays, and is locked without its CA and its passwords.
import type { CacheReader, KubeObject } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { isOurs } from '../../model/live.ts';
import * as names from '../../model/names.ts';
import { type EffectiveSpec, hasVolumes } from '../../model/spec.ts';
import { hasCurrentFormat } from '../render/template-format.ts';

/** The Secrets that have no owner. */
export function retainedSecrets(cluster: EffectiveSpec, cache: CacheReader): string[] {
  if (!hasVolumes(cluster)) return [];
  // Dashboards rolls on any write to its Secret, so that one is left as it is until Dashboards rolls anyway.
  const dashboards = cache.peek(Deployment, { namespace: cluster.namespace, name: names.dashboardsName(cluster) });
  const wouldRoll = dashboards && isOurs(dashboards) && !hasCurrentFormat(dashboards.spec?.template);
  const always = [names.authorityName(cluster), names.adminPasswordName(cluster), names.appliedConfigName(cluster)];
  return [...always, ...(wouldRoll ? [] : [names.dashboardsPasswordName(cluster)])];
}

/** The options for applying one of the Secrets that may be retained. One that has no owner, such as a user's, gets none. */
export function ownershipOf(
  name: string,
  stored: KubeObject | undefined,
  { cluster, cache }: Pick<ClusterContext, 'cluster' | 'cache'>,
): { owned: boolean } {
  const isUnowned = stored !== undefined && !stored.metadata.ownerReferences?.length;
  return { owned: !isUnowned && !retainedSecrets(cluster, cache).includes(name) };
}

import { ServiceMonitor } from '@ballast/framework/kinds';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { adminPasswordName, clusterLabels, hostOf, POOL_LABEL } from '../../model/names.ts';
import { certificateName, tlsOf } from '../../model/tls.ts';
import { isReplacedDefault, loginIn } from '../security/credentials.ts';

/** Returns a notice if monitoring is asked for and cannot be had. */
export async function reconcileServiceMonitor(context: ClusterContext): Promise<string[]> {
  const { cluster, apply, cache } = context;
  const { enable, labels, scrapeInterval, monitoringUserSecret, tlsConfig, relabelings, metricRelabelings } =
    cluster.general.monitoring ?? {};
  if (!enable) return [];
  if (!cache.serves(ServiceMonitor))
    return ['spec.general.monitoring: no ServiceMonitor is made until its CRD is installed'];
  const own = monitoringUserSecret ? await context.secret(monitoringUserSecret) : undefined;
  const isUsable = monitoringUserSecret && !(await isReplacedDefault(loginIn(own), context));
  const [tls, name] = [tlsOf(cluster), isUsable ? monitoringUserSecret : adminPasswordName(cluster)];
  const verified = {
    ca: { secret: { name: certificateName(cluster, 'http'), key: 'ca.crt' } },
    serverName: hostOf(cluster),
  };
  const endpoint = {
    port: 'http',
    path: '/_prometheus/metrics',
    interval: scrapeInterval || '30s',
    scheme: tls?.http ? 'https' : 'http',
    tlsConfig: tls?.http ? { ...verified, ...tlsConfig } : tlsConfig,
    basicAuth: tls && { username: { name, key: 'username' }, password: { name, key: 'password' } },
    relabelings,
    metricRelabelings,
  };
  // Only the pools' Services, so that no pod is scraped twice.
  const selector = { matchLabels: clusterLabels(cluster), matchExpressions: [{ key: POOL_LABEL, operator: 'Exists' }] };
  await apply(ServiceMonitor, {
    metadata: { name: `${cluster.name}-monitor`, labels: { ...labels, ...clusterLabels(cluster) } },
    spec: { selector, endpoints: [endpoint] },
  });
  return [];
}

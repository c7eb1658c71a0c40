// Snapshot repositories and monitoring.
import { jsonEqual, z } from '@ballast/framework';
import { ServiceMonitor } from '@ballast/framework/kinds';
import { pathOf } from '../rest/rest.ts';
import { isReplacedDefault, loginIn } from '../security/credentials.ts';
import { certificateName, tlsOf } from '../security/settings.ts';
import { adminPasswordName, clusterLabels, hostOf, POOL_LABEL } from './names.ts';
import type { Pass } from './pass.ts';

const repositoriesReply = z.record(
  z.string(),
  z.object({ type: z.string(), settings: z.record(z.string(), z.unknown()).default({}) }),
);

/** Taking an entry out of the spec deletes nothing. */
export async function keepRepositories({ cluster, link }: Pass): Promise<void> {
  const { snapshotRepositories = [] } = cluster.general;
  if (snapshotRepositories.length === 0) return;
  const live = repositoriesReply.parse(await link.get('/_snapshot?flat_settings=true'));
  for (const [index, { name, type, settings = {} }] of snapshotRepositories.entries()) {
    if (jsonEqual(live[name], { type, settings })) continue;
    await link
      .call(pathOf`/_snapshot/${name}`, { method: 'PUT', body: { type, settings }, timeoutMs: 35_000 })
      .catch((cause: unknown) => {
        throw new Error(`spec.general.snapshotRepositories[${index}]: ${cause instanceof Error ? cause.message : ''}`, {
          cause,
        });
      });
  }
}

/** Returns a notice if monitoring is asked for and cannot be had. */
export async function keepMonitor(pass: Pass): Promise<string[]> {
  const { cluster, context } = pass;
  const { apply, cache } = context;
  const { enable, labels, scrapeInterval, monitoringUserSecret, tlsConfig, relabelings, metricRelabelings } =
    cluster.general.monitoring ?? {};
  if (!enable) return [];
  if (!cache.serves(ServiceMonitor))
    return ['spec.general.monitoring: no ServiceMonitor is made until its CRD is installed'];
  const own = monitoringUserSecret ? await pass.secret(monitoringUserSecret) : undefined;
  const isUsable = monitoringUserSecret && !(await isReplacedDefault(loginIn(own), pass));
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

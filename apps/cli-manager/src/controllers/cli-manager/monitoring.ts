import { metricsScraperOf } from '@ballast/framework';
import { Role, RoleBinding, Secret, ServiceAccount, ServiceMonitor } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';
import { OPERAND, OPERAND_PODS, SERVING_CERTIFICATE } from '../../api/names.ts';
import { bindingOf } from '../../decisions/operand/rbac.ts';
import { metricsHostOf } from './certificate.ts';
import { type Context, TAKE_OVER } from './context.ts';

/** What Prometheus needs to find its targets. */
export const DISCOVERY_RULES = [
  { apiGroups: [''], resources: ['endpoints', 'pods', 'services'], verbs: ['get', 'list', 'watch'] },
  { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: ['get', 'list', 'watch'] },
];

/** The account that Prometheus scrapes the server as. */
export const SCRAPER = metricsScraperOf(OPERAND);

const OPENSHIFT_SERVICE_CA = '/etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt';

/** Has Prometheus scrape each replica, where its operator's API is served. */
export async function reconcileMonitoring(
  manager: CliManager,
  isOpenShift: boolean,
  { apply, cache }: Context,
): Promise<void> {
  if (!cache.serves(ServiceMonitor)) return;
  const { account, token, role, binding, authorization } = SCRAPER;
  await apply(ServiceAccount, account);
  await apply(Secret, token, { recreate: true });
  await apply(Role, role);
  await apply(RoleBinding, binding, { recreate: true });
  const trust = isOpenShift
    ? { caFile: OPENSHIFT_SERVICE_CA }
    : { ca: { secret: { name: SERVING_CERTIFICATE, key: 'ca.crt' } } };
  const tlsConfig = { ...trust, serverName: metricsHostOf(manager) };
  const endpoints = [
    { port: 'cli-manager-metrics-port', scheme: 'https', path: '/metrics', interval: '30s', tlsConfig, authorization },
  ];
  const spec = { jobLabel: 'component', selector: OPERAND_PODS.selector, endpoints };
  await apply(ServiceMonitor, { metadata: { name: OPERAND }, spec }, TAKE_OVER);
  if (!isOpenShift) return;
  const metadata = { name: `${OPERAND}-prometheus` };
  const prometheus = { namespace: 'openshift-monitoring', name: 'prometheus-k8s' };
  await apply(Role, { metadata, rules: DISCOVERY_RULES });
  await apply(RoleBinding, bindingOf(metadata, prometheus), { recreate: true });
}

import type { DraftOf } from '@ballast/framework';
import type { Container, Deployment, EnvVar, Service } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import type { Dashboards } from '../../api/cluster-spec.ts';
import {
  dashboardsLabels,
  dashboardsName,
  dashboardsPasswordName,
  dashboardsServiceName,
  hostOf,
} from '../../model/names.ts';
import { type EffectiveSpec, repositoryOf } from '../../model/spec.ts';
import { certificateName, tlsOf } from '../../model/tls.ts';
import { type ConfigFile, configFile, sha1Of } from '../render/config.ts';
import {
  containerSecurityOf,
  environmentOf,
  literal,
  podSecurityOf,
  pullSecretsOf,
  resourcesOf,
} from '../render/containers.ts';
import { formatAnnotation } from '../render/template-format.ts';
import { extraVolume, mounted, mountedSecret } from '../render/volumes.ts';

export const DASHBOARDS_FILE = 'opensearch_dashboards.yml';
const PORT = 5601;

const homeOf = ({ opensearchDashboardsHome }: Dashboards): string =>
  opensearchDashboardsHome?.replace(/\/$/, '') || '/usr/share/opensearch-dashboards';

export function dashboardsImage({ general, dashboards = {} }: EffectiveSpec): string {
  return dashboards.image || `${repositoryOf(general)}/opensearch-dashboards:${dashboards.version || general.version}`;
}

export function dashboardsConfig(cluster: EffectiveSpec, dashboards: Dashboards): ConfigFile {
  const { basePath, tls, additionalConfig = {} } = dashboards;
  const home = homeOf(dashboards);
  // Each value is read as YAML by itself, so it can be a list or a map and still cannot reach another key.
  const given = Object.entries(additionalConfig).map(([key, text]): [string, unknown] => [
    key,
    parseDocuments(text, `spec.dashboards.additionalConfig, key ${key}`)[0] ?? '',
  ]);
  const settings = {
    'server.name': dashboardsName(cluster),
    ...(tlsOf(cluster)?.http && {
      'opensearch.ssl.verificationMode': 'certificate',
      'opensearch.ssl.certificateAuthorities': [`${home}/opensearch-ca/ca.crt`],
    }),
    ...(basePath && { 'server.basePath': basePath, 'server.rewriteBasePath': true }),
    ...(tls?.enable && {
      'server.ssl.enabled': true,
      'server.ssl.key': `${home}/certs/tls.key`,
      'server.ssl.certificate': `${home}/certs/tls.crt`,
    }),
  };
  return configFile({ ...settings, ...Object.fromEntries(given) });
}

export function dashboardsService(cluster: EffectiveSpec, dashboards: Dashboards): DraftOf<typeof Service> {
  const { annotations, service: { type = 'ClusterIP', labels, loadBalancerSourceRanges } = {} } = dashboards;
  const selector = dashboardsLabels(cluster);
  return {
    metadata: { name: dashboardsServiceName(cluster), annotations, labels: { ...labels, ...selector } },
    spec: { type, loadBalancerSourceRanges, selector, ports: [{ name: 'http', port: PORT }] },
  };
}

/** What the pods read once, beside their file. */
interface DashboardsInputs {
  image: string;
  certificate: string | undefined;
  checksum: string;
}

export function dashboardsDeployment(
  cluster: EffectiveSpec,
  dashboards: Dashboards,
  { image, certificate, checksum }: DashboardsInputs,
): DraftOf<typeof Deployment> {
  const { general } = cluster;
  const [name, home] = [dashboardsName(cluster), homeOf(dashboards)];
  const labels = { ...dashboards.labels, ...dashboardsLabels(cluster) };
  const trust = { secretName: certificateName(cluster, 'http'), items: [{ key: 'ca.crt', path: 'ca.crt' }] };
  const mounts = [
    // The image rewrites this file when security is off, so it gets a copy.
    mounted('writable-config', { emptyDir: {} }, `${home}/config/${DASHBOARDS_FILE}`, { subPath: DASHBOARDS_FILE }),
    ...(tlsOf(cluster)?.http ? [mountedSecret('opensearch-ca', trust, `${home}/opensearch-ca`)] : []),
    ...(certificate ? [mountedSecret('tls-cert', { secretName: certificate }, `${home}/certs`)] : []),
    ...(dashboards.additionalVolumes ?? []).map(extraVolume),
  ];
  const base = {
    image,
    imagePullPolicy: dashboards.imagePullPolicy,
    resources: resourcesOf(dashboards.resources),
    securityContext: containerSecurityOf(dashboards, cluster),
  };
  const copy = {
    ...base,
    name: 'prepare',
    command: ['cp', `/mnt/given/${DASHBOARDS_FILE}`, '/mnt/copy/'],
    volumeMounts: [
      { name: 'dashboards-config', mountPath: '/mnt/given' },
      { name: 'writable-config', mountPath: '/mnt/copy' },
    ],
  };
  const { affinity, nodeSelector, tolerations, priorityClassName, hostAliases, topologySpreadConstraints } = dashboards;
  const pod = {
    ...{ affinity, nodeSelector, tolerations, priorityClassName, hostAliases, topologySpreadConstraints },
    ...(general.hostNetwork && { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' }),
    serviceAccountName: general.serviceAccount,
    imagePullSecrets: pullSecretsOf(dashboards.imagePullSecrets),
    securityContext: podSecurityOf(dashboards),
    initContainers: [copy],
    containers: [{ ...base, ...containerOf(cluster, dashboards), volumeMounts: mounts.map(({ mount }) => mount) }],
    volumes: [
      { name: 'dashboards-config', configMap: { name: `${name}-config` } },
      ...mounts.map(({ volume }) => volume),
    ],
  };
  const annotations = {
    ...dashboards.annotations,
    ...formatAnnotation(cluster),
    'checksum/dashboards.yml': sha1Of(dashboardsConfig(cluster, dashboards).checked + checksum),
  };
  return {
    metadata: { name, labels, annotations: dashboards.annotations },
    spec: {
      replicas: dashboards.replicas ?? 1,
      selector: { matchLabels: dashboardsLabels(cluster) },
      template: { metadata: { labels, annotations }, spec: pod },
    },
  };
}

function containerOf(
  cluster: EffectiveSpec,
  { basePath = '', tls, env = [], pluginsList = [] }: Dashboards,
): Container {
  const security = tlsOf(cluster);
  const login = (key: string): EnvVar => ({
    name: `OPENSEARCH_${key.toUpperCase()}`,
    valueFrom: { secretKeyRef: { name: dashboardsPasswordName(cluster), key } },
  });
  const values = {
    OPENSEARCH_HOSTS: `${security?.http ? 'https' : 'http'}://${hostOf(cluster)}:${cluster.general.httpPort}`,
    SERVER_HOST: '0.0.0.0',
    DISABLE_SECURITY_DASHBOARDS_PLUGIN: security ? undefined : 'true',
  };
  const script =
    'for plugin; do bin/opensearch-dashboards-plugin install "$plugin" || exit 1; done\nexec ./opensearch-dashboards-docker-entrypoint.sh opensearch-dashboards';
  // This path needs no login.
  const probe = {
    httpGet: { path: `${basePath}/api/reporting/stats`, port: PORT, scheme: tls?.enable ? 'HTTPS' : 'HTTP' },
    timeoutSeconds: 5,
  };
  return {
    name: 'dashboards',
    command:
      pluginsList.length > 0 ? ['bash', '-c', script, 'dashboards', ...new Set(pluginsList.map(literal))] : undefined,
    env: environmentOf(values, ...(security ? [login('username'), login('password')] : []), ...env),
    ports: [{ name: 'http', containerPort: PORT }],
    startupProbe: { ...probe, periodSeconds: 2, failureThreshold: 300 },
    readinessProbe: { ...probe, periodSeconds: 10, failureThreshold: 5 },
    livenessProbe: { ...probe, periodSeconds: 20, failureThreshold: 10 },
  };
}

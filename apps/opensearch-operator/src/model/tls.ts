// What the spec says about TLS, and the settings that follow from it.
import { parseDuration } from '@ballast/framework';
import type { TlsSettings } from '../api/cluster-spec.ts';
import type { EffectiveSpec } from './spec.ts';
import { isAtLeast, majorOf } from './versions.ts';

export type Side = 'transport' | 'http';

export interface Tls {
  transport: TlsSettings;
  /** Only OpenSearch 1 has security without it. */
  http: TlsSettings | undefined;
}

/** Plugins keep their own data in these, which even an administrator's password must not open. */
const SYSTEM_INDICES = [
  '.opendistro-alerting-config',
  '.opendistro-alerting-alert*',
  '.opendistro-anomaly-results*',
  '.opendistro-anomaly-detector*',
  '.opendistro-anomaly-checkpoints',
  '.opendistro-anomaly-detection-state',
  '.opendistro-reports-*',
  '.opendistro-notifications-*',
  '.opendistro-notebooks',
  '.opensearch-observability',
  '.opendistro-asynchronous-search-response*',
  '.replication-metadata-store',
];

const isOn = (block: TlsSettings | undefined): TlsSettings | undefined =>
  block?.enabled === false ? undefined : block;

/**
 * It is `undefined` if security is off. The plugin cannot run without transport TLS, so that is generated if it is left
 * out.
 */
export function tlsOf({ security, general }: EffectiveSpec): Tls | undefined {
  const [transport, http] = [isOn(security?.tls?.transport), isOn(security?.tls?.http)];
  return (majorOf(general.version) < 2 ? (transport ?? http) : http) && { transport: transport ?? {}, http };
}

/** The Secret that holds a side's certificates, unless they are generated. */
export function suppliedBy({ generate, secret }: Pick<TlsSettings, 'generate' | 'secret'> = {}): string | undefined {
  return generate ? undefined : secret?.name || undefined;
}

/**
 * The Secret that the operator writes. Supplied certificates are copied there, so that all change in the same safe
 * steps.
 */
export function certificateName({ name, security }: EffectiveSpec, side: Side | 'admin'): string {
  const { tls, config } = security ?? {};
  const supplied = [suppliedBy(tls?.transport), suppliedBy(tls?.http), config?.adminSecret?.name];
  return `${name}-${side}-cert${supplied.includes(`${name}-${side}-cert`) ? '-copy' : ''}`;
}

export function reloadsCertificates(cluster: EffectiveSpec): boolean {
  const { transport, http } = tlsOf(cluster) ?? {};
  const choices = [transport?.enableHotReload, http?.enableHotReload];
  return isAtLeast(cluster.general.version, '2.19.1') && (choices.includes(true) || !choices.includes(false));
}

export function tlsProblems(cluster: EffectiveSpec): string[] {
  const [tls, { dashboards }] = [tlsOf(cluster), cluster];
  const { transport, http } = cluster.security?.tls ?? {};
  const blocks = { 'security.tls.transport': transport, 'security.tls.http': http, 'dashboards.tls': dashboards?.tls };
  const problems = Object.entries(blocks)
    .filter(([, block]) => block?.duration && (parseDuration(block.duration) ?? 0) < 60_000)
    .map(([field]) => `spec.${field}.duration: write a duration of a minute or more, such as 8760h`);
  if (!tls) return problems;
  if (suppliedBy(tls.transport) && !tls.transport.nodesDn?.length)
    problems.push("spec.security.tls.transport.nodesDn: list the subjects of the nodes' certificates");
  if (cluster.security?.config?.adminSecret?.name && adminSubjects(cluster).length === 0)
    problems.push('spec.security.tls.http.adminDn: list the subject of the certificate in adminSecret');
  return problems;
}

function adminSubjects({ security }: EffectiveSpec): string[] {
  return [...(security?.tls?.http?.adminDn ?? []), ...(security?.tls?.transport?.adminDn ?? [])];
}

export function securitySettings(cluster: EffectiveSpec): Record<string, unknown> {
  const tls = tlsOf(cluster);
  if (!tls) return {};
  const { name, general, security } = cluster;
  const { perNode, nodesDn = [] } = tls.transport;
  const isGenerated = !suppliedBy(tls.transport);
  const files = (side: Side, base: string): object => ({
    [`ssl.${side}.pemcert_filepath`]: `tls-${side}/${base}.crt`,
    [`ssl.${side}.pemkey_filepath`]: `tls-${side}/${base}.key`,
    [`ssl.${side}.pemtrustedcas_filepath`]: `tls-${side}/ca.crt`,
  });
  const settings = {
    ...files('transport', perNode ? '${HOSTNAME}' : 'tls'),
    ...(tls.http && files('http', 'tls')),
    'ssl.http.enabled': tls.http !== undefined,
    'ssl.transport.enforce_hostname_verification': perNode === true && !general.hostNetwork,
    nodes_dn: [...(isGenerated ? [`CN=${name}${perNode ? '-*' : ''},OU=${name}`] : []), ...nodesDn],
    'authcz.admin_dn': [
      ...new Set([...(security?.config?.adminSecret?.name ? [] : [`CN=admin,OU=${name}`]), ...adminSubjects(cluster)]),
    ],
    ...(reloadsCertificates(cluster) && {
      'ssl.certificates_hot_reload.enabled': true,
      // A new CA changes the issuer, and a new name the alternative names.
      'ssl.transport.enforce_cert_reload_dn_verification': false,
      'ssl.http.enforce_cert_reload_dn_verification': false,
    }),
    allow_default_init_securityindex: true,
    nodes_dn_dynamic_config_enabled: true,
    'unsupported.restapi.allow_securityconfig_modification': true,
    'audit.type': 'internal_opensearch',
    enable_snapshot_restore_privilege: true,
    check_snapshot_restore_write_privileges: true,
    'restapi.roles_enabled': ['all_access', 'security_rest_api_access'],
    'system_indices.enabled': true,
    'system_indices.indices': SYSTEM_INDICES,
  };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [`plugins.security.${key}`, value]));
}

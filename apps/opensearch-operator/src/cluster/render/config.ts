import { createHash } from 'node:crypto';
import { formatJson } from '@ballast/framework';
import { formatConfig } from '@ballast/framework/yaml';
import type { NodePool } from '../../api/cluster-spec.ts';
import { jsonOrText } from '../../client/request.ts';
import { mapEntries, snakeCase } from '../../model/json.ts';
import { setName } from '../../model/names.ts';
import { rolesFor } from '../../model/roles.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { securitySettings } from '../../model/tls.ts';

export const CONFIG_FILE = 'opensearch.yml';
export const GRPC_PORTS = '9400-9500';

export interface ConfigFile {
  text: string;
  /**
   * The text behind the pods' checksum. It rounds int64 values as the first release did: changing that would restart
   * pods.
   */
  checked: string;
}

/** A rendered `opensearch.yml`, and the ConfigMap that holds it. */
export interface NodeConfig extends ConfigFile {
  configMap: string;
}

export function configFile(settings: Record<string, unknown>): ConfigFile {
  // Keys are sorted, so that reordering them in the spec restarts nothing.
  const ordered = mapEntries(settings, (entries) =>
    entries.filter(([, value]) => value !== undefined).sort(([a], [b]) => (a < b ? -1 : 1)),
  );
  return { text: formatConfig(ordered), checked: formatConfig(JSON.parse(formatJson(ordered))) };
}

/** The file for a pool, or with no pool for the bootstrap pod. Those without settings of their own share one. */
export function configFor(cluster: EffectiveSpec, pool?: NodePool): NodeConfig {
  const { general, bootstrap } = cluster;
  // An empty variable is skipped by the image, so "no roles" can only be said in the file.
  const hasNoRoles = pool && rolesFor(pool.roles, general.version).length === 0;
  const own = { ...(pool ?? bootstrap)?.additionalConfig, ...(hasNoRoles && { 'node.roles': '[]' }) };
  const given = Object.entries({ ...general.additionalConfig, ...own }).map(
    ([key, text]) => [key, typed(text)] as const,
  );
  const file = configFile({ ...securitySettings(cluster), ...grpcSettings(cluster), ...Object.fromEntries(given) });
  const owner = Object.keys(own).length > 0 ? setName(cluster, pool ?? { component: 'bootstrap' }) : cluster.name;
  return { configMap: `${owner}-config`, ...file };
}

/** Each distinct file of a cluster. */
export function configsOf(cluster: EffectiveSpec): NodeConfig[] {
  const configs = [undefined, ...cluster.nodePools].map((pool) => configFor(cluster, pool));
  return [...new Map(configs.map((config) => [config.configMap, config])).values()];
}

export function sha1Of(text: string): string {
  return createHash('sha1').update(text).digest('hex');
}

function grpcSettings({ general: { grpc = {} } }: EffectiveSpec): Record<string, unknown> {
  const { enable, port, ...rest } = grpc;
  if (!enable) return {};
  const settings = Object.entries(rest).map(([field, value]): [string, unknown] => {
    const name = snakeCase(field);
    return [/host$|_port$/.test(name) ? `grpc.${name}` : `grpc.netty.${name.replace(/^netty_/, '')}`, value];
  });
  return {
    'aux.transport.types': ['transport-grpc'],
    'aux.transport.transport-grpc.port': port || GRPC_PORTS,
    ...Object.fromEntries(settings),
  };
}

/** A number keeps its spelling, as `007` or `1.10` must, by staying text. OpenSearch reads both alike. */
function typed(value: string): unknown {
  if (/^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  if (/^-?[\d.]+$/.test(value) && String(Number(value)) === value) return Number(value);
  return /^\s*[[{]/.test(value) ? jsonOrText(value) : value;
}

import { isList, isRecord } from '@ballast/framework';
import type { NodePool } from '../../api/cluster-spec.ts';
import { ELASTICSEARCH_TIERS, KNOWN_ROLES } from '../../model/roles.ts';
import { type EffectiveSpec, OWN_SETTINGS, storageOf } from '../../model/spec.ts';
import { securitySettings, tlsOf } from '../../model/tls.ts';

type Check = [applies: unknown, notice: string];

/** Fields that are accepted and do nothing, or not what they seem to. Each says why. */
export function ignoredFields(cluster: EffectiveSpec): string[] {
  const { confMgmt, security, nodePools, general, dashboards } = cluster;
  const isSecured = tlsOf(cluster) !== undefined;
  const overridden = Object.keys(general.additionalConfig ?? {}).filter(
    (key) => isSecured && key in securitySettings(cluster),
  );
  const checks: Check[] = [
    [confMgmt?.smartScaler === false, 'spec.confMgmt.smartScaler: nodes are always drained before they are removed'],
    [confMgmt?.VerUpdate, 'spec.confMgmt.VerUpdate: versions change only with spec.general.version'],
    [
      confMgmt?.autoScaler && !nodePools.some((pool) => pool.autoscaling),
      'spec.confMgmt.autoScaler: no pool has bounds in autoscaling',
    ],
    [
      isSet(security?.config?.updateJob),
      'spec.security.config.updateJob: no Job runs, since changes go through the REST API',
    ],
    [!isSecured && isSet(security), 'spec.security: this cluster runs without security'],
    [
      dashboards?.tls?.enableHotReload,
      'spec.dashboards.tls.enableHotReload: Dashboards restarts for a new certificate',
    ],
    [overridden.length > 0, `spec.general.additionalConfig: it overrides the operator's own ${overridden.join(', ')}`],
    ...nodePools.flatMap((pool, index) =>
      poolChecks(cluster, pool).map(([applies, notice]): Check => [applies, `spec.nodePools[${index}].${notice}`]),
    ),
  ];
  return checks.flatMap(([applies, notice]) => (applies ? [notice] : []));
}

function poolChecks({ confMgmt, general }: EffectiveSpec, pool: NodePool): Check[] {
  const unknown = pool.roles.filter((role) => !KNOWN_ROLES.includes(role));
  const tiers = pool.roles.filter((role) => ELASTICSEARCH_TIERS.includes(role));
  const config = { ...general.additionalConfig, ...pool.additionalConfig };
  const overridden = OWN_SETTINGS.filter((key) => key in config && !pool.env?.some(({ name }) => name === key));
  return [
    [
      overridden.length > 0,
      `additionalConfig: the operator's own ${overridden.join(', ')} comes first; use env to override it`,
    ],
    [unknown.length > 0, `roles: ${unknown.join(', ')} is not a role, and is left out`],
    [
      tiers.length > 0,
      `roles: ${tiers.join(', ')} holds no shards in OpenSearch; use the role data, and a setting such as node.attr.temp`,
    ],
    [pool.diskSize && storageOf(pool) !== 'pvc', 'diskSize: it applies only to a pvc'],
    [pool.autoscaling && !confMgmt?.autoScaler, 'autoscaling: it needs spec.confMgmt.autoScaler'],
  ];
}

/** Tools write unset fields as `{}`, `[]`, `""` or `{name: ""}`. */
function isSet(value: unknown): boolean {
  if (isList(value)) return value.length > 0;
  return isRecord(value) ? Object.values(value).some(isSet) : Boolean(value);
}

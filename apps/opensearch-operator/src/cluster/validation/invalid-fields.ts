// Checks that come before the first write. A refused spec leaves the running cluster as it is.
import { isList, isRecord, parseDuration } from '@ballast/framework';
import type { ExtraVolume, NodePool } from '../../api/cluster-spec.ts';
import { setName } from '../../model/names.ts';
import { isManagerPool } from '../../model/roles.ts';
import { disablesPlugin } from '../../model/security-mode.ts';
import { bytesOf, diskSizeOf, type EffectiveSpec } from '../../model/spec.ts';
import { tlsOf, tlsProblems } from '../../model/tls.ts';
import { servicesOf } from '../render/services.ts';
import { RESERVED_VOLUMES, sourcesOf } from '../render/volumes.ts';

/** A StatefulSet's name goes into a label with a hash of 11 more characters. */
const MAX_SET_NAME = 52;
const MAX_REPLICAS = 1000;
const TAKEN_PORTS = [9300, 9600, 9650];
const DNS_LABEL = /^[a-z]([a-z\d-]{0,61}[a-z\d])?$/;

/** What is wrong with a spec by itself. Each line names the field and the remedy. */
export function invalidFields(cluster: EffectiveSpec): string[] {
  const { general, nodePools } = cluster;
  const problems = nodePools.flatMap((pool, index) =>
    poolProblems(cluster, pool, index).map((line) => `spec.nodePools[${index}].${line}`),
  );
  if (!/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(general.version))
    problems.push('spec.general.version: write three numbers, such as 2.19.1');
  if (!DNS_LABEL.test(general.serviceName))
    problems.push('spec.general.serviceName: write up to 63 lower-case letters, digits and dashes');
  if (!DNS_LABEL.test(`${cluster.name}-bootstrap-0`))
    problems.push('metadata.name: write up to 51 lower-case letters, digits and dashes');
  if (!nodePools.some((pool) => isManagerPool(pool) && pool.replicas > 0)) {
    problems.push('spec.nodePools: give at least one node the role cluster_manager');
  }
  if (general.httpPort < 1 || general.httpPort > 65_535 || TAKEN_PORTS.includes(general.httpPort))
    problems.push(`spec.general.httpPort: write a port from 1 to 65535 other than ${TAKEN_PORTS.join(', ')}`);
  if (!isSize(cluster.bootstrap?.diskSize || '1Gi')) problems.push('spec.bootstrap.diskSize: write a size such as 1Gi');
  if (!areContainers(cluster.bootstrap?.initContainers))
    problems.push('spec.bootstrap.initContainers: write a list of containers');
  const services = servicesOf(cluster).map(({ metadata }) => metadata.name);
  const repeated = services.find((name, index) => services.indexOf(name) < index);
  if (repeated && problems.length === 0)
    problems.push(`spec.general.serviceName: two Services would be named ${repeated}; choose another`);
  if (!/^[\w.-]*$/.test(general.operatorClusterURL ?? ''))
    problems.push('spec.general.operatorClusterURL: write a bare host name, with no scheme or port');
  return [
    ...problems,
    ...[...settingProblems(general), ...volumeProblems(general.additionalVolumes)].map(
      (line) => `spec.general.${line}`,
    ),
    ...volumeProblems(cluster.dashboards?.additionalVolumes).map((line) => `spec.dashboards.${line}`),
    ...tlsProblems(cluster),
  ];
}

const areContainers = (given: unknown = []): boolean => isList(given) && given.every(isRecord);
const isSize = (size: string | number): boolean => bytesOf(size) > 0;

/** Settings that would let a pool found a second cluster. */
function settingProblems({ additionalConfig = {}, env = [] }: Pick<NodePool, 'additionalConfig' | 'env'>): string[] {
  const settings = [
    ...Object.entries(additionalConfig).map(([name, value]) => ({ field: 'additionalConfig', name, value })),
    ...env.map(({ name, value }) => ({ field: 'env', name, value })),
  ];
  return settings.flatMap(({ field, name, value }) => {
    if (/^cluster\.initial_\w+_nodes$/.test(name) || (name === 'discovery.type' && value === 'single-node'))
      return [`${field}: ${name} could found a second cluster; remove it`];
    return [];
  });
}

function poolProblems(cluster: EffectiveSpec, pool: NodePool, index: number): string[] {
  const [name, { pdb, autoscaling }] = [setName(cluster, pool), pool];
  const checks: [boolean, string][] = [
    [
      cluster.nodePools.findIndex(({ component }) => component === pool.component) < index,
      'component: two pools share it; rename one',
    ],
    [['bootstrap', 'discovery'].includes(pool.component), "component: that name is the operator's own; choose another"],
    [
      name.length > MAX_SET_NAME ||
        !DNS_LABEL.test(name) ||
        !DNS_LABEL.test(`${cluster.general.serviceName}-${pool.component}`),
      `component: ${name} must be up to ${MAX_SET_NAME} lower-case letters, digits and dashes`,
    ],
    [
      tlsOf(cluster) !== undefined && disablesPlugin(cluster, pool),
      'env: one pool cannot switch the security plugin off; take that out of its env and additionalConfig',
    ],
    [pool.replicas > MAX_REPLICAS, `replicas: the limit is ${MAX_REPLICAS}`],
    [
      pdb?.enable === true && (pdb.minAvailable === undefined) === (pdb.maxUnavailable === undefined),
      'pdb: set exactly one of minAvailable and maxUnavailable',
    ],
    [Object.keys(pool.persistence ?? {}).length > 1, 'persistence: set only one of pvc, emptyDir and hostPath'],
    [!isSize(autoscaling?.maxDiskSize ?? 1), 'autoscaling.maxDiskSize: write a size such as 500Gi'],
    [parseDuration(autoscaling?.cooldown ?? '0') === undefined, 'autoscaling.cooldown: write a duration such as 10m'],
    [!isSize(diskSizeOf(pool)), 'diskSize: write a size such as 30Gi'],
    [!areContainers(pool.initContainers), 'initContainers: write a list of containers'],
    [!areContainers(pool.sidecarContainers), 'sidecarContainers: write a list of containers'],
  ];
  return [...checks.filter(([failed]) => failed).map(([, line]) => line), ...settingProblems(pool)];
}

function volumeProblems(volumes: readonly ExtraVolume[] = []): string[] {
  return volumes.flatMap((volume, index) => {
    const isTaken =
      RESERVED_VOLUMES.includes(volume.name) || volumes.findIndex(({ name }) => name === volume.name) < index;
    if (isTaken) return [`additionalVolumes[${index}].name: ${volume.name} is taken; choose another`];
    return Object.keys(sourcesOf(volume)).length === 1
      ? []
      : [`additionalVolumes[${index}]: give it exactly one source, such as configMap`];
  });
}

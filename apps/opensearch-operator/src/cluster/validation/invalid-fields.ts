// Checks that come before the first write. A refused spec leaves the running cluster as it is.
import { isList, isRecord, parseDuration } from '@ballast/framework';
import type { EnvVar } from '@ballast/framework/kinds';
import type { ExtraVolume, NodePool, NodeSettings } from '../../api/cluster-spec.ts';
import { bootstrapPodName, nameOf, setName } from '../../model/names.ts';
import { isManagerPool } from '../../model/roles.ts';
import { disablesPlugin } from '../../model/security-mode.ts';
import { bytesOf, diskSizeOf, type EffectiveSpec, settingsOf } from '../../model/spec.ts';
import { tlsOf, tlsProblems } from '../../model/tls.ts';
import { isFloating } from '../../model/versions.ts';
import { topologyKeyOf } from '../../model/zones.ts';
import { servicesOf } from '../render/services.ts';
import { RESERVED_VOLUMES, sourcesOf } from '../render/volumes.ts';
import { applicable, under } from './checks.ts';

/** A StatefulSet's name goes into a label with a hash of 11 more characters. */
const MAX_SET_NAME = 52;
const MAX_REPLICAS = 1000;
const TAKEN_PORTS = [9300, 9600, 9650];
const DNS_LABEL = /^[a-z]([a-z\d-]{0,61}[a-z\d])?$/;
const LABEL_RULE = 'lower-case letters, digits and dashes';
const LABEL_KEY = /^([a-z\d]([a-z\d.-]{0,251}[a-z\d])?\/)?[a-zA-Z\d]([\w.-]{0,61}[a-zA-Z\d])?$/;
const VERSION = /^([1-9]|v?\d+\.\d+\.\d+([-+][\w.+-]+)?)$/;

/** What is wrong with a spec by itself. Each line names the field and the remedy. */
export function invalidFields(cluster: EffectiveSpec): string[] {
  const { general, nodePools, bootstrap, dashboards } = cluster;
  const isPort = general.httpPort >= 1 && general.httpPort <= 65_535 && !TAKEN_PORTS.includes(general.httpPort);
  const hasManager = nodePools.some((pool) => isManagerPool(pool) && pool.replicas > 0);
  const problems = [
    ...nodePools.flatMap((pool, index) => under(`spec.nodePools[${index}]`, poolProblems(cluster, pool, index))),
    ...applicable([
      [
        !VERSION.test(general.version),
        'spec.general.version: write three numbers, such as 2.19.1, or a major version alone',
      ],
      [
        lacksExporter(cluster),
        'spec.general.version: the exporter is made for one release; write three numbers, or set monitoring.pluginUrl',
      ],
      [!DNS_LABEL.test(general.serviceName), `spec.general.serviceName: write up to 63 ${LABEL_RULE}`],
      [!DNS_LABEL.test(bootstrapPodName(cluster)), `metadata.name: write up to 51 ${LABEL_RULE}`],
      [!hasManager, 'spec.nodePools: give at least one node the role cluster_manager'],
      [!isPort, `spec.general.httpPort: write a port from 1 to 65535 other than ${TAKEN_PORTS.join(', ')}`],
      [!isSize(bootstrap?.diskSize || '1Gi'), 'spec.bootstrap.diskSize: write a size such as 1Gi'],
      [!areContainers(bootstrap?.initContainers), 'spec.bootstrap.initContainers: write a list of containers'],
    ]),
  ];
  const services = servicesOf(cluster).map(nameOf);
  const repeated = services.find((name, index) => services.indexOf(name) < index);
  if (repeated && problems.length === 0)
    problems.push(`spec.general.serviceName: two Services would be named ${repeated}; choose another`);
  if (!/^[\w.-]*$/.test(general.operatorClusterURL ?? ''))
    problems.push('spec.general.operatorClusterURL: write a bare host name, with no scheme or port');
  return [
    ...problems,
    ...under('spec.general', [...settingProblems(general), ...volumeProblems(general.additionalVolumes)]),
    ...under('spec.dashboards', volumeProblems(dashboards?.additionalVolumes)),
    ...tlsProblems(cluster),
  ];
}

const lacksExporter = ({ general: { version, monitoring } }: EffectiveSpec): unknown =>
  isFloating(version) && monitoring?.enable && !monitoring.pluginUrl;
const areContainers = (given: unknown = []): boolean => isList(given) && given.every(isRecord);
const isSize = (size: string | number): boolean => bytesOf(size) > 0;

/** Settings with which a pool could bootstrap a second, empty cluster beside the real one. */
function settingProblems(settings: NodeSettings): string[] {
  const bootstraps = ({ name, value }: EnvVar): boolean =>
    /^cluster\.initial_\w+_nodes$/.test(name) || (name === 'discovery.type' && value === 'single-node');
  return settingsOf(settings)
    .filter(bootstraps)
    .map(({ field, name }) => `${field}: ${name} could bootstrap a second cluster; remove it`);
}

function poolProblems(cluster: EffectiveSpec, pool: NodePool, index: number): string[] {
  const [name, { component, pdb, autoscaling }] = [setName(cluster, pool), pool];
  const isRepeated = cluster.nodePools.findIndex((other) => other.component === component) < index;
  const areLabels = [name, `${cluster.general.serviceName}-${component}`].every((one) => DNS_LABEL.test(one));
  const hasOneBound = (pdb?.minAvailable === undefined) !== (pdb?.maxUnavailable === undefined);
  const [key, firstKey] = [topologyKeyOf(pool), cluster.nodePools.map(topologyKeyOf).find(Boolean)];
  const failed = applicable([
    [isRepeated, 'component: two pools share it; rename one'],
    [['bootstrap', 'discovery'].includes(component), "component: that name is the operator's own; choose another"],
    [name.length > MAX_SET_NAME || !areLabels, `component: ${name} must be up to ${MAX_SET_NAME} ${LABEL_RULE}`],
    [
      tlsOf(cluster) && disablesPlugin(cluster, pool),
      'env: one pool cannot switch the security plugin off; take that out of its env and additionalConfig',
    ],
    [
      key && !LABEL_KEY.test(key),
      "zoneAwareness.topologyKey: write a label's name, such as topology.kubernetes.io/zone",
    ],
    [key && key !== firstKey, `zoneAwareness.topologyKey: another pool has ${firstKey ?? ''}; give all the same`],
    [pool.replicas > MAX_REPLICAS, `replicas: the limit is ${MAX_REPLICAS}`],
    [pdb?.enable && !hasOneBound, 'pdb: set exactly one of minAvailable and maxUnavailable'],
    [Object.keys(pool.persistence ?? {}).length > 1, 'persistence: set only one of pvc, emptyDir and hostPath'],
    [!isSize(autoscaling?.maxDiskSize ?? 1), 'autoscaling.maxDiskSize: write a size such as 500Gi'],
    [parseDuration(autoscaling?.cooldown ?? '0') === undefined, 'autoscaling.cooldown: write a duration such as 10m'],
    [!isSize(diskSizeOf(pool)), 'diskSize: write a size such as 30Gi'],
    [!areContainers(pool.initContainers), 'initContainers: write a list of containers'],
    [!areContainers(pool.sidecarContainers), 'sidecarContainers: write a list of containers'],
  ]);
  return [...failed, ...settingProblems(pool)];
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

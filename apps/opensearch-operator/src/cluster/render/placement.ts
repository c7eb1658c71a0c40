// Where a node's pod may run: its spread over hosts and over zones.
import { isRecord } from '@ballast/framework';
import type { Affinity, TopologySpreadConstraint } from '@ballast/framework/kinds';
import type { NodePool, NodeSettings } from '../../api/cluster-spec.ts';
import { clusterLabels, POOL_LABEL, poolLabels } from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { topologyKeyOf, zoneLabelOf } from '../../model/zones.ts';

const HOST = 'kubernetes.io/hostname';

/** `podAntiAffinity: {}` turns the spread over hosts off. */
export function optsOutOfSpread({ podAntiAffinity }: Affinity = {}): boolean {
  return isRecord(podAntiAffinity) && Object.keys(podAntiAffinity).length === 0;
}

/** Whether it draws pods to the hosts of others. A spread would work against that. */
export function packsHosts({ podAffinity }: Affinity = {}): boolean {
  const preferred = podAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  const required = podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return [...required, ...preferred.map((one) => one.podAffinityTerm)].some((term) => term.topologyKey === HOST);
}

function withHostSpread(cluster: EffectiveSpec, given: Affinity | undefined, isPool: boolean): Affinity | undefined {
  const isFirstFormat = cluster.templateFormat === 1;
  // The bootstrap pod soon goes. If the pools avoided its host, their volumes could pin two of them to another for good.
  if (isFirstFormat ? given : !isPool || optsOutOfSpread(given) || packsHosts(given)) return given;
  const labelSelector = {
    matchLabels: clusterLabels(cluster),
    ...(!isFirstFormat && { matchExpressions: [{ key: POOL_LABEL, operator: 'Exists' }] }),
  };
  const preferredDuringSchedulingIgnoredDuringExecution = [
    ...(given?.podAntiAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []),
    { weight: 100, podAffinityTerm: { topologyKey: HOST, labelSelector } },
  ];
  return { ...given, podAntiAffinity: { ...given?.podAntiAffinity, preferredDuringSchedulingIgnoredDuringExecution } };
}

/** On a machine without the label a pod would wait for its zone for ever, and its new volume could pin it there. */
function onLabelledMachines(affinity: Affinity | undefined, key: string): Affinity {
  const given = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  // Any one term admits a machine, so each must ask for the label.
  const nodeSelectorTerms = (given.length > 0 ? given : [{}]).map((term) => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []), { key, operator: 'Exists' }],
  }));
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return { ...affinity, nodeAffinity };
}

/** The user's affinity, with ours added. The bootstrap pod has no `pool`. */
export function affinityOf(cluster: EffectiveSpec, settings: NodeSettings, pool?: NodePool): Affinity | undefined {
  const spread = withHostSpread(cluster, settings.affinity, pool !== undefined);
  const label = pool && zoneLabelOf(cluster, pool);
  return label ? onLabelledMachines(spread, label) : spread;
}

/** A constraint of the user's on the same label takes the place of ours. */
export function spreadConstraintsOf(cluster: EffectiveSpec, pool: NodePool): TopologySpreadConstraint[] | undefined {
  const [topologyKey, given] = [topologyKeyOf(pool), pool.topologySpreadConstraints];
  if (!topologyKey || given?.some((one) => one.topologyKey === topologyKey)) return given;
  // A hard rule would keep a restarted pod Pending if its volume is in a crowded zone, or while a zone is lost.
  const labelSelector = { matchLabels: poolLabels(cluster, pool) };
  return [...(given ?? []), { topologyKey, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway', labelSelector }];
}

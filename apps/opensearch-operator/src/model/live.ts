// What exists in Kubernetes for one cluster.
import {
  type CacheReader,
  type Filter,
  isConditionTrue,
  keyOf,
  type KubeObject,
  MANAGED_BY,
  type ObjectRef,
} from '@ballast/framework';
import {
  type Container,
  PersistentVolumeClaim,
  Pod,
  type PodSpec,
  StatefulSet,
  type Volume,
} from '@ballast/framework/kinds';
import {
  CLUSTER_LABEL,
  clusterOf,
  CONTAINER,
  DATA_VOLUME,
  nameOf,
  OLD_CLUSTER_LABEL,
  poolOf,
  VERSION_ANNOTATION,
} from './names.ts';
import type { EffectiveSpec } from './spec.ts';
import { compareVersions, isFloating } from './versions.ts';

export interface Live {
  sets: StatefulSet[];
  /** The pools' pods and the bootstrap pod. */
  pods: Pod[];
  /** The pods whose data claim has been deleted. Kubernetes removes the claim, and the data, as soon as the pod stops. */
  claimDeleted: string[];
}

const labelled = (...matchExpressions: { key: string; operator: string }[]): Filter => ({
  selector: { matchExpressions },
});
/** One filter for each family of labels. The second excludes what the first matches, so nothing is cached twice. */
export const LABELLED = [
  labelled({ key: CLUSTER_LABEL, operator: 'Exists' }),
  labelled({ key: OLD_CLUSTER_LABEL, operator: 'Exists' }, { key: CLUSTER_LABEL, operator: 'DoesNotExist' }),
];

export function clusterRefOf(object: KubeObject): ObjectRef[] {
  const name = clusterOf(object);
  return name ? [{ name, namespace: object.metadata.namespace }] : [];
}

const setsByCluster = (set: StatefulSet): string[] => clusterRefOf(set).map(keyOf);
const podsByCluster = (pod: Pod): string[] => clusterRefOf(pod).map(keyOf);
const byName = (a: KubeObject, b: KubeObject): number => (a.metadata.name < b.metadata.name ? -1 : 1);

export function liveOf(cluster: ObjectRef, cache: CacheReader): Live {
  const sets = cache.lookup(StatefulSet, setsByCluster, keyOf(cluster)).filter(poolOf);
  const pods = cache.lookup(Pod, podsByCluster, keyOf(cluster)).filter((pod) => containerOf(pod.spec));
  const isClaimDeleted = ({ metadata: { namespace }, spec }: Pod): unknown => {
    const name = dataVolumeOf(spec)?.persistentVolumeClaim?.claimName;
    return name && cache.get(PersistentVolumeClaim, { namespace, name })?.metadata.deletionTimestamp;
  };
  return { sets: sets.sort(byName), pods: pods.sort(byName), claimDeleted: pods.filter(isClaimDeleted).map(nameOf) };
}

/** The StatefulSet of a pool. */
export function setOf({ sets }: Pick<Live, 'sets'>, component: string | undefined): StatefulSet | undefined {
  return sets.find((set) => poolOf(set) === component);
}

export const replicasIn = ({ sets }: Live): number => sets.reduce((sum, { spec }) => sum + (spec?.replicas ?? 0), 0);

/** Whether this operator wrote the object, and not the original or a user. */
export function isOurs({ metadata }: KubeObject): boolean {
  return metadata.labels?.[MANAGED_BY] !== undefined;
}

export function containerOf(pod: PodSpec | undefined): Container | undefined {
  return pod?.containers.find(({ name }) => name === CONTAINER);
}

export function variableOf(pod: PodSpec | undefined, name: string): string | undefined {
  return containerOf(pod)?.env?.findLast((variable) => variable.name === name)?.value;
}

/** A pod, or a StatefulSet's template. */
export interface PodLike {
  metadata?: { annotations?: Record<string, string>; labels?: Record<string, string> };
  spec?: PodSpec;
}

/** What the pools run, or are about to. The pods stand in while no StatefulSet exists. */
export function templatesOf({ sets, pods }: Live): PodLike[] {
  return sets.length > 0 ? sets.flatMap(({ spec }) => spec?.template ?? []) : pods.filter(poolOf);
}

export function dataVolumeOf(pod: PodSpec | undefined): Volume | undefined {
  return pod?.volumes?.find(({ name }) => name === DATA_VOLUME);
}

/** Whether this operator rendered it, and not the original. */
export function isOurPod(pod: PodLike | undefined): boolean {
  return pod?.metadata?.annotations?.[VERSION_ANNOTATION] !== undefined;
}

/**
 * The image ignores an empty `node.roles`. Our pods then get no roles from opensearch.yml; the original's get the
 * defaults.
 */
export function rolesOf(pod: PodLike | undefined): { roles: string[] } {
  const roles = variableOf(pod?.spec, 'node.roles') || (isOurPod(pod) ? '' : 'cluster_manager,data,ingest');
  return { roles: roles.split(',').map((role) => role.trim()) };
}

/** An image's tag, if that reads as a version. */
export function versionInTag(image: string | undefined): string | undefined {
  return /:v?(\d+\.\d+\.\d+)[^/:@]*(@.*)?$/.exec(image ?? '')?.[1];
}

/** The version that a pod or a template was made for. For the original's, only the image's tag tells. */
export function versionOf(pod: PodLike | undefined): string | undefined {
  const image = containerOf(pod?.spec)?.image ?? '';
  return pod?.metadata?.annotations?.[VERSION_ANNOTATION] ?? /:(\d+\.\d+\.\d+)$/.exec(image)?.[1];
}

export function hasOtherVersion(pod: Pod, { general: { version } }: EffectiveSpec): boolean {
  const own = versionOf(pod) ?? version;
  return compareVersions(own, version) !== 0 || isFloating(own) !== isFloating(version);
}

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

export function containerStatusOf({ status }: Pod): ContainerStatus | undefined {
  return status?.containerStatuses?.find(({ name }) => name === CONTAINER);
}

/** Whether OpenSearch's container has ever started, and so may have written to the data volume. */
export function hasRun(pod: Pod): boolean {
  const { state, lastState, restartCount = 0 } = containerStatusOf(pod) ?? {};
  return restartCount > 0 || lastState?.terminated !== undefined || (state !== undefined && !state.waiting);
}

export function isOutdated({ metadata }: Pod, { status }: StatefulSet): boolean {
  return Boolean(status?.updateRevision) && status?.updateRevision !== metadata.labels?.['controller-revision-hash'];
}

/** Whether a pod is going because Kubernetes has evicted it, and not because someone has deleted it. */
export function isEvicted(pod: Pod | undefined): boolean {
  return pod?.metadata.deletionTimestamp !== undefined && isConditionTrue(pod, 'DisruptionTarget');
}

// What Kubernetes' own controllers have yet to do. The operator is at rest only when they are.
import { READY_ANNOTATION } from '@ballast/cluster';
import { type Client, Discovery, fieldsOf, itemsOf, type OwnerReference } from '@ballast/framework';
import { type Found, ignoreRace, type Stored } from './world.ts';

type Fields = Record<string, unknown>;

const count = (value: unknown): number => Number(value ?? 0);

function hasItsPods(spec: Fields, status: Fields): boolean {
  const staysUnready = fieldsOf(fieldsOf(fieldsOf(spec.template).metadata).annotations)[READY_ANNOTATION] === 'false';
  return staysUnready || [status.replicas, status.readyReplicas].every((pods) => count(pods) === count(spec.replicas));
}

function isRolledOut(spec: Fields, status: Fields): boolean {
  const { type, rollingUpdate } = fieldsOf(spec.updateStrategy);
  const isHeld = spec.paused === true || type === 'OnDelete' || count(fieldsOf(rollingUpdate).partition) > 0;
  return hasItsPods(spec, status) && (isHeld || count(status.updatedReplicas) === count(spec.replicas));
}

const isObserved = ({ metadata, status }: Stored): boolean =>
  fieldsOf(status).observedGeneration === metadata.generation;

const IS_DONE: Record<string, (object: Stored, spec: Fields, status: Fields) => boolean> = {
  'deployments.apps': (object, spec, status) => isObserved(object) && isRolledOut(spec, status),
  'statefulsets.apps': (object, spec, status) => isObserved(object) && isRolledOut(spec, status),
  'replicasets.apps': (object, spec, status) => isObserved(object) && hasItsPods(spec, status),
  'daemonsets.apps': (object, _, status) => isObserved(object) && status.numberReady === status.desiredNumberScheduled,
  'poddisruptionbudgets.policy': isObserved,
  'jobs.batch': (_, spec, status) =>
    count(status.ready) > 0 || itemsOf(status.conditions).length > 0 || spec.parallelism === 0,
  'pods.': (_, __, status) => status.phase !== 'Pending',
  'persistentvolumeclaims.': (_, __, status) => status.phase !== 'Pending',
  'customresourcedefinitions.apiextensions.k8s.io': (_, __, status) =>
    itemsOf(status.conditions).some((one) => fieldsOf(one).type === 'Established' && fieldsOf(one).status === 'True'),
};

/** Finalizers that Kubernetes removes. */
const BUILT_IN = /^(orphan$|foregroundDeletion$|([\w-]+\.)*(kubernetes|k8s)\.io\/|customresourcecleanup\.)/;

/** Names each object that Kubernetes is still working on. */
export function unfinished(objects: readonly Found[]): string[] {
  const isBusy = ({ kind, object }: Found): boolean => {
    const { deletionTimestamp, finalizers = [] } = object.metadata;
    if (deletionTimestamp) return finalizers.every((finalizer) => BUILT_IN.test(finalizer));
    return IS_DONE[`${kind.plural}.${kind.group}`]?.(object, fieldsOf(object.spec), fieldsOf(object.status)) === false;
  };
  // Kubernetes' names for pods differ from run to run.
  return objects
    .filter(isBusy)
    .map(({ kind, object, isDerived }) => (isDerived ? kind.kind : `${kind.kind} ${object.metadata.name}`));
}

/**
 * Deletes the objects whose owners have all gone, and returns whether there were any. The garbage collector would, but
 * it learns of a new CRD only after 30 s, and nothing says when it has finished.
 */
export async function collectGarbage(client: Client, objects: readonly Found[]): Promise<boolean> {
  const present = new Set(objects.map(({ object }) => object.metadata.uid));
  const discovery = new Discovery(client);
  const hasGone = async (owner: OwnerReference, namespace: string | undefined): Promise<boolean> => {
    const kind = present.has(owner.uid) ? undefined : await discovery.find(owner);
    // As in Kubernetes, an owner that cannot be looked up holds its dependant.
    if (!kind || (kind.namespaced && !namespace)) return false;
    return (await client.get(kind, { namespace, name: owner.name }))?.metadata.uid !== owner.uid;
  };
  let hasCollected = false;
  for (const { kind, object } of objects) {
    const { ownerReferences = [], deletionTimestamp, namespace, resourceVersion } = object.metadata;
    if (deletionTimestamp || ownerReferences.length === 0) continue;
    if (!(await Promise.all(ownerReferences.map((owner) => hasGone(owner, namespace)))).every(Boolean)) continue;
    await client.delete(kind, object.metadata, { resourceVersion }).catch(ignoreRace);
    hasCollected = true;
  }
  return hasCollected;
}

import { isRecord } from '../values/json.ts';

/** Ties an object's life to another's. */
export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

/** The metadata that a writer sets. */
export interface DraftMeta {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
}

/** The metadata of a stored object. */
export interface ObjectMeta extends DraftMeta {
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  managedFields?: unknown;
}

/** An object as the API server returns it. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** A stored object that lives in a namespace. */
export interface NamespacedObject extends KubeObject {
  metadata: ObjectMeta & { namespace: string };
}

/** An object to be written. Its kind supplies `apiVersion` and `kind`. */
export interface Draft {
  apiVersion?: string;
  kind?: string;
  metadata: DraftMeta;
}

/** A complete object of any kind, as in a YAML file. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: DraftMeta;
  [field: string]: unknown;
}

/** Names one object of a kind. An object's `metadata` is one. */
export interface ObjectRef {
  name: string;
  namespace?: string;
}

/** Whether a value has an API version, a kind and a name. Nothing else is checked. */
export function isManifest(value: unknown): value is Manifest {
  return (
    isRecord(value) &&
    typeof value.apiVersion === 'string' &&
    typeof value.kind === 'string' &&
    isRecord(value.metadata) &&
    typeof value.metadata.name === 'string'
  );
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function keyOf({ namespace, name }: ObjectRef): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The inverse of {@link keyOf}. */
export function refOf(key: string): ObjectRef {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** The group of an `apiVersion`, which is empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** A reference that has its carrier garbage-collected with `owner`, in the same namespace. Default: as controller. */
export function ownerReference(owner: KubeObject, { controller = true } = {}): OwnerReference {
  const { apiVersion, kind, metadata } = owner;
  return {
    apiVersion,
    kind,
    name: metadata.name,
    uid: metadata.uid,
    ...(controller && { controller, blockOwnerDeletion: true }),
  };
}

import {
  type DraftMeta,
  type CacheReader,
  type Frozen,
  isSavedCopy,
  keyOf,
  type Kind,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
  ownerReference,
  ownersOf,
} from '@ballast/framework';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { componentLabelsOf } from './names.ts';

export const CLEANUP_FINALIZER = 'operators.coreos.com/csv-cleanup';

/** The labels that tie an object to a CSV. They work across namespaces, where owner references do not. */
export function ownerLabels({ name, namespace }: Required<ObjectRef>): Record<string, string> {
  return { 'olm.owner': name, 'olm.owner.namespace': namespace, 'olm.owner.kind': ClusterServiceVersion.kind };
}

/** In a merge patch, takes an object from its owner. */
export const NO_OWNER_LABELS = { 'olm.owner': null, 'olm.owner.namespace': null, 'olm.owner.kind': null };

/** The labels of everything that OLM makes for a CSV. */
export function childLabels(csv: ClusterServiceVersion): Record<string, string> {
  return { ...operatorLabels(csv), ...ownerLabels(csv.metadata) };
}

/** The metadata of an object that OLM makes for a CSV. With no `namespace` it is cluster-scoped. */
export function childMeta(csv: ClusterServiceVersion, name: string, namespace?: string): DraftMeta {
  const ownerReferences = namespace === csv.metadata.namespace ? [plainOwner(csv)] : undefined;
  return { name, namespace, labels: childLabels(csv), ownerReferences };
}

const byOwner = (object: KubeObject): string[] => labelledOwner(object).map(keyOf);

/** The objects of a cached kind whose labels name a CSV as their owner. */
export function labelledFor<T extends KubeObject>(
  csv: ClusterServiceVersion,
  kind: Kind<T>,
  cache: CacheReader,
): Frozen<T>[] {
  return cache.lookup(kind, byOwner, keyOf(csv.metadata));
}

/** The same, without the copies that users have saved under other names, labels and all. */
export function childrenOf(csv: ClusterServiceVersion, kind: Kind, cache: CacheReader): KubeObject[] {
  return labelledFor(csv, kind, cache).filter((object) => !isSavedCopy(object));
}

/** The CSV that an object's owner labels name, if any. */
export function labelledOwner({ metadata: { labels = {} } }: KubeObject): Required<ObjectRef>[] {
  const { 'olm.owner': name, 'olm.owner.namespace': namespace, 'olm.owner.kind': kind } = labels;
  return name && namespace && kind === ClusterServiceVersion.kind ? [{ name, namespace }] : [];
}

export function isOwnedBy(object: KubeObject | undefined, { metadata }: ClusterServiceVersion): boolean {
  const [owner] = object ? labelledOwner(object) : [];
  return owner?.name === metadata.name && owner.namespace === metadata.namespace;
}

/** The CSVs that an object's labels and owner references name. Some may have gone. */
export function csvOwnersOf(object: KubeObject): ObjectRef[] {
  return [...labelledOwner(object), ...ownersOf(object, ClusterServiceVersion)];
}

/** Whether an object has the label that the original gives to all that it makes. */
export function isOlmManaged({ metadata }: KubeObject): boolean {
  return metadata.labels?.['olm.managed'] !== undefined;
}

/** An owner reference that is not the controller's, so that an object can have several. */
export function plainOwner(owner: KubeObject): OwnerReference {
  return ownerReference(owner, { controller: false });
}

/** The labels that make an object a component of the same Operators as a CSV. */
export function operatorLabels(csv: ClusterServiceVersion): Record<string, string> {
  return { ...Object.fromEntries(componentLabelsOf(csv).map((key) => [key, ''])), 'olm.managed': 'true' };
}

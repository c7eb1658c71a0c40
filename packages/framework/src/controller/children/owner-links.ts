import { MANAGED_BY } from '../../core/api/filter.ts';
import type { Kind } from '../../core/api/kind.ts';
import {
  type Draft,
  groupOf,
  keyOf,
  type KubeObject,
  type ObjectRef,
  ownerReference,
  refOf,
} from '../../core/api/object.ts';

/** Names the owner where an owner reference cannot: across namespaces, or from a cluster-scoped child. */
export const OWNER = 'ballast.dev/owner';

/** Who is applying a child. */
export interface Parent {
  operator: string;
  object: KubeObject;
  /** Whether the child is tied to `object`. */
  owns: boolean;
}

/** Gives a draft its parent's namespace if it has none, the operator's label, and a link to its owner. */
export function asChild<D extends Draft>(kind: Kind, draft: D, { operator, object, owns }: Parent): D {
  const namespace = kind.namespaced ? (draft.metadata.namespace ?? object.metadata.namespace) : undefined;
  const metadata = { ...draft.metadata, namespace, labels: { ...draft.metadata.labels, [MANAGED_BY]: operator } };
  if (owns && (!object.metadata.namespace || object.metadata.namespace === namespace)) {
    metadata.ownerReferences = [...(metadata.ownerReferences ?? []), ownerReference(object)];
  } else if (owns) {
    const owner = ownerName({ kind: object.kind, group: groupOf(object.apiVersion) }, object.metadata);
    metadata.annotations = { ...metadata.annotations, [OWNER]: owner };
  }
  return { ...draft, metadata };
}

/** The owners of `child` that are of `kind`, by owner reference or annotation. They may no longer exist. */
export function ownersOf({ metadata }: KubeObject, kind: Kind): ObjectRef[] {
  const prefix = ownerPrefix(kind.kind, kind.group);
  const annotated = metadata.annotations?.[OWNER];
  const referenced = (metadata.ownerReferences ?? [])
    .filter((owner) => owner.kind === kind.kind && groupOf(owner.apiVersion) === kind.group)
    .map(({ name }) => ({ name, namespace: kind.namespaced ? metadata.namespace : undefined }));
  return annotated?.startsWith(prefix) ? [...referenced, refOf(annotated.slice(prefix.length))] : referenced;
}

/** What the {@link OWNER} annotation says for this owner. */
export function ownerName({ kind, group }: Pick<Kind, 'kind' | 'group'>, ref: ObjectRef): string {
  return ownerPrefix(kind, group) + keyOf(ref);
}

function ownerPrefix(kind: string, group: string): string {
  return `${kind}.${group}:`;
}

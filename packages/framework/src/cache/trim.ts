import { isOfKind, type Kind } from '../core/api/kind.ts';
import type { KubeObject } from '../core/api/object.ts';

/** What a cache keeps of one kind's objects. Make one with {@link trim}. */
export interface Trim {
  kind: Kind;
  keep: (object: KubeObject) => KubeObject;
}

/**
 * Caches what `keep` gives in place of each object of a kind, for an operator's `trims`. It must leave the name,
 * namespace, uid and resource version, and return the operator's own children whole. Never send a trimmed object to
 * `client.update`, which would erase the rest.
 */
export function trim<T extends KubeObject>(kind: Kind<T>, keep: (object: T) => T): Trim {
  return { kind, keep: (object) => (isOfKind(kind, object) ? keep(object) : object) };
}

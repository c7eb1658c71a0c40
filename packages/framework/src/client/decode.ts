import { isOfKind, type Kind } from '../core/api/kind.ts';
import type { KubeObject } from '../core/api/object.ts';
import { isRecord } from '../core/values/json.ts';
import { wrongKind } from './api-error.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Asks for metadata alone where the kind wants no more. A server that cannot do that sends whole objects. */
export function acceptFor({ metadataOnly }: Kind, suffix: '' | 'List' = ''): string | undefined {
  return metadataOnly
    ? `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`
    : undefined;
}

/** An object from the API server, as its kind wants it. */
export function decode<T extends KubeObject>(kind: Kind<T>, reply: unknown): T {
  return decodeWhole(kind, kind.metadataOnly ? metadataOf(kind, reply) : reply);
}

/** Throws if an object shows its kind's scope to be wrong. A list across namespaces has the same path in either scope. */
export function checkScope(kind: Kind, { metadata }: KubeObject): void {
  if (kind.namespaced === !metadata.namespace) throw wrongKind(kind, `namespaced: ${String(!kind.namespaced)}`);
}

/** An object from the API server, with all but its `managedFields`. */
export function decodeWhole<T extends KubeObject>(kind: Kind<T>, reply: unknown): T {
  if (!isOfKind(kind, reply)) throw new Error(`The API server's reply is not a ${kind.kind}`);
  // Deleting the key would turn the metadata into a hash table, at several times the memory.
  reply.metadata.managedFields &&= undefined;
  return reply;
}

/** kubectl's annotation is dropped, since it holds a copy of the whole object, a Secret's data included. */
function metadataOf({ apiVersion, kind, withoutAnnotations }: Kind, reply: unknown): unknown {
  const metadata = isRecord(reply) ? reply.metadata : undefined;
  if (!isRecord(metadata) || !isRecord(metadata.annotations)) return { apiVersion, kind, metadata };
  if (withoutAnnotations) return { apiVersion, kind, metadata: { ...metadata, annotations: undefined } };
  const { [LAST_APPLIED]: copy, ...annotations } = metadata.annotations;
  return { apiVersion, kind, metadata: { ...metadata, annotations } };
}

import { isOfKind, type Kind } from '../core/api/kind.ts';
import type { KubeObject, ObjectRef } from '../core/api/object.ts';
import { isList, isRecord } from '../core/values/json.ts';
import { ignoreStatus } from './api-error.ts';
import type { Client } from './client.ts';
import { decode } from './decode.ts';
import { objectPath } from './paths.ts';

/** An object as the server has it now, with the record of who wrote which field. */
export interface ManagedObject<T> {
  object: T;
  managedFields: Record<string, unknown>[];
}

/** Like `client.get`, but it also returns `managedFields`, which that drops. */
export async function getManaged<T extends KubeObject>(
  client: Client,
  kind: Kind<T>,
  ref: ObjectRef,
): Promise<ManagedObject<T> | undefined> {
  const reply = await client.request({ method: 'GET', path: objectPath(kind, ref) }, kind).catch(ignoreStatus(404));
  if (reply === undefined) return undefined;
  const entries = isOfKind(kind, reply) ? reply.metadata.managedFields : undefined;
  return { managedFields: isList(entries) ? entries.filter(isRecord) : [], object: decode(kind, reply) };
}

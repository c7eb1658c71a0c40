import { ApiError, isConflict } from '../client/api-error.ts';
import type { Client, DeleteOptions } from '../client/client.ts';
import type { Kind } from '../core/api/kind.ts';
import { keyOf, type ObjectRef } from '../core/api/object.ts';
import { messageOf } from '../core/values/errors.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import { isCore } from './normalise.ts';

/** A client, and who is told of the writes that are made through it. */
export interface Writer {
  client: Client;
  /** Hears of each change, as `<Kind>Created`, `Updated` or `Deleted`, and of each failure, as `<Kind>CreateFailed`. */
  onWrite?: (note: EventInfo) => void;
}

type Verb = 'Create' | 'Update' | 'Delete';

/** The event for a write that changed something. */
export function wrote(verb: Verb, kind: Kind, ref: ObjectRef): EventInfo {
  return { type: 'Normal', reason: `${kind.kind}${verb}d`, message: `${verb}d ${kind.kind} ${keyOf(ref)}` };
}

/** The event for a write that failed. */
export function failedTo(verb: Verb, kind: Kind, ref: ObjectRef, error: unknown): EventInfo {
  // The server may quote a value, and events are more widely readable than Secrets.
  const why = isCore(kind, 'Secret') && error instanceof ApiError ? error.reason : messageOf(error);
  const message = `Failed to ${verb.toLowerCase()} ${kind.kind} ${keyOf(ref)}: ${why}`;
  return { type: 'Warning', reason: `${kind.kind}${verb}Failed`, message };
}

/** Deletes exactly this incarnation of an object. Returns false if it had gone. */
export async function deleteObject(
  { client, onWrite }: Writer,
  kind: Kind,
  ref: ObjectRef & { uid: string },
  options?: DeleteOptions,
): Promise<boolean> {
  try {
    const deleted = await client.delete(kind, ref, options);
    if (deleted) onWrite?.(wrote('Delete', kind, ref));
    return deleted;
  } catch (error) {
    if (!isConflict(error)) onWrite?.(failedTo('Delete', kind, ref, error));
    throw error;
  }
}

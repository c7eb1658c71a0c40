import { isConflict } from '../client/api-error.ts';
import type { Kind } from '../core/api/kind.ts';
import { type Draft, keyOf, type KubeObject } from '../core/api/object.ts';
import { deleteObject, type Writer } from './write-events.ts';

/** An object that cannot be changed into its draft. */
export interface Replacement {
  kind: Kind;
  live: KubeObject;
  draft: Draft;
  /** Whether its dependents, such as its pods, stay. */
  orphan: boolean;
}

/** Deletes an object, but only if the server would accept its replacement. It throws until the name is free. */
export async function makeWay(writer: Writer, { kind, live, draft, orphan }: Replacement): Promise<void> {
  const { client } = writer;
  if (!live.metadata.deletionTimestamp) {
    // The server finds the name taken only after validation and admission have passed.
    await client.create(kind, draft, { dryRun: true }).catch((error: unknown) => {
      if (!isConflict(error)) throw error;
    });
    // It may have passed to another owner since it was read.
    await deleteObject(writer, kind, live.metadata, {
      propagation: orphan ? 'Orphan' : 'Background',
      resourceVersion: live.metadata.resourceVersion,
    });
  }
  const remaining = await client.get(kind, live.metadata);
  if (!remaining) return;
  const { uid, finalizers = [] } = remaining.metadata;
  const why =
    uid === live.metadata.uid
      ? `its deletion waits for ${finalizers.join(', ') || 'its grace period'}`
      : 'someone else has just replaced it';
  throw new Error(`${kind.kind} ${keyOf(live.metadata)} cannot be recreated yet: ${why}`);
}

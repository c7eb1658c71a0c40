// Sends an apply, and deals with what the server refuses it for.
import { ignoreStatus, isConflict } from '../client/api-error.ts';
import { keyOf, type KubeObject } from '../core/api/object.ts';
import {
  holdsData,
  immutableError,
  immutableFieldsOf,
  isAboutPorts,
  isStale,
  ownersPatchFor,
  staysHeadless,
  strategyPatchFor,
  takesClaimsAlong,
} from './apply-errors.ts';
import type { Desired } from './desired-state.ts';
import { ownersOfClashingPorts } from './field-owners.ts';
import { reassignFields } from './managed-fields.ts';
import type { ApplyIdentity } from './ownership.ts';
import { deleteObject, type Writer, wrote } from './write-events.ts';

/** The object as it now is, and whether the call changed it. */
export interface Applied<T> {
  object: T;
  changed: boolean;
}

type Sender = Writer & { identity: ApplyIdentity };

export async function write<T extends KubeObject>(
  sender: Sender,
  desired: Desired<T>,
  live: T | undefined,
): Promise<Applied<T>> {
  const outcome = live ? await writeInPlace(sender, desired, live) : { object: await send(sender, desired, undefined) };
  const object = 'object' in outcome ? outcome.object : await recreate(sender, desired, outcome);
  const changed = object.metadata.resourceVersion !== live?.metadata.resourceVersion;
  const verb = object.metadata.uid === live?.metadata.uid ? 'Update' : 'Create';
  if (changed) sender.onWrite?.(wrote(verb, desired.kind, desired.body.metadata));
  return { object, changed };
}

/** The fields of an object that cannot be changed in place. */
interface Immutable {
  live: KubeObject;
  fields: string[];
}

async function writeInPlace<T extends KubeObject>(
  sender: Sender,
  desired: Desired<T>,
  live: T,
): Promise<{ object: T } | Immutable> {
  const { kind, initial } = desired;
  const headless = { live, fields: ['spec.clusterIP'] };
  if (staysHeadless(kind, live, initial)) return headless;
  for (let mayRetry = true; ; mayRetry = false) {
    try {
      const object = await send(sender, desired, live);
      return staysHeadless(kind, object, initial) ? headless : { object };
    } catch (cause) {
      // A conflict on the uid means that the object has gone. Another object under its name gives "invalid" instead.
      if (isConflict(cause)) return { object: await send(sender, desired, undefined) };
      if (isStale(cause)) throw cause;
      const fields = immutableFieldsOf(cause);
      if (fields.length > 0) return { live, fields };
      if (!mayRetry || !(await removeObstacle(sender, desired, live, cause))) throw cause;
    }
  }
}

/** Clears a field that is not ours and that makes the server refuse our own. Returns whether there was one. */
async function removeObstacle(
  { client, identity }: Sender,
  { kind, body }: Desired,
  live: KubeObject,
  refusal: unknown,
): Promise<boolean> {
  const patch = strategyPatchFor(refusal, body) ?? ownersPatchFor(refusal, live);
  if (patch) await client.patch(kind, body.metadata, { metadata: { uid: live.metadata.uid }, ...patch });
  if (patch || !isAboutPorts(refusal)) return patch !== undefined;
  const owners = ownersOfClashingPorts(kind, body, identity.fieldManager);
  return (await reassignFields({ client, kind, object: live }, identity.hashKey, owners)).moved;
}

/** Deletes an object whose immutable fields must change, and creates it again. It throws until the name is free. */
async function recreate<T extends KubeObject>(sender: Sender, desired: Desired<T>, change: Immutable): Promise<T> {
  const { kind, initial, options } = desired;
  const { metadata } = change.live;
  const losesData = holdsData(kind) || (options.recreate !== 'orphan' && takesClaimsAlong(kind, change.live));
  if (!options.recreate || losesData) throw immutableError(kind, change.live, change.fields);
  if (!metadata.deletionTimestamp) {
    // If the server would refuse the replacement, deleting leaves nothing. It reports a taken name only after its checks.
    await sender.client.create(kind, initial, { dryRun: true }).catch(ignoreStatus(409));
    // The object may have passed to another owner since it was read, so only that version is deleted.
    const propagation = options.recreate === 'orphan' ? 'Orphan' : 'Background';
    await deleteObject(sender, kind, metadata, { propagation, resourceVersion: metadata.resourceVersion });
  }
  const remaining = await sender.client.get(kind, metadata);
  if (!remaining) return send(sender, desired, undefined);
  const { uid, finalizers = [] } = remaining.metadata;
  const waiting = `its deletion waits for ${finalizers.join(', ') || 'its grace period'}`;
  const why = uid === metadata.uid ? waiting : 'someone else has just replaced it';
  throw new Error(`${kind.kind} ${keyOf(metadata)} cannot be recreated yet: ${why}`);
}

function send<T extends KubeObject>(
  { client, identity }: Sender,
  { kind, hash, body, initial }: Desired<T>,
  live: KubeObject | undefined,
): Promise<T> {
  const draft = live ? body : initial;
  const annotations = { ...draft.metadata.annotations, ...identity.annotations, [identity.hashKey]: hash };
  const options = { fieldManager: identity.fieldManager, expect: live?.metadata ?? ('absent' as const) };
  return client.apply(kind, { ...draft, metadata: { ...draft.metadata, annotations } }, options);
}

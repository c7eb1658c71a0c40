import type { CacheReader } from '../cache/cache.ts';
import { getManaged, type ManagedObject } from '../client/managed-object.ts';
import type { Kind } from '../core/api/kind.ts';
import type { Draft, KubeObject } from '../core/api/object.ts';
import { isStale, staleRead } from './apply-errors.ts';
import {
  type ApplyOptions,
  fingerprintOf,
  type Desired,
  desiredOf,
  containsBody,
  isCurrent,
  movesFields,
} from './desired-state.ts';
import { isRestored, ownersFor, soleOwner } from './field-owners.ts';
import { reassignFields } from './managed-fields.ts';
import { APPLIED_HASH, checkOwnership, type OwnershipPolicy, type ApplyIdentity } from './ownership.ts';
import { type Applied, write } from './write.ts';
import { failedTo, type Writer } from './write-events.ts';

/** What {@link applyObject} works with. */
export interface Applier extends Writer {
  /** The name under which the server records our fields. Keep it stable, or our objects are no longer known as ours. */
  fieldManager: string;
  /** For an object that it would not hold, the server is asked. */
  cache?: CacheReader;
}

/** What is known of the object. Only a read from the server has `managedFields`. */
type Known<T> = Partial<ManagedObject<T>>;

const ATTEMPTS = 3;

/**
 * Remembers live objects that an apply left as they were, so that a normalisation which `contains` does not know
 * costs one request, and not one for every reconcile.
 */
const settled = new WeakMap<KubeObject, Set<string>>();

/**
 * Makes the live object hold every field of `draft`, by server-side apply. It sends nothing if that is already so,
 * across restarts too. Fields that it sent before and no longer sends are removed; other writers' fields stay.
 * It throws an `OwnershipError` for an object that this field manager has never written, unless `adopt` is set.
 */
export async function applyObject<T extends KubeObject, D extends Draft>(
  applier: Applier,
  kind: Kind<T, D>,
  draft: NoInfer<D>,
  options: ApplyOptions = {},
): Promise<Applied<T>> {
  const identity = { fieldManager: applier.fieldManager, hashKey: APPLIED_HASH };
  return await applyAs(
    { identityFor: () => identity, ownershipOf: () => undefined },
    applier,
    desiredOf(kind, draft, options),
  );
}

/** Each write is on condition that the object is the one that was judged, or is still absent. So a miss needs no read. */
export async function applyAs<T extends KubeObject, D extends Draft>(
  policy: OwnershipPolicy,
  applier: Omit<Applier, 'fieldManager'>,
  desired: Desired<T, D>,
): Promise<Applied<T>> {
  const { client, cache } = applier;
  const { kind, initial: draft } = desired;
  const read = async (): Promise<Known<T>> => (await getManaged(client, kind, draft.metadata)) ?? {};
  const object = cache?.holds(kind) ? cache.peek(kind, draft.metadata) : undefined;
  const isLikelyAbsent = !object && !policy.readsFirst && cache?.covers(kind, draft);
  let known: Known<T> = object || isLikelyAbsent ? { object } : await read();
  for (let attempt = 1; ; attempt++) {
    try {
      return await converge(policy, applier, desired, known);
    } catch (error) {
      if (isStale(error) && attempt < ATTEMPTS) known = await read();
      else {
        applier.onWrite?.(failedTo(known.object ? 'Update' : 'Create', kind, draft.metadata, error));
        throw error;
      }
    }
  }
}

async function converge<T extends KubeObject, D extends Draft>(
  policy: OwnershipPolicy,
  writer: Writer,
  desired: Desired<T, D>,
  { object: live, managedFields }: Known<T>,
): Promise<Applied<T>> {
  const { kind, body, options } = desired;
  let identity = policy.identityFor(live);
  if (!live) return write({ ...writer, identity }, desired, undefined);
  const isSettled = settled.get(live)?.has(fingerprintOf(desired)) ?? false;
  const holds = isCurrent(live, desired, identity.hashKey) && (isSettled || containsBody(live, desired));
  if (holds && (isSettled || !options.exact)) return { object: live, changed: false };

  if (isAdopting(policy, desired, live, managedFields))
    identity = { ...identity, annotations: { ...identity.annotations, ...policy.adoptionMark } };

  const owners = movesFields(options) && ownersFor(kind, body, identity.fieldManager, options);
  const found = owners
    ? await reassignFields({ client: writer.client, kind, object: live }, identity.hashKey, owners)
    : undefined;
  const isUntouched = holds && found?.moved === false;
  const before = found?.object ?? live;
  const applied = isUntouched
    ? { object: live, changed: false }
    : await write({ ...writer, identity }, desired, before);
  if (!applied.changed) settled.set(live, (settled.get(live) ?? new Set<string>()).add(fingerprintOf(desired)));
  return isRestored(live, body, identity.hashKey) ? reclaim({ ...writer, identity }, desired, applied) : applied;
}

/** Moving fields takes our hash off, so the object is then written again. */
async function reclaim<T extends KubeObject, D extends Draft>(
  sender: Writer & { identity: ApplyIdentity },
  desired: Desired<T, D>,
  applied: Applied<T>,
): Promise<Applied<T>> {
  const { hashKey, fieldManager } = sender.identity;
  const target = { client: sender.client, kind: desired.kind, object: applied.object };
  const { object, moved } = await reassignFields(target, hashKey, soleOwner(fieldManager));
  return moved ? { ...(await write(sender, desired, object)), changed: true } : applied;
}

/** It throws for an object that may not be written. The cache may be late, so only the server's copy is ever refused. */
function isAdopting(
  policy: OwnershipPolicy,
  { kind, options }: Desired,
  object: KubeObject,
  managedFields: Known<KubeObject>['managedFields'],
): boolean {
  if (managedFields) return checkOwnership(policy, kind, { object, managedFields }, options);
  if (policy.ownershipOf(object) !== 'ours') throw staleRead(kind, object);
  return false;
}

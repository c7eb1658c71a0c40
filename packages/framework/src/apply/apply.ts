import type { CacheReader } from '../cache/cache.ts';
import { getManaged, type ManagedObject } from '../client/managed-object.ts';
import type { Kind } from '../core/api/kind.ts';
import type { Draft, KubeObject } from '../core/api/object.ts';
import { isStale, staleRead } from './apply-errors.ts';
import { type ApplyOptions, containsBody, type Desired, desiredOf, fingerprintOf, isCurrent } from './desired-state.ts';
import { isRestored, ownersFor, soleOwner } from './field-owners.ts';
import { type NewOwner, reassignFields } from './managed-fields.ts';
import { APPLIED_HASH, checkOwnership, type OwnershipPolicy } from './ownership.ts';
import { type Applied, write } from './write.ts';
import { failedTo, type Writer } from './write-events.ts';

interface Applier extends Writer {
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
 * across restarts too. Fields that it sent before and no longer sends are removed; other writers' fields stay. It
 * throws an `OwnershipError` for an object that this field manager has never written, unless `adopt` is set.
 *
 * The annotation `ballast.dev/applied-hash` shows a field that the draft has dropped, and a comparison with the live
 * object shows other writers' edits. With neither, no request is sent.
 *
 * A port that someone renumbered is put back. What Kubernetes or an injector fills in stays: CA bundles, a token
 * Secret's keys, an account's pull secrets and an aggregated ClusterRole's rules. It throws if a Secret's `stringData`
 * and `data` disagree.
 */
export async function applyObject<T extends KubeObject, D extends Draft>(
  applier: Applier,
  kind: Kind<T, D>,
  draft: NoInfer<D>,
  options: ApplyOptions = {},
): Promise<Applied<T>> {
  const identity = { fieldManager: applier.fieldManager, hashKey: APPLIED_HASH };
  const policy = { identityFor: () => identity, ownershipOf: () => undefined };
  return await applyAs(policy, applier, desiredOf(kind, draft, options));
}

/**
 * Applies under an ownership policy. A late cache cannot make it overwrite someone else's object: the server takes each
 * write only if the object has the uid that was checked, or is still absent.
 */
export async function applyAs<T extends KubeObject>(
  policy: OwnershipPolicy,
  applier: Omit<Applier, 'fieldManager'>,
  desired: Desired<T>,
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

async function converge<T extends KubeObject>(
  policy: OwnershipPolicy,
  writer: Writer,
  desired: Desired<T>,
  { object: live, managedFields }: Known<T>,
): Promise<Applied<T>> {
  const { kind, body, options } = desired;
  const sender = { ...writer, identity: policy.identityFor(live) };
  const { fieldManager, hashKey, annotations } = sender.identity;
  const confirm = async (): Promise<void> => options.beforeWrite?.(live);
  if (!live) return confirm().then(() => write(sender, desired, undefined));
  const isSettled = settled.get(live)?.has(fingerprintOf(desired)) ?? false;
  const isUpToDate = isCurrent(live, desired, hashKey) && (isSettled || containsBody(live, desired));
  if (isUpToDate && (isSettled || !options.exact)) return { object: live, changed: false };

  if (isAdopting(policy, desired, { object: live, managedFields }))
    sender.identity = { ...sender.identity, annotations: { ...annotations, ...policy.adoptionMark } };
  await confirm();

  const reassign = (object: T, owners: NewOwner): Promise<{ object: T; moved: boolean }> =>
    reassignFields({ client: writer.client, kind, object }, hashKey, owners);
  const found = desired.movesFields ? await reassign(live, ownersFor(kind, body, fieldManager, options)) : undefined;
  const isUntouched = isUpToDate && found?.moved === false;
  const applied = isUntouched ? { object: live, changed: false } : await write(sender, desired, found?.object ?? live);
  if (!applied.changed) settled.set(live, (settled.get(live) ?? new Set<string>()).add(fingerprintOf(desired)));
  if (!isRestored(live, body, hashKey)) return applied;

  // Taking our fields back from the restore tool removes our hash, so the object is written once more.
  const { object, moved } = await reassign(applied.object, soleOwner(fieldManager));
  return moved ? { ...(await write(sender, desired, object)), changed: true } : applied;
}

type Found = Known<KubeObject> & { object: KubeObject };

/** It throws for an object that may not be written. The cache may be late, so only the server's copy is ever refused. */
function isAdopting(policy: OwnershipPolicy, { kind, options }: Desired, live: Found): boolean {
  const { object, managedFields } = live;
  if (managedFields) return checkOwnership(policy, kind, { object, managedFields }, options);
  if (policy.ownershipOf(object) !== 'ours') throw staleRead(kind, object);
  return false;
}

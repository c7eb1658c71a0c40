// Whether an object that exists may be written.
import type { ManagedObject } from '../client/managed-object.ts';
import type { Kind } from '../core/api/kind.ts';
import { keyOf, type KubeObject } from '../core/api/object.ts';

/** Holds a hash of the body that was last applied. Without it, a field that we stop sending would go unnoticed. */
export const APPLIED_HASH = 'ballast.dev/applied-hash';

/** An apply was refused, since the object is someone else's. Nothing was written. */
export class OwnershipError extends Error {
  override readonly name = 'OwnershipError';
  /** `AlreadyOwned` if another object controls it. */
  readonly reason: 'ResourceExists' | 'AlreadyOwned';

  constructor(reason: OwnershipError['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The options of an apply that take over an object which exists. */
export interface AdoptOptions {
  /**
   * Takes an object that someone else made, which is then overwritten, and pruned or deleted like any child. `true`
   * takes none that another object controls. A function decides for those too. Default: such an apply throws.
   */
  adopt?: boolean | ((live: KubeObject) => boolean);
  /** Field managers whose objects are adopted and whose fields become ours, so that those which the draft lacks are removed. For a Go operator. */
  takeOverFrom?: readonly string[];
}

/** The name under which one writer's fields are recorded on an object. */
export interface ApplyIdentity {
  fieldManager: string;
  /** The annotation that holds its hash. */
  hashKey: string;
  /** Sent with each write, and never compared. */
  annotations?: Record<string, string>;
}

/** Who is applying. */
export interface OwnershipPolicy {
  identityFor(live: KubeObject | undefined): ApplyIdentity;
  /** Added to an object that is adopted. */
  adoptionMark?: Record<string, string>;
  /** What an object's metadata shows: that it is ours, someone else's, or controlled by the object named here. */
  ownershipOf(live: KubeObject): 'ours' | 'theirs' | { controller: string } | undefined;
  /** Set after a failure, when the name is likely to be taken, and a read spares a refused write. */
  readsFirst?: boolean;
}

/** Returns whether the object is being adopted. It throws if it is not ours, and the options do not adopt it. */
export function checkOwnership(
  policy: OwnershipPolicy,
  kind: Kind,
  { object, managedFields }: ManagedObject<KubeObject>,
  { adopt, takeOverFrom = [] }: AdoptOptions,
): boolean {
  const ownership = policy.ownershipOf(object);
  if (ownership === 'ours') return false;
  if (typeof adopt === 'function' && adopt(object)) return true;
  const what = `${kind.kind} ${keyOf(object.metadata)}`;
  if (typeof ownership === 'object') {
    const message = `${what} belongs to ${ownership.controller}, and is left as it is. Use another name, or delete one of the two.`;
    throw new OwnershipError('AlreadyOwned', message);
  }
  const { fieldManager } = policy.identityFor(object);
  const writers = managedFields.filter(({ subresource }) => !subresource);
  const ours = writers.filter(({ manager }) => manager === fieldManager);
  // An object that we applied or created is ours even without its labels. One that we only patched is not, or a
  // patch to a user's object would let us overwrite it.
  const isOurs = ours.some(({ operation }) => operation === 'Apply' || ours.length === writers.length);
  if ((isOurs && !ownership) || writers.some(({ manager }) => takeOverFrom.includes(String(manager)))) return false;
  if (adopt === true) return true;
  const message = `${what} exists and is not this operator's, so it is left as it is. Delete it, or use another name.`;
  throw new OwnershipError('ResourceExists', message);
}

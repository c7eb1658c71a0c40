// Several controllers of one operator may apply their own fields to one object. Under one field manager, each would
// remove the others'. The first keeps the operator's name, which is all that an object with one applier ever has.
import { APPLIED_HASH, type ApplyIdentity } from '../../apply/ownership.ts';
import type { KubeObject } from '../../core/api/object.ts';
import { jsonHash } from '../../core/values/json-hash.ts';

/** Names the controller that applies under the operator's own name. */
const APPLIED_BY = 'ballast.dev/applied-by';
/** With a controller's name, holds the hash of each secondary one. */
const HASH_PREFIX = 'applied-hash.ballast.dev/';

/** One controller among those of an operator that may write an object. */
export class FieldManagers {
  readonly #name: string;
  readonly #others: readonly string[];
  readonly #first: ApplyIdentity;
  readonly #secondary: ApplyIdentity;

  constructor(operator: string, name: string, all: readonly string[]) {
    this.#name = slugOf(name);
    this.#others = all.map(slugOf).filter((other) => other !== this.#name);
    this.#first = { fieldManager: operator, hashKey: APPLIED_HASH, annotations: { [APPLIED_BY]: this.#name } };
    this.#secondary = { fieldManager: `${operator}/${this.#name}`, hashKey: HASH_PREFIX + this.#name };
  }

  identityFor(live: KubeObject | undefined): ApplyIdentity {
    return live && this.isSecondary(live) ? this.#secondary : this.#first;
  }

  /** Whether another controller came first. One that the operator no longer has, or has renamed, does not count. */
  isSecondary({ metadata: { annotations = {} } }: KubeObject): boolean {
    return this.#secondary.hashKey in annotations || this.#others.includes(annotations[APPLIED_BY] ?? '');
  }

  /** Whether another controller has fields in the object. */
  isShared({ metadata: { annotations = {} } }: KubeObject): boolean {
    return this.#others.some((other) => annotations[APPLIED_BY] === other || HASH_PREFIX + other in annotations);
  }
}

/** Whether any controller has applied the object. The label alone proves nothing, since users copy labels. */
export function hasBeenApplied({ metadata: { annotations = {} } }: KubeObject): boolean {
  return Object.keys(annotations).some((key) => key === APPLIED_HASH || key.startsWith(HASH_PREFIX));
}

/** A controller's name can be any text, and an annotation's cannot. */
function slugOf(name: string): string {
  return /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(name) ? name : jsonHash(name).slice(0, 16);
}

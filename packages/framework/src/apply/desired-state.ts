// What one apply is to bring about, and whether an object already meets that.
import type { Kind } from '../core/api/kind.ts';
import type { Draft, KubeObject } from '../core/api/object.ts';
import { stepsOf, without } from '../core/values/field-paths.ts';
import { fieldsOf } from '../core/values/json.ts';
import { jsonHash } from '../core/values/json-hash.ts';
import { staysHeadless } from './apply-errors.ts';
import { contains } from './contains.ts';
import type { OwnershipOptions } from './field-owners.ts';
import { isCore, normalise } from './normalise.ts';
import type { AdoptOptions } from './ownership.ts';

/** Options of `applyObject`. */
export interface ApplyOptions extends OwnershipOptions, AdoptOptions {
  /** The generation that our last write returned. Any other live generation causes a write. */
  lastGeneration?: number;
  /**
   * Deletes the object and makes it again when an immutable field must change; `orphan` keeps its pods meanwhile.
   * Without it, and always for volumes, claims, namespaces and CRDs, that is an `ApiError` of reason `ImmutableField`.
   * The server first checks the replacement in a dry run. Making a Service headless, or the reverse, counts as such a
   * change. A StatefulSet whose retention policy would delete its claims needs `orphan`.
   */
  recreate?: boolean | 'orphan';
  /** A last check, called only if something is to be sent. It gets the object, if one exists, and throws to stop the write. */
  beforeWrite?: (live: KubeObject | undefined) => Promise<void>;
}

/** One apply's target, ready to be compared and sent. */
export interface Desired<T extends KubeObject = KubeObject> {
  kind: Kind<T>;
  /** What is sent to an object that exists. It lacks the fields in `handOver`. */
  body: Draft;
  /** What is sent to create the object. */
  initial: Draft;
  hash: string;
  /** Whether the options change who owns fields, which costs a read of `managedFields`. */
  movesFields: boolean;
  options: ApplyOptions;
}

export function desiredOf<T extends KubeObject>(kind: Kind<T>, draft: Draft, options: ApplyOptions): Desired<T> {
  const { exact, takeOverFrom, handOver } = options;
  const initial = normalise(kind, draft);
  const body = handOver?.reduce((rest, path) => without(rest, stepsOf(path)), initial) ?? initial;
  const hashed = isCore(kind, 'Secret') ? withoutValues(body) : body;
  const movesFields = (exact ?? takeOverFrom ?? handOver) !== undefined;
  const hash = jsonHash(movesFields ? { hashed, exact, takeOverFrom, handOver } : hashed);
  return { kind, body, initial, hash, movesFields, options };
}

/** Unlike the stored hash, this covers a Secret's values, so it must never leave the process. */
export function fingerprintOf({ kind, hash, body }: Desired): string {
  return isCore(kind, 'Secret') ? hash + jsonHash(body) : hash;
}

/** Whether this desired state was the last to be applied. */
export function isCurrent({ metadata }: KubeObject, { hash, options }: Desired, hashKey: string): boolean {
  const { lastGeneration = metadata.generation } = options;
  return metadata.annotations?.[hashKey] === hash && lastGeneration === metadata.generation;
}

export function containsBody(live: KubeObject, { kind, body, initial }: Desired): boolean {
  const builtIn = !kind.group.includes('.') || kind.group.endsWith('.k8s.io');
  return contains(live, body, { builtIn }) && !staysHeadless(kind, live, initial);
}

/** A Secret's values stay out of the stored hash: more people can read metadata, and could guess a weak password from it. */
function withoutValues(secret: Draft): object {
  const data = fieldsOf(fieldsOf(secret).data);
  return { ...secret, data: Object.keys(data).sort() };
}

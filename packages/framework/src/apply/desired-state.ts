// What one apply is to bring about, and whether an object already meets that.
import type { Kind } from '../core/api/kind.ts';
import type { Draft, KubeObject } from '../core/api/object.ts';
import { stepsOf, without } from '../core/values/field-paths.ts';
import { isRecord } from '../core/values/json.ts';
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
   * Deletes the object and makes it anew when an immutable field must change; `orphan` keeps its pods meanwhile.
   * Without it, and always for volumes, claims, namespaces and CRDs, that is an `ApiError` of reason `ImmutableField`.
   */
  recreate?: boolean | 'orphan';
}

export interface Desired<T extends KubeObject = KubeObject, D extends Draft = Draft> {
  kind: Kind<T, D>;
  /** What is sent to an object that exists, and what is sent to create one. */
  body: D;
  initial: D;
  hash: string;
  options: ApplyOptions;
}

export function desiredOf<T extends KubeObject, D extends Draft>(
  kind: Kind<T, D>,
  draft: D,
  options: ApplyOptions,
): Desired<T, D> {
  const { exact, takeOverFrom, handOver } = options;
  const initial = normalise(kind, draft);
  const body = handOver?.reduce((rest, path) => without(rest, stepsOf(path)), initial) ?? initial;
  const hashed = isCore(kind, 'Secret') ? withoutValues(body) : body;
  const hash = jsonHash(movesFields(options) ? { hashed, exact, takeOverFrom, handOver } : hashed);
  return { kind, body, initial, hash, options };
}

export function movesFields({ exact, takeOverFrom, handOver }: ApplyOptions): boolean {
  return (exact ?? takeOverFrom ?? handOver) !== undefined;
}

/** Unlike the stored hash, it covers a Secret's values. It never leaves this process. */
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

/** Metadata is more widely readable than data, and a hash would let a weak password be guessed. */
function withoutValues(secret: Draft): object {
  const data = 'data' in secret && isRecord(secret.data) ? secret.data : {};
  return { ...secret, data: Object.keys(data).sort() };
}

import type { Kind } from '../api/kind.ts';
import type { Draft, KubeObject } from '../api/object.ts';
import type { CacheReader } from '../cache/cache.ts';
import { isRecord, jsonHash } from '../json.ts';
import { contains } from './contains.ts';
import { stepsOf, without } from './field-paths.ts';
import { APPLIED_HASH, reassignFields } from './managed-fields.ts';
import { isCore, normalise } from './normalise.ts';
import { ownersFor, type OwnershipOptions, ownersOfClashingPorts } from './ownership.ts';
import { makeWay } from './recreate.ts';
import {
  holdsData,
  immutableError,
  immutableFieldsOf,
  isAboutPorts,
  staysHeadless,
  strategyPatchFor,
} from './refusals.ts';
import { failedTo, type Writer, wrote } from './write-events.ts';

export type { FieldPath } from './field-paths.ts';
export { APPLIED_HASH } from './managed-fields.ts';

/** What {@link applyObject} works with. */
export interface Applier extends Writer {
  /** The name under which the server records our fields. Keep it stable, or dropped fields are not removed. */
  fieldManager: string;
  /** For a kind that it does not hold, the live object is read from the server. */
  cache?: CacheReader;
}

/** Options of {@link applyObject}. */
export interface ApplyOptions extends OwnershipOptions {
  /** The generation that our last write returned. Any other live generation causes a write. */
  lastGeneration?: number;
  /**
   * Deletes the object and makes it anew when an immutable field must change; `orphan` keeps its pods meanwhile.
   * Without it, and always for volumes, claims, namespaces and CRDs, that is an `ApiError` of reason `ImmutableField`.
   */
  recreate?: boolean | 'orphan';
}

/** The object as it now is, and whether the call changed it. */
export interface Applied<T> {
  object: T;
  changed: boolean;
}

/** What one call is to bring about. */
interface Goal<T extends KubeObject, D extends Draft> {
  kind: Kind<T, D>;
  /** What is sent to an object that exists, and what is sent to create one. */
  body: D;
  initial: D;
  hash: string;
  options: ApplyOptions;
}

/**
 * Remembers live objects that an apply left as they were, so that a normalisation which `contains` does not know
 * costs one request, and not one for every reconcile.
 */
const settled = new WeakMap<KubeObject, string>();

/**
 * Makes the live object hold every field of `draft`, by server-side apply. It sends nothing if that is already so,
 * across restarts too. Fields that it sent before and no longer sends are removed; other writers' fields stay.
 */
export async function applyObject<T extends KubeObject, D extends Draft>(
  applier: Applier,
  kind: Kind<T, D>,
  draft: NoInfer<D>,
  options: ApplyOptions = {},
): Promise<Applied<T>> {
  const { client, cache } = applier;
  const goal = goalOf(kind, draft, options);
  const fingerprint = fingerprintOf(goal);
  const cached = cache?.holds(kind) ? cache : undefined;
  const live = cached ? cached.peek(kind, draft.metadata) : await client.get(kind, draft.metadata);
  const isSettled = live !== undefined && settled.get(live) === fingerprint;
  const holds = live !== undefined && isCurrent(live, goal) && (isSettled || holdsBody(live, goal));
  if (holds && (isSettled || !options.exact)) return { object: live, changed: false };

  // An object that we have never applied is not cached, and its event must not say that we created it.
  const mustRead = movesFields(options) || (applier.onWrite && !live);
  const before = mustRead ? await claimFields(applier, goal, holds ? live : undefined) : live;
  const applied = holds && before === live ? { object: live, changed: false } : await write(applier, goal, before);
  if (live && !applied.changed) settled.set(live, fingerprint);
  return applied;
}

/** Moves fields to the owners that the options ask for. Returns `current` if none moved, or else the live object. */
async function claimFields<T extends KubeObject, D extends Draft>(
  { client, fieldManager }: Applier,
  { kind, body, options }: Goal<T, D>,
  current: T | undefined,
): Promise<T | undefined> {
  const found = await reassignFields(client, kind, body.metadata, ownersFor(kind, body, fieldManager, options));
  return current && found?.moved === false ? current : found?.object;
}

/** Unlike the stored hash, it covers a Secret's values. It never leaves this process. */
function fingerprintOf({ kind, hash, body }: Goal<KubeObject, Draft>): string {
  return isCore(kind, 'Secret') ? hash + jsonHash(body) : hash;
}

function movesFields({ exact, takeOverFrom, handOver }: ApplyOptions): boolean {
  return (exact ?? takeOverFrom ?? handOver) !== undefined;
}

function goalOf<T extends KubeObject, D extends Draft>(kind: Kind<T, D>, draft: D, options: ApplyOptions): Goal<T, D> {
  const { exact, takeOverFrom, handOver } = options;
  const initial = normalise(kind, draft);
  const body = handOver?.reduce((rest, path) => without(rest, stepsOf(path)), initial) ?? initial;
  const hashed = isCore(kind, 'Secret') ? withoutValues(body) : body;
  const hash = jsonHash(movesFields(options) ? { hashed, exact, takeOverFrom, handOver } : hashed);
  return { kind, body, initial, hash, options };
}

/** Metadata is more widely readable than data, and a hash would let a weak password be guessed. */
function withoutValues(secret: Draft): object {
  const data = 'data' in secret && isRecord(secret.data) ? secret.data : {};
  return { ...secret, data: Object.keys(data).sort() };
}

function isCurrent({ metadata }: KubeObject, { hash, options }: Goal<KubeObject, Draft>): boolean {
  const { lastGeneration = metadata.generation } = options;
  return metadata.annotations?.[APPLIED_HASH] === hash && lastGeneration === metadata.generation;
}

function holdsBody(live: KubeObject, { kind, body, initial }: Goal<KubeObject, Draft>): boolean {
  const builtIn = !kind.group.includes('.') || kind.group.endsWith('.k8s.io');
  return contains(live, body, { builtIn }) && !staysHeadless(kind, live, initial);
}

async function write<T extends KubeObject, D extends Draft>(
  applier: Applier,
  goal: Goal<T, D>,
  live: T | undefined,
): Promise<Applied<T>> {
  const { kind, body } = goal;
  try {
    const outcome = await writeInPlace(applier, goal, live);
    const object = 'object' in outcome ? outcome.object : await replace(applier, goal, live, outcome.fields);
    const changed = object.metadata.resourceVersion !== live?.metadata.resourceVersion;
    const verb = object.metadata.uid === live?.metadata.uid ? 'Update' : 'Create';
    if (changed) applier.onWrite?.(wrote(verb, kind, body.metadata));
    return { object, changed };
  } catch (error) {
    applier.onWrite?.(failedTo(live ? 'Update' : 'Create', kind, body.metadata, error));
    throw error;
  }
}

/** Returns the object, or the fields that cannot be changed in place. */
async function writeInPlace<T extends KubeObject, D extends Draft>(
  applier: Applier,
  goal: Goal<T, D>,
  live: T | undefined,
): Promise<{ object: T } | { fields: string[] }> {
  const { kind, body, initial } = goal;
  const headless = { fields: ['spec.clusterIP'] };
  if (staysHeadless(kind, live, initial)) return headless;
  for (let mayRetry = true; ; mayRetry = false) {
    try {
      const object = await send(applier, goal, live ? body : initial);
      return staysHeadless(kind, object, initial) ? headless : { object };
    } catch (cause) {
      const fields = immutableFieldsOf(cause);
      if (fields.length > 0) return { fields };
      if (!mayRetry || !(await removeObstacle(applier, goal, cause))) throw cause;
    }
  }
}

/** Clears a field that is not ours and that makes the server refuse our own. Returns whether there was one. */
async function removeObstacle<T extends KubeObject, D extends Draft>(
  { client, fieldManager }: Applier,
  { kind, body }: Goal<T, D>,
  refusal: unknown,
): Promise<boolean> {
  const patch = strategyPatchFor(refusal, body);
  if (patch) await client.patch(kind, body.metadata, patch);
  if (patch || !isAboutPorts(refusal)) return patch !== undefined;
  const found = await reassignFields(client, kind, body.metadata, ownersOfClashingPorts(kind, body, fieldManager));
  return found?.moved ?? false;
}

async function replace<T extends KubeObject, D extends Draft>(
  applier: Applier,
  goal: Goal<T, D>,
  known: T | undefined,
  fields: string[],
): Promise<T> {
  const { kind, initial: draft, options } = goal;
  if (!options.recreate || holdsData(kind)) throw immutableError(kind, draft, fields);
  const live = known ?? (await applier.client.get(kind, draft.metadata));
  if (live) await makeWay(applier, { kind, live, draft, orphan: options.recreate === 'orphan' });
  return send(applier, goal, draft);
}

function send<T extends KubeObject, D extends Draft>(
  { client, fieldManager }: Applier,
  { kind, hash }: Goal<T, D>,
  body: D,
): Promise<T> {
  const annotations = { ...body.metadata.annotations, [APPLIED_HASH]: hash };
  return client.apply(kind, { ...body, metadata: { ...body.metadata, annotations } }, { fieldManager });
}

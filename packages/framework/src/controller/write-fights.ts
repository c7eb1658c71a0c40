// A write fight: another writer changes an object, which wakes a reconcile that changes it back, without end. Left at
// full speed, it floods the API server.
import type { Change } from '../cache/store.ts';
import type { Write } from '../client/client.ts';
import { keyOf, type KubeObject, type ObjectRef } from '../core/api/object.ts';
import { isList, isRecord, jsonEqual } from '../core/values/json.ts';

/** Rounds that pass at full speed. Each one after these doubles the wait. */
const FREE_ROUNDS = 8;
const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30_000;
/** One round is forgotten in this time. */
const FADE_MS = 10_000;
/** The weight of a round in which each writer keeps to its own fields. Such writers are usually just busy. */
const LIGHT_ROUND = 0.1;

const MAX_REMEMBERED = 4096;

interface Score {
  rounds: number;
  at: number;
  /** Whether the other side changes the spec. If not, an edit to the spec need not wait. */
  overSpec: boolean;
  isReported: boolean;
}

/** The changes that woke a key, by the object that changed. */
export type Causes = ReadonlyMap<string, Change<KubeObject>>;

const idOf = (kind: string, ref: ObjectRef): string => `${kind} ${keyOf(ref)}`;

/** Finds the objects over which a controller's keys fight with another writer, and spaces out their rounds. */
export class WriteFights {
  readonly #kind: string;
  readonly #causes = new Map<string, Map<string, Change<KubeObject>>>();
  /** By key, then by the object that is fought over. */
  readonly #scores = new Map<string, Map<string, Score>>();

  /** `kind` is the one that the controller reconciles. */
  constructor(kind: string) {
    this.#kind = kind;
  }

  /** Takes in a change that wakes a key, and returns how long the reconcile should wait. */
  woken(key: string, change: Change<KubeObject>): number {
    const object = change.current ?? change.previous;
    if (!object) return 0;
    const id = idOf(object.kind, object.metadata);
    const causes = this.#causes.get(key) ?? new Map<string, Change<KubeObject>>();
    // Of several changes, the first one's `previous` shows what the others did too.
    this.#causes.set(key, causes.set(id, { previous: (causes.get(id) ?? change).previous, current: change.current }));
    const score = this.#scores.get(key)?.get(id);
    if (!score || score.rounds <= FREE_ROUNDS) return 0;
    if (id === `${this.#kind} ${key}` && changesSpec(change) && !score.overSpec) return 0;
    const waitMs = Math.min(FIRST_WAIT_MS * 2 ** (score.rounds - FREE_ROUNDS), MAX_WAIT_MS);
    return Math.max(0, score.at + waitMs - performance.now());
  }

  /** Call when a reconcile begins. */
  takeCauses(key: string): Causes | undefined {
    const causes = this.#causes.get(key);
    this.#causes.delete(key);
    return causes;
  }

  /** Call when it ends. Returns the objects, such as `ConfigMap a/b`, over which a fight has just become clear. */
  reconciled(key: string, causes: Causes | undefined, writes: readonly Write[]): string[] {
    if (!this.#scores.has(key) && (!causes || writes.length === 0)) return [];
    const [scores, now] = [this.#scores.get(key) ?? new Map<string, Score>(), performance.now()];
    for (const [id, score] of scores) if (roundsOf(score, now) <= 0) scores.delete(id);
    const found: string[] = [];
    const latest = new Map(
      writes.map((one) => [idOf(one.kind.kind, 'ref' in one ? one.ref : one.object.metadata), one]),
    );
    for (const [id, write] of latest) {
      const cause = causes?.get(id);
      const weight = cause ? weightOf(cause, 'object' in write ? write.object : undefined) : 0;
      if (!cause || weight === 0) continue;
      const old = scores.get(id) ?? { rounds: 0, at: now, overSpec: false, isReported: false };
      const rounds = roundsOf(old, now) + weight;
      if (rounds > FREE_ROUNDS && !old.isReported) found.push(id);
      const isReported = old.isReported || rounds > FREE_ROUNDS;
      scores.set(id, { rounds, at: now, overSpec: changesSpec(cause), isReported });
    }
    this.#keep(key, scores);
    return found;
  }

  #keep(key: string, scores: Map<string, Score>): void {
    this.#scores.delete(key);
    if (scores.size > 0) this.#scores.set(key, scores);
    if (this.#scores.size > MAX_REMEMBERED) this.#scores.delete(this.#scores.keys().next().value ?? '');
  }
}

function roundsOf({ rounds, at }: Score, now: number): number {
  return rounds - (now - at) / FADE_MS;
}

function changesSpec({ previous, current }: Change<KubeObject>): boolean {
  return !previous || !current || previous.metadata.generation !== current.metadata.generation;
}

function weightOf(cause: Change<KubeObject>, written: KubeObject | undefined): number {
  const { previous, current } = cause;
  // Finishing a deletion does what the other side asked for.
  if (current?.metadata.deletionTimestamp && !written) return 0;
  // One side deletes what the other creates.
  if (!current || !written) return current === written ? 0 : 1;
  if (!previous || current.metadata.resourceVersion === written.metadata.resourceVersion) return 0;
  const [before, theirs, ours] = [previous, current, written].map((object) => ({
    ...object,
    metadata: { ...object.metadata, resourceVersion: undefined, generation: undefined },
  }));
  if (changeOneField(before, theirs, ours)) return 1;
  const answersEdit = changesSpec(cause) && written.metadata.generation === current.metadata.generation;
  return answersEdit ? 0 : LIGHT_ROUND;
}

/** Whether two changes in a row both touch some field. */
function changeOneField(before: unknown, theirs: unknown, ours: unknown): boolean {
  if (jsonEqual(before, theirs) || jsonEqual(theirs, ours)) return false;
  const [a, b, c] = [before, theirs, ours].map(membersOf);
  if (!a || !b || !c) return true;
  return [...new Set([...a.keys(), ...b.keys()])].some((key) => changeOneField(a.get(key), b.get(key), c.get(key)));
}

function membersOf(value: unknown): Map<string, unknown> | undefined {
  if (value === undefined) return new Map();
  return isRecord(value) || isList(value) ? new Map(Object.entries(value)) : undefined;
}

import { OwnershipError } from '../apply/ownership.ts';
import type { Change } from '../cache/store.ts';
import { ApiError } from '../client/api-error.ts';
import type { Write } from '../client/client.ts';
import { groupKindOf } from '../core/api/group-kind.ts';
import type { Kind } from '../core/api/kind.ts';
import { keyOf, type KubeObject } from '../core/api/object.ts';
import { codeOf, TerminalError } from '../core/values/errors.ts';
import type { Activity, History, HistoryQuery } from '../observability/history.ts';
import { describeChange } from './change-words.ts';

/** What wakes every object at once. */
export type Sweep = 'start-up' | 'resync' | 'a watched kind came or went' | 'a wake-up of every object';

/** One reconcile that is under way. */
interface Trace {
  at: number;
  causes: string[];
  writes: string[];
  writeCount: number;
}

const MAX_CAUSES = 5;
const MAX_WRITES = 10;
/** Over all controllers. A sweep leaves most of the room to changes, since it needs none to be known. */
const MAX_WAITING = { changes: 600, sweep: 100 };
const MAX_VANISHED = 100;
const MORE = 'and more';
const UNKNOWN = 'not recorded, since too many objects were waiting';
const ROUTINE = new Set([UNKNOWN, 'requeueAfter']);
/** A word such as `Forbidden`. Any other text of an error may quote a Secret. */
const WORD = /^[A-Z]\w{0,63}$/;

/** Follows one controller's reconciles, from what wakes each to how it ends, and puts them in the history. */
export class Tracer {
  readonly #history: History;
  readonly #controller: string;
  readonly #kind: Kind;
  readonly #groupKind: string;
  readonly #waiting = new Map<string, string[]>();
  readonly #running = new Map<string, Trace>();
  #sweep: Sweep = 'start-up';
  /** Whether a key in the queue has lost its cause for lack of room. */
  #hasOverflowed = false;
  /** One change often wakes many keys. */
  readonly #described = new WeakMap<object, string>();
  /** The uids that last left the cache. A watch reports an object that leaves its selector as deleted. */
  readonly #vanished = new Set<string>();

  constructor(history: History, controller: string, kind: Kind) {
    this.#history = history;
    this.#controller = controller;
    this.#kind = kind;
    this.#groupKind = groupKindOf(kind);
  }

  /** Has the history know that this controller runs here, for the keys that `covers` passes, until the result is called. */
  announce(covers: (key: string) => boolean): () => void {
    const activityOf = ({ kind, key }: HistoryQuery): Activity | undefined => {
      if (kind !== this.#groupKind || !covers(key)) return undefined;
      const trace = this.#running.get(key);
      const running = trace && { at: trace.at, causes: trace.causes };
      return { controller: this.#controller, running, waiting: this.#waiting.get(key) };
    };
    this.#history.controllers.add(activityOf);
    return () => this.#history.controllers.delete(activityOf);
  }

  /** Notes what has woken a key. */
  woken(key: string, cause: Change<KubeObject> | string): void {
    const causes = this.#waiting.get(key) ?? [];
    if (causes.at(-1) === MORE) return;
    const isFull = this.#history.waitingCauses >= MAX_WAITING.changes;
    if (isFull && causes.length === 0) return void (this.#hasOverflowed = true);
    const text = typeof cause === 'string' ? cause : this.#describe(key, cause);
    if (causes.includes(text)) return;
    causes.push(isFull || causes.length === MAX_CAUSES ? MORE : text);
    this.#waiting.set(key, causes);
    this.#history.waitingCauses++;
  }

  /** Notes that a key was woken along with all the others. */
  swept(key: string, sweep: Sweep): void {
    this.#sweep = sweep;
    if (this.#history.waitingCauses < MAX_WAITING.sweep) this.woken(key, sweep);
  }

  /** `isLast` says that no other key waits. */
  begin(key: string, isLast: boolean): void {
    const causes = this.#waiting.get(key);
    if (causes && this.#waiting.delete(key)) this.#history.waitingCauses -= causes.length;
    const unnamed = this.#hasOverflowed ? UNKNOWN : this.#sweep;
    this.#running.set(key, { at: Date.now(), causes: causes ?? [unnamed], writes: [], writeCount: 0 });
    if (isLast && this.#running.size === 1) this.#hasOverflowed = false;
  }

  /** `cached` is the object as the cache had it before the write and has it now, if it is one that is cached. */
  wrote(key: string, write: Write, cached: Change<KubeObject>): void {
    const trace = this.#running.get(key);
    if (!trace) return;
    if (++trace.writeCount > MAX_WRITES) return;
    const { previous, current } = cached;
    const ref = 'ref' in write ? write.ref : write.object.metadata;
    const subject = this.#subject(key, write.kind.kind, keyOf(ref));
    if ('ref' in write) return void trace.writes.push(`${subject} deleted`);
    if (this.#vanished.has(write.object.metadata.uid))
      trace.causes = trace.causes.map((cause) =>
        cause === `${subject} deleted` ? `${subject} left the selector` : cause,
      );
    // What a patch brings into the cache was there before.
    if (current && !previous && write.existed) this.#noteVanished(current);
    trace.writes.push(`${subject} ${current && current !== previous ? this.#words(cached) : 'written'}`);
  }

  succeeded(key: string, requeueMs: number | undefined): void {
    this.#end(key, requeueMs === undefined ? 'done' : `done, with requeueAfter ${roughly(requeueMs)}`, true);
  }

  failed(key: string, error: unknown): void {
    const next = error instanceof TerminalError ? 'is not retried' : 'is retried';
    this.#end(key, `failed with ${classOf(error)}, and ${next}`, false);
  }

  #end(key: string, outcome: string, isSuccess: boolean): void {
    const trace = this.#running.get(key);
    if (!trace) return;
    this.#running.delete(key);
    const { at, causes, writes, writeCount } = trace;
    if (writeCount > MAX_WRITES) writes.push(`and ${writeCount - MAX_WRITES} more`);
    const isRoutine =
      isSuccess && writes.length === 0 && causes.every((one) => one === this.#sweep || ROUTINE.has(one));
    const story = { controller: this.#controller, causes, writes, outcome };
    this.#history.add({ kind: this.#groupKind, key }, story, { at, ms: Date.now() - at, isRoutine });
  }

  #describe(key: string, change: Change<KubeObject>): string {
    const { kind = '', metadata = { name: '' } } = change.current ?? change.previous ?? {};
    const subject = this.#subject(key, kind, keyOf(metadata));
    if (subject === 'itself') return `itself ${this.#words(change)}`;
    const what = this.#described.get(change) ?? this.#words(change);
    this.#described.set(change, what);
    return `${subject} ${what}`;
  }

  #words(change: Change<KubeObject>): string {
    const { previous, current } = change;
    if (previous && !current) this.#noteVanished(previous);
    const isBack = !previous && current && this.#vanished.has(current.metadata.uid);
    return isBack ? 'changed, and is back in the selector' : describeChange(change);
  }

  #noteVanished({ metadata }: KubeObject): void {
    const [oldest = ''] = this.#vanished.add(metadata.uid);
    if (this.#vanished.size > MAX_VANISHED) this.#vanished.delete(oldest);
  }

  #subject(key: string, kind: string, objectKey: string): string {
    return objectKey === key && kind === this.#kind.kind ? 'itself' : `${kind} ${objectKey}`;
  }
}

/** To one digit, so that reconciles which poll with jitter still count as alike. */
function roughly(ms: number): string {
  return ms < 1000 ? 'under 1 s' : `about ${Number((ms / 1000).toPrecision(1))} s`;
}

/** Such as `ApiError 403 Forbidden`. */
function classOf(error: unknown): string {
  if (!(error instanceof Error)) return 'a value that is not an Error';
  const hasReason = error instanceof ApiError || error instanceof TerminalError || error instanceof OwnershipError;
  const [name = 'Error', detail] = [error.name, hasReason ? error.reason : codeOf(error)].map((word) =>
    word && WORD.test(word) ? word : undefined,
  );
  return [name, error instanceof ApiError && error.status, detail].filter(Boolean).join(' ');
}

import type { Change } from '../cache/store.ts';
import type { Write } from '../client/client.ts';
import { isOfKind } from '../core/api/kind.ts';
import { keyOf, type KubeObject, type ObjectRef, refOf } from '../core/api/object.ts';
import { isResource } from '../core/schema/resource.ts';
import { errorFields } from '../core/values/errors.ts';
import { fieldOf } from '../core/values/field-paths.ts';
import { logOnce } from '../observability/log-once.ts';
import type { Priority } from '../queue/backlog.ts';
import type { WorkQueue } from '../queue/work-queue.ts';
import { HotObjects } from './hot-objects.ts';
import type { RunnerOptions, Runtime } from './runner.ts';
import type { Sweep, Tracer } from './tracer.ts';
import type { WatchListener } from './watch.ts';
import { type Causes, WriteFights } from './write-fights.ts';

/** What has happened around a reconcile that is under way. */
interface InFlight {
  causes: Causes | undefined;
  /** The changes that woke its key meanwhile, by the state that each left. An event can beat its write's reply. */
  wokenBy: Map<string, { cause: Change<KubeObject>; dueAt: number }>;
}

type Target = Pick<RunnerOptions<KubeObject>, 'name' | 'for' | 'filter' | 'debounceMs'>;

const stateOf = ({ metadata }: KubeObject): string => `${metadata.uid} ${metadata.resourceVersion}`;

/** Decides whether a change puts a key in one controller's queue, and how soon. */
export class EventHandler implements WatchListener {
  /** The keys queued so far, for the metrics. */
  adds = 0;
  readonly #controller: Target;
  readonly #runtime: Runtime;
  readonly #queue: WorkQueue;
  readonly #tracer: Tracer;
  readonly #fights: WriteFights;
  readonly #hot: HotObjects | undefined;
  readonly #inFlight = new Map<string, InFlight>();
  readonly #warn: (text: string, object: string) => void;

  constructor(controller: Target, runtime: Runtime, queue: WorkQueue, tracer: Tracer) {
    this.#tracer = tracer;
    this.#controller = controller;
    this.#runtime = runtime;
    this.#queue = queue;
    this.#fights = new WriteFights(controller.for.kind);
    this.#hot = runtime.isolateNamespaces ? new HotObjects() : undefined;
    this.#warn = logOnce((text, object) => runtime.log.warn({ object }, text));
  }

  /** Marks the writes that do not wake this key. */
  originOf(key: string): string {
    return `${this.#controller.name} ${key}`;
  }

  add(key: string, priority?: Priority): void {
    this.adds++;
    this.#queue.add(key, priority);
  }

  /** A key's own writes do not queue it: that reconcile has seen the reply, and a failing one would skip its backoff. */
  wake(ref: ObjectRef, cause?: Change<KubeObject>, debounceMs = this.#controller.debounceMs ?? 0): void {
    const { namespaced, kind } = this.#controller.for;
    const key = namespaced ? keyOf(ref) : ref.name;
    if (namespaced && !ref.namespace) this.#warn(`A watch or a source names a ${kind} with no namespace. Add it.`, key);
    if (cause?.origin === this.originOf(key)) return;
    if (cause) this.#hot?.note(key, cause);
    const inFlight = this.#inFlight.get(key);
    if (cause?.replayed) {
      this.#tracer.swept(key, 'start-up');
      this.add(key, this.#isBehind(cause.current) ? 'normal' : 'low');
    } else if (inFlight && cause?.current) {
      const state = stateOf(cause.current);
      const dueAt = Math.min(performance.now() + debounceMs, inFlight.wokenBy.get(state)?.dueAt ?? Infinity);
      inFlight.wokenBy.set(state, { cause, dueAt });
    } else this.#addFor(key, cause, debounceMs);
  }

  wakeFromSource(ref: ObjectRef, priority: 'low' | undefined, isResync: boolean): void {
    const key = this.#controller.for.namespaced ? keyOf(ref) : ref.name;
    if (isResync) this.#tracer.swept(key, 'resync');
    else this.#tracer.woken(key, 'a source');
    if (priority === 'low') this.add(key, priority);
    else this.wake(ref);
  }

  wakeAll(sweep: Sweep = 'a wake-up of every object'): void {
    const { for: kind, filter } = this.#controller;
    for (const { metadata } of this.#runtime.cache.list(kind, filter)) {
      const key = keyOf(metadata);
      this.#tracer.swept(key, sweep);
      this.add(key, 'low');
    }
  }

  failed(part: 'when' | 'map', error: unknown, { previous, current = previous }: Change<KubeObject>): void {
    const about = { kind: current?.kind, object: current && keyOf(current.metadata), ...errorFields(error) };
    const outcome = part === 'when' ? 'the change counts' : 'every object is reconciled';
    this.#runtime.log.error(about, `A watch's ${part} function threw, so ${outcome}. Have it handle this object.`);
    if (part === 'map') this.wakeAll();
  }

  /** Whether a key that was taken is to run later instead. It is then back in the queue. */
  postpones(key: string): boolean {
    const waitMs = this.#hot?.admit(key) ?? 0;
    if (waitMs === 0) return false;
    this.#queue.done(key);
    this.#queue.addAfter(key, waitMs, this.#afterWait);
    return true;
  }

  /** Call when a reconcile begins. */
  begin(key: string): void {
    this.#inFlight.set(key, { causes: this.#fights.takeCauses(key), wokenBy: new Map() });
  }

  /** The change that a write made, if its event has beaten its reply. */
  changeThatLeft(key: string, object: KubeObject): Change<KubeObject> | undefined {
    const { previous, current } = this.#inFlight.get(key)?.wokenBy.get(stateOf(object))?.cause ?? {};
    return current && { previous, current };
  }

  /** Call when it has ended. The key is queued again if anyone else has changed something meanwhile. */
  end(key: string, writes: readonly Write[]): void {
    const { causes, wokenBy } = this.#inFlight.get(key) ?? {};
    this.#inFlight.delete(key);
    for (const fought of this.#fights.reconciled(key, causes, writes)) this.#reportFight(key, fought);
    for (const write of writes) if ('object' in write && write.origin) wokenBy?.delete(stateOf(write.object));
    for (const { cause, dueAt } of wokenBy?.values() ?? []) this.#addFor(key, cause, dueAt - performance.now());
  }

  /** Whether an object shows a creation, an edit or a deletion that no reconcile has handled, as one made while we were down. */
  #isBehind(object: KubeObject | undefined): boolean {
    const { for: kind } = this.#controller;
    if (!isOfKind(kind, object)) return false;
    if (isResource(kind) && kind.definition.status && fieldOf(object, ['status']) === undefined) return true;
    const observed = fieldOf(object, ['status', 'observedGeneration']);
    const { generation, deletionTimestamp } = object.metadata;
    return deletionTimestamp !== undefined || (observed !== undefined && observed !== generation);
  }

  #addFor(key: string, cause: Change<KubeObject> | undefined, debounceMs: number): void {
    if (cause) this.#tracer.woken(key, cause);
    const waitMs = cause ? this.#fights.woken(key, cause) : 0;
    if (waitMs > Math.max(0, debounceMs)) return this.#queue.addAfter(key, waitMs, this.#afterWait);
    this.adds++;
    this.#queue.addDebounced(key, debounceMs);
  }

  readonly #afterWait = (key: string): void => this.#tracer.woken(key, 'the end of a wait for changing too often');

  #reportFight(key: string, fought: string): void {
    const { cache, events, log } = this.#runtime;
    const message =
      `This controller and another writer keep changing ${fought} in turn, so its writes are slowed. ` +
      '`kubectl get --show-managed-fields` names the other. Have one of the two leave it alone.';
    const object = cache.peek(this.#controller.for, refOf(key));
    log.warn({ object: key }, message);
    if (object) events.record(object, { type: 'Warning', reason: 'WriteFight', message });
  }
}

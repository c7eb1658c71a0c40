import { isNotFound } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { getManaged, type ManagedObject } from '../client/managed-object.ts';
import { type Filter, matchesFilter } from '../core/api/filter.ts';
import { type Kind, metadataOnly } from '../core/api/kind.ts';
import { keyOf, type KubeObject, refOf } from '../core/api/object.ts';
import { formatSelector } from '../core/api/selector.ts';
import { errorFields } from '../core/values/errors.ts';
import { fieldOf } from '../core/values/field-paths.ts';
import { jsonHash } from '../core/values/json-hash.ts';
import { pause } from '../process/wait.ts';
import type { ControllerOptions } from './controller.ts';
import { finalizerNamesOf } from './finalizer-names.ts';
import type { Runtime } from './runner.ts';

const RETRY_MS = 5000;
const PAGE_SIZE = 500;
const SELECTOR_MANAGER = /\/selector-[\da-f]{8}$/;

/** The objects that have left a controller's selector with its finalizer on them. The cache no longer shows these. */
export class SelectorExits<T extends KubeObject> {
  /** Adds the finalizer under this name, so that controllers with other selectors can tell it from their own. */
  readonly fieldManager: string;
  /** The objects that have left. The value is true if this process saw one leave, which proves the finalizer ours. */
  readonly keys = new Map<string, boolean>();
  readonly #kind: Kind<T>;
  readonly filter: Filter;
  /** Its current name, and the retired ones. */
  readonly #names: readonly string[];
  readonly #runtime: Runtime;

  constructor(kind: Kind<T>, filter: Filter, names: readonly string[], runtime: Runtime) {
    this.fieldManager = `${runtime.operator}/selector-${jsonHash(formatSelector(filter.selector ?? {})).slice(0, 8)}`;
    this.#kind = kind;
    this.filter = filter;
    this.#names = names;
    this.#runtime = runtime;
  }

  /** Reports those that left while the operator was down, and then each that leaves, until `signal` aborts. */
  follow(wake: (key: string) => void, signal: AbortSignal): void {
    const note = ({ metadata }: KubeObject, wasOurs = false): void => {
      if (!metadata.finalizers?.some((name) => this.#names.includes(name))) return;
      this.keys.set(keyOf(metadata), wasOurs || this.keys.get(keyOf(metadata)) === true);
      wake(keyOf(metadata));
    };
    const stop = this.#runtime.cache.subscribe(this.#kind, this.filter, ({ previous, current }) => {
      if (previous && !current) note(previous, true);
    });
    signal.addEventListener('abort', stop, { once: true });
    for (const { filter } of this.#runtime.cache.include(this.#kind, this.filter))
      void this.#findEarlierExits(filter, note, signal);
  }

  /** Returns an object that is being deleted, for its clean-up. Any other only loses our finalizer, and nothing is cleaned up. */
  async settle(key: string, client: Client): Promise<T | undefined> {
    const { isLeader, events } = this.#runtime;
    if (!this.keys.has(key) || !isLeader()) return undefined;
    const { object, managedFields = [] } = (await getManaged(client, this.#kind, refOf(key))) ?? {};
    const { fieldManager, filter } = this;
    const finalizers = object?.metadata.finalizers ?? [];
    const held = finalizers.filter((name) => this.#names.includes(name));
    if (object && held.length > 0 && !matchesFilter(filter, object)) {
      const isOurs = (finalizer: string): boolean =>
        ownsFinalizer({ fieldManager, filter, finalizer }, { object, managedFields });
      if (!this.keys.get(key) && !held.every(isOurs)) this.#reportForeign(object, held.join(', '));
      else if (object.metadata.deletionTimestamp) return object;
      else {
        const { resourceVersion } = object.metadata;
        const metadata = { resourceVersion, finalizers: finalizers.filter((name) => !held.includes(name)) };
        await client.patch(this.#kind, object.metadata, { metadata });
        const message = `Its labels no longer match the controller's selector. ${held.join(', ')} is removed, and nothing is cleaned up.`;
        events.record(object, { type: 'Normal', reason: 'Released', message });
      }
    }
    this.keys.delete(key);
    return undefined;
  }

  #reportForeign(object: KubeObject, finalizer: string): void {
    const message = `${finalizer} is left to the controller whose selector covers this object. If there is none, label the object for this one.`;
    this.#runtime.log.info({ object: keyOf(object.metadata) }, message);
    if (object.metadata.deletionTimestamp)
      this.#runtime.events.record(object, { type: 'Warning', reason: 'OutsideSelector', message });
  }

  async #findEarlierExits(
    { selector, ...scope }: Filter,
    note: (object: KubeObject) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const [client, kind] = [this.#runtime.client.scoped({ signal }), metadataOnly(this.#kind)];
    const isStopped = (): boolean => signal.aborted;
    for (let next: string | undefined; !isStopped();) {
      try {
        const page = await client.page(kind, scope, { limit: PAGE_SIZE, continue: next });
        for (const object of page.items.filter((item) => !matchesFilter({ selector }, item))) note(object);
        if (!(next = page.continue)) return;
      } catch (error) {
        if (isStopped() || isNotFound(error)) return;
        this.#runtime.log.warn(errorFields(error), 'Cannot look for objects that have left the selector; trying again');
        next = undefined;
        await pause(RETRY_MS, signal);
      }
    }
  }
}

/** Only a controller with a selector and a finalizer, current or retired, has objects to let go. */
export function selectorExitsOf<T extends KubeObject>(
  options: ControllerOptions<T>,
  runtime: Runtime,
): SelectorExits<T> | undefined {
  const [{ for: kind, filter }, names] = [options, finalizerNamesOf(options)];
  return filter?.selector && names.length > 0 ? new SelectorExits(kind, filter, names, runtime) : undefined;
}

/**
 * Whether the finalizer on an object outside a controller's selector is that controller's. Shards share its name, and
 * removing another shard's would skip that shard's clean-up.
 */
export function ownsFinalizer(
  { fieldManager, filter, finalizer }: { fieldManager: string; filter: Filter; finalizer: string },
  { object, managedFields }: ManagedObject<KubeObject>,
): boolean {
  const path = ['f:metadata', 'f:finalizers', `v:${JSON.stringify(finalizer)}`];
  const adders = managedFields.filter(({ fieldsV1 }) => fieldOf(fieldsV1, path)).map(({ manager }) => String(manager));
  if (adders.some((manager) => SELECTOR_MANAGER.test(manager))) return adders.includes(fieldManager);
  // Who added it is unknown, as after a restore. Another value of our label may well name another shard.
  const { matchLabels = {}, matchExpressions = [] } = filter.selector ?? {};
  const keys = [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
  return !keys.some((key) => key in (object.metadata.labels ?? {}));
}

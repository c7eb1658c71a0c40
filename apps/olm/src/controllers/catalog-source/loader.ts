// Loads CatalogSources into the store, and remembers what the next load of each needs.
import {
  exponentialBackoff,
  keyOf,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  TerminalError,
} from '@ballast/framework';
import { withJitter } from '@ballast/oci';
import type { CatalogSource } from '@ballast/olm-api';
import { FailedRead } from '../../catalog/sources/failed-read.ts';
import { load, locationOf } from '../../catalog/sources/load.ts';
import type { OlmServices } from '../services/services.ts';
import { type LastLoad, pollMsOf } from './schedule.ts';
import { loadAsStandby } from './standby.ts';

type Context = ReconcileContext<CatalogSource>;

/** Why a CatalogSource is not ready. */
export interface LoadFailure {
  state: 'CONNECTING' | 'TRANSIENT_FAILURE';
  reason: string | undefined;
  message: string;
  /** Set if only an edit can help. */
  terminal?: TerminalError;
}

interface Memory {
  /** The inputs of the latest try, for which alone `failedRead` holds. */
  inputs: string;
  failedRead: FailedRead;
  last?: LastLoad;
  /** The source's uid, and the image that OLM last read itself. */
  readDirectly?: string;
}

export const RETRY_MS = 30_000;

export class CatalogLoader implements Disposable {
  readonly #services: OlmServices;
  readonly #onLost: (ref: ObjectRef) => void;
  readonly #memories = new Map<string, Memory>();
  readonly #backoff = exponentialBackoff(500, RETRY_MS);

  /** `onLost` is told of a CatalogSource whose gRPC connection has dropped. */
  constructor(services: OlmServices, onLost: (ref: ObjectRef) => void) {
    this.#services = services;
    this.#onLost = onLost;
  }

  lastLoadOf({ metadata }: CatalogSource): LastLoad | undefined {
    return this.#memories.get(keyOf(metadata))?.last;
  }

  /** A failure is returned, with its retry scheduled. A thrown one would be retried too soon for someone's registry. */
  async refresh(source: CatalogSource, inputs: string, context: Context): Promise<LoadFailure | undefined> {
    const { store } = this.#services;
    try {
      return await this.#load(source, inputs, context);
    } catch (error) {
      const failure = failureOf(source, error);
      const { reason = '', message, terminal } = failure;
      const isNew = store.healthOf(source)?.loadError !== message;
      store.record(source, { loadError: message, isInvalid: reason === 'SpecInvalidError' });
      if (context.signal.aborted) throw error;
      if (terminal) return failure;
      context.requeueAfter(withJitter(Math.min(this.#backoff.delayFor(keyOf(source.metadata)), pollMsOf(source))));
      if (isNew) {
        context.log.warn({ reason }, message);
        context.event('Warning', reason, message);
      }
      return failure;
    }
  }

  forget(ref: ObjectRef): void {
    this.#memories.get(keyOf(ref))?.last?.loaded.connection?.[Symbol.dispose]();
    this.#memories.delete(keyOf(ref));
    this.#backoff.forget(keyOf(ref));
    this.#services.counters.snapshots.remove({ namespace: ref.namespace ?? '', name: ref.name });
    this.#services.store.forget(ref);
  }

  [Symbol.dispose](): void {
    for (const { last } of this.#memories.values()) last?.loaded.connection?.[Symbol.dispose]();
    this.#memories.clear();
  }

  /** Drops the last load. `polling` says whether that succeeded on the same inputs. */
  #begin(key: string, inputs: string): { memory: Memory; polling: boolean } {
    const earlier = this.#memories.get(key);
    const same = earlier?.inputs === inputs ? earlier : undefined;
    const memory = { inputs, failedRead: same?.failedRead ?? new FailedRead(), readDirectly: earlier?.readDirectly };
    this.#memories.set(key, memory);
    if (!same) this.#backoff.forget(key);
    earlier?.last?.loaded.connection?.[Symbol.dispose]();
    return { memory, polling: same?.last !== undefined && !same.last.lost };
  }

  async #load(source: CatalogSource, inputs: string, context: Context): Promise<LoadFailure | undefined> {
    const { store, counters, olmImage } = this.#services;
    const { metadata, spec } = source;
    const { memory, polling } = this.#begin(keyOf(metadata), inputs);
    const before = store.heldFor(source);
    const image = `${metadata.uid} ${spec.image ?? ''}`;
    const readBefore = memory.readDirectly === image;
    const request = { source, before, readBefore, polling, failure: memory.failedRead, olmImage };
    const result = await (context.isLeader() ? load : loadAsStandby)(request, context);
    if ('starting' in result) {
      context.requeueAfter(RETRY_MS);
      // While a poll's new pod starts, the content from the old pod is still good.
      const health = store.healthOf(source);
      if (health?.content && !health.loadError) return undefined;
      store.record(source, { loadError: result.starting });
      return { state: 'CONNECTING', reason: undefined, message: result.starting };
    }
    const last: LastLoad = { inputs, at: performance.now(), loaded: result };
    Object.assign(memory, { last, readDirectly: result.pod ? undefined : image });
    this.#backoff.forget(keyOf(metadata));
    result.connection?.onLost(() => {
      last.lost = true;
      this.#onLost(metadata);
    });
    if (result.content !== before) counters.snapshots.inc({ namespace: metadata.namespace, name: metadata.name });
    store.record(source, { content: result.content });
    return undefined;
  }
}

function failureOf(source: CatalogSource, error: unknown): LoadFailure {
  const state = 'TRANSIENT_FAILURE';
  if (error instanceof TerminalError) return { state, reason: error.reason, message: error.message, terminal: error };
  const { field, value } = locationOf(source);
  const reason = field === 'configMap' ? 'ConfigMapError' : 'RegistryServerError';
  return { state, reason, message: `spec.${field} ${value}: ${messageOf(error)}` };
}

import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  exponentialBackoff,
  keyOf,
  type KubeObject,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  TerminalError,
  watch,
} from '@ballast/framework';
import { ConfigMap, Deployment, NetworkPolicy, Pod, Secret, Service } from '@ballast/framework/kinds';
import { withJitter } from '@ballast/oci';
import { CatalogSource } from '@ballast/olm-api';
import { FailedRead } from '../../catalog/sources/failed-read.ts';
import { load, locationOf } from '../../catalog/sources/load.ts';
import { SERVING_PODS } from '../../catalog/sources/serving-pod.ts';
import { ConfigMapMetadata, SETTINGS } from '../../catalog/sources/settings.ts';
import type { OlmServices } from '../services/services.ts';
import { ORIGINAL_CATALOG_PODS, retireCatalogPods } from '../takeover/takeover.ts';
import { reconcileImageTemplate } from './image-template.ts';
import { type LastLoad, loadDueInMs, pollMsOf } from './schedule.ts';
import { reportLoaded, reportLoadFailure } from './status.ts';

type Context = ReconcileContext<CatalogSource>;

const RETRY_MS = 30_000;

const sourcesIn = (cache: CacheReader, namespace?: string): CatalogSource[] => cache.list(CatalogSource, { namespace });

function readersOf({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] {
  const readers =
    keyOf(metadata) === keyOf(SETTINGS)
      ? sourcesIn(cache)
      : sourcesIn(cache, metadata.namespace).filter(({ spec }) => spec.configMap === metadata.name);
  return readers.map((source) => source.metadata);
}

/** Keeps each CatalogSource's content in the store, and keeps the last good content when reading fails. */
export function catalogSourceController({ store, version, olmImage, counters }: OlmServices): Controller {
  const lastLoads = new Map<string, LastLoad>();
  /** The image that OLM last read itself, by CatalogSource. */
  const readDirectly = new Map<string, string | undefined>();
  /** Each holds only for the inputs that it came from. */
  const failedReads = new Map<string, { inputs: string; failure: FailedRead }>();
  const backoff = exponentialBackoff(500, RETRY_MS);
  let wake: (ref: ObjectRef) => void = () => {};

  function dropLastLoad(key: string): void {
    lastLoads.get(key)?.loaded.connection?.[Symbol.dispose]();
    lastLoads.delete(key);
  }

  async function refresh(source: CatalogSource, inputs: string, context: Context): Promise<void> {
    const key = keyOf(source.metadata);
    const last = lastLoads.get(key);
    const polling = last?.inputs === inputs && !last.lost;
    const before = store.healthOf(source)?.content;
    const readBefore = before !== undefined && readDirectly.get(key) === source.spec.image;
    const failed = failedReads.get(key);
    const failure = failed?.inputs === inputs ? failed.failure : new FailedRead();
    if (failure !== failed?.failure) backoff.forget(key);
    failedReads.set(key, { inputs, failure });
    dropLastLoad(key);
    const result = await load({ source, before, readBefore, polling, failure, olmImage }, context);
    if ('starting' in result) {
      context.requeueAfter(RETRY_MS);
      // While a poll's new pod starts, the content from the old pod is still good.
      if (before && !store.healthOf(source)?.loadError) return;
      store.record(source, { loadError: result.starting });
      reportLoadFailure(source, { state: 'CONNECTING', reason: undefined, message: result.starting }, context);
      return;
    }
    const lastLoad: LastLoad = { inputs, at: performance.now(), loaded: result };
    lastLoads.set(key, lastLoad);
    backoff.forget(key);
    readDirectly.set(key, result.inPod ? undefined : source.spec.image);
    result.connection?.onLost(() => {
      lastLoad.lost = true;
      wake(source.metadata);
    });
    if (result.content !== before)
      counters.snapshots.inc({ namespace: source.metadata.namespace, name: source.metadata.name });
    store.record(source, { content: result.content });
    await context.prune();
  }

  return defineController({
    for: CatalogSource,
    // A registry that does not answer blocks a worker for minutes.
    workers: 16,
    owns: [Deployment, Service],
    watches: [
      watch(ConfigMapMetadata, readersOf),
      watch(Pod, ({ metadata }, cache) => sourcesIn(cache, metadata.namespace).map((source) => source.metadata), {
        filter: SERVING_PODS,
      }),
    ],
    sources: [
      (wakeUp) => {
        wake = wakeUp;
        return () => [...lastLoads.keys()].forEach(dropLastLoad);
      },
    ],
    reads: [{ kind: Pod, filter: ORIGINAL_CATALOG_PODS }],
    rights: [
      allow(Secret, ['get']),
      allow(ConfigMap, ['get']),
      allow(CatalogSource, ['patch']),
      allow(Pod, ['delete']),
      allow(NetworkPolicy, ['list', 'delete']),
    ],
    async reconcile(stored, context) {
      const source = await reconcileImageTemplate(stored, version, context);
      const inputs = inputsOf(source, context.cache);
      const key = keyOf(source.metadata);
      const dueInMs = (): number => loadDueInMs(source, inputs, lastLoads.get(key), performance.now());
      try {
        if (dueInMs() <= 0) await refresh(source, inputs, context);
      } catch (error) {
        dropLastLoad(key);
        const { reason, message } = failureOf(source, error);
        const isNew = store.healthOf(source)?.loadError !== message;
        store.record(source, { loadError: message, isInvalid: reason === 'SpecInvalidError' });
        reportLoadFailure(source, { state: 'TRANSIENT_FAILURE', reason, message }, context);
        if (!(error instanceof TerminalError))
          context.requeueAfter(withJitter(Math.min(backoff.delayFor(key), pollMsOf(source))));
        // A catalog pod that this load did not apply serves an image that is no longer named or allowed: delete it.
        await context.prune();
        if (error instanceof TerminalError || context.signal.aborted) throw error;
        // A thrown error is retried within milliseconds, which is too soon for someone else's registry.
        if (isNew) {
          context.log.warn({ reason }, message);
          context.event('Warning', reason, message);
        }
        return;
      }
      const lastLoad = lastLoads.get(key);
      if (!lastLoad) return;
      reportLoaded(source, lastLoad.loaded, context);
      // The original OLM's pods go only now that we have the content ourselves.
      await retireCatalogPods(source, context.cache, context.client);
      if (dueInMs() < Infinity) context.requeueAfter(dueInMs());
    },
    forget(ref) {
      dropLastLoad(keyOf(ref));
      readDirectly.delete(keyOf(ref));
      failedReads.delete(keyOf(ref));
      backoff.forget(keyOf(ref));
      counters.snapshots.remove({ namespace: ref.namespace ?? '', name: ref.name });
      store.forget(ref);
    },
  });
}

function inputsOf({ metadata, spec }: CatalogSource, cache: CacheReader): string {
  const versionOf = (ref: ObjectRef): string | undefined => cache.get(ConfigMapMetadata, ref)?.metadata.resourceVersion;
  const content = spec.configMap && versionOf({ namespace: metadata.namespace, name: spec.configMap });
  return JSON.stringify([metadata.uid, metadata.generation, versionOf(SETTINGS), content]);
}

function failureOf(source: CatalogSource, error: unknown): { reason: string; message: string } {
  if (error instanceof TerminalError) return error;
  const { field, value } = locationOf(source);
  const reason = field === 'configMap' ? 'ConfigMapError' : 'RegistryServerError';
  return { reason, message: `spec.${field} ${value}: ${messageOf(error)}` };
}

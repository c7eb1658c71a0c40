import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  keyOf,
  type KubeObject,
  type ObjectRef,
  type ReconcileContext,
  watch,
} from '@ballast/framework';
import { ConfigMap, Deployment, EndpointSlice, NetworkPolicy, Pod, Secret, Service } from '@ballast/framework/kinds';
import { CatalogSource } from '@ballast/olm-api';
import { SERVING_PODS } from '../../catalog/sources/serving-pod.ts';
import { ConfigMapMetadata, SETTINGS } from '../../catalog/sources/settings.ts';
import type { OlmServices } from '../services/services.ts';
import { ORIGINAL_CATALOG_PODS, retireCatalogPods } from '../takeover/takeover.ts';
import { reconcileImageTemplate } from './image-template.ts';
import { CatalogLoader, RETRY_MS } from './loader.ts';
import { RegistryServices, wantsService } from './registry-service.ts';
import { configMapWaitMs, loadDueInMs } from './schedule.ts';
import { reportStatus } from './status.ts';

type Context = ReconcileContext<CatalogSource>;

const sourcesIn = (cache: CacheReader, namespace?: string): CatalogSource[] => cache.list(CatalogSource, { namespace });

function readersOf({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] {
  const readers =
    keyOf(metadata) === keyOf(SETTINGS)
      ? sourcesIn(cache)
      : sourcesIn(cache, metadata.namespace).filter(({ spec }) => spec.configMap === metadata.name);
  return readers.map((source) => source.metadata);
}

/** Keeps each CatalogSource's content in the store, and keeps the last good content when reading fails. */
export function catalogSourceController(services: OlmServices): Controller {
  const { store, version, packagePort } = services;
  let wake: (ref: ObjectRef) => void = () => {};
  const loader = new CatalogLoader(services, (ref) => wake(ref));
  // Like the package server, these can be reached only in a pod.
  const registries = packagePort === undefined ? undefined : new RegistryServices();

  async function reconcile(source: CatalogSource, context: Context): Promise<void> {
    const { cache, client, requeueAfter } = context;
    const inputs = inputsOf(source, cache);
    const dueInMs = (): number => loadDueInMs(source, inputs, loader.lastLoadOf(source), performance.now());
    const [isDue, before] = [dueInMs() <= 0 || !store.healthOf(source), store.heldFor(source)];
    const failure = isDue ? await loader.refresh(source, inputs, context) : undefined;
    const [loaded, content] = [loader.lastLoadOf(source)?.loaded, store.healthOf(source)?.content];
    // The original OLM's pods go only now that we have the content ourselves. Their Service's name is then free.
    if (loaded) await retireCatalogPods(source, cache, client);
    const serving = (await registries?.reconcile(source, content?.catalog, context)) ?? {};
    if (serving.problem) requeueAfter(RETRY_MS);
    reportStatus(source, { ...serving, failure, loaded, isNew: before !== undefined && before !== content }, context);
    // A catalog pod that this load did not apply serves an image that is no longer named or allowed: delete it. After a
    // problem, the catalog's own Service may be unapplied though it is wanted. So it is in a dry run outside a pod.
    if (isDue) await context.prune(serving.problem || (context.dryRun && !registries) ? [Deployment] : undefined);
    if (failure?.terminal) throw failure.terminal;
    if (loaded && dueInMs() < Infinity) requeueAfter(dueInMs());
  }

  /** A standby does not poll. It reads again when status shows that the leader has. */
  async function follow(source: CatalogSource, context: Context): Promise<void> {
    const inputs = `${inputsOf(source, context.cache)} following ${source.status?.contentDigest ?? ''}`;
    const last = loader.lastLoadOf(source);
    const dueInMs =
      last?.inputs === inputs && !last.lost ? Infinity : loadDueInMs(source, inputs, last, performance.now());
    if (dueInMs <= 0) await loader.refresh(source, inputs, context);
    else if (dueInMs < Infinity) context.requeueAfter(dueInMs);
  }

  return defineController({
    for: CatalogSource,
    everyReplica: true,
    workers: 16,
    owns: [Deployment, Service, EndpointSlice, NetworkPolicy],
    watches: [
      watch(ConfigMapMetadata, readersOf),
      watch(Pod, ({ metadata }, cache) => sourcesIn(cache, metadata.namespace).map((source) => source.metadata), {
        filter: SERVING_PODS,
      }),
    ],
    sources: [
      (wakeUp) => {
        wake = wakeUp;
        return () => [loader, registries].forEach((one) => one?.[Symbol.dispose]());
      },
    ],
    reads: [{ kind: Pod, filter: ORIGINAL_CATALOG_PODS }],
    rights: [
      allow(Secret, ['get']),
      allow(ConfigMap, ['get']),
      allow(CatalogSource, ['patch']),
      allow(Pod, ['get', 'delete']),
    ],
    async reconcile(stored, context) {
      const source = await reconcileImageTemplate(stored, version, context);
      if (!context.isLeader()) return follow(source, context);
      const waitMs = configMapWaitMs(source, contentVersionOf(source, context.cache), Date.now());
      if (waitMs > 0) context.requeueAfter(waitMs);
      else await reconcile(source, context);
    },
    forget(ref) {
      registries?.forget(ref);
      loader.forget(ref);
    },
  });
}

function contentVersionOf({ metadata: { namespace }, spec }: CatalogSource, cache: CacheReader): string | undefined {
  return spec.configMap && cache.get(ConfigMapMetadata, { namespace, name: spec.configMap })?.metadata.resourceVersion;
}

function inputsOf(source: CatalogSource, cache: CacheReader): string {
  const { uid, generation } = source.metadata;
  const settings = cache.get(ConfigMapMetadata, SETTINGS)?.metadata.resourceVersion;
  return JSON.stringify([
    uid,
    generation,
    source.spec.image,
    settings,
    contentVersionOf(source, cache),
    wantsService(source),
  ]);
}

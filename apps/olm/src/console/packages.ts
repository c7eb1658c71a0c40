// Packages come from OLM's package server. Where the cluster has none, the console reads the catalogs itself.
import { type Client, hasStatus, keyOf, messageOf, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import {
  CatalogSource,
  ClusterServiceVersion,
  GLOBAL_CATALOG_NAMESPACE,
  InstallPlan,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import { load } from '../catalog/sources/load.ts';
import { SETTINGS } from '../catalog/sources/settings.ts';
import { CatalogStore, visibleSources } from '../catalog/sources/store.ts';
import { ORIGINALS } from '../model/kinds.ts';
import { PACKAGES, PACKAGES_VERSION } from '../packages/manifests.ts';
import { type ViewRequest, viewOf } from '../packages/views.ts';
import { type ViewContext, withoutPods } from '../packages/preview.ts';
import { Snapshot, unlessForbidden } from './snapshot.ts';

const RECHECK_MS = 15_000;
const resourcesSchema = z.object({ resources: z.array(z.object({ name: z.string() })) });

export class Packages {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #store = new CatalogStore();
  readonly #loads = new Map<string, { version: string; at: number; done: Promise<void> }>();
  #isServed = false;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  async ask(request: ViewRequest): Promise<unknown> {
    const { namespace, name, subresource, query } = request;
    if (!(this.#isServed ||= await this.#hasServer())) return viewOf(request, await this.#contextFor(request));
    const path = ['namespaces', namespace, PACKAGES.plural, name, subresource].flatMap((part) =>
      part ? encodeURIComponent(part) : [],
    );
    return this.#client.request({
      method: 'GET',
      path: `/apis/${PACKAGES_VERSION}/${path.join('/')}`,
      query: { ...Object.fromEntries(query), for: 'console' },
    });
  }

  /** The original's package server has no previews. */
  async #hasServer(): Promise<boolean> {
    const reply = await this.#client
      .request({ method: 'GET', path: `/apis/${PACKAGES_VERSION}`, attempts: 1 })
      .catch((error: unknown) => {
        if (!hasStatus(error, 404, 503)) throw error;
      });
    return resourcesSchema.safeParse(reply).data?.resources.some(({ name }) => name.endsWith('/preview')) ?? false;
  }

  async #contextFor({ namespace, subresource }: ViewRequest): Promise<ViewContext> {
    const [client, cache] = [this.#client, new Snapshot()];
    const context = { client, cache, store: this.#store, signal: this.#signal };
    const installed = async (): Promise<void> => {
      await Promise.all([Subscription, InstallPlan].map((kind) => cache.add(client, kind, { namespace })));
      await cache
        .add(client, ClusterServiceVersion, ORIGINALS)
        .catch(() => cache.add(client, ClusterServiceVersion, { ...ORIGINALS, namespace }));
    };
    await Promise.all([
      cache.add(client, CatalogSource, { namespace }),
      namespace !== GLOBAL_CATALOG_NAMESPACE &&
        cache.add(client, CatalogSource, { namespace: GLOBAL_CATALOG_NAMESPACE }).catch(unlessForbidden),
      cache
        .add(client, OperatorGroup, {})
        .catch(() => cache.add(client, OperatorGroup, { namespace }).catch(unlessForbidden)),
      cache.add(client, ConfigMap, SETTINGS).catch(unlessForbidden),
      subresource === 'preview' && installed(),
    ]);
    await Promise.all(visibleSources(cache, namespace).map((source) => this.#load(source, context)));
    return context;
  }

  /** A catalog is read again when OLM has changed its status, or a while after a failure. */
  #load(source: CatalogSource, context: ViewContext): Promise<void> {
    const [key, version] = [keyOf(source.metadata), source.metadata.resourceVersion];
    const known = this.#loads.get(key);
    const isDue = this.#store.healthOf(source)?.loadError && performance.now() > (known?.at ?? 0) + RECHECK_MS;
    if (known?.version === version && !isDue) return known.done;
    const read = async (): Promise<void> => {
      await known?.done;
      const attempt = {
        source,
        before: this.#store.healthOf(source)?.content,
        readBefore: true,
        polling: false,
        olmImage: undefined,
      };
      const loaded = await load(attempt, withoutPods(context));
      if ('starting' in loaded) throw new Error(loaded.starting);
      loaded.connection?.[Symbol.dispose]();
      this.#store.record(source, loaded);
    };
    const done = read().catch((error: unknown) => this.#store.record(source, { loadError: messageOf(error) }));
    this.#loads.set(key, { version, at: performance.now(), done });
    return done;
  }
}

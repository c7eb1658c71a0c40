// Packages come from OLM's package server. Where the cluster has none, the console reads the catalogs itself.
import { type Client, type Filter, keyOf, type Kind, messageOf, z } from '@ballast/framework';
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
import { unlessStatus } from '../packages/status-error.ts';
import { type ViewContext, withoutPods } from '../packages/view-context.ts';
import { viewOf, type ViewRequest } from '../packages/views.ts';
import { inPlainWords } from './access.ts';
import { Snapshot } from './snapshot.ts';

const RECHECK_MS = 15_000;
const resourcesSchema = z.object({ resources: z.array(z.object({ name: z.string() })) });

export class PackageReader {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #store = new CatalogStore();
  readonly #loads = new Map<string, { version: string; at: number; done: Promise<void> }>();
  #isServed = false;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  async get(request: ViewRequest): Promise<unknown> {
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
    const path = `/apis/${PACKAGES_VERSION}`;
    const reply = await this.#client.request({ method: 'GET', path, attempts: 1 }).catch(unlessStatus(404, 503));
    return resourcesSchema.safeParse(reply).data?.resources.some(({ name }) => name.endsWith('/preview')) ?? false;
  }

  async #contextFor({ namespace, subresource }: ViewRequest): Promise<ViewContext> {
    const [client, cache] = [this.#client, new Snapshot()];
    const context: ViewContext = { client, cache, store: this.#store, signal: this.#signal };
    const add = (kind: Kind, filter: Filter): Promise<void> => cache.add(client, kind, filter);
    // A user who may not list a kind everywhere may still list it in this namespace.
    const addWidest = (kind: Kind, filter = {}): Promise<void> =>
      add(kind, filter).catch((error: unknown) => {
        unlessStatus(403)(error);
        context.hiddenOperators =
          'You may not list the operators of other namespaces. One of those may meet a dependency, or be in the way.';
        return add(kind, { ...filter, namespace });
      });
    const hideCatalogs = (error: unknown): void => {
      unlessStatus(403)(error);
      context.hiddenCatalogs =
        `You may not list the catalogs of namespace ${GLOBAL_CATALOG_NAMESPACE}, which every namespace shares, and ` +
        "OLM's package server is not there to read them for you. Ask an administrator for either.";
    };
    const isPreview = subresource === 'preview';
    await Promise.all([
      add(CatalogSource, { namespace }),
      namespace !== GLOBAL_CATALOG_NAMESPACE &&
        add(CatalogSource, { namespace: GLOBAL_CATALOG_NAMESPACE }).catch(hideCatalogs),
      // With no group in sight, a preview would show the rights for other targets.
      addWidest(OperatorGroup).catch(isPreview ? undefined : unlessStatus(403)),
      add(ConfigMap, SETTINGS).catch(unlessStatus(403)),
      isPreview && addWidest(ClusterServiceVersion, ORIGINALS),
      ...(isPreview ? [Subscription, InstallPlan] : []).map((kind) => add(kind, { namespace })),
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
      const before = this.#store.healthOf(source)?.content;
      const request = { source, before, readBefore: true, polling: false, olmImage: undefined };
      const loaded = await load(request, withoutPods(context));
      if ('starting' in loaded) throw new Error(loaded.starting);
      loaded.connection?.[Symbol.dispose]();
      this.#store.record(source, loaded);
    };
    const done = read().catch((error: unknown) =>
      this.#store.record(source, { loadError: inPlainWords(messageOf(error)) }),
    );
    this.#loads.set(key, { version, at: performance.now(), done });
    return done;
  }
}

// A standby holds the catalogs that the leader does, so that it can answer for packages, and lead at once. It writes nothing.
import { type CacheReader, keyOf, pause, type ReconcileContext, type Task } from '@ballast/framework';
import { formatReference, parseReference } from '@ballast/oci';
import { CatalogSource, GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { load, type Loaded } from '../../catalog/sources/load.ts';
import { hasPod } from '../../catalog/sources/serving-pod.ts';
import type { CatalogStore } from '../../catalog/sources/store.ts';
import { withoutPods } from '../../packages/view-context.ts';

type Context = ReconcileContext<CatalogSource>;
type Request = Parameters<typeof load>[0];

/** A registry that hangs must not keep OLM out of service. */
const MAX_UNREADY_MS = 2 * 60_000;

/** A replica is ready once it has tried each global catalog, so that a rollout never leaves only empty ones. */
export function catalogReadiness(store: CatalogStore): Task {
  let isReady = false;
  function hasTried(source: CatalogSource, cache: CacheReader): boolean {
    const health = store.healthOf(source);
    // A drain may evict a catalog's pod together with a replica. Its successor waits, or it would list too few packages.
    const awaitsPod = Boolean(source.status?.contentDigest) && hasPod({ source, purpose: 'catalog' }, cache);
    return health !== undefined && (health.content !== undefined || !awaitsPod);
  }
  return {
    async run({ signal }) {
      await pause(MAX_UNREADY_MS, signal);
      isReady = true;
    },
    isReady: (cache) =>
      (isReady ||= cache
        .list(CatalogSource, { namespace: GLOBAL_CATALOG_NAMESPACE })
        .every((source) => hasTried(source, cache))),
  };
}

/** Like `load`, but it reads the image that status records, and only from a pod that the leader has started. */
export async function loadAsStandby(request: Request, context: Context): ReturnType<typeof load> {
  const apply: Context['apply'] = (kind, { metadata }) => {
    const applied = context.cache.peek(kind, metadata);
    if (applied) return Promise.resolve(applied);
    return Promise.reject(new Error(`the leader has not made ${kind.kind} ${keyOf(metadata)}`));
  };
  // A registry may delete what no tag names. The tag then leads to newer content, which is safe to hold.
  const recorded = await loadRecorded(request, context).catch(() => undefined);
  return recorded ?? load(request, { ...context, apply });
}

/** The tag may have moved since the leader read it, and replicas would then list different packages. */
async function loadRecorded(request: Request, context: Context): Promise<Loaded | undefined> {
  const { spec, status } = request.source;
  const digest = status?.contentDigest;
  if (spec.sourceType !== 'grpc' || !spec.image || !digest?.includes(':')) return undefined;
  const image = formatReference({ ...parseReference(spec.image), digest });
  const source = { ...request.source, spec: { ...spec, image } };
  const loaded = await load({ ...request, source }, withoutPods(context));
  return 'starting' in loaded ? undefined : loaded;
}

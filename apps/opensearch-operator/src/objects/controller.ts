// The one reconciler of all nine kinds: it finds the cluster, pins it, and keeps the status.
import {
  addFinalizer,
  type CacheReader,
  type Controller,
  defineController,
  findCondition,
  isConditionTrue,
  isConflict,
  jsonEqual,
  keyOf,
  type Kind,
  type KubeObject,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  watch,
} from '@ballast/framework';
import { CLUSTER_KINDS, isPaused, type OpenSearchCluster } from '../api/cluster.ts';
import { activeObject, GROUP } from '../api/groups.ts';
import type { OpenSearchObject } from '../api/objects.ts';
import { SecretMetadata } from '../context/inputs.ts';
import { connectTo, type Dependencies, inputsIn, readCluster } from '../context/load.ts';
import { handleSuperseded, migrationRight, releaseFinalizers } from '../migration/old-group.ts';
import { type EffectiveSpec, hasVolumes } from '../model/spec.ts';
import { tlsOf } from '../model/tls.ts';
import type { Handler, ObjectContext } from './handler.ts';
import { forgetOwnership, inheritOwnership, recordOwnership } from './inventory.ts';
import { isPinnedTo, pinnedCluster } from './pinning.ts';
import type { Throttle } from './throttle.ts';

const FINALIZERS = ['opensearch.org/opensearch-data', 'opster.io/opensearch-data'] as const;
/** OpenSearch cannot be watched, so drift is looked for at this interval. */
const RECHECK_MS = 30_000;
const RETRY_MS = 5000;

type Common = Dependencies & { throttle: Throttle };
type SyncResult = { state: 'PENDING' | 'ERROR' | 'CREATED' | 'IGNORED'; reason?: string; cause?: string };

/** The cache also holds objects that have no spec. */
const clusterRefOf = ({
  metadata,
  spec,
}: Pick<OpenSearchObject, 'metadata'> & Partial<OpenSearchObject>): ObjectRef => ({
  namespace: metadata.namespace,
  name: spec?.opensearchCluster?.name ?? '',
});

export function controllersFor<T extends OpenSearchObject>(handler: Handler<T>, common: Common): Controller[] {
  return handler.kinds.map((kind) => {
    const [byCluster, bySecret] = [
      (object: T) => [keyOf(clusterRefOf(object))],
      (object: T) => [
        keyOf({ ...object.metadata, name: (Object.hasOwn(object, 'spec') && handler.secretOf?.(object)) || '' }),
      ],
    ];
    const dependants =
      (index: (object: T) => string[]) =>
      ({ metadata }: KubeObject, cache: CacheReader) =>
        cache.lookup(kind, index, keyOf(metadata)).map((object) => object.metadata);
    const stateOf = (one: OpenSearchCluster): unknown => [
      isUsable(one),
      one.status?.clusterUUID,
      one.metadata.deletionTimestamp,
    ];
    const matters = (old: OpenSearchCluster, now: OpenSearchCluster): boolean => !jsonEqual(stateOf(old), stateOf(now));
    return defineController({
      for: kind,
      name: `${kind.group === GROUP ? '' : 'old-group-'}${kind.kind.toLowerCase()}`,
      workers: 8,
      when: needsReconcile,
      watches: [
        ...CLUSTER_KINDS.map((cluster) => watch(cluster, dependants(byCluster), { when: matters })),
        ...(handler.secretOf ? [watch(SecretMetadata, dependants(bySecret))] : []),
        ...(kind.group === GROUP ? [] : [watch(handler.kinds[0], ({ metadata }) => [metadata])]),
      ],
      rights: [migrationRight(kind)],
      async reconcile(object, context) {
        if (await handleSuperseded(handler.kinds, object, context, FINALIZERS)) return;
        const verdict = await settle(kind, object, { handler, common }, context).catch((error: unknown): SyncResult => {
          if (isConflict(error) || context.signal.aborted) throw error;
          context.requeueAfter(object.status?.state === 'ERROR' ? RECHECK_MS : RETRY_MS);
          return { state: 'ERROR', reason: messageOf(error) };
        });
        report(object, verdict, context);
        context.requeueAfter(RECHECK_MS);
      },
      async whileDeleting(object, context) {
        if (await handleSuperseded(handler.kinds, object, context, FINALIZERS)) return;
        const isHeld = FINALIZERS.some((name) => object.metadata.finalizers?.includes(name));
        const wait =
          isHeld &&
          (await remove(object, { handler, common }, context).catch((error: unknown) => {
            report(object, { state: 'ERROR', reason: `It cannot be deleted yet: ${messageOf(error)}` }, context);
            context.requeueAfter(RETRY_MS);
            throw error;
          }));
        if (wait) {
          report(object, { state: 'PENDING', reason: wait }, context);
          context.requeueAfter(RECHECK_MS);
          return;
        }
        await releaseFinalizers(kind, object, context, FINALIZERS);
      },
    });
  });
}

function needsReconcile({ metadata: old }: KubeObject, { metadata }: KubeObject): boolean {
  if (old.generation !== metadata.generation) return true;
  // The pass that adds our finalizer goes on to do the rest.
  const isOursAdded = jsonEqual(metadata.finalizers, [...(old.finalizers ?? []), FINALIZERS[0]]);
  return !isOursAdded && !jsonEqual(metadata.finalizers, old.finalizers);
}

function isUsable(cluster: OpenSearchCluster): boolean {
  return (
    isConditionTrue(cluster, 'Available') &&
    !isPaused(cluster) &&
    !cluster.status?.conditions?.some(({ reason }) => reason === 'SeedingSecurity')
  );
}

async function objectContext<T extends OpenSearchObject>(
  resource: OpenSearchCluster,
  cluster: EffectiveSpec,
  common: Common,
  context: ReconcileContext<T>,
): Promise<ObjectContext<T>> {
  const opensearch = await connectTo(cluster, 'security', common, context);
  return {
    ...context,
    opensearch,
    ...inputsIn(cluster.namespace, common, context),
    ...common.throttle.of(resource.metadata.uid, opensearch),
  };
}

/** Takes the thing out of its cluster, unless that is gone or going. Returns what it waits for, if anything. */
async function remove<T extends OpenSearchObject>(
  object: T,
  { handler, common }: { handler: Handler<T>; common: Common },
  context: ReconcileContext<T>,
): Promise<string | undefined> {
  const resource = pinnedCluster(object, context.cache);
  if (!resource || resource.metadata.deletionTimestamp) return undefined;
  const { name } = resource.metadata;
  if (isPaused(resource)) return `It is deleted once cluster ${name} is no longer paused`;
  if (findCondition(resource, 'Available')?.reason === 'ClusterUUIDChanged')
    return `It is deleted once cluster ${name} has its own data again`;
  // The cluster has been founded anew, and whatever has this name there is not ours.
  const [pinned, current] = [object.status?.clusterUUID, resource.status?.clusterUUID];
  if (pinned && current && pinned !== current) return undefined;
  const { cluster } = await readCluster(resource, common, context);
  await handler.remove(object, await objectContext(resource, cluster, common, context));
  await forgetOwnership(object, resource, context);
  return undefined;
}

async function settle<T extends OpenSearchObject>(
  kind: Kind<T>,
  object: T,
  { handler, common }: { handler: Handler<T>; common: Common },
  context: ReconcileContext<T>,
): Promise<SyncResult> {
  const { cache, client } = context;
  const declared: ReconcileContext<OpenSearchObject> = context;
  const ref = clusterRefOf(object);
  const problem = ref.name
    ? handler.problemWith?.(object)
    : 'spec.opensearchCluster.name: name a cluster of this namespace';
  if (problem) return { state: 'ERROR', reason: problem, cause: 'InvalidSpec' };
  const resource = activeObject(CLUSTER_KINDS, ref, cache);
  const verdict = resource ? isPinnedTo(object, resource, cache) : pinnedCluster(object, cache) === undefined;
  if (verdict === false) {
    const reason = `spec.opensearchCluster: the cluster cannot be changed, and ${ref.name} is not the one that this was made in. Set it back, or delete this resource and make it again`;
    return { state: 'ERROR', reason, cause: 'OpensearchRefMismatch' };
  }
  if (!resource) return { state: 'PENDING', reason: `Waiting for cluster ${ref.name} to exist` };
  const waiting = { state: 'PENDING', reason: `Waiting for cluster ${ref.name} to be available` } as const;
  if (verdict === undefined) return waiting;
  declared.status.set({ managedCluster: resource.metadata.uid });
  const { cluster } = await readCluster(resource, common, context);
  if (handler.needsSecurity && !tlsOf(cluster)?.http)
    return { state: 'ERROR', reason: `Cluster ${ref.name} has no security over TLS, which this kind needs` };
  const uuid = resource.status?.clusterUUID;
  if (!uuid || !isUsable(resource)) return waiting;
  const target = await objectContext(resource, cluster, common, context);
  await addFinalizer({ client, kind, object }, FINALIZERS[0]);
  await releaseFinalizers(kind, object, context, FINALIZERS.slice(1));
  const state = await handler.sync(inheritOwnership(object, resource, handler, target), target);
  if (state === 'CREATED' && hasVolumes(cluster))
    await recordOwnership(kind, object, resource, { handler, context: target });
  return {
    state,
    reason: state === 'IGNORED' ? 'It was in OpenSearch before, so it is never changed or deleted' : undefined,
  };
}

function report(
  object: OpenSearchObject,
  { state, reason, cause }: SyncResult,
  { status, event }: ReconcileContext<OpenSearchObject>,
): void {
  if (state === 'ERROR' && reason !== object.status?.reason) event('Warning', cause ?? 'OpensearchError', reason ?? '');
  status.set({ state, reason });
  const word = state.charAt(0) + state.slice(1).toLowerCase();
  status.condition({ type: 'Ready', status: state === 'CREATED', reason: cause ?? word, message: reason });
}

// The controller of all nine kinds. It finds and pins the object's cluster, calls the kind's handler, and writes
// status.
import {
  addFinalizer,
  type CacheReader,
  type Controller,
  defineController,
  isConditionTrue,
  isConflict,
  jsonEqual,
  keyOf,
  type Kind,
  type KubeObject,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  type Watch,
  watch,
} from '@ballast/framework';
import { CLUSTER_KINDS, isPaused, type OpenSearchCluster } from '../api/cluster.ts';
import { activeObject, GROUP } from '../api/groups.ts';
import type { OpenSearchObject } from '../api/objects.ts';
import { SecretMetadata } from '../context/inputs.ts';
import { connectTo, type Dependencies, readCluster } from '../context/load.ts';
import { handleSuperseded, migrationRight, releaseFinalizers } from '../migration/old-group.ts';
import { type EffectiveSpec, hasVolumes } from '../model/spec.ts';
import { tlsOf } from '../model/tls.ts';
import type { Handler, ObjectContext } from './handler.ts';
import { forgetOwnership, inheritOwnership, recordOwnership } from './inventory.ts';
import { deletionStep, isPinnedTo, pinnedCluster } from './pinning.ts';
import type { Throttle } from './throttle.ts';

const FINALIZERS = ['opensearch.org/opensearch-data', 'opster.io/opensearch-data'] as const;
/** OpenSearch cannot be watched, so drift is looked for at this interval. */
const RECHECK_MS = 30_000;
const RETRY_MS = 5000;
const NO_CLUSTER = 'spec.opensearchCluster.name: name a cluster of this namespace';

type Services = Dependencies & { throttle: Throttle };
type Scope<T extends OpenSearchObject> = ReconcileContext<T> & Services & Pick<ObjectContext<T>, 'kind' | 'handler'>;
type SyncResult = { state: 'PENDING' | 'ERROR' | 'CREATED' | 'IGNORED'; reason?: string; cause?: string };

/** The cache also holds objects that have no spec. */
const clusterRefOf = ({
  metadata,
  spec,
}: Pick<OpenSearchObject, 'metadata'> & Partial<OpenSearchObject>): ObjectRef => ({
  namespace: metadata.namespace,
  name: spec?.opensearchCluster?.name ?? '',
});

/** One controller for each API group. */
export function controllersFor<T extends OpenSearchObject>(handler: Handler<T>, services: Services): Controller[] {
  return handler.kinds.map((kind) =>
    defineController({
      for: kind,
      name: `${kind.group === GROUP ? '' : 'old-group-'}${kind.kind.toLowerCase()}`,
      workers: 8,
      when: needsReconcile,
      watches: watchesFor(kind, handler),
      rights: [migrationRight(kind)],
      async reconcile(object, context) {
        if (await handleSuperseded(handler.kinds, object, context, FINALIZERS)) return;
        const result = await sync(object, { ...context, ...services, kind, handler }).catch(
          (error: unknown): SyncResult => {
            if (isConflict(error) || context.signal.aborted) throw error;
            context.requeueAfter(object.status?.state === 'ERROR' ? RECHECK_MS : RETRY_MS);
            return { state: 'ERROR', reason: messageOf(error) };
          },
        );
        report(object, result, context);
        context.requeueAfter(RECHECK_MS);
      },
      async whileDeleting(object, context) {
        if (await handleSuperseded(handler.kinds, object, context, FINALIZERS)) return;
        const wait = await remove(object, { ...context, ...services, kind, handler }).catch((error: unknown) => {
          report(object, { state: 'ERROR', reason: `It cannot be deleted yet: ${messageOf(error)}` }, context);
          context.requeueAfter(RETRY_MS);
          throw error;
        });
        if (!wait) return releaseFinalizers(kind, object, context, FINALIZERS);
        report(object, { state: 'PENDING', reason: wait }, context);
        context.requeueAfter(RECHECK_MS);
      },
    }),
  );
}

function watchesFor<T extends OpenSearchObject>(kind: Kind<T>, { kinds, secretOf }: Handler<T>): Watch[] {
  const byCluster = (object: T): string[] => [keyOf(clusterRefOf(object))];
  const bySecret = (object: T): string[] => [
    keyOf({ ...object.metadata, name: (Object.hasOwn(object, 'spec') && secretOf?.(object)) || '' }),
  ];
  const dependants =
    (index: typeof byCluster) =>
    ({ metadata }: KubeObject, cache: CacheReader) =>
      cache.lookup(kind, index, keyOf(metadata)).map((object) => object.metadata);
  const stateOf = (one: OpenSearchCluster): unknown => [
    isUsable(one),
    one.status?.clusterUUID,
    one.metadata.deletionTimestamp,
  ];
  const when = (old: OpenSearchCluster, now: OpenSearchCluster): boolean => !jsonEqual(stateOf(old), stateOf(now));
  return [
    ...CLUSTER_KINDS.map((cluster) => watch(cluster, dependants(byCluster), { when })),
    ...(secretOf ? [watch(SecretMetadata, dependants(bySecret))] : []),
    ...(kind.group === GROUP ? [] : [watch(kinds[0], ({ metadata }) => [metadata])]),
  ];
}

function needsReconcile({ metadata: old }: KubeObject, { metadata }: KubeObject): boolean {
  if (old.generation !== metadata.generation) return true;
  // The reconcile that adds our finalizer goes on to do the rest.
  const isOursAdded = jsonEqual(metadata.finalizers, [...(old.finalizers ?? []), FINALIZERS[0]]);
  return !isOursAdded && !jsonEqual(metadata.finalizers, old.finalizers);
}

function isUsable(cluster: OpenSearchCluster): boolean {
  const isSeeding = cluster.status?.conditions?.some(({ reason }) => reason === 'SeedingSecurity');
  return isConditionTrue(cluster, 'Available') && !isPaused(cluster) && !isSeeding;
}

async function objectContext<T extends OpenSearchObject>(
  cluster: OpenSearchCluster,
  spec: EffectiveSpec,
  scope: Scope<T>,
): Promise<ObjectContext<T>> {
  const opensearch = await connectTo(spec, 'security', scope, scope);
  const calls = scope.throttle.of(cluster.metadata.uid, opensearch);
  return { ...scope, ...scope.inputs(spec.namespace, scope), ...calls, cluster, opensearch };
}

/** Deletes from OpenSearch what the object has created there. Returns what it waits for, if anything. */
async function remove<T extends OpenSearchObject>(object: T, scope: Scope<T>): Promise<string | undefined> {
  const hasFinalizer = FINALIZERS.some((name) => object.metadata.finalizers?.includes(name));
  const resource = hasFinalizer ? pinnedCluster(object, scope.cache) : undefined;
  const step = resource && deletionStep(object, resource);
  if (!resource || step?.action !== 'delete') return step?.why;
  const context = await objectContext(resource, (await readCluster(resource, scope, scope)).cluster, scope);
  await scope.handler.remove(object, context);
  await forgetOwnership(object, context);
  return undefined;
}

async function sync<T extends OpenSearchObject>(object: T, scope: Scope<T>): Promise<SyncResult> {
  const { kind, handler, cache, client } = scope;
  const declared: ReconcileContext<OpenSearchObject> = scope;
  const ref = clusterRefOf(object);
  const problem = ref.name ? handler.problemWith?.(object) : NO_CLUSTER;
  if (problem) return { state: 'ERROR', reason: problem, cause: 'InvalidSpec' };
  const resource = activeObject(CLUSTER_KINDS, ref, cache);
  const isPinned = resource ? isPinnedTo(object, resource, cache) : pinnedCluster(object, cache) === undefined;
  if (isPinned === false) {
    const reason = `spec.opensearchCluster: the cluster cannot be changed, and ${ref.name} is not the one that this was made in. Set it back, or delete this resource and make it again`;
    return { state: 'ERROR', reason, cause: 'OpensearchRefMismatch' };
  }
  if (!resource) return { state: 'PENDING', reason: `Waiting for cluster ${ref.name} to exist` };
  const waiting = { state: 'PENDING', reason: `Waiting for cluster ${ref.name} to be available` } as const;
  if (isPinned === undefined) return waiting;
  declared.status.set({ managedCluster: resource.metadata.uid });
  const { cluster } = await readCluster(resource, scope, scope);
  if (handler.needsSecurity && !tlsOf(cluster)?.http)
    return { state: 'ERROR', reason: `Cluster ${ref.name} has no security over TLS, which this kind needs` };
  if (!resource.status?.clusterUUID || !isUsable(resource)) return waiting;
  const context = await objectContext(resource, cluster, scope);
  // The finalizer comes before the first write, or a deletion in between would leave a user or a role behind.
  await addFinalizer({ client, kind, object }, FINALIZERS[0]);
  await releaseFinalizers(kind, object, context, FINALIZERS.slice(1));
  const state = await handler.sync(inheritOwnership(object, context), context);
  if (state === 'IGNORED') return { state, reason: 'It was in OpenSearch before, so it is never changed or deleted' };
  if (hasVolumes(cluster)) await recordOwnership(object, context);
  return { state };
}

function report(object: OpenSearchObject, result: SyncResult, context: ReconcileContext<OpenSearchObject>): void {
  const [{ state, reason, cause }, { status, event }] = [result, context];
  if (state === 'ERROR' && reason !== object.status?.reason) event('Warning', cause ?? 'OpensearchError', reason ?? '');
  status.set({ state, reason });
  const word = state.charAt(0) + state.slice(1).toLowerCase();
  status.condition({ type: 'Ready', status: state === 'CREATED', reason: cause ?? word, message: reason });
}

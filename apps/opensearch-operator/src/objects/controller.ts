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
import { eitherOf, GROUP } from '../api/groups.ts';
import type { Declared } from '../api/objects.ts';
import { SecretMetadata } from '../context/inputs.ts';
import { linkTo, readCluster, readingIn, type Shared } from '../context/load.ts';
import { migrationRight, releaseFinalizers, yieldsToTwin } from '../migration/old-group.ts';
import { type Blueprint, hasVolumes } from '../model/spec.ts';
import { tlsOf } from '../model/tls.ts';
import type { Description, Site } from './handler.ts';
import { forgetOwnership, inheritOwnership, recordOwnership } from './inventory.ts';
import { isPinnedTo, pinnedCluster } from './pinning.ts';
import type { Traffic } from './throttle.ts';

const FINALIZERS = ['opensearch.org/opensearch-data', 'opster.io/opensearch-data'] as const;
/** OpenSearch cannot be watched, so drift is looked for at this interval. */
const RECHECK_MS = 30_000;
const RETRY_MS = 5000;

type Common = Shared & { traffic: Traffic };
type Verdict = { state: 'PENDING' | 'ERROR' | 'CREATED' | 'IGNORED'; reason?: string; cause?: string };

/** The cache also holds objects that have no spec. */
const clusterRefOf = ({ metadata, spec }: Pick<Declared, 'metadata'> & Partial<Declared>): ObjectRef => ({
  namespace: metadata.namespace,
  name: spec?.opensearchCluster?.name ?? '',
});

export function controllersFor<T extends Declared>(description: Description<T>, common: Common): Controller[] {
  return description.kinds.map((kind) => {
    const [byCluster, bySecret] = [
      (object: T) => [keyOf(clusterRefOf(object))],
      (object: T) => [
        keyOf({ ...object.metadata, name: (Object.hasOwn(object, 'spec') && description.secretOf?.(object)) || '' }),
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
      when: needsPass,
      watches: [
        ...CLUSTER_KINDS.map((cluster) => watch(cluster, dependants(byCluster), { when: matters })),
        ...(description.secretOf ? [watch(SecretMetadata, dependants(bySecret))] : []),
        ...(kind.group === GROUP ? [] : [watch(description.kinds[0], ({ metadata }) => [metadata])]),
      ],
      rights: [migrationRight(kind)],
      async reconcile(object, context) {
        if (await yieldsToTwin(description.kinds, object, context, FINALIZERS)) return;
        const verdict = await settle(kind, object, { description, common }, context).catch(
          (error: unknown): Verdict => {
            if (isConflict(error) || context.signal.aborted) throw error;
            context.requeueAfter(object.status?.state === 'ERROR' ? RECHECK_MS : RETRY_MS);
            return { state: 'ERROR', reason: messageOf(error) };
          },
        );
        report(object, verdict, context);
        context.requeueAfter(RECHECK_MS);
      },
      async whileDeleting(object, context) {
        if (await yieldsToTwin(description.kinds, object, context, FINALIZERS)) return;
        const isHeld = FINALIZERS.some((name) => object.metadata.finalizers?.includes(name));
        const wait =
          isHeld &&
          (await remove(object, { description, common }, context).catch((error: unknown) => {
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

function needsPass({ metadata: old }: KubeObject, { metadata }: KubeObject): boolean {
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

async function siteOf<T extends Declared>(
  resource: OpenSearchCluster,
  cluster: Blueprint,
  common: Common,
  context: ReconcileContext<T>,
): Promise<Site<T>> {
  const link = await linkTo(cluster, 'security', common, context);
  return {
    link,
    context,
    ...readingIn(cluster.namespace, common, context),
    ...common.traffic.of(resource.metadata.uid, link),
  };
}

/** Takes the thing out of its cluster, unless that is gone or going. Returns what it waits for, if anything. */
async function remove<T extends Declared>(
  object: T,
  { description, common }: { description: Description<T>; common: Common },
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
  await description.remove(object, await siteOf(resource, cluster, common, context));
  await forgetOwnership(object, resource, context);
  return undefined;
}

async function settle<T extends Declared>(
  kind: Kind<T>,
  object: T,
  { description, common }: { description: Description<T>; common: Common },
  context: ReconcileContext<T>,
): Promise<Verdict> {
  const { cache, client } = context;
  const declared: ReconcileContext<Declared> = context;
  const ref = clusterRefOf(object);
  const problem = ref.name
    ? description.problemWith?.(object)
    : 'spec.opensearchCluster.name: name a cluster of this namespace';
  if (problem) return { state: 'ERROR', reason: problem, cause: 'InvalidSpec' };
  const resource = eitherOf(CLUSTER_KINDS, ref, cache);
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
  if (description.needsSecurity && !tlsOf(cluster)?.http)
    return { state: 'ERROR', reason: `Cluster ${ref.name} has no security over TLS, which this kind needs` };
  const uuid = resource.status?.clusterUUID;
  if (!uuid || !isUsable(resource)) return waiting;
  const site = await siteOf(resource, cluster, common, context);
  await addFinalizer({ client, kind, object }, FINALIZERS[0]);
  await releaseFinalizers(kind, object, context, FINALIZERS.slice(1));
  const state = await description.sync(inheritOwnership(object, resource, description, site), site);
  if (state === 'CREATED' && hasVolumes(cluster)) await recordOwnership(kind, object, resource, { description, site });
  return {
    state,
    reason: state === 'IGNORED' ? 'It was in OpenSearch before, so it is never changed or deleted' : undefined,
  };
}

function report(
  object: Declared,
  { state, reason, cause }: Verdict,
  { status, event }: ReconcileContext<Declared>,
): void {
  if (state === 'ERROR' && reason !== object.status?.reason) event('Warning', cause ?? 'OpensearchError', reason ?? '');
  status.set({ state, reason });
  const word = state.charAt(0) + state.slice(1).toLowerCase();
  status.condition({ type: 'Ready', status: state === 'CREATED', reason: cause ?? word, message: reason });
}

import {
  type CacheReader,
  type Controller,
  defineController,
  formatJson,
  generationChanged,
  isConditionTrue,
  isConflict,
  jsonEqual,
  keyOf,
  type Kind,
  type KubeObject,
  type ObjectRef,
  type Watch,
  watch,
} from '@ballast/framework';
import {
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  ServiceMonitor,
  StatefulSet,
} from '@ballast/framework/kinds';
import { CLUSTER_KINDS, OpenSearchCluster } from '../api/cluster.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { ConfigMapMetadata, SecretMetadata } from '../context/inputs.ts';
import type { Dependencies } from '../context/load.ts';
import { MACHINE_WATCHES } from '../context/machines.ts';
import { handleSuperseded, migrationRight, releaseFinalizers } from '../migration/old-group.ts';
import { clusterRefOf, isOurs, LABELLED } from '../model/live.ts';
import {
  adminPasswordName,
  authorityName,
  claimName,
  dashboardsPasswordName,
  identityName,
  setName,
} from '../model/names.ts';
import type { LastSnapshots } from '../snapshots/last-snapshots.ts';
import type { ClusterMetrics } from './monitoring/metrics.ts';
import { openContext } from './open-context.ts';
import { reconcileCluster } from './reconcile.ts';
import { report, reportFailure } from './status/report.ts';
import type { ReconcileListener, ReconcileResult } from './status/result.ts';
import { EDIT_HELD, heldEditOf } from './validation/unknown-fields.ts';

/** OpenSearch cannot be watched, so it is polled: often while something is under way, and seldom at rest. */
const POLL_MS = { busy: 500, waiting: 2000, resting: 15_000 };

const OWNED = [
  ConfigMap,
  Secret,
  Service,
  StatefulSet,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Deployment,
  ServiceMonitor,
];

/** Index keys: every name in a spec that could be a Secret or a ConfigMap. One too many only costs a reconcile. */
function inputKeysOf({ metadata: { namespace, name }, spec }: OpenSearchCluster): string[] {
  const named = formatJson(spec ?? {}).matchAll(/"(?:name|secretName|monitoringUserSecret)":"([^"]+)"/g);
  const own = [authorityName, adminPasswordName, dashboardsPasswordName, identityName].map((of) => of({ name }));
  return [...named.map(([, text = '']) => text), ...own].map((one) => keyOf({ namespace, name: one }));
}

function claimPrefixesOf({ metadata, spec }: OpenSearchCluster): string[] {
  return (spec?.nodePools ?? []).map((pool) =>
    keyOf({ namespace: metadata.namespace, name: claimName(setName(metadata, pool)) }),
  );
}

function userFieldsOf({ metadata }: KubeObject): unknown {
  return [metadata.generation, metadata.annotations, metadata.finalizers];
}

function watchesFor(kind: Kind<OpenSearchCluster>): Watch[] {
  const refs = (clusters: OpenSearchCluster[]): ObjectRef[] => clusters.map(({ metadata }) => metadata);
  const users = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] =>
    refs(cache.lookup(kind, inputKeysOf, keyOf(metadata)));
  return [
    ...LABELLED.flatMap((filter) => [
      watch(Pod, clusterRefOf, { filter }),
      watch(StatefulSet, clusterRefOf, { filter }),
    ]),
    watch(
      PodDisruptionBudget,
      (budget, cache) => (isOurs(budget) ? [] : refs(cache.list(kind, { namespace: budget.metadata.namespace }))),
      { when: generationChanged },
    ),
    ...MACHINE_WATCHES,
    watch(SecretMetadata, users),
    watch(ConfigMapMetadata, users),
    watch(PersistentVolumeClaim, clusterRefOf),
    watch(PersistentVolumeClaim, ({ metadata }, cache) =>
      refs(cache.lookup(kind, claimPrefixesOf, keyOf(metadata).replace(/-\d+$/, ''))),
    ),
    ...(kind === OpenSearchCluster ? [] : [watch(OpenSearchCluster, ({ metadata }) => [metadata])]),
  ];
}

/** Runs each OpenSearchCluster of one API group. */
export function clusterController(
  kind: Kind<OpenSearchCluster>,
  shared: Dependencies & { metrics: ClusterMetrics; lastSnapshots: LastSnapshots; onReconcile?: ReconcileListener },
): Controller {
  const known = new Set<string>();
  return defineController({
    for: kind,
    name: kind === OpenSearchCluster ? 'cluster' : 'old-group-cluster',
    // A cluster that moves to the current group brings its children along.
    appliesAs: 'cluster',
    // A reconcile mostly waits for OpenSearch. With few workers, unreachable clusters would hold up the healthy ones.
    workers: 256,
    owns: OWNED,
    watches: watchesFor(kind),
    when: (old, current) => !jsonEqual(userFieldsOf(old), userFieldsOf(current)),
    rights: [migrationRight(kind)],
    async reconcile(resource, base) {
      if (await handleSuperseded(CLUSTER_KINDS, resource, base)) return;
      await releaseFinalizers(kind, resource, base);
      base.status.flag(EDIT_HELD, heldEditOf(resource));
      known.add(keyOf(resource.metadata));
      const began = performance.now();
      const fail = (error: unknown): never => {
        if (!isConflict(error) && !base.signal.aborted) reportFailure(resource, error, base);
        base.requeueAfter(POLL_MS.resting);
        throw error;
      };
      const context = await openContext(kind, resource, shared, base).catch(fail);
      const result = await reconcileCluster(context).catch(fail);
      await report(context, result);
      await shared.lastSnapshots.report(context);
      shared.onReconcile?.(context, result);
      shared.metrics.record(context, result);
      for (const { step, message } of result.failures) context.log.warn({ step }, message);
      await context.status.save();
      // A slow reconcile lengthens the wait, so that polling does not overload a large cluster.
      context.requeueAfter(
        Math.max(pollMs(context, result), Math.min(POLL_MS.waiting, (performance.now() - began) * 2)),
      );
    },
    async whileDeleting(resource, context) {
      if (!(await handleSuperseded(CLUSTER_KINDS, resource, context))) await releaseFinalizers(kind, resource, context);
    },
    forget(ref) {
      // Both groups' controllers are woken for a name. The one that has no such object must not close the other's clients.
      if (!known.delete(keyOf(ref))) return;
      shared.clients.close(ref);
      shared.metrics.forget(ref);
      shared.lastSnapshots.forget(ref);
    },
  });
}

function pollMs(
  { kind, resource, observation, cache }: ClusterContext,
  { hold, refusal, failures, rollout }: ReconcileResult,
): number {
  const stored = cache.get(kind, resource.metadata);
  // The disruption budget follows health, which is about to change while shards recover.
  if (isConditionTrue(stored, 'Ready') || hold || (refusal && observation?.health === 'green'))
    return observation?.isBusy ? POLL_MS.waiting : POLL_MS.resting;
  const isMoving =
    isConditionTrue(stored, 'Progressing') || rollout?.facts.nodes.some(({ pod }) => pod?.isReady) === true;
  return isMoving && observation && !refusal && failures.length === 0 ? POLL_MS.busy : POLL_MS.waiting;
}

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
import { connectTo, type Dependencies } from '../context/load.ts';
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
import type { ClusterMetrics } from './monitoring/metrics.ts';
import { openContext } from './open-context.ts';
import { reconcileCluster } from './reconcile.ts';
import { report, reportFailure } from './status/report.ts';
import type { ReconcileListener, ReconcileResult } from './status/result.ts';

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

/** Every text of a spec that could name a Secret or a ConfigMap. */
function namesIn({ metadata: { namespace, name }, spec }: OpenSearchCluster): string[] {
  const named = formatJson(spec ?? {}).matchAll(/"(?:name|secretName|monitoringUserSecret)":"([^"]+)"/g);
  const own = [authorityName, adminPasswordName, dashboardsPasswordName, identityName].map((nameOf) =>
    nameOf({ name }),
  );
  return [...named.map(([, text = '']) => text), ...own].map((one) => keyOf({ namespace, name: one }));
}

function setsIn({ metadata, spec }: OpenSearchCluster): string[] {
  return (spec?.nodePools ?? []).map((pool) =>
    keyOf({ namespace: metadata.namespace, name: claimName(setName(metadata, pool)) }),
  );
}

function watchesFor(kind: Kind<OpenSearchCluster>): Watch[] {
  const refs = (clusters: OpenSearchCluster[]): ObjectRef[] => clusters.map(({ metadata }) => metadata);
  const users = ({ metadata }: KubeObject, cache: CacheReader): ObjectRef[] =>
    refs(cache.lookup(kind, namesIn, keyOf(metadata)));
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
    watch(SecretMetadata, users),
    watch(ConfigMapMetadata, users),
    watch(PersistentVolumeClaim, clusterRefOf),
    watch(PersistentVolumeClaim, ({ metadata }, cache) =>
      refs(cache.lookup(kind, setsIn, keyOf(metadata).replace(/-\d+$/, ''))),
    ),
    ...(kind === OpenSearchCluster ? [] : [watch(OpenSearchCluster, ({ metadata }) => [metadata])]),
  ];
}

/** Runs each OpenSearchCluster of one API group. */
export function clusterController(
  kind: Kind<OpenSearchCluster>,
  shared: Dependencies & { metrics: ClusterMetrics; onReconcile?: ReconcileListener },
): Controller {
  const known = new Set<string>();
  return defineController({
    for: kind,
    name: kind === OpenSearchCluster ? 'cluster' : 'old-group-cluster',
    // A cluster that moves to the current group brings its children along.
    appliesAs: 'cluster',
    // Most of a pass is waiting, so clusters that do not answer cannot take them all.
    workers: 256,
    owns: OWNED,
    watches: watchesFor(kind),
    when: ({ metadata: old }, { metadata }) =>
      !jsonEqual(
        [old.generation, old.annotations, old.finalizers],
        [metadata.generation, metadata.annotations, metadata.finalizers],
      ),
    rights: [migrationRight(kind)],
    async reconcile(resource, base) {
      if (await handleSuperseded(CLUSTER_KINDS, resource, base)) return;
      await releaseFinalizers(kind, resource, base);
      known.add(keyOf(resource.metadata));
      const began = performance.now();
      const fail = (error: unknown): never => {
        if (!isConflict(error) && !base.signal.aborted) reportFailure(resource, error, base);
        base.requeueAfter(POLL_MS.resting);
        throw error;
      };
      const context = await openContext(kind, resource, shared, base).catch(fail);
      const { cluster } = context;
      const result = await reconcileCluster(context, () => connectTo(cluster, 'security', shared, context)).catch(fail);
      await report(context, result);
      shared.onReconcile?.(context, result);
      const failedSteps = result.failures.map(({ step }) => step);
      shared.metrics.record(cluster, {
        observation: context.observation,
        expiries: result.certificates?.expiries ?? [],
        failedSteps,
      });
      for (const { step, message } of result.failures) context.log.warn({ step }, message);
      await context.status.save();
      // A large cluster's routing table is not asked for more often than it can be sent.
      context.requeueAfter(
        Math.max(pollMs(context, result), Math.min(POLL_MS.waiting, (performance.now() - began) * 2)),
      );
    },
    async whileDeleting(resource, context) {
      if (!(await handleSuperseded(CLUSTER_KINDS, resource, context))) await releaseFinalizers(kind, resource, context);
    },
    forget(ref) {
      // A change to a pod or a set wakes the controllers of both groups.
      if (!known.delete(keyOf(ref))) return;
      shared.clients.close(ref);
      shared.metrics.record(ref, undefined);
    },
  });
}

function pollMs(
  { kind, resource, observation, cache }: ClusterContext,
  { hold, refusal, failures, progress }: ReconcileResult,
): number {
  const stored = cache.get(kind, resource.metadata);
  // The disruption budget follows health, which is about to change while shards recover.
  if (isConditionTrue(stored, 'Ready') || hold || (refusal && observation?.health === 'green'))
    return observation?.isBusy ? POLL_MS.waiting : POLL_MS.resting;
  const isMoving =
    isConditionTrue(stored, 'Progressing') || progress?.facts.nodes.some(({ pod }) => pod?.isReady) === true;
  return isMoving && observation && !refusal && failures.length === 0 ? POLL_MS.busy : POLL_MS.waiting;
}

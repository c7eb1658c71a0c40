export { Command, InvalidArgumentError, Option } from 'commander';
export type { Logger } from 'pino';
export * as z from 'zod';

export { type Editable, editable, freeze, type Frozen, type FrozenList } from './api/frozen.ts';
export {
  type AnyKind,
  defineKind,
  type DraftOf,
  isOfKind,
  type Kind,
  type KindNames,
  manifestOf,
  metadataOnly,
  type ObjectOf,
  optional,
} from './api/kind.ts';
export * from './api/labels.ts';
export * from './api/object.ts';
export * from './api/quantity.ts';
export { diagnoseRollout, type Rollout, type RolloutEvidence, rolloutOf } from './api/rollout.ts';
export * from './api/secret-data.ts';
export * from './api/selector.ts';
export { isTroubleCause, type Trouble, type TroubleCause, troubleOf, troubleWith } from './api/trouble.ts';
export * from './api/workloads.ts';
export { readRollout } from './client/read-rollout.ts';
export { type Applier, applyObject } from './apply/apply.ts';
export { APPLIED_HASH, OwnershipError } from './apply/claim.ts';
export type { FieldPath } from './apply/field-paths.ts';
export type { ApplyOptions } from './apply/goal.ts';
export type { Applied } from './apply/write.ts';
export * from './apply/assets.ts';
export * from './apply/generations.ts';
export * from './cache/cache.ts';
export type { Index } from './cache/indexed-map.ts';
export type { Change } from './cache/store.ts';
export * from './client/api-error.ts';
export * from './client/client.ts';
export * from './client/connection.ts';
export * from './client/discovery.ts';
export { formatKubeconfig, type KubeContext } from './client/kubeconfig.ts';
export { getManaged, type ManagedObject } from './client/managed-object.ts';
export * from './client/port-forward.ts';
export {
  type AccessRequest,
  bearerTokenOf,
  REVIEW_RULES,
  reviewAccess,
  reviewToken,
  type UserInfo,
} from './client/reviews.ts';
export * from './client/transport.ts';
export { managedBy, ownersOf } from './controller/children.ts';
export { APPLIED_TO, isSavedCopy } from './controller/claimant.ts';
export * from './controller/controller.ts';
export type { Contents, CopyOptions } from './controller/copy.ts';
export { type Cached, generationChanged, type Watch, watch, type WatchOptions } from './controller/watch.ts';
export { dryRun, type DryRunOptions, type DryRunResult } from './dry-run/dry-run.ts';
export { type RecordedChange, WriteRecorder } from './dry-run/write-recorder.ts';
export * from './errors.ts';
export { isList, isRecord, jsonEqual, jsonHash, mergePatch, withMergePatch } from './json.ts';
export * from './json-text.ts';
export * from './listen.ts';
export type { ServingTls } from './manager/endpoints.ts';
export * from './manager/leader-election.ts';
export * from './manager/logger.ts';
export * from './manager/manager.ts';
export type { Metrics, Sample } from './manager/metrics.ts';
export * from './operator/definition.ts';
export * from './operator/arguments.ts';
export * from './operator/flags.ts';
export { type MetricsScraper, metricsScraperOf, metricsServiceOf } from './operator/metrics-scraper.ts';
export * from './operator/node-flags.ts';
export * from './operator/operator.ts';
export * from './operator/program.ts';
export * from './operator/rbac.ts';
export * from './operator/rights.ts';
export * from './operator/shutdown.ts';
export * from './operator/webhooks.ts';
export * from './queue/rate-limiter.ts';
export * from './queue/work-queue.ts';
export * from './schema/fields.ts';
export * from './schema/parse.ts';
export * from './schema/resource.ts';
export { type CelRule, immutable, withRules } from './schema/rules.ts';
export {
  type Condition,
  conditionsSchema,
  type ConditionUpdate,
  findCondition,
  isConditionTrue,
  withCondition,
} from './status/conditions.ts';
export * from './status/finalizers.ts';
export * from './status/status-writer.ts';
export * from './status/union.ts';
export * from './time.ts';
export { describeField, type FieldDescriptor } from './operator/descriptors.ts';
export * from './worker-entry.ts';

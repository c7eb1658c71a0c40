// The public API. `api-report.txt` has its signatures, and `npm run check` fails when they change.

// The libraries that an operator shares with the framework.
export { Command, Option } from 'commander';
export type { Logger } from 'pino';
export * as z from 'zod';

// Defining a resource.
export { crdNameOf, crdOf, defineResource } from './core/schema/resource.ts';
export type { PrinterColumn, Resource, ResourceOptions } from './core/schema/resource.ts';
export { int64, intOrString, opaque, stringMap } from './core/schema/fields.ts';
export { type CelRule, immutable, withRules } from './core/schema/rules.ts';
export { describeIssues, parseWith } from './core/schema/parse.ts';

// Kinds and objects.
export { defineKind, ifAllowed, isOfKind, manifestOf, metadataOnly, optional } from './core/api/kind.ts';
export type { AnyKind, DraftOf, Kind, ObjectOf } from './core/api/kind.ts';
export { groupOf, isManifest, keyOf, ownerReference, refOf } from './core/api/object.ts';
export type {
  Draft,
  DraftMeta,
  KubeObject,
  Manifest,
  NamespacedObject,
  ObjectRef,
  OwnerReference,
} from './core/api/object.ts';
export { editable, freeze, type Frozen, type FrozenList } from './core/api/frozen.ts';
export { type Filter, MANAGED_BY, managedBy } from './core/api/filter.ts';
export { formatSelector, matchesSelector } from './core/api/selector.ts';
export { parseQuantity } from './core/api/quantity.ts';
export { secretData, secretText } from './core/api/secret-data.ts';

// Writing a controller.
export { defineController } from './controller/controller.ts';
export type {
  ChildOptions,
  Controller,
  ControllerOptions,
  DryRunContext,
  ReconcileContext,
  Right,
} from './controller/controller.ts';
export type { OperatorContext } from './controller/operator-context.ts';
export type { Source, SourceContext } from './controller/sources.ts';
export { type Cached, generationChanged, type Watch, watch, type WatchOptions } from './controller/watch.ts';
export { allow } from './operator/rights.ts';
export { Cache, type CacheReader } from './cache/cache.ts';
export type { Index } from './cache/indexed-map.ts';
export type { Change } from './cache/store.ts';
export { trim, type Trim } from './cache/trim.ts';
export { exponentialBackoff } from './queue/rate-limiter.ts';

// Children.
export { applyObject } from './apply/apply.ts';
export { APPLIED_HASH, OwnershipError } from './apply/ownership.ts';
export { ownersOf } from './controller/children/owner-links.ts';
export { APPLIED_TO, isSavedCopy } from './controller/children/ownership.ts';
export { type Asset, defineAsset } from './core/schema/assets.ts';

// Status.
export { conditionsSchema, findCondition, isConditionTrue } from './core/api/conditions.ts';
export type { Condition, ConditionUpdate } from './core/api/conditions.ts';
export type { StatusOf, StatusWriter } from './status/status-writer.ts';
export { generationsSchema, lastGenerationOf, withGeneration } from './core/api/generations.ts';
export { addFinalizer, removeFinalizer } from './status/finalizers.ts';

// Workloads.
export { diagnoseRollout, type Rollout, rolloutOf } from './core/api/rollout.ts';
export { readRollout } from './client/read-rollout.ts';
export {
  isPodProblemCause,
  type PodProblem,
  type PodProblemCause,
  describePodProblem,
} from './core/api/pod-problem.ts';
export { type PodInput, requiredInputsOf } from './core/api/pod-inputs.ts';
export { isPodReady, RESTRICTED_CONTAINER, RESTRICTED_POD } from './core/api/workloads.ts';

// Running an operator.
export { defineOperator, type Operator, type Task, type TaskContext } from './operator/operator.ts';
export { defineSettings } from './cli/settings.ts';
export type { Settings, SettingSpec } from './process/settings.ts';
export { defineCounter, defineGauge, defineHistogram, type Metric } from './observability/own-metrics.ts';
export { operatorProgram, runOperator, runProgram } from './cli/program.ts';
export { addManagerFlags, type ManagerFlags, runManager } from './cli/flags.ts';
export { addKubeconfigFlags, parsePort, parseTimeout } from './cli/arguments.ts';
export { Manager, type ManagerOptions } from './manager/manager.ts';
export { LeaderElector, LeaseLostError } from './manager/leader-election/leader-election.ts';
export { type SelfMadeOptions, type Webhooks, withWebhookServer } from './operator/webhooks.ts';
export { createLogger, type LogLevel } from './observability/logger.ts';
export type { Metrics, Sample } from './observability/metrics.ts';

// Dry runs.
export { dryRun, type DryRunResult } from './dry-run/dry-run.ts';
export { type RecordedChange, WriteRecorder } from './dry-run/write-recorder.ts';

// Packaging an operator.
export { definitionOf, definitionSchema, describeField, IMAGE_NODE_FLAGS } from './operator/definition.ts';
export type { OperatorDefinition } from './operator/definition.ts';
export { metricsScraperOf, metricsServiceOf } from './operator/metrics-scraper.ts';
export { grantManifests, rbacManifests } from './operator/rbac.ts';
export { type Rules, rulesOf } from './operator/rights.ts';
export { WEBHOOK_CERT_FOLDER, WEBHOOK_PORT } from './operator/webhooks.ts';

// Calling the API server.
export { Client, createClient } from './client/client.ts';
export { type Connection, connectionTo, loadConnection } from './client/connection.ts';
export { Transport } from './client/transport.ts';
export { formatKubeconfig, type KubeContext } from './client/kubeconfig.ts';
export { Discovery, type ServedKind } from './client/discovery.ts';
export { execInPod, type ExecOptions } from './client/exec.ts';
export type { ExecResult } from './client/exec-session.ts';
export { getManaged } from './client/managed-object.ts';
export { objectPath } from './client/paths.ts';
export { forwardService, reachPod, reachService } from './client/port-forward.ts';
export type { ServiceAddress, ServicePort } from './client/port-forward.ts';
export { bearerTokenOf, REVIEW_RULES, reviewAccess, reviewToken, type UserInfo } from './client/reviews.ts';

// Errors.
export { ApiError, causesOf, ConnectionError, hasStatus, isConflict, isNotFound } from './client/api-error.ts';
export { abridge } from './core/values/abridge.ts';
export { codeOf, messageOf, TerminalError } from './core/values/errors.ts';

// JSON, text and time.
export {
  fieldsOf,
  isList,
  isRecord,
  itemsOf,
  jsonEqual,
  memberOf,
  mergePatch,
  withMergePatch,
} from './core/values/json.ts';
export { jsonHash } from './core/values/json-hash.ts';
export { formatJson, parseJson } from './core/values/json-text.ts';
export { shellWord } from './core/values/shell.ts';
export { DAY_MS, parseDuration, timestamp } from './core/values/time.ts';

// The process: waiting, listening, threads and shutdown.
export { abortable, pause, untilAborted, waitFor } from './process/wait.ts';
export { type BindAddress, listen, parseBindAddress } from './http/listen.ts';
export { KeyedLimiter } from './process/keyed-limiter.ts';
export { workerEntry } from './process/worker-entry.ts';
export { shutdownSignal } from './process/shutdown.ts';

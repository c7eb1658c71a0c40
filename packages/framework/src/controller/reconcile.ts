import { passes } from '../api/filter.ts';
import { freeze } from '../api/frozen.ts';
import type { Kind } from '../api/kind.ts';
import { type KubeObject, refOf } from '../api/object.ts';
import type { Client } from '../client/client.ts';
import { TerminalError } from '../errors.ts';
import { describeIssues } from '../schema/parse.ts';
import { isResource } from '../schema/resource.ts';
import { addFinalizer, removeFinalizer } from '../status/finalizers.ts';
import type { Target } from '../status/patch-latest.ts';
import { StatusWriter } from '../status/status-writer.ts';
import { createContext } from './context.ts';
import type { ControllerOptions } from './controller.ts';
import { hasTimedOut, reportOutcome } from './outcome.ts';
import { collectOrphans } from './prune.ts';
import type { Runtime } from './runner.ts';

/** One run for one key. */
export interface Job {
  key: string;
  /** For this run's `apply` and status writes, which do not wake its key. */
  ownClient: Client;
  signal: AbortSignal;
  requeueAfter: (ms: number) => void;
}

/** The condition on an object whose spec fails its resource's schema. */
export const INVALID_SPEC = 'InvalidSpec';

const LATE_WRITE_MS = 5000;

/** The steps around a reconciler: finalizer, validation, the reconciler itself, and the status write. */
export async function reconcileKey<T extends KubeObject>(
  options: ControllerOptions<T>,
  runtime: Runtime,
  job: Job,
): Promise<void> {
  const { for: kind, finalizer, filter } = options;
  const cached = runtime.cache.peek(kind, refOf(job.key));
  if (!cached || (filter && !passes(filter, cached))) return forgetKey(options, runtime, job);

  const client = job.ownClient;
  const object = finalizer ? await addFinalizer({ client, kind, object: cached }, finalizer.name) : cached;
  if (!object) return;
  const deleting = object.metadata.deletionTimestamp !== undefined;
  const holding = deleting && finalizer && isHeldBy(object, finalizer.name) ? finalizer : undefined;

  const status = new StatusWriter({ client, kind, object }, runtime.isLeader);
  const progress = { waiting: false };
  const requeueAfter = (ms: number): void => {
    progress.waiting = true;
    job.requeueAfter(ms);
  };
  const context = createContext(options, { object, status }, runtime, { ...job, requeueAfter });
  try {
    if (holding) await holding.cleanUp(freeze(object), context);
    else if (deleting) await options.whileDeleting?.(freeze(object), context);
    else await options.reconcile(freeze(validated(kind, object, status)), context);
    if (!deleting && observesGeneration(options)) status.observeGeneration();
  } catch (error) {
    if (error instanceof TerminalError) context.event('Warning', error.reason, error.message);
    const writer = hasTimedOut(job.signal) ? lateWriter({ client, kind, object }, runtime) : status;
    await saveFailure(options, writer, job, error);
    throw error;
  }
  if (!deleting) reportOutcome(options, status);
  await saveStatus(status, job);
  if (holding && !progress.waiting) await removeFinalizer({ client: context.client, kind, object }, holding.name);
}

/** The run's own client has been aborted with it. */
function lateWriter<T extends KubeObject>(target: Target<T>, { isLeader }: Runtime): StatusWriter<T> {
  const client = target.client.scoped({ signal: AbortSignal.timeout(LATE_WRITE_MS) });
  return new StatusWriter({ ...target, client }, isLeader);
}

async function saveFailure<T extends KubeObject>(
  options: ControllerOptions<T>,
  status: StatusWriter<T>,
  job: Job,
  error: unknown,
): Promise<void> {
  reportOutcome(options, status, { error: hasTimedOut(job.signal) ? job.signal.reason : error });
  // A terminal error is not retried, so failing to store its status must be.
  await saveStatus(status, job).catch((failure: unknown) => {
    if (error instanceof TerminalError) throw failure;
  });
}

async function saveStatus<T extends KubeObject>(status: StatusWriter<T>, job: Job): Promise<void> {
  await status.save();
  if (status.staleInMs !== undefined) job.requeueAfter(status.staleInMs);
}

async function forgetKey<T extends KubeObject>(
  options: ControllerOptions<T>,
  { operator, cache, isLeader }: Runtime,
  job: Job,
): Promise<void> {
  const owner = { kind: options.for, ref: refOf(job.key) };
  const pruner = { client: job.ownClient, cache, fieldManager: operator };
  await options.forget?.(owner.ref);
  if (isLeader()) await collectOrphans(pruner, owner, options.owns);
}

function observesGeneration<T extends KubeObject>({
  for: kind,
  observeGeneration = true,
}: ControllerOptions<T>): boolean {
  return observeGeneration && hasStatusField(kind, 'observedGeneration');
}

function isHeldBy({ metadata }: KubeObject, finalizer: string): boolean {
  return metadata.finalizers?.includes(finalizer) ?? false;
}

function hasStatusField(kind: Kind, field: string): boolean {
  return isResource(kind) && field in (kind.definition.status?.shape ?? {});
}

/** The installed CRD may be older or looser than ours, so the spec is checked again, and given its defaults. */
function validated<T extends KubeObject>(kind: Kind<T>, object: T, status: StatusWriter<T>): T {
  if (!isResource(kind)) return object;
  const parsed = kind.definition.spec.safeParse('spec' in object ? object.spec : undefined);
  const hasConditions = hasStatusField(kind, 'conditions');
  if (parsed.success) {
    if (hasConditions) status.removeCondition(INVALID_SPEC);
    return { ...object, spec: parsed.data };
  }
  const problems = describeIssues(parsed.error, ['spec']);
  const message = `${kind.kind} ${object.metadata.name} is not acted on until this is corrected: ${problems}`;
  if (hasConditions) status.condition({ type: INVALID_SPEC, status: true, reason: INVALID_SPEC, message });
  throw new TerminalError(INVALID_SPEC, message);
}

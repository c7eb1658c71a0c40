// The conditions that follow from how a reconcile ended.
import { OwnershipError } from '../apply/ownership.ts';
import type { KubeObject } from '../core/api/object.ts';
import { hasConditions } from '../core/schema/resource.ts';
import { fullMessageOf, TerminalError } from '../core/values/errors.ts';
import type { EventInfo } from '../status/event-recorder.ts';
import type { StatusWriter } from '../status/status-writer.ts';
import type { ControllerOptions } from './controller.ts';
import { INVALID_SPEC } from './validation.ts';

const RECONCILE_ERROR = 'ReconcileError';
export const READY = 'Ready';

/** Which of an object's conditions one controller may write, when several reconcile it. */
export interface ConditionScope {
  name: string;
  /** Whether it is the first that the operator lists for this object. */
  isFirst: boolean;
  /** Whether `Ready` is this controller's to set to false after a failure. */
  ownsReady: boolean;
  /** Whether a failure that the object shows may be its own, and not another operator's. */
  mayClear: () => boolean;
}

/** What users read of a failure, in its Event and its condition. */
type Failure = Pick<EventInfo, 'reason' | 'message'>;

export function describeFailure(error: unknown): Failure {
  if (error instanceof TerminalError || error instanceof OwnershipError)
    return { reason: error.reason, message: error.message };
  const message = fullMessageOf(error);
  // V8 says only that some object is frozen.
  const isFrozen = error instanceof TypeError && /not extensible|read only property|Cannot delete/.test(message);
  const remedy = isFrozen ? '. Objects from the cache are read-only: change a copy, made with editable().' : '';
  return { reason: RECONCILE_ERROR, message: message + remedy };
}

/** Sets or clears the conditions that show a failure, and then the unions, which may cover them. */
export function reportOutcome<T extends KubeObject>(
  { for: kind, degradedOnError: type, unions }: ControllerOptions<T>,
  status: StatusWriter<T>,
  scope: ConditionScope,
  error?: Failure,
): void {
  const report = (): void => {
    if (hasConditions(kind)) reportError(status, scope, error, type !== undefined);
    if (type && error) {
      const reason = error.reason === RECONCILE_ERROR ? 'SyncError' : error.reason;
      status.condition({ type, status: true, reason, message: error.message });
    } else if (type && !status.mentions(type)) status.condition({ type, status: false, reason: 'AsExpected' });
  };
  // Otherwise each retry of a refused status would clear the failure, and then show it again.
  if (error) report();
  else status.unlessRefused(report);
  for (const union of unions ?? []) status.union(typeof union === 'string' ? { type: union } : union);
}

function reportError<T extends KubeObject>(
  status: StatusWriter<T>,
  { name, isFirst, ownsReady, mayClear }: ConditionScope,
  error: Failure | undefined,
  isShownElsewhere: boolean,
): void {
  // Each controller of one object has its own condition type, or one's success would hide another's failure.
  const type = isFirst ? RECONCILE_ERROR : pascalCase(name) + RECONCILE_ERROR;
  const ready = status.conditionOf(READY);
  const isUnready = ready?.status === 'False' && ready.reason === type;
  // Only the reconciler can say that a newer generation is ready.
  const kept = { type: READY, observedGeneration: ready?.observedGeneration };
  if (error) {
    if (ownsReady && (isUnready || ready?.status === 'True'))
      status.condition({ ...kept, status: false, reason: type, message: error.message });
    if (error.reason === INVALID_SPEC) status.removeCondition(type);
    else if (!isShownElsewhere) status.condition({ type, status: true, ...error });
  } else if ((isUnready || status.conditionOf(type)) && mayClear()) {
    if (isUnready) status.condition({ ...kept, status: true, reason: 'Reconciled' });
    if (!status.mentions(type)) status.removeCondition(type);
  }
}

function pascalCase(name: string): string {
  return name.replace(/(?:^|[^a-z\d]+)([a-z\d]?)/gi, (_, letter: string) => letter.toUpperCase());
}

import type { Kind } from '../core/api/kind.ts';
import { fieldsOf, isList, isRecord, itemsOf } from '../core/values/json.ts';

/** Before it says what is wrong with a patch, the server quotes the whole patched object. */
const QUOTED_OBJECT = /^[^"]*"" is invalid: patch: Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": /;

/** A refusal by the API server, thrown once the client's retries are used up. Branch on `status` or `reason`. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The HTTP status. */
  readonly status: number;
  /** Kubernetes' word for the failure, such as `NotFound`, `Conflict`, `AlreadyExists` or `Invalid`. */
  readonly reason: string;
  /** The `details` of the server's Status object. */
  readonly details: Record<string, unknown>;
  /** How long the server asked us to wait. */
  readonly retryAfterMs: number | undefined;

  /** `body` is a Status object, or any text from a proxy in between. */
  constructor(status: number, body: unknown, retryAfterMs?: number) {
    const fields = isRecord(body) ? body : { message: `HTTP ${status}: ${String(body).slice(0, 500)}` };
    super(
      typeof fields.message === 'string'
        ? fields.message.replace(QUOTED_OBJECT, 'The patch is invalid: ')
        : `HTTP ${status}`,
    );
    this.status = status;
    this.reason = typeof fields.reason === 'string' ? fields.reason : 'Unknown';
    this.details = fieldsOf(fields.details);
    this.retryAfterMs = retryAfterMs;
    if (isList(this.details.causes) && status === 422) this.#sortCauses(this.details.causes.filter(isRecord));
  }

  /**
   * The server lists a custom resource's invalid fields in random order. The message ends up in a condition, which
   * would then be written again, with a new Event, at every retry.
   */
  #sortCauses(causes: Record<string, unknown>[]): void {
    const textOf = ({ field, message }: Record<string, unknown>): string => `${String(field)}: ${String(message)}`;
    const listOf = (): string => `[${[...new Set(causes.map(textOf))].join(', ')}]`;
    const asSent = listOf();
    this.details.causes = causes.sort((a, b) => (textOf(a) < textOf(b) ? -1 : 1));
    this.message = this.message.replace(asSent, listOf);
  }
}

/** The API server could not be reached, or its reply was lost. A write may or may not have happened. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
}

/** Whether an error is an {@link ApiError} with one of these HTTP statuses. */
export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Whether a write lost a race with another writer, or a create found its name taken. `reason` tells which. */
export function isConflict(error: unknown): error is ApiError {
  return hasStatus(error, 409);
}

/** Whether the object, or its kind, does not exist. */
export function isNotFound(error: unknown): error is ApiError {
  return hasStatus(error, 404);
}

/** For `catch`: turns an {@link ApiError} with one of these statuses into `undefined`, and throws any other error. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

/** For `catch`: adds to a refusal by RBAC the declaration that grants the call. */
export function namingRight(declaration: string): (error: unknown) => never {
  return (error) => {
    // Admission also refuses with 403, and no right would help there.
    if (hasStatus(error, 403) && / cannot \w+ resource /.test(error.message))
      error.message += `. Add ${declaration} to the controller's rights.`;
    throw error;
  };
}

/** The error for a kind that is described wrongly. It is not a 404, which callers take for an object that has gone. */
export function wrongKind({ kind, apiVersion, plural }: Kind, remedy: string): ApiError {
  const message = `The cluster serves ${kind}, but not as it is described (${plural} in ${apiVersion}). Give its kind ${remedy}.`;
  return new ApiError(400, { reason: 'WrongKind', message });
}

export function isWrongKind(error: unknown): error is ApiError {
  return hasStatus(error, 400) && error.reason === 'WrongKind';
}

/** Whether a delete found another object under the name. Only the server's text tells this from a version conflict. */
export const isUidMismatch = (error: unknown): boolean => isConflict(error) && error.message.includes('UID');

/** Why a disruption budget refused an eviction. Any other 429 means that the server is busy. */
export function budgetRefusalOf(error: unknown): string | undefined {
  const causes = itemsOf(hasStatus(error, 429) ? error.details.causes : undefined).filter(isRecord);
  const cause = causes.find(({ reason }) => reason === 'DisruptionBudget');
  return cause && String(cause.message);
}

/** Whether a watch asked for a resource version that the server has not reached, as after an etcd restore. */
export const isVersionTooLarge = (error: unknown): boolean => hasStatus(error, 504) && /too large/i.test(error.message);

/** What the server found wrong with each field of an invalid object. It is empty for any error but a 422. */
export function causesOf(error: unknown): { field: string; message: string }[] {
  const causes = hasStatus(error, 422) ? error.details.causes : undefined;
  return itemsOf(causes)
    .filter(isRecord)
    .map(({ field, message }) => ({ field: String(field), message: String(message) }));
}

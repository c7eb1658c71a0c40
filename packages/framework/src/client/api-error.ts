import { isList, isRecord } from '../core/values/json.ts';

/** A refusal by the API server. */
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
    super(typeof fields.message === 'string' ? fields.message : `HTTP ${status}`);
    this.status = status;
    this.reason = typeof fields.reason === 'string' ? fields.reason : 'Unknown';
    this.details = isRecord(fields.details) ? fields.details : {};
    this.retryAfterMs = retryAfterMs;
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

/** Whether a write lost a race with another writer. */
export function isConflict(error: unknown): error is ApiError {
  return hasStatus(error, 409);
}

/** Whether the object, or its kind, does not exist. */
export function isNotFound(error: unknown): error is ApiError {
  return hasStatus(error, 404);
}

/** What the server found wrong with each field of an invalid object. */
export function causesOf(error: unknown): { field: string; message: string }[] {
  const causes = hasStatus(error, 422) ? error.details.causes : undefined;
  return (isList(causes) ? causes : [])
    .filter(isRecord)
    .map(({ field, message }) => ({ field: String(field), message: String(message) }));
}

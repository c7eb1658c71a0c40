/** A registry's error reply, with its HTTP status. */
export class RegistryError extends Error {
  override readonly name: string = 'RegistryError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A registry has asked for a pause. Until `retryAt`, the same request fails with this error, and nothing is sent. */
export class RateLimitError extends RegistryError {
  override readonly name = 'RateLimitError';
  /** As `Date.now()` counts. */
  readonly retryAt: number;

  constructor(status: number, message: string, retryAt: number) {
    super(status, message);
    this.retryAt = retryAt;
  }
}

/** Whether a pull failed because the registry, or one of its mirrors, asked for a pause. */
export function isRateLimited(error: unknown): boolean {
  return error instanceof AggregateError ? error.errors.some(isRateLimited) : error instanceof RateLimitError;
}

/** An image that is malformed or past a limit. Downloading the same digest again would give the same error. */
export class UnreadableImageError extends Error {
  override readonly name = 'UnreadableImageError';
}

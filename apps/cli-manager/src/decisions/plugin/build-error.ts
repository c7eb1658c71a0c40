import { RegistryError, UnreadableImageError } from '@ballast/oci';

/** The Go operator's reasons, which users alert on, each with the longest wait before a retry. */
export const MAX_RETRY_MS = {
  // These fail before a layer is read. A Secret in another namespace is not watched, so only a retry sees it change.
  InvalidField: 60_000,
  InvalidSecretType: 60_000,
  ImagePullError: 60_000,
  // These retries may download the whole image again.
  ExtractFromImageError: 15 * 60_000,
  BinaryNotFound: 15 * 60_000,
  Sha256ChecksumError: 15 * 60_000,
};
export type Reason = keyof typeof MAX_RETRY_MS;

/** Why a Plugin could not be built. */
export class BuildError extends Error {
  override readonly name = 'BuildError';
  readonly reason: Reason;

  constructor(reason: Reason, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

/** Whether extracting from the same digest would fail in the same way. */
export function isFaultOfImage(error: unknown): error is BuildError {
  return (
    error instanceof BuildError && (error.reason === 'BinaryNotFound' || error.cause instanceof UnreadableImageError)
  );
}

/**
 * Whether what was published can never be built again, as when the registry has garbage-collected its image. Its tag is
 * then resolved again, which may change the bytes of a released version. So an outage or a refused login never counts.
 */
export function isUnreproducible(error: unknown): boolean {
  const isGone = (cause: unknown): boolean =>
    cause instanceof AggregateError
      ? cause.errors.length > 0 && cause.errors.every(isGone)
      : cause instanceof RegistryError && cause.status === 404;
  return error instanceof BuildError && (error.reason === 'Sha256ChecksumError' || isGone(error.cause));
}

import { ApiError, causesOf, hasStatus } from './api-error.ts';

const SECRETS = /^\/api\/v1\/namespaces\/[^/]+\/secrets(\/|$)/;
/** The server's checks of these fields quote no value from `data`. */
const SAFE_FIELD = /^(metadata|data|type|immutable)\b/;
const FROM_ADMISSION = /^(admission webhook|Internal error occurred: failed calling webhook)/;

/**
 * A refusal, without any text that may quote a Secret. For a patch that it cannot read, the server quotes the whole
 * object, and errors end up in logs, Events and conditions.
 */
export function withoutSecretValues(path: string, error: unknown): unknown {
  if (!SECRETS.test(path) || !hasStatus(error, 400, 422, 500) || FROM_ADMISSION.test(error.message)) return error;
  const causes = causesOf(error);
  if (causes.length > 0 && causes.every(({ field }) => SAFE_FIELD.test(field))) return error;
  const message =
    `A write to ${path} was refused with HTTP ${error.status}, in words that may quote the Secret. ` +
    'Each value in data must be base64 text, each label and annotation text, and each field a known one.';
  return new ApiError(error.status, { reason: error.reason, message });
}

import { type DestinationStream, type Logger, pino } from 'pino';
import { errorFields } from '../core/values/errors.ts';

/** The levels that `--log-level` takes. */
export const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug', 'trace'] as const;

/** A level that `--log-level` takes. The default is `info`. */
export type LogLevel = (typeof LOG_LEVELS)[number];

const SECRET_FIELDS = ['data', 'stringData', 'password', 'token', 'authorization'];

const safely = (value: unknown): unknown => (value instanceof Error ? errorFields(value) : value);

/** JSON lines, on standard output by default. Fields that usually hold secrets are blanked, two levels deep. */
export function createLogger(level: LogLevel = 'info', destination?: DestinationStream): Logger {
  const options = {
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    // pino's own copies every property of an error, a request's headers among them.
    serializers: { err: safely, error: safely },
    redact: SECRET_FIELDS.flatMap((field) => [field, `*.${field}`]),
  };
  return pino(options, destination ?? process.stdout);
}

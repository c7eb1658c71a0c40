/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return error.errors.map(messageOf).join('; ');
  const hasMessage = typeof error === 'object' && error !== null && 'message' in error;
  return String(hasMessage ? error.message : error);
}

const MAX_CAUSES = 5;

function causesOf(error: unknown): unknown[] {
  const causes: unknown[] = [];
  for (let link = error; link instanceof Error && link.cause !== undefined && causes.length < MAX_CAUSES;)
    causes.push((link = link.cause));
  return causes;
}

/** An error's message, and then those of its causes that say more, as in `fetch failed: connect ECONNREFUSED`. */
export function fullMessageOf(error: unknown): string {
  const texts = causesOf(error).filter((cause) => cause instanceof Error || typeof cause === 'string');
  return texts.map(messageOf).reduce((all, text) => (all.includes(text) ? all : `${all}: ${text}`), messageOf(error));
}

/** What to log of an error. Its other properties are left out: they may hold a request's headers or a Secret. */
export function errorFields(error: unknown): { error: string; stack?: string; cause?: string } {
  const stacks = causesOf(error).flatMap((cause) => (cause instanceof Error ? (cause.stack ?? []) : []));
  return {
    error: fullMessageOf(error),
    stack: error instanceof Error ? error.stack : undefined,
    cause: stacks.join('\nCaused by: ') || undefined,
  };
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Thrown by a reconciler when trying again cannot help. The object is reconciled again when something changes. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
  /** A CamelCase word for the Warning event. */
  readonly reason: string;

  constructor(reason: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

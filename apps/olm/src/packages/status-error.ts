import { hasStatus } from '@ballast/framework';
/** An HTTP error that we send, as a Kubernetes Status. One that we receive is an `ApiError`. */
export class StatusError extends Error {
  readonly code: number;
  readonly reason: string;

  constructor(code: number, reason: string, message: string) {
    super(message);
    this.code = code;
    this.reason = reason;
  }
}

/** For `catch`: gives `undefined` if the API server answered with one of these statuses, and throws anything else. */
export function unlessStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

import type { Logger } from 'pino';
import type { Client } from '../client/client.ts';
import type { OperatorContext } from '../controller/operator-context.ts';
import type { WebhookSpec } from '../operator/webhooks.ts';

/** What one call is answered with. */
export interface CallContext extends OperatorContext {
  client: Client;
  log: Logger;
  /** Aborts when the API server stops waiting. */
  signal: AbortSignal;
}

/** One path of the webhook server. */
export interface Route {
  readonly spec: WebhookSpec;
  readonly maxBodyBytes: number;
  /** Takes a review, and returns the review that answers it. */
  answer(review: unknown, context: CallContext): Promise<object>;
}

/** A call that is refused before any handler sees it. */
export class BadRequest extends Error {
  override readonly name = 'BadRequest';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

import type { withWebhookServer } from '@ballast/framework';

/** Webhooks whose configurations point at a loopback port. */
export interface WiredWebhooks {
  server: Parameters<typeof withWebhookServer>[1];
  /** Resolves when an operator serves them, and the API server calls it. */
  untilCalled: (signal?: AbortSignal) => Promise<void>;
  /** Deletes the admission configurations, and resolves when the API server no longer calls them. */
  remove: () => Promise<void>;
}

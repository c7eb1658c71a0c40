import { abridge } from '@ballast/framework';

/** How far a snapshot or a restore has come. `Succeeded` and `Failed` are final. */
export interface Progress {
  phase: 'Pending' | 'Running' | 'Succeeded' | 'Failed';
  reason: string;
  message: string;
  shards?: string;
  startTime?: string;
  completionTime?: string;
}

export const pending = (reason: string, message: string): Progress => ({ phase: 'Pending', reason, message });
export const failed = (reason: string, message: string): Progress => ({ phase: 'Failed', reason, message });

/** The first few names, for a message. */
export function someOf(names: readonly string[], limit = 5): string {
  return abridge(names.toSorted(), limit).join(', ');
}

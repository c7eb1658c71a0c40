import type { Certificates } from '../security/certificates.ts';
import type { Progress } from './changes/act.ts';
import type { BootstrapStep } from './founding/bootstrap.ts';
import type { Note } from './pass.ts';
import type { Refusal } from './review.ts';

/** What the small reconcilers of one pass came to. */
export interface Outcome {
  hold?: 'Paused' | 'AwaitingAdoption';
  refusal?: Refusal;
  founding?: BootstrapStep;
  progress?: Progress;
  /** Whether the StatefulSets now say what the spec does. */
  isApplied: boolean;
  expanding: string[];
  /** What else is under way, such as a new certificate on its way to the nodes. */
  waits: Note[];
  failures: (Note & { step: string })[];
  /** Pools that are full and at their bounds. */
  full: string[];
  notices: string[];
  certificates?: Certificates;
  /** Each `POD:PORT` whose certificate cannot be seen. */
  unverified?: string[];
  /** The users whose default password still works, if this pass could tell. */
  demoUsers?: string[];
  /** The users' budgets that take the place of the operator's, if this pass kept the budgets. */
  yieldedTo?: string[];
}

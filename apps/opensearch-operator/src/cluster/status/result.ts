import type { Note, Pass } from '../../context/cluster-context.ts';
import type { BootstrapStep } from '../bootstrap/decide.ts';
import type { Progress } from '../rollout/reconcile.ts';
import type { Certificates } from '../security/certificates.ts';
import type { Refusal } from '../validation/validate.ts';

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

/** Called at the end of each reconcile of a cluster. */
export type PassListener = (pass: Pass, outcome: Outcome) => void;

import type { Client, ManagerOptions, Manifest, Operator } from '@ballast/framework';

/** An operator, or a function that makes one at each start, so that what it closes over is lost in a crash too. */
export type OperatorSource = Operator | (() => Operator | Promise<Operator>);

/** Objects to apply, or a function that changes or waits for something. The operator comes to rest after each. */
export type CrashStep = Manifest | Manifest[] | ((context: { client: Client; namespace: string }) => unknown);

/** What `cluster.crashTest` plays again and again. It also takes the options of `cluster.run`. */
export interface CrashScenario extends Partial<ManagerOptions> {
  /** An object with no namespace goes to that of the test. Default: one step, with `packaging.examples`. */
  steps?: CrashStep[];
  /** State outside the cluster, such as a fake service's. `read` is part of the end state, and `reset` precedes each run. */
  outside?: { read(): unknown; reset(): unknown };
  /** What deletion leaves on purpose, as `Kind`, `Kind name` or `outside`. Claims, volumes, namespaces and CRDs always may stay. */
  kept?: string[];
  /** Fields that may differ after a fault, as `Kind field`, such as `Backup status.tries[*].count`. */
  ignore?: string[];
  /** Has one run for each kind of fault, which hits every write. It narrows down to one write only if that run fails. */
  together?: boolean;
  /** Runs just the case that a report names. */
  only?: string;
}

/** What a crash test that passed has done. */
export interface CrashResult {
  /** The writes of a clean run, in order. */
  writes: string[];
  /** The cases whose fault hit. */
  cases: string[];
  /** The cases whose moment did not come again, such as a read or the repeat of a write, since it depends on timing. */
  missed: string[];
}

import {
  type Connection,
  createLogger,
  Manager,
  type ManagerOptions,
  type Operator,
  waitFor,
} from '@ballast/framework';

const LEASES = /^\/apis\/coordination\.k8s\.io\/v1\/namespaces\/[^/]+\/leases(\/|$)/;
/** Events are sent in the background, and the watch lags, so an empty queue alone does not show that all is done. */
const QUIET_MS = 100;

/** An operator that runs in the test's own process. */
export class RunningOperator {
  readonly manager: Manager;
  /** What it has logged, one JSON line each, down to level `debug`. */
  readonly logs: string[] = [];
  /** Settles when it has stopped, as `Manager.run` does. */
  readonly finished: Promise<void>;
  readonly #stop = new AbortController();
  /** Each write that was sent, but for those of leader election. */
  readonly #written: string[] = [];

  constructor(operator: Operator, connection: Connection, options: Partial<ManagerOptions> = {}) {
    const log = createLogger('debug', { write: (line) => this.logs.push(line) });
    const onResponse = (method: string, status: string, path: string): void => {
      const isElection = options.leaderElection && method !== 'PATCH' && LEASES.test(path);
      if (method !== 'GET' && !isElection) this.#written.push(`${method} ${path} (${status})`);
      options.transport?.onResponse?.(method, status, path);
    };
    const transport = { ...options.transport, onResponse };
    this.manager = new Manager(operator, { connection, log, ...options, transport });
    this.finished = this.manager.run(this.#stop.signal);
    this.finished.catch(() => {});
  }

  /** Stops it gracefully. Await `finished` to learn whether it had failed. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await this.finished.catch(() => {});
  }

  /** Resolves when no object is queued, debounced or being reconciled. Delayed retries do not count. */
  async settled(): Promise<void> {
    await waitFor('the operator to settle', () => this.isSettled(), { intervalMs: 10 });
  }

  /** Whether {@link settled} would resolve now. */
  async isSettled(): Promise<boolean> {
    const counts = await Promise.all(
      ['workqueue_depth', 'controller_runtime_active_workers'].map((name) => this.metric(name)),
    );
    return counts.every((count) => count === 0);
  }

  /**
   * Lets it finish its work, reconciles every object again, and fails if that sends a write, naming each. Events
   * count as writes; the renewals of its lease do not.
   */
  async expectIdle(): Promise<void> {
    await this.#quiet();
    await this.#expectNoWritesAfter(this.#written.length, 'once it had settled');
  }

  /** Like {@link expectIdle}, but counts from its start. For a restart: `(await cluster.run(op)).expectNoWrites()`. */
  expectNoWrites(): Promise<void> {
    return this.#expectNoWritesAfter(0, 'since it started');
  }

  async #expectNoWritesAfter(earlier: number, when: string): Promise<void> {
    await this.settled();
    this.manager.wakeAll();
    await this.#quiet();
    const writes = this.#written.slice(earlier);
    if (writes.length > 0) throw new Error(`The operator is not idle. It wrote ${when}:\n  ${writes.join('\n  ')}`);
  }

  async #quiet(): Promise<void> {
    let seen: number | undefined;
    const isQuiet = async (): Promise<boolean> => {
      await this.settled();
      const before = seen;
      seen = this.#written.length;
      if (seen !== before) throw new Error(`its last write was ${this.#written.at(-1) ?? 'none'}`);
      return true;
    };
    await waitFor('the operator to stop writing', isQuiet, { intervalMs: QUIET_MS, timeoutMs: 30_000 });
  }

  /** The number of requests other than reads that it has sent, refused ones included. */
  async writes(): Promise<number> {
    const name = 'rest_client_requests_total';
    const [all, reads] = await Promise.all([this.metric(name), this.metric(name, { method: 'GET' })]);
    return all - reads;
  }

  /** The sum of a metric over the series that have these labels. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const metric = this.manager.metrics.registry.getSingleMetric(name);
    if (!metric) throw new Error(`There is no metric ${name}`);
    const { values } = await metric.get();
    return values
      .filter((sample) => Object.entries(labels).every(([label, value]) => sample.labels[label] === value))
      .reduce((sum, { value }) => sum + value, 0);
  }
}

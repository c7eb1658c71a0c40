import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

/** How a reconcile ended. */
export type ReconcileResult = 'success' | 'requeue_after' | 'error' | 'terminal';

/** Counts one finished reconcile. */
export type RecordResult = (result: ReconcileResult, seconds: number) => void;

/** What is read from a controller at each scrape. */
interface ControllerLoad {
  depth(): number;
  active(): number;
  adds(): number;
  workers: number;
}

interface Counts extends ControllerLoad {
  results: Record<ReconcileResult, number>;
}

const OWN_LABELS: readonly string[] = ['controller', 'name', 'result', 'method', 'code'];

const errorsOf = ({ results }: Counts): number => results.error + results.terminal;

const PER_CONTROLLER: [name: string, help: string, read: (counts: Counts) => number][] = [
  ['controller_runtime_reconcile_errors_total', 'Failed reconciles', errorsOf],
  ['controller_runtime_terminal_reconcile_errors_total', 'Failures not retried', ({ results }) => results.terminal],
  ['controller_runtime_active_workers', 'Reconciles under way', (counts) => counts.active()],
  ['controller_runtime_max_concurrent_reconciles', 'Workers', (counts) => counts.workers],
  ['workqueue_depth', 'Keys that wait for a worker, or for their debounce to end', (counts) => counts.depth()],
  ['workqueue_adds_total', 'Keys added', (counts) => counts.adds()],
  ['workqueue_retries_total', 'Keys added after a failure', ({ results }) => results.error],
];

/** One series of a metric, for `metrics.sampled`. */
export type Sample = [labels: Record<string, string>, value: number];

/** One manager's metrics, under controller-runtime's names. Counts are plain numbers until someone scrapes. */
export class Metrics {
  /** Register an operator's own metrics here. */
  readonly registry = new Registry();
  readonly #controllers = new Map<string, Counts>();
  readonly #requests = new Map<string, number>();
  readonly #durations = new Histogram({
    name: 'controller_runtime_reconcile_time_seconds',
    help: 'Length of each reconcile',
    labelNames: ['controller'],
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60],
    registers: [this.registry],
  });

  constructor() {
    this.sampled('controller_runtime_reconcile_total', 'Reconciles, by result', () =>
      [...this.#controllers].flatMap(([controller, counts]): Sample[] => [
        [{ controller, result: 'success' }, counts.results.success],
        [{ controller, result: 'requeue_after' }, counts.results.requeue_after],
        [{ controller, result: 'error' }, errorsOf(counts)],
      ]),
    );
    for (const [metric, help, read] of PER_CONTROLLER) {
      const isQueue = metric.startsWith('workqueue_');
      const labelsOf = (name: string): Sample[0] => ({ controller: name, ...(isQueue && { name }) });
      this.sampled(metric, help, () => [...this.#controllers].map(([name, counts]) => [labelsOf(name), read(counts)]));
    }
    this.sampled('rest_client_requests_total', 'Calls to the API server', () =>
      [...this.#requests].map(([id, count]) => {
        const [method = '', code = ''] = id.split(' ');
        return [{ method, code }, count];
      }),
    );
  }

  /** Adds a metric whose values are read at each scrape: a counter if its name ends in `_total`, or else a gauge. */
  sampled(name: string, help: string, read: () => Sample[], labelNames = OWN_LABELS): void {
    const collect = (): void => {
      metric.reset();
      for (const [labels, value] of read()) metric.inc(labels, value);
    };
    const options = { name, help, labelNames, registers: [this.registry], collect };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
  }

  /** Adds CPU, memory and event loop metrics, which cost a little to keep. */
  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  readonly countRequest = (method: string, code: string): void => {
    const id = `${method} ${code}`;
    this.#requests.set(id, (this.#requests.get(id) ?? 0) + 1);
  };

  forController(name: string, load: ControllerLoad): RecordResult {
    if (this.#controllers.has(name)) throw new Error(`Two controllers are named "${name}". Give one of them a name.`);
    const counts: Counts = { ...load, results: { success: 0, requeue_after: 0, error: 0, terminal: 0 } };
    const durations = this.#durations.labels(name);
    this.#controllers.set(name, counts);
    return (result, seconds) => {
      counts.results[result]++;
      durations.observe(seconds);
    };
  }
}

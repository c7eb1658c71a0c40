import type { Logger } from 'pino';
import type { CacheReader } from '../cache/cache.ts';
import type { Trim } from '../cache/trim.ts';
import type { Client } from '../client/client.ts';
import type { Controller, Right } from '../controller/controller.ts';
import { checkNoneInUse } from '../controller/finalizer-names.ts';
import type { OperatorContext } from '../controller/operator-context.ts';
import { isResource, type Resource } from '../core/schema/resource.ts';
import type { Metrics } from '../observability/metrics.ts';
import type { Metric } from '../observability/own-metrics.ts';
import type { Settings } from '../process/settings.ts';
import type { Packaging } from './definition.ts';
import type { Webhooks } from './webhooks.ts';

/** What a {@link Task} works with. */
export interface TaskContext extends OperatorContext {
  /** It refuses to write unless this replica is the leader. */
  client: Client;
  cache: CacheReader;
  /** `sampled` adds a value that is read at each scrape, and `registry` takes any prom-client metric. */
  metrics: Metrics;
  log: Logger;
  /** Aborts on shutdown, and for a `leaderOnly` task on losing the lease. */
  signal: AbortSignal;
}

/** Work that runs beside the controllers, such as a server or a nightly sweep. */
export interface Task {
  /** Starts once the caches are full. It should return after `signal` aborts. If it throws, the operator stops. */
  run(context: TaskContext): Promise<void>;
  /**
   * Starts it on winning the lease, which is then released only after it has returned. Default: on every replica. If it
   * outlasts `--graceful-shutdown-timeout`, the process exits and the lease expires.
   */
  leaderOnly?: boolean;
  /** The rights that `client` needs. See `allow`. */
  rights?: readonly Right[];
  /** Starts it before the caches are full, for work that filling them depends on, such as a conversion webhook. */
  beforeCaches?: boolean;
  /** Awaited once the caches are full. No controller starts until it returns, which it should when `signal` aborts. */
  beforeControllers?(context: TaskContext): Promise<void>;
  /** The operator is ready only while this is true. */
  isReady?(cache: CacheReader): boolean;
}

interface OperatorOptions {
  /** A DNS label. It names the program, its Deployment, its field manager and the label on what it applies. */
  name: string;
  controllers: readonly Controller[];
  tasks?: readonly Task[];
  /** From `defineSettings`. */
  settings?: Settings;
  /** From `defineCounter`, `defineGauge` and `defineHistogram`. */
  metrics?: readonly Metric[];
  /** From `defineWebhooks`, in `@ballast/framework/webhook`. */
  webhooks?: Webhooks;
  /** The resources whose CRDs it ships, beside those that its webhooks convert. Default: those that its controllers are for. */
  resources?: readonly Resource[];
  /** The kinds of which only a part is cached. See `trim`. */
  trims?: readonly Trim[];
  /** Default: `<name>-lock`. */
  leaseName?: string;
  /**
   * Keeps one namespace from delaying the others. Namespaces take turns, and a reconcile that hangs gives its worker
   * back. A controller's `workers` is then a firm limit only within a namespace. All namespaces share that many
   * workers, and at least 4. Retries have no limit over all objects. Default: false.
   */
  isolateNamespaces?: boolean;
  /** How it is shipped. Everything has a default. */
  packaging?: Partial<Packaging>;
}

/** An operator's description: enough to run it, and to generate its manifests and bundle. */
export type Operator = Required<Omit<OperatorOptions, 'webhooks' | 'settings'>> &
  Pick<OperatorOptions, 'webhooks' | 'settings'>;

/** Describes an operator, for `runOperator` or a `Manager`. It throws for a name that is no DNS label, and for parts that conflict. */
export function defineOperator(options: OperatorOptions): Operator {
  const { name, controllers, tasks = [], webhooks, leaseName = `${name}-lock`, packaging = {} } = options;
  const { trims = [], isolateNamespaces = false, settings, metrics = [] } = options;
  if (!/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) {
    throw new Error(`Operator name "${name}" must be up to 63 lower-case letters, digits and dashes`);
  }
  if (
    tasks.some((task) => task.leaderOnly && (task.beforeCaches || 'beforeControllers' in task || 'isReady' in task))
  ) {
    const others = 'beforeCaches, beforeControllers or isReady, which followers need too';
    throw new Error(`Operator ${name}: a leaderOnly task cannot have ${others}. Move those to a task of their own.`);
  }
  const repeated = metrics.find((metric) => metrics.some((other) => other !== metric && other.name === metric.name));
  if (repeated) throw new Error(`Operator ${name}: two metrics are named ${repeated.name}. Rename one.`);
  checkNoneInUse(controllers);
  const listed = options.resources ?? controllers.map(({ kind }) => kind).filter(isResource);
  const resources = [...new Set([...(webhooks?.resources ?? []), ...listed])];
  const parts = { controllers, tasks, settings, metrics, webhooks, resources, trims };
  return { name, ...parts, leaseName, isolateNamespaces, packaging };
}

import type { Logger } from 'pino';
import type { CacheReader } from '../cache/cache.ts';
import type { Trim } from '../cache/trim.ts';
import type { Client } from '../client/client.ts';
import type { Controller } from '../controller/controller.ts';
import { isResource, type Resource } from '../core/schema/resource.ts';
import type { Metrics } from '../observability/metrics.ts';
import type { Packaging } from './definition.ts';
import type { Webhooks } from './webhooks.ts';

/** What a {@link Task} works with. */
export interface TaskContext {
  client: Client;
  cache: CacheReader;
  metrics: Metrics;
  log: Logger;
  /** Aborts on shutdown. */
  signal: AbortSignal;
}

/** Work that runs on every replica beside the controllers, such as a server. */
export interface Task {
  /** Starts once the caches are full. It should return after `signal` aborts. If it throws, the operator stops. */
  run(context: TaskContext): Promise<void>;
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
   * back. A controller's `workers` is then a firm limit only within a namespace. Default: false.
   */
  isolateNamespaces?: boolean;
  /** How it is shipped. Everything has a default. */
  packaging?: Partial<Packaging>;
}

/** An operator's description: enough to run it, and to generate its manifests and bundle. */
export type Operator = Required<Omit<OperatorOptions, 'webhooks'>> & Pick<OperatorOptions, 'webhooks'>;

/** Describes an operator, for `runOperator` or a `Manager`. It throws if the name is not a DNS label. */
export function defineOperator(options: OperatorOptions): Operator {
  const { name, controllers, tasks = [], webhooks, leaseName = `${name}-lock`, packaging = {} } = options;
  const { trims = [], isolateNamespaces = false } = options;
  if (!/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) {
    throw new Error(`Operator name "${name}" must be up to 63 lower-case letters, digits and dashes`);
  }
  const listed = options.resources ?? controllers.map(({ kind }) => kind).filter(isResource);
  const resources = [...new Set([...(webhooks?.resources ?? []), ...listed])];
  return { name, controllers, tasks, webhooks, resources, trims, leaseName, isolateNamespaces, packaging };
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  type Cache,
  type Client,
  type Connection,
  type Controller,
  hasStatus,
  keyOf,
  managedBy,
  type ManagerOptions,
  metadataOnly,
  type Operator,
  type Task,
  type TaskContext,
  untilAborted,
  withWebhookServer,
} from '@ballast/framework';
import { RunningOperator } from '../running/running-operator.ts';
import type { WiredWebhooks } from '../running/wired-webhooks.ts';
import type { Intercept } from './writes.ts';

type Runner = ReturnType<Controller['createRunner']>;
type Informer = ReturnType<Cache['include']>[number];

export interface LifeOptions {
  connection: Connection;
  manager: Partial<ManagerOptions>;
  webhooks: WiredWebhooks | undefined;
  /** Handles each call but a read. */
  write: Intercept;
  /** Handles each read of a controller. */
  read: Intercept;
  /** Hears of each Normal Event. */
  onEvent(description: string): void;
  /** Serves its webhooks and does nothing else. */
  isPassive: boolean;
}

const never = (): Promise<never> => new Promise(() => {});

/** An operator from one start to its death, in the test's process. */
export class Life {
  /** Rises with each write that it sends, and each change that it sees. */
  activity = 0;
  readonly #options: LifeOptions;
  readonly #running: RunningOperator;
  readonly #death = new AbortController();
  readonly #begin = Promise.withResolvers<undefined>();
  readonly #runners: { kind: string; runner: Runner }[] = [];
  /** The version of each object, as far as each watch has come. */
  readonly #watched = new Map<Informer, Map<string, string>>();
  readonly #calls = new Set<Promise<unknown>>();
  #failure: { error: unknown } | undefined;

  constructor(operator: Operator, options: LifeOptions) {
    this.#options = options;
    const controllers = operator.controllers.map((controller) => this.#mortalController(controller));
    const tasks = options.isPassive ? [] : operator.tasks.map((task) => this.#mortalTask(task));
    const mortal = { ...operator, controllers, tasks };
    const served = options.webhooks ? withWebhookServer(mortal, options.webhooks.server) : mortal;
    this.#running = new RunningOperator(served, options.connection, options.manager);
    this.#running.finished.catch((error: unknown) => (this.#failure = { error }));
  }

  get isDead(): boolean {
    return this.#death.signal.aborted;
  }

  get isPassive(): boolean {
    return this.#options.isPassive;
  }

  /** Resolves when its controllers run, or it has died. */
  async start(): Promise<void> {
    const { manager, finished } = this.#running;
    const ready = Promise.all([manager.started, this.#options.webhooks?.untilCalled(this.#death.signal)]);
    await Promise.race([untilAborted(this.#death.signal), ready, finished]);
    if (!this.#options.isPassive) this.#begin.resolve(undefined);
  }

  /** From this instant no call is sent or answered. It resolves when the calls that were under way have landed. */
  async kill(): Promise<void> {
    this.#death.abort();
    await Promise.all(this.#calls);
    await this.#running.stop();
  }

  /** Whether nothing is queued or under way. It throws if the operator has stopped by itself. */
  async isIdle(): Promise<boolean> {
    await nextTurn();
    if (this.#failure && !this.isDead) throw this.#failure.error;
    if (this.#calls.size > 0 || (await this.#running.metric('controller_runtime_active_workers')) > 0) return false;
    if (await this.#running.isSettled()) return true;
    // No worker is busy, so what is queued waits out a debounce.
    this.skipDelays();
    return false;
  }

  wakeAll(): void {
    this.#running.manager.wakeAll();
  }

  skipDelays(): void {
    for (const { runner } of this.#runners) runner.skipDelays();
  }

  /** The delay that each object's last reconcile asked for, or earned by failing. */
  delays(): Map<string, number> {
    return new Map(
      this.#runners.flatMap(({ runner }, index) => runner.delays().map(([key, ms]) => [`${index} ${key}`, ms])),
    );
  }

  /** The error of each object whose last reconcile failed. */
  failing(): Map<string, unknown> {
    return new Map(
      this.#runners.flatMap(({ kind, runner }) => runner.failing().map(([key, error]) => [`${kind} ${key}`, error])),
    );
  }

  watches(plural: string): boolean {
    return this.#watched.keys().some(({ kind }) => kind.plural === plural);
  }

  /** Whether each watch has delivered all that the server holds. That of the plural `except` need not. */
  async hasSeenAll(client: Client, except?: string): Promise<boolean> {
    const checks = [...this.#watched].map(async ([{ kind, filter, served }, versions]) => {
      if (kind.plural === except || (kind.ifAllowed && !served)) return true;
      const live = await client.list(metadataOnly(kind), filter).catch((error: unknown) => {
        if (hasStatus(error, 404)) return [];
        throw error;
      });
      return (
        live.length === versions.size &&
        live.every(({ metadata }) => versions.get(keyOf(metadata)) === metadata.resourceVersion)
      );
    });
    return (await Promise.all(checks)).every(Boolean);
  }

  #mortalController(controller: Controller): Controller {
    const createRunner: Controller['createRunner'] = (runtime) => {
      // A call that never settles holds its reconcile for good, so no `catch` or `finally` around it runs.
      const client = runtime.client.scoped({ intercept: this.#intercept(never, this.#options.read) });
      const record: typeof runtime.events.record = (object, note) => {
        if (this.isDead) return;
        if (note.type === 'Normal')
          this.#options.onEvent(`the Event ${note.reason} on ${object.kind} ${object.metadata.name}`);
        runtime.events.record(object, note);
      };
      const runner = controller.createRunner({ ...runtime, client, events: { record } });
      const owned = controller.owns.map((kind) => ({ kind, filter: managedBy(runtime.operator) }));
      for (const { kind, filter } of [controller, ...owned, ...controller.cached])
        for (const informer of runtime.cache.include(kind, filter)) this.#follow(informer);
      this.#runners.push({ kind: controller.kind.kind, runner });
      const run = runner.run.bind(runner);
      runner.run = async (stopping) => {
        const signal = AbortSignal.any([stopping, this.#death.signal]);
        await Promise.race([
          untilAborted(signal),
          this.#begin.promise.then(() => (signal.aborted ? undefined : run(signal))),
        ]);
      };
      return runner;
    };
    return { ...controller, createRunner };
  }

  /** A task must end, or its ports would stay taken. So its calls fail, where a reconcile's hang. */
  #mortalTask(task: Task): Task {
    const intercept = this.#intercept(() => Promise.reject(new Error('The operator has been killed')));
    const mortal = <Context extends TaskContext>(context: Context): Context => ({
      ...context,
      client: context.client.scoped({ intercept }),
      signal: AbortSignal.any([context.signal, this.#death.signal]),
    });
    return {
      ...task,
      run: (context) => task.run(mortal(context)),
      beforeControllers: async (context) => task.beforeControllers?.(mortal(context)),
    };
  }

  #intercept(whenDead: () => Promise<never>, read: Intercept = (request, send) => send(request)): Intercept {
    const isDead = (): boolean => this.isDead;
    return async (request, send) => {
      if (isDead()) return whenDead();
      request.signal?.throwIfAborted();
      const isRead = request.method === 'GET';
      if (!isRead) this.activity++;
      // A write that was cut off could land at any later time, even in the next run.
      const reply = isRead ? read(request, send) : this.#options.write({ ...request, signal: undefined }, send);
      const ended = Promise.allSettled([reply]);
      this.#calls.add(ended);
      await ended;
      this.#calls.delete(ended);
      return isDead() ? whenDead() : reply;
    };
  }

  #follow(informer: Informer): void {
    if (this.#watched.has(informer)) return;
    const versions = new Map<string, string>();
    this.#watched.set(informer, versions);
    informer.subscribe(({ previous, current }) => {
      this.activity++;
      if (current) versions.set(keyOf(current.metadata), current.metadata.resourceVersion);
      else if (previous) versions.delete(keyOf(previous.metadata));
    });
  }
}

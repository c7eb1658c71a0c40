import { type AnyKind, type Client, messageOf, pause, TerminalError } from '@ballast/framework';
import type { FaultProxy } from '../proxy/fault-proxy.ts';
import { collectGarbage, unfinished } from './kubernetes-work.ts';
import { Life, type LifeOptions } from './life.ts';
import type { OperatorSource } from './scenario.ts';
import { type Found, World } from './world.ts';
import { type Intercept, sourceOf, type Target, targetOf } from './writes.ts';

/** One write or read of the operator, in one phase of a run, such as `step 1`. */
export interface Write extends Target {
  kind: AnyKind;
  phase: string;
  /** Whether a step that is a function was still running. It may have been waiting for this. */
  isAwaited: boolean;
}

/** Stands between the operator and the API server. `send` lets the write land. */
export type Interference = (write: Write, send: () => Promise<unknown>) => Promise<unknown>;

interface StageOptions extends Pick<LifeOptions, 'connection' | 'manager' | 'webhooks'> {
  operator: OperatorSource;
  admin: Client;
  proxy: FaultProxy;
  signal: AbortSignal;
}

/** How long to wait for what may never finish, before it counts as part of the end state. */
const PATIENCE_MS = { kubernetes: 20_000, retries: 3000 };
const MAX_COUNTDOWN_MS = 15_000;
const REST_TIMEOUT_MS = 120_000;
/** So many writes to one object, with nothing else happening, are a loop. */
const LOOP_WRITES = 100;

/** Keeps the operator running through its deaths, and knows when it has come to rest. */
export class Stage {
  readonly world: World;
  /** An administrator's client for the scenario. Its writes are noted, and it waits while the webhooks are down. */
  readonly client: Client;
  /** The same, for reading and tidying. */
  readonly stagehand: Client;
  readonly proxy: FaultProxy;
  phase = 'start';
  /** Whether a step that is a function is running. */
  isAwaited = false;
  interference: Interference | undefined;
  /** What its controllers have asked the API server for in this run. */
  reads: Write[] = [];
  /** The writes of this run that have landed. */
  writes: Write[] = [];
  /** Its Normal Events. */
  events: string[] = [];
  /** What the scenario has written in this run. */
  authored: Omit<Write, 'phase' | 'isAwaited'>[] = [];
  readonly #options: StageOptions;
  readonly #background = new Set<Promise<unknown>>();
  /** What has once outlasted our patience is not waited for again. */
  readonly #endless = new Set<string>();
  #failingAtStart = new Set<string>();
  #life: Promise<Life | undefined> = Promise.resolve(undefined);
  #latest: Life | undefined;

  constructor(options: StageOptions) {
    this.#options = options;
    this.proxy = options.proxy;
    this.stagehand = options.admin.scoped({ intercept: this.#betweenDeaths });
    this.client = options.admin.scoped({ intercept: this.#author });
    this.world = new World(this.stagehand);
  }

  get admin(): Client {
    return this.#options.admin;
  }

  /** Lets the operator do what it does in any cluster. Every run starts from the result. */
  async prepare(): Promise<void> {
    await this.restart();
    await this.rest();
    this.#failingAtStart = new Set((await this.life()).failing().keys());
    await this.world.setStart();
  }

  /** Starts a run, in a cluster that is as it was at the start. */
  async begin(resetOutside: () => unknown, interference?: Interference): Promise<void> {
    this.#options.signal.throwIfAborted();
    await this.whileDown(async () => {
      await this.world.reset();
      await resetOutside();
      [this.phase, this.writes, this.reads, this.events, this.authored] = ['start', [], [], [], []];
      this.interference = interference;
    });
  }

  /** Kills the operator, does `work` with only its webhooks up, and starts it again. */
  async whileDown(work: () => Promise<void>): Promise<void> {
    await this.#halt();
    await work();
    await this.restart();
  }

  /** Leaves the cluster as it was at the start. */
  async close(): Promise<void> {
    try {
      await this.#halt();
      await this.world.reset();
    } finally {
      await this.#replace(undefined);
      await this.#options.webhooks?.remove();
    }
  }

  /** Kills the operator at this instant, and resolves when its successor runs. */
  restart(): Promise<unknown> {
    return this.#replace({ isPassive: false });
  }

  /** Like {@link restart}, from within a write. Writes that were under way together end one life. */
  crash({ staysDown = false } = {}): void {
    if (!this.#latest?.isDead) this.meanwhile(this.#replace({ isPassive: staysDown }));
  }

  async life(): Promise<Life> {
    for (;;) {
      const awaited = this.#life;
      const life = await awaited;
      if (!life) throw new Error('The crash test has ended');
      if (awaited === this.#life) return life;
    }
  }

  /** Has {@link rest} wait for a fault that is still unfolding. */
  meanwhile(work: Promise<unknown>): void {
    this.#background.add(work);
    work.then(
      () => this.#background.delete(work),
      () => {},
    );
  }

  /** Resolves when nothing is queued or under way, whatever the watches have yet to deliver. */
  async idle(): Promise<void> {
    const check = this.#loopCheck();
    while (!(await (await this.life()).isIdle())) await check(2);
  }

  /** The errors of the scenario's objects whose last reconcile failed. */
  async failing(): Promise<[object: string, error: unknown][]> {
    return [...(await this.life()).failing()].filter(([object]) => !this.#failingAtStart.has(object));
  }

  /**
   * Resolves when Kubernetes has finished its part, the operator has seen all of it, and running every retry and
   * requeue now changes nothing. `awaited` names more to wait for.
   */
  async rest(awaited: (objects: Found[]) => string[] = () => []): Promise<Found[]> {
    const check = this.#loopCheck();
    const since = new Map<string, number>();
    const isWorthWaiting = (what: string, patienceMs: number): boolean => {
      if (!since.has(what)) since.set(what, performance.now());
      if (performance.now() - (since.get(what) ?? 0) > patienceMs) this.#endless.add(what);
      return !this.#endless.has(what);
    };
    for (let round = 0; ; round++) {
      if (round > 0) await check(Math.min(5 * round, 250));
      await Promise.all(this.#background);
      await this.idle();
      const life = await this.life();
      const { activity } = life;
      const objects = await this.world.read();
      if (await collectGarbage(this.stagehand, objects)) continue;
      const busy = [...unfinished(objects), ...awaited(objects)];
      if (busy.filter((what) => isWorthWaiting(what, PATIENCE_MS.kubernetes)).length > 0) continue;
      if (!(await life.hasSeenAll(this.stagehand))) continue;
      life.skipDelays();
      await this.idle();
      if ((await this.#countdowns(life)).some((key) => isWorthWaiting(key, 2 * MAX_COUNTDOWN_MS))) continue;
      if (life.isDead || life.activity !== activity || this.#background.size > 0) continue;
      const retried = (await this.failing()).filter(([, error]) => !(error instanceof TerminalError));
      if (!retried.some(([object, error]) => isWorthWaiting(`${object} ${messageOf(error)}`, PATIENCE_MS.retries)))
        return objects;
    }
  }

  /** The objects that wait for a time which is near. They ask for ever less, where a poll asks for the same again. */
  async #countdowns(life: Life): Promise<string[]> {
    const near = [...life.delays()].filter(([, ms]) => ms <= MAX_COUNTDOWN_MS);
    if (near.length === 0) return [];
    // The clock must move between the two reconciles.
    await pause(2);
    life.skipDelays();
    await this.idle();
    const later = life.delays();
    return near.filter(([key, ms]) => (later.get(key) ?? ms) < ms).map(([key]) => key);
  }

  /** Gives a pause between two looks, which throws once the wait is hopeless. */
  #loopCheck(): (ms: number) => Promise<void> {
    const [deadline, earlier] = [performance.now() + REST_TIMEOUT_MS, this.writes.length];
    return (ms) => {
      this.#options.signal.throwIfAborted();
      const writes = Map.groupBy(this.writes.slice(earlier), ({ verb, kind, name }) => `${verb} ${kind.kind} ${name}`);
      const [repeated] = [...writes].find(([, { length }]) => length > LOOP_WRITES) ?? [];
      if (repeated) {
        throw new Error(
          `The operator never comes to rest: it repeats "${repeated}". Write only what has changed, and keep the time and counters out of it.`,
        );
      }
      if (performance.now() > deadline)
        throw new Error(
          `The operator has not come to rest in ${REST_TIMEOUT_MS / 1000} s. Look for a reconcile that hangs.`,
        );
      return pause(ms);
    };
  }

  async #halt(): Promise<void> {
    this.interference = undefined;
    await Promise.allSettled(this.#background);
    this.#background.clear();
    await this.#replace(this.#options.webhooks && { isPassive: true });
  }

  #replace(next: Pick<LifeOptions, 'isPassive'> | undefined): Promise<unknown> {
    const killed = this.#latest?.kill();
    const { operator, connection, manager, webhooks } = this.#options;
    const onEvent = (event: string): void => void this.events.push(event);
    const live = async (): Promise<Life | undefined> => {
      await Promise.all([killed, this.#latest?.kill()]);
      if (!next) return undefined;
      const made = typeof operator === 'function' ? await operator() : operator;
      const life = new Life(made, {
        connection,
        manager,
        webhooks,
        write: this.#write,
        read: this.#read,
        onEvent,
        ...next,
      });
      this.#latest = life;
      await life.start();
      return life;
    };
    return (this.#life = this.#life.then(live, live));
  }

  readonly #write: Intercept = async (request, send) => {
    const [target, life, { phase, isAwaited }] = [targetOf(request), this.#latest, this];
    const kind = target && (await this.world.kindOf(target, this.admin));
    if (life?.isDead) return undefined;
    if (!kind) return send(request);
    const write = { ...target, kind, phase, isAwaited };
    let hasLanded = false;
    const land = async (): Promise<unknown> => {
      const reply = await send(request);
      await this.world.note(kind, target, reply, this.admin);
      if (!hasLanded) this.writes.push(write);
      hasLanded = true;
      return reply;
    };
    return this.interference ? this.interference(write, land) : land();
  };

  readonly #read: Intercept = async (request, send) => {
    const [source, life, { phase, isAwaited }] = [sourceOf(request), this.#latest, this];
    const kind = source && (await this.world.kindOf(source, this.admin));
    if (!kind || life?.isDead) return send(request);
    const read = { ...source, kind, phase, isAwaited };
    this.reads.push(read);
    return this.interference ? this.interference(read, () => send(request)) : send(request);
  };

  readonly #author: Intercept = async (request, send) => {
    const target = targetOf(request);
    const reply = await this.#betweenDeaths(request, send);
    const kind = target && (await this.world.kindOf(target, this.admin));
    if (kind) this.authored.push({ ...target, kind, name: await this.world.note(kind, target, reply, this.admin) });
    return reply;
  };

  /** The API server refuses calls while a webhook is down. A user would try again, and so do we. */
  readonly #betweenDeaths: Intercept = async (request, send) => {
    for (;;) {
      if (!this.#options.webhooks) return send(request);
      const life = await this.life();
      try {
        return await send(request);
      } catch (error) {
        if (!life.isDead) throw error;
      }
    }
  };
}

import { randomBytes } from 'node:crypto';
import { type Cluster, contextOf, saveKubeconfig } from '@ballast/cluster';
import {
  type Client,
  type Connection,
  connectionTo,
  crdOf,
  definitionOf,
  Discovery,
  isConditionTrue,
  type KubeContext,
  type ManagerOptions,
  type Manifest,
  manifestOf,
  type Operator,
  rbacManifests,
  type Resource,
  waitFor,
} from '@ballast/framework';
import { CustomResourceDefinition, Namespace, ServiceAccount } from '@ballast/framework/kinds';
import { runCases } from './crash/cases.ts';
import type { CrashResult, CrashScenario, OperatorSource } from './crash/scenario.ts';
import { Stage } from './crash/stage.ts';
import { OperatorProcess } from './operator-process.ts';
import { FaultProxy, type FaultProxyOptions } from './proxy/fault-proxy.ts';
import { RunningOperator } from './running/running-operator.ts';
import { wireWebhooks } from './webhooks.ts';

/** Something that is stopped when the test, or the suite, that started it ends. */
export interface Stoppable {
  /** Shown when the test fails. */
  readonly logs?: readonly string[];
  stop(): Promise<void> | void;
}

interface RunOperatorOptions extends Partial<ManagerOptions> {
  /** Sends its requests through this proxy. */
  via?: FaultProxy;
}

/** A suite's cluster. It can be used once the suite's hooks or tests have begun. */
export class TestCluster<Started extends Cluster = Cluster> {
  readonly #current: () => Started;
  readonly #track: (started: Stoppable) => void;
  readonly #crds = new Set<string>();
  /** The operators that {@link run} has started and that still run, with their names. */
  readonly #running = new Map<RunningOperator, string>();
  #stage: Stage | undefined;
  #restarted = Promise.resolve();

  constructor(current: () => Started, track: (started: Stoppable) => void) {
    this.#current = current;
    this.#track = track;
  }

  /** The cluster itself: its kubeconfig, its registry, and whatever else its kind has. */
  get started(): Started {
    return this.#current();
  }

  /** An administrator's client. */
  get client(): Client {
    // A crash test must learn of every write of its steps, to undo it for the next run.
    return this.#stage?.client ?? this.started.client;
  }

  /** Creates a namespace of a new name, and returns the name once pods can be created in it. */
  async namespace(labels?: Record<string, string>): Promise<string> {
    const namespace = `test-${randomBytes(4).toString('hex')}`;
    await this.client.create(Namespace, { metadata: { name: namespace, labels } });
    await waitFor('a service account', () => this.client.get(ServiceAccount, { namespace, name: 'default' }), {
      intervalMs: 10,
    });
    return namespace;
  }

  /** Applies objects of any kind, in order. It waits for each CRD among them to be served. */
  async apply(...manifests: Manifest[]): Promise<void> {
    const discovery = new Discovery(this.client);
    for (const manifest of manifests) {
      const kind = await waitFor(`${manifest.kind} to be served`, () => discovery.find(manifest), { intervalMs: 10 });
      await this.client.apply(kind, manifest, { fieldManager: 'test' });
    }
    const crds = manifests.filter(({ kind }) => kind === CustomResourceDefinition.kind);
    const known = this.#crds.size;
    for (const { metadata } of crds) {
      this.#crds.add(metadata.name);
      const isServed = async (): Promise<boolean> =>
        isConditionTrue(await this.client.get(CustomResourceDefinition, metadata), 'Established');
      await waitFor(`CRD ${metadata.name}`, isServed, { intervalMs: 10 });
    }
    // A running garbage collector looks for new kinds only every 30 s.
    if (this.#crds.size > known)
      this.#restarted = this.#restarted.then(() => this.started.restart('kube-controller-manager'));
    await this.#restarted;
  }

  /** Installs the CRDs of resources. */
  install(...resources: Resource[]): Promise<void> {
    return this.apply(...resources.map(crdOf));
  }

  /** Installs an operator's CRDs, namespace and RBAC, and returns a connection as its service account. `only` limits its rights to namespaces. */
  async authorize(operator: Operator, only?: readonly string[]): Promise<Connection> {
    const definition = definitionOf(operator);
    const { name, namespace, crds } = definition;
    await this.apply(
      ...crds,
      manifestOf(Namespace, { metadata: { name: namespace } }),
      ...rbacManifests(definition, only),
    );
    return connectionTo(await contextOf(this.client, { name, namespace }));
  }

  /**
   * Runs an operator with the RBAC that it ships with, and resolves when its caches are full. One that a test starts
   * is stopped when that test ends; one that `beforeAll` starts runs for the whole suite.
   */
  async run(operator: Operator, { via, ...options }: RunOperatorOptions = {}): Promise<RunningOperator> {
    const { watches, namespace = operator.name } = operator.packaging;
    const namespaces = watches === 'own' ? [namespace] : undefined;
    const direct = await this.authorize(operator);
    const connection = via ? connectionTo(via.route(direct.context)) : direct;
    const running = new RunningOperator(operator, connection, { namespaces, ...options });
    this.#track(running);
    this.#running.set(running, operator.name);
    void Promise.allSettled([running.finished]).then(() => this.#running.delete(running));
    await Promise.race([running.manager.started, running.finished]);
    return running;
  }

  /**
   * Plays a scenario again and again, with a kill, an error, a conflict and a stale cache at each write in turn, and
   * throws for the first that changes the end state. It also checks failed reads, silence at rest, deletion and a restore.
   */
  async crashTest(source: OperatorSource, scenario: CrashScenario = {}): Promise<CrashResult> {
    const operator = typeof source === 'function' ? await source() : source;
    const { watches, namespace: home = operator.name, examples = [] } = operator.packaging;
    const samples = examples.map((one) => ({ ...one, metadata: { ...one.metadata, namespace: undefined } }));
    const { steps = [samples], outside, kept, ignore, together, only, ...options } = scenario;
    if (steps.flat().length === 0)
      throw new Error(`The crash test has nothing to play. Give ${operator.name} packaging.examples, or pass steps.`);
    if (this.#stage || this.#running.values().some((name) => name === operator.name))
      throw new Error(
        `Stop ${operator.name} and any other crash test first. They would finish the work of the one that is killed.`,
      );
    const direct = await this.authorize(operator);
    const webhooks = operator.webhooks && (await wireWebhooks(this, operator));
    const namespace = watches === 'own' ? home : await this.namespace();
    const [proxy, ended] = [await this.proxy(), new AbortController()];
    const stage = new Stage({
      operator: source,
      connection: connectionTo(proxy.route(direct.context)),
      manager: { namespaces: watches === 'own' ? [home] : undefined, ...options },
      admin: this.client,
      signal: ended.signal,
      webhooks,
      proxy,
    });
    this.#stage = stage;
    const onlyAdmits = webhooks !== undefined && operator.controllers.length === 0;
    const result = runCases(stage, { steps, outside, kept, ignore, together, only, namespace, onlyAdmits }).finally(
      () => (this.#stage = undefined),
    );
    // A test that times out must not leave it playing into the next.
    const stop = async (): Promise<void> => {
      ended.abort();
      await Promise.allSettled([result]);
    };
    this.#track({ stop });
    return result;
  }

  /** Runs a script in a process of its own, with `KUBECONFIG` set to a context, such as that of {@link authorize}. */
  async spawn(args: readonly string[], context: KubeContext): Promise<OperatorProcess> {
    const child = new OperatorProcess(args, await saveKubeconfig(this.started.folder, context));
    this.#track(child);
    return child;
  }

  /** Starts a fault-injecting proxy in front of the API server. Give it to {@link run} as `via`. */
  async proxy(options?: FaultProxyOptions): Promise<FaultProxy> {
    const proxy = await FaultProxy.start(this.client.connection.context, options);
    this.#track({ stop: () => proxy.close() });
    return proxy;
  }
}

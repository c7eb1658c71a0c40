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
import { OperatorProcess } from './operator-process.ts';
import { FaultProxy, type FaultProxyOptions } from './proxy/fault-proxy.ts';
import { RunningOperator } from './running-operator.ts';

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
    return this.started.client;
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
    await Promise.race([running.manager.started, running.finished]);
    return running;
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

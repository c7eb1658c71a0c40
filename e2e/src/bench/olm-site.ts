// A control plane with simulated pods, a registry and OLM's manifests, for the benchmarks `neighbours` and `failover`.
import { type ChildProcess, execFile } from 'node:child_process';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  contextOf,
  freePort,
  killTied,
  saveKubeconfig,
  type SimulatedCluster,
  spawnTied,
  startControlPlane,
} from '@ballast/cluster';
import { manifestsOf, readProgram } from '@ballast/devkit';
import { type Client, Discovery, waitFor } from '@ballast/framework';
import { Deployment, Namespace, ServiceAccount } from '@ballast/framework/kinds';
import { createLayer, pushImage } from '@ballast/oci';
import { CATALOG_FOLDER_LABEL, formatBundle, OperatorGroup } from '@ballast/olm-api';
import { NODE } from './node.ts';
import { deploymentSpec } from './olm-catalog.ts';

export interface Replica {
  process: ChildProcess;
  probes: string;
  metrics: string;
  packagePort: number;
}

type Files = Iterable<[path: string, content: string | Buffer]>;

export const PROGRAM = join(import.meta.dirname, '../../../dist/bench/olm.js');
export const LEASE = { namespace: 'olm', name: 'olm-lock' };
/** Of one generated package. */
const PACKAGE_MEGABYTES = 0.6;

export class OlmSite {
  readonly cluster: SimulatedCluster;
  /** Its calls end with the benchmark. */
  readonly client: Client;
  readonly signal: AbortSignal;
  readonly stack: AsyncDisposableStack;
  readonly #program: string;
  #kubeconfig = '';

  private constructor(stack: AsyncDisposableStack, cluster: SimulatedCluster, program: string) {
    this.signal = stack.adopt(new AbortController(), (ending) => ending.abort()).signal;
    this.client = cluster.client.scoped({ signal: this.signal });
    [this.stack, this.cluster, this.#program] = [stack, cluster, program];
  }

  /** All that it starts ends with `stack`. */
  static async start(stack: AsyncDisposableStack, program: string): Promise<OlmSite> {
    const site = new OlmSite(
      stack,
      stack.adopt(await startControlPlane(), (started) => started.stop()),
      program,
    );
    const { client, cluster } = site;
    const { definition } = await readProgram(program);
    const manifests = [...definition.crds, ...manifestsOf(definition, 'localhost/olm')];
    for (const manifest of manifests.filter(({ kind }) => kind !== Deployment.kind)) {
      const kind = await waitFor(manifest.kind, () => new Discovery(client).find(manifest));
      await client.apply(kind, manifest, { fieldManager: 'bench' });
    }
    site.#kubeconfig = await saveKubeconfig(cluster.folder, await contextOf(client, definition));
    return site;
  }

  /** Resolves when it is ready. */
  async startReplica({ servesPackages = false } = {}): Promise<Replica> {
    const [probes, metrics] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const packagePort = await freePort();
    const flags = ['--leader-elect', '--leader-election-namespace', 'olm', '--health-probe-bind-address', probes];
    const env = { ...process.env, KUBECONFIG: this.#kubeconfig, PACKAGE_PORT: servesPackages ? `${packagePort}` : '' };
    const child = spawnTied(
      [...NODE, this.#program, 'manager', ...flags, '--metrics-bind-address', metrics, '--log-level', 'error'],
      {
        stdio: ['ignore', 'ignore', 'inherit'],
        env,
      },
    );
    this.stack.adopt(child, killTied);
    await waitFor('OLM to be ready', async () => (await fetch(`http://${probes}/readyz`)).ok, { timeoutMs: 180_000 });
    return { process: child, probes: `http://${probes}`, metrics: `http://${metrics}/metrics`, packagePort };
  }

  /** A namespace with a group for itself. */
  async addTenant(namespace: string): Promise<void> {
    const { client } = this;
    await client.create(Namespace, { metadata: { name: namespace } });
    const spec = { targetNamespaces: [namespace] };
    await client.create(OperatorGroup, { metadata: { namespace, name: 'group' }, spec });
    await waitFor('an account', () => client.get(ServiceAccount, { namespace, name: 'default' }), { intervalMs: 10 });
  }

  /** Pushes an operator with one Deployment and one Role, and returns its package. */
  async publish(name: string): Promise<object[]> {
    const permissions = [
      { serviceAccountName: name, rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] },
    ];
    const deployments = [{ name, spec: deploymentSpec(name, 'localhost/idle', '1', name) }];
    const csv = {
      apiVersion: 'operators.coreos.com/v1alpha1',
      kind: 'ClusterServiceVersion',
      metadata: { name: `${name}.v1.0.0` },
      spec: {
        displayName: name,
        version: '1.0.0',
        installModes: [{ type: 'OwnNamespace', supported: true }],
        install: { strategy: 'deployment', spec: { permissions, deployments } },
      },
    };
    const files = formatBundle({ csv, others: [] }, { packageName: name, channel: 'stable' });
    return packageOf(name, await this.#push(`bundles/${name}`, files));
  }

  /** Returns the image. `megabytes` adds generated packages. */
  async pushCatalog(name: string, objects: readonly object[], megabytes = 0): Promise<string> {
    const files: Files[] = [[['configs/index.json', objects.map((object) => JSON.stringify(object)).join('\n')]]];
    if (megabytes > 0) {
      const folder = join(this.cluster.folder, name);
      const packages = String(Math.round(megabytes / PACKAGE_MEGABYTES));
      await promisify(execFile)(process.execPath, [this.#program, 'generate', folder, packages]);
      for (const one of await readdir(folder))
        files.push([[`configs/${one}/catalog.json`, await readFile(join(folder, one, 'catalog.json'))]]);
      await rm(folder, { recursive: true });
    }
    return this.#push(
      `catalogs/${name}`,
      files.flatMap((some) => [...some]),
      { [CATALOG_FOLDER_LABEL]: '/configs' },
    );
  }

  async #push(name: string, files: Files, Labels?: Record<string, string>): Promise<string> {
    const image = `${(await this.cluster.registry()).pushAddress}/${name}:latest`;
    const layer = await createLayer([...files].map(([path, content]) => ({ path, content })));
    await pushImage(image, { layers: [layer], config: { Labels } });
    return image;
  }
}

/** A package of one channel, with a version for each list of properties. */
export function packageOf(name: string, image: string, versions: readonly object[][] = [[]]): object[] {
  const csvOf = (index: number): string => `${name}.v${index + 1}.0.0`;
  const entries = versions.map((_, index) => ({ name: csvOf(index), replaces: index ? csvOf(index - 1) : undefined }));
  return [
    { schema: 'olm.package', name, defaultChannel: 'stable' },
    { schema: 'olm.channel', package: name, name: 'stable', entries },
    ...versions.map((more, index) => {
      const identity = { type: 'olm.package', value: { packageName: name, version: `${index + 1}.0.0` } };
      return { schema: 'olm.bundle', package: name, name: csvOf(index), image, properties: [identity, ...more] };
    }),
  ];
}

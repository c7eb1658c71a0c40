import { spawnSync } from 'node:child_process';
import { addAbortListener } from 'node:events';
import { createWriteStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createClient, isRecord, messageOf } from '@ballast/framework';
import type { GenericContainer, StartedTestContainer } from 'testcontainers';
import {
  assembleCluster,
  type Cluster,
  type ClusterOptions,
  type Registry,
  type ClusterContext,
} from '../lifecycle/cluster.ts';
import { waitForControllers } from '../control-plane/control-plane.ts';
import { lastLines } from '../process/run.ts';
import { KUBERNETES_VERSION } from '../tools/programs.ts';

/** Options of {@link startK3s}. */
interface K3sOptions extends ClusterOptions {
  /** Default: `BALLAST_K3S_IMAGE`, or `rancher/k3s` at our version of Kubernetes. */
  image?: string;
  /** Default: `BALLAST_REGISTRY_IMAGE`, or `registry:2`. */
  registryImage?: string;
}

const REGISTRY_PORT = 5000;
const API_PORT = 6443;
const K3S_FOLDER = '/etc/rancher/k3s';
/** Flannel, inside k3s, prints this once the node has registered. */
const NETWORK_IS_UP = 'Node controller sync successful';

/** Whether a Docker engine answers. */
export function hasDocker(): boolean {
  return spawnSync('docker', ['version'], { stdio: 'ignore', timeout: 10_000 }).status === 0;
}

/** Starts k3s and a registry in Docker. If this process is killed, testcontainers' reaper removes them. */
export function startK3s(options: K3sOptions = {}): Promise<Cluster & { readonly registry: Registry }> {
  const {
    image = process.env.BALLAST_K3S_IMAGE || `rancher/k3s:v${KUBERNETES_VERSION}-k3s1`,
    registryImage = process.env.BALLAST_REGISTRY_IMAGE || 'registry:2',
  } = options;
  return assembleCluster(options, async (context) => {
    const { folder, signal } = context;
    const { Wait } = await import('testcontainers');
    const docker = await openDocker(context);
    const registry = await docker.start('registry', registryImage, (it) => it.withExposedPorts(REGISTRY_PORT));

    // An IP address serves both the kubelet and OLM's pod, which does not see Docker's names.
    const pullAddress = `${registry.getIpAddress(docker.network)}:${REGISTRY_PORT}`;
    const mirrors = JSON.stringify({ mirrors: { [pullAddress]: { endpoint: [`http://${pullAddress}`] } } });
    // Not @testcontainers/k3s: it imports a tar-stream that it does not declare, and fails on the version it gets.
    const k3s = await docker.start('k3s', image, (container) =>
      container
        // The certificate must name the engine's host, which need not be this machine.
        .withCommand(['server', '--disable=traefik', `--tls-san=${docker.host}`])
        .withExposedPorts(API_PORT)
        .withPrivilegedMode()
        .withTmpFs({ '/run': 'rw', '/var/run': 'rw' })
        .withCopyContentToContainer([{ content: mirrors, target: `${K3S_FOLDER}/registries.yaml` }])
        .withWaitStrategy(Wait.forLogMessage(NETWORK_IS_UP))
        .withStartupTimeout(120_000),
    );

    const { exitCode, stdout, output } = await k3s.exec(['cat', `${K3S_FOLDER}/k3s.yaml`]);
    if (exitCode !== 0) throw new Error(`Cannot read the kubeconfig in ${image}: ${output}`);
    const kubeconfig = join(folder, 'kubeconfig');
    const server = `https://${docker.host}:${k3s.getMappedPort(API_PORT)}`;
    await writeFile(kubeconfig, stdout.replace(/server: \S+/, `server: ${server}`), { mode: 0o600 });
    const client = createClient({ kubeconfig });
    await waitForControllers(client, signal);
    const pushAddress = `${docker.host}:${registry.getMappedPort(REGISTRY_PORT)}`;
    return { client, kubeconfig, registry: { pushAddress, pullAddress } };
  });
}

/** A Docker network, whose containers log beside the cluster's other parts and are removed with them. */
interface Docker {
  /** Where published ports are reached. */
  host: string;
  network: string;
  start(
    name: string,
    image: string,
    configure: (container: GenericContainer) => unknown,
  ): Promise<StartedTestContainer>;
}

async function openDocker({ supervisor, signal, onStop }: ClusterContext): Promise<Docker> {
  const { GenericContainer, Network, getContainerRuntimeClient } = await import('testcontainers');
  const engine = await getContainerRuntimeClient().catch(explain('a network'));
  const { host } = engine.info.containerRuntime;
  const network = await new Network().start().catch(explain('a network'));
  onStop(() => network.stop());

  class ClusterContainer extends GenericContainer {
    readonly starting = new DisposableStack();

    protected override beforeContainerCreated(): Promise<void> {
      // A kubelet cannot make its cgroups in a private namespace whose root holds processes.
      if (this.hostConfig.Privileged) Object.assign(this.hostConfig, { CgroupnsMode: 'host' });
      // Ports are bound to loopback. On Docker's default of every interface, anyone could push to the open registry,
      // and so replace what the privileged k3s container runs.
      const ports: unknown = this.hostConfig.PortBindings;
      if (host === 'localhost' && isRecord(ports))
        for (const port of Object.keys(ports)) ports[port] = [{ HostIp: '127.0.0.1', HostPort: '0' }];
      return Promise.resolve();
    }

    protected override containerCreated(id: string): Promise<void> {
      let removal: Promise<unknown> | undefined;
      // testcontainers may have removed it already, after a failed start.
      const remove = (): Promise<unknown> =>
        (removal ??= engine.container
          .getById(id)
          .remove({ force: true, v: true })
          .catch((error: unknown) => {
            if (!isRecord(error) || (error.statusCode !== 404 && error.statusCode !== 409)) throw error;
          }));
      onStop(remove);
      // testcontainers takes no signal, but gives up on a container that dies.
      this.starting.use(addAbortListener(signal, () => void remove().catch(() => {})));
      return Promise.resolve();
    }
  }

  const start: Docker['start'] = async (name, image, configure) => {
    signal.throwIfAborted();
    const file = join(supervisor.logs, `${name}.log`);
    await writeFile(file, '');
    const log = createWriteStream(file);
    onStop(() => log.end());
    const container = new ClusterContainer(image)
      .withNetwork(network)
      .withLogConsumer((output) => output.pipe(log, { end: false }));
    configure(container);
    try {
      return await container.start();
    } catch (cause) {
      signal.throwIfAborted();
      return explain(image, lastLines(await readFile(file, 'utf8')))(cause);
    } finally {
      container.starting.dispose();
    }
  };
  return { host, network: network.getName(), start };
}

function explain(what: string, output = ''): (cause: unknown) => never {
  return (cause) => {
    const message = `Docker could not start ${what}: ${messageOf(cause)}. To do without it, pass --mode simulated.`;
    throw new Error(output ? `${message} It printed:\n${output}` : message, { cause });
  };
}

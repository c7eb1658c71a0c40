import { spawnSync } from 'node:child_process';
import { abortable, isConditionTrue, waitFor } from '@ballast/framework';
import { Node } from '@ballast/framework/kinds';
import { pushImage } from '@ballast/oci';
import { assembleCluster, type Cluster, type ClusterOptions, type Registry } from '../lifecycle/cluster.ts';
import { launchControlPlane, waitForControllers } from '../control-plane/control-plane.ts';
import { busyboxImage } from '../images/busybox.ts';
import { launchStorage } from '../addons/provisioner.ts';
import { launchRegistry } from '../addons/registry.ts';
import { findProgram } from '../tools/path.ts';
import { nodePackages, program, registryProgram } from '../tools/programs.ts';
import { recordCgroupParents } from '../lifecycle/cgroups.ts';
import { whyNoCgroups } from './cgroup-support.ts';
import { launchContainerd, launchNode, PAUSE_IMAGE, REGISTRY_ADDRESS, REGISTRY_PORT } from './node.ts';
import { NODE_ADDRESS, NODE_NAME, Sandbox } from './sandbox.ts';

/** A one-node cluster that runs real pods. */
export interface RealCluster extends Cluster {
  /** It also answers for `docker.io`, and holds `busybox:latest`. */
  readonly registry: Registry;
  /** The kubeconfig for programs that run on the node. */
  readonly innerKubeconfig: string;
  /** The command line that runs `argv` on the node, where pod and Service addresses can be reached. */
  onNode(argv: readonly string[]): string[];
}

/** Why this machine cannot run real pods, or `undefined` if it can. */
export function whyNoRealPods(): string | undefined {
  if (process.platform !== 'linux') return 'this is not Linux';
  if (process.getuid?.() !== 0) return 'this user is not root';
  if (!findProgram('apt-get')) return 'this is not Debian or Ubuntu';
  const probe = spawnSync('unshare', ['--net', '--mount', '--pid', '--fork', '--mount-proc', 'true']);
  if (probe.status !== 0) return 'unshare cannot make namespaces here';
  return whyNoCgroups();
}

/** Starts a whole cluster, sealed in namespaces of its own. It needs Linux and root: see {@link whyNoRealPods}. */
export async function startRealCluster(options: ClusterOptions = {}): Promise<RealCluster> {
  const whyNot = whyNoRealPods();
  if (whyNot) throw new Error(`Real pods cannot run, since ${whyNot}.`);
  const programs = (['etcd', 'kube-apiserver', 'kubelet', 'coredns'] as const).map(program);
  const [packages] = await abortable(Promise.all([nodePackages(), registryProgram(), ...programs]), options.signal);
  return assembleCluster(options, async (context) => {
    const { folder, signal } = context;
    await recordCgroupParents(folder);
    const sandbox = await Sandbox.create(context, packages);
    await launchContainerd(sandbox, folder, packages);

    const localAddress = `127.0.0.1:${await sandbox.expose(REGISTRY_PORT)}`;
    await launchRegistry(context, { launcher: sandbox, listenAddress: REGISTRY_ADDRESS, localAddress });
    const busybox = await busyboxImage();
    await pushImage(`${localAddress}/library/busybox:latest`, busybox);
    const pause = { ...busybox, config: { Entrypoint: ['/bin/sleep', 'infinity'] } };
    await pushImage(`${localAddress}/${PAUSE_IMAGE}`, pause);

    const ports = { api: 6443, etcd: 2379, etcdPeers: 2380 };
    const localPort = await sandbox.expose(ports.api);
    const controlPlane = await launchControlPlane(context, {
      launcher: sandbox,
      address: NODE_ADDRESS,
      ports,
      localPort,
    });
    const { client, kubeconfig, innerKubeconfig } = controlPlane;
    await launchNode(sandbox, folder, controlPlane);
    await launchStorage(context, client, NODE_NAME);

    await waitForControllers(client, signal);
    const isSchedulable = async (): Promise<boolean> => {
      const node = await client.get(Node, { name: NODE_NAME });
      return isConditionTrue(node, 'Ready') && !node?.spec?.taints?.length;
    };
    await waitFor('the node', isSchedulable, { signal, timeoutMs: 120_000 });
    const registry = { pushAddress: localAddress, pullAddress: REGISTRY_ADDRESS };
    return { client, kubeconfig, innerKubeconfig, registry, onNode: (argv: readonly string[]) => sandbox.enter(argv) };
  });
}

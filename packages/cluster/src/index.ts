export { PROVISIONER, volumeProvisioner } from './addons/provisioner.ts';
export { launchRegistry } from './addons/registry.ts';
export { createCredentials } from './control-plane/credentials.ts';
export { busyboxImage } from './images/busybox.ts';
export { copyOf, copyOfTree, librariesOf } from './images/host-files.ts';
export { nodeImage } from './images/node.ts';
export { opensearchImage, opensearchPlugin } from './images/opensearch.ts';
export { hasDocker, startK3s } from './k3s/k3s.ts';
export { clearFolder, type Cluster, contextOf, type Registry, saveKubeconfig } from './lifecycle/cluster.ts';
export { freePort, isListening } from './process/ports.ts';
export { run } from './process/run.ts';
export { Supervisor } from './process/supervisor.ts';
export { exitOf, killTied, spawnTied } from './process/tied.ts';
export type { ClusterNode } from './real/machine.ts';
export {
  MAX_NODES,
  type RealCluster,
  type RealClusterOptions,
  startRealCluster,
  whyNoRealPods,
} from './real/real-cluster.ts';
export { Sandbox } from './real/sandbox.ts';
export type { ProcessFor } from './simulated/local-processes.ts';
export { READY_ANNOTATION } from './simulated/pods.ts';
export { type ControlPlaneOptions, type SimulatedCluster, startControlPlane } from './simulated/simulated-cluster.ts';
export { debianPackages } from './tools/debian.ts';
export { krewClient } from './tools/krew.ts';
export { findProgram } from './tools/path.ts';
export {
  goProgram,
  krewProgram,
  libraryFolder,
  nodePackages,
  program,
  registryProgram,
  unpackedProgram,
} from './tools/programs.ts';

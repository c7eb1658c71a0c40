export {
  freePort,
  krewClient,
  program,
  PROVISIONER,
  READY_ANNOTATION,
  registryProgram,
  run,
  Supervisor,
  volumeProvisioner,
  whyNoRealPods,
} from '@ballast/cluster';
export * from './authorities.ts';
export * from './fixtures.ts';
export * from './operator-process.ts';
export * from './proxy/fault-proxy.ts';
export type { Fault, FaultTarget, Injection, ProxiedRequest } from './proxy/faults.ts';
export * from './proxy/tunnel.ts';
export * from './requirements.ts';
export * from './running-operator.ts';
export * from './test-cluster.ts';
export * from './webhooks.ts';

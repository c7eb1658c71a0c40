// A cluster for a suite.
export { useControlPlane, useRealCluster } from './fixtures.ts';
export type { TestCluster } from './test-cluster.ts';
export { READY_ANNOTATION } from '@ballast/cluster';

// An operator under test.
export { OperatorProcess } from './operator-process.ts';
export { RunningOperator } from './running/running-operator.ts';
export { runWithWebhooks } from './webhooks.ts';

// The crash test.
export type { CrashResult, CrashScenario, CrashStep } from './crash/scenario.ts';

// Faults and proxies.
export type { FaultProxy } from './proxy/fault-proxy.ts';
export type { Fault, ProxiedRequest } from './proxy/faults.ts';
export { proxyTo } from './proxy/tunnel.ts';

// Suites that need a component.
export { corpusPath, describeUnless, whyNoCorpus } from './requirements.ts';
export { whyNoRealPods } from '@ballast/cluster';

// Other programs.
export { foreignAuthority, openssl } from './authorities.ts';
export { freePort, krewClient, program, registryProgram, run, Supervisor } from '@ballast/cluster';

// Fills the cache before any test starts. A download or a build within a test would count against its time limit.
import { krewProgram, nodePackages, opensearchImage, program, registryProgram, whyNoRealPods } from '@ballast/cluster';

const PROGRAMS = ['etcd', 'kube-apiserver', 'kubectl', 'git', 'helm', 'skopeo', 'grpcurl', 'actionlint'] as const;
const forRealPods = (): Promise<unknown>[] => [
  nodePackages(),
  opensearchImage('2.19.1', ['opensearch-security']),
  program('kubelet'),
  program('coredns'),
];

// A failure is reported by the test that needs the thing.
await Promise.allSettled([
  krewProgram(),
  registryProgram(),
  ...PROGRAMS.map(program),
  ...(whyNoRealPods() ? [] : forRealPods()),
]);

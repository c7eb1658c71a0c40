import {
  type CacheReader,
  diagnoseRollout,
  type Filter,
  type KubeObject,
  reachService,
  type ReconcileContext,
} from '@ballast/framework';
import { Deployment, NetworkPolicy, Pod, Service } from '@ballast/framework/kinds';
import { shareOf } from '../content/shares.ts';
import {
  type CatalogPod,
  deploymentFor,
  GRPC_PORT,
  policyFor,
  serviceFor,
  SERVING_LABEL,
  servingName,
} from './pod-manifests.ts';
import { readRegistry, type RegistryContent } from './read-registry.ts';

export const SERVING_PODS: Filter = { selector: { matchExpressions: [{ key: SERVING_LABEL, operator: 'Exists' }] } };

/** Whether the pod has been asked for already. */
export function hasPod(pod: Pick<CatalogPod, 'source' | 'purpose'>, cache: CacheReader): boolean {
  return cache.peek(Deployment, { namespace: pod.source.metadata.namespace, name: servingName(pod) }) !== undefined;
}

/** Applies the pod's objects, and reads its catalog. Returns `undefined` while it starts, and throws if it cannot. */
export async function readFromPod(
  pod: CatalogPod,
  { apply, cache, client, signal }: Pick<ReconcileContext<KubeObject>, 'apply' | 'cache' | 'client' | 'signal'>,
): Promise<RegistryContent | undefined> {
  const [name, { namespace }] = [servingName(pod), pod.source.metadata];
  await apply(NetworkPolicy, policyFor(pod));
  await apply(Service, serviceFor(pod));
  const deployment = await apply(Deployment, deploymentFor(pod));
  const pods = cache.list(Pod, { namespace, selector: { matchLabels: { [SERVING_LABEL]: name } } });
  const { state, message, podProblem } = diagnoseRollout(deployment, { pods });
  if (podProblem || state === 'stalled') throw new Error(message);
  if (state !== 'complete') return undefined;
  using stack = new DisposableStack();
  const route = stack.adopt(await reachService(client, { namespace, name, port: GRPC_PORT }), (one) => one.close());
  const address = `${route.host}:${route.port}`;
  const { connection, ...content } = await readRegistry(address, pod.image, {
    signal,
    share: shareOf(namespace, signal),
  });
  stack.use(connection);
  return { ...content, connection: Object.assign(stack.move(), { onLost: connection.onLost.bind(connection) }) };
}

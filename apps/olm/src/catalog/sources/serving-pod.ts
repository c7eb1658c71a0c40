import { diagnoseRollout, type Filter, type KubeObject, reachService, type ReconcileContext } from '@ballast/framework';
import { Deployment, Pod, Service } from '@ballast/framework/kinds';
import { deploymentFor, GRPC_PORT, type CatalogPod, SERVING_LABEL, serviceFor, servingName } from './pod-manifests.ts';
import { poolOf, type RegistryContent, readRegistry } from './read-registry.ts';

export const SERVING_PODS: Filter = { selector: { matchExpressions: [{ key: SERVING_LABEL, operator: 'Exists' }] } };

/** Runs the pod, and reads it if it is ready. It gives nothing while the pod starts, and throws if that has gone wrong. */
export async function readFromPod(
  pod: CatalogPod,
  { apply, cache, client, signal }: Pick<ReconcileContext<KubeObject>, 'apply' | 'cache' | 'client' | 'signal'>,
): Promise<RegistryContent | undefined> {
  const [name, { namespace }] = [servingName(pod), pod.source.metadata];
  await apply(Service, serviceFor(pod));
  const deployment = await apply(Deployment, deploymentFor(pod));
  const pods = cache.list(Pod, { namespace, selector: { matchLabels: { [SERVING_LABEL]: name } } });
  const { state, message, trouble } = diagnoseRollout(deployment, { pods });
  if (trouble || state === 'stalled') throw new Error(message);
  if (state !== 'complete') return undefined;
  using stack = new DisposableStack();
  const route = stack.adopt(await reachService(client, { namespace, name, port: GRPC_PORT }), (one) => one.close());
  const reading = await readRegistry(`${route.host}:${route.port}`, pod.image, {
    signal,
    pool: poolOf(pod.source),
  });
  stack.use(reading.connection);
  const held = stack.move();
  const connection = {
    onLost: reading.connection.onLost.bind(reading.connection),
    [Symbol.dispose]: () => held.dispose(),
  };
  return { ...reading, connection };
}

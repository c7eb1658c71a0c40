import { type Kind, messageOf } from '@ballast/framework';
import type { OpenSearchCluster } from '../api/cluster.ts';
import { observe } from '../client/observe.ts';
import { isTrustError } from '../client/request.ts';
import type { ClusterContext, Context } from '../context/cluster-context.ts';
import { connectTo, type Dependencies, readCluster } from '../context/load.ts';
import { mayAdopt } from './adoption/ownership.ts';

const NO_ANSWER = "OpenSearch does not answer, or has no elected manager. See the pods' logs";
const OUTSIDE = '. Outside the cluster, the operator also needs the right to port-forward to pods';

/** Reads Kubernetes and OpenSearch for one reconcile. It writes nothing. */
export async function openContext(
  kind: Kind<OpenSearchCluster>,
  resource: OpenSearchCluster,
  shared: Dependencies,
  base: Context,
): Promise<ClusterContext> {
  const known = await readCluster(resource, shared, base);
  const { cluster, live } = known;
  const opensearch = await connectTo(cluster, 'cluster', shared, base);
  let unreachableMessage = NO_ANSWER + (base.client.connection.inCluster ? '' : OUTSIDE);
  const explain = (error: unknown): undefined => {
    base.log.debug({ error: messageOf(error) }, 'OpenSearch did not answer');
    if (isTrustError(error))
      unreachableMessage = `The operator and the nodes do not trust each other: ${messageOf(error)}`;
  };
  const observation = live.pods.length > 0 ? await observe(opensearch).catch(explain) : undefined;
  const recorded = resource.status?.clusterUUID;
  return {
    ...base,
    ...known,
    ...shared.inputs(cluster.namespace, base),
    kind,
    resource,
    opensearch,
    observation,
    unreachableMessage,
    isOtherCluster: observation !== undefined && recorded !== undefined && observation.uuid !== recorded,
    connectAsAdmin: () => connectTo(cluster, 'security', shared, base),
    apply: (child, draft, options) =>
      base.apply(child, draft, { adopt: (object) => mayAdopt(object, cluster.name, live), ...options }),
  };
}

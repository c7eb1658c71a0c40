import { codeOf, type Kind, messageOf } from '@ballast/framework';
import type { OpenSearchCluster } from '../api/cluster.ts';
import { observe } from '../client/observe.ts';
import { OpenSearchError } from '../client/request.ts';
import type { ClusterContext, Context } from '../context/cluster-context.ts';
import { connectTo, type Dependencies, inputsIn, readCluster } from '../context/load.ts';
import { adopting } from './adoption/reconcile.ts';

const NO_ANSWER = "OpenSearch does not answer, or has no elected manager. See the pods' logs";
const OUTSIDE = '. Outside the cluster, the operator also needs the right to port-forward to pods';

/** Reads Kubernetes, and asks OpenSearch. It writes nothing. */
export async function openContext(
  kind: Kind<OpenSearchCluster>,
  resource: OpenSearchCluster,
  shared: Dependencies,
  context: Context,
): Promise<ClusterContext> {
  const known = await readCluster(resource, shared, context);
  const { cluster, live } = known;
  const opensearch = await connectTo(cluster, 'cluster', shared, context);
  let silence = NO_ANSWER + (context.client.connection.inCluster ? '' : OUTSIDE);
  const observation =
    live.pods.length === 0
      ? undefined
      : await observe(opensearch).catch((error: unknown) => {
          context.log.debug({ error: messageOf(error) }, 'OpenSearch did not answer');
          const isAboutTrust =
            error instanceof OpenSearchError
              ? [401, 403].includes(error.status)
              : /CERT|ALTNAME|VERIFY/.test(codeOf(error) ?? '');
          if (isAboutTrust) silence = `The operator and the nodes do not trust each other: ${messageOf(error)}`;
          return undefined;
        });
  return {
    ...adopting(context, cluster.name, live),
    ...known,
    kind,
    resource,
    opensearch,
    observation,
    silence,
    ...inputsIn(cluster.namespace, shared, context),
  };
}

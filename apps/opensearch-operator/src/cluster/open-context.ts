import { codeOf, type Kind, messageOf } from '@ballast/framework';
import type { OpenSearchCluster } from '../api/cluster.ts';
import { observe } from '../client/observe.ts';
import { OpenSearchError } from '../client/request.ts';
import type { Context, Pass } from '../context/cluster-context.ts';
import { linkTo, readCluster, readingIn, type Shared } from '../context/load.ts';
import { adopting } from './adoption/reconcile.ts';

const NO_ANSWER = "OpenSearch does not answer, or has no elected manager. See the pods' logs";
const OUTSIDE = '. Outside the cluster, the operator also needs the right to port-forward to pods';

/** Reads Kubernetes, and asks OpenSearch. It writes nothing. */
export async function openPass(
  kind: Kind<OpenSearchCluster>,
  resource: OpenSearchCluster,
  shared: Shared,
  context: Context,
): Promise<Pass> {
  const known = await readCluster(resource, shared, context);
  const { cluster, live } = known;
  const link = await linkTo(cluster, 'cluster', shared, context);
  let silence = NO_ANSWER + (context.client.connection.inCluster ? '' : OUTSIDE);
  const observation =
    live.pods.length === 0
      ? undefined
      : await observe(link).catch((error: unknown) => {
          context.log.debug({ error: messageOf(error) }, 'OpenSearch did not answer');
          const isAboutTrust =
            error instanceof OpenSearchError
              ? [401, 403].includes(error.status)
              : /CERT|ALTNAME|VERIFY/.test(codeOf(error) ?? '');
          if (isAboutTrust) silence = `The operator and the nodes do not trust each other: ${messageOf(error)}`;
          return undefined;
        });
  return {
    ...known,
    kind,
    resource,
    link,
    observation,
    silence,
    context: adopting(context, cluster.name, live),
    ...readingIn(cluster.namespace, shared, context),
  };
}

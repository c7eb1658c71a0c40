// A CSV's finalizer removes its webhooks and APIServices, unless someone has removed the finalizer, as to free a stuck
// namespace. What is left then fails requests and discovery across the cluster.
import { allow, type Controller, defineController, isSavedCopy, type Kind, type KubeObject } from '@ballast/framework';
import { Service } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { APIService, refsOf, type ServiceReference, watchCsvs, WEBHOOK_KINDS } from '../../model/kinds.ts';
import { childrenOf, labelledOwner } from '../../model/ownership.ts';

/** Polls for a Service that has outlived its CSV. The Go OLM's are not in our cache. */
const RECHECK_MS = 30_000;

/** `servicesOf` gives `undefined` for an object that calls a URL, which OLM never writes. */
function orphanCollector<T extends KubeObject>(
  kind: Kind<T>,
  servicesOf: (object: T) => ServiceReference[] | undefined,
): Controller {
  return defineController({
    for: kind,
    name: `orphaned-${kind.plural}`,
    observeGeneration: false,
    watches: [
      watchCsvs(
        (csv, cache) => refsOf(childrenOf(csv, kind, cache)),
        () => false,
      ),
    ],
    rights: [allow(kind, ['delete']), allow(Service, ['get'])],
    async reconcile(object, { cache, client, requeueAfter }) {
      const [[owner], services] = [labelledOwner(object), servicesOf(object)];
      if (!owner || !services || isSavedCopy(object) || cache.get(ClusterServiceVersion, owner)) return;
      // The cache may be late, so the API server has the last word.
      if (await client.get(ClusterServiceVersion, owner)) return;
      for (const { namespace, name } of services) {
        // While something may still answer, someone may rely on it.
        if (await client.get(Service, { namespace, name })) {
          requeueAfter(RECHECK_MS);
          return;
        }
      }
      await client.delete(kind, object.metadata, { resourceVersion: object.metadata.resourceVersion });
    },
  });
}

/** Delete the webhooks and APIServices whose CSV and Service have both gone. */
export const orphanCollectors: Controller[] = [
  orphanCollector(APIService, ({ spec }) => (spec.service ? [spec.service] : [])),
  ...Object.values(WEBHOOK_KINDS).map((kind) =>
    orphanCollector(kind, ({ webhooks = [] }) => {
      const services = webhooks.flatMap(({ clientConfig }) => clientConfig.service ?? []);
      return services.length === webhooks.length ? services : undefined;
    }),
  ),
];

// The CA bundles of everything through which the API server calls one Service.
import type { CacheReader, Client, KubeObject, ObjectRef } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { APIService, type ServiceReference, WEBHOOK_KINDS } from '../model/kinds.ts';

export interface Caller {
  /** In base64. */
  bundles: string[];
  trust(bundle: string, client: Client): Promise<KubeObject>;
}

/**
 * The webhook configurations, APIServices and CRDs that call a Service. Users' own webhook configurations are left
 * alone.
 */
export function callersOf(service: Required<ObjectRef>, cache: CacheReader): Caller[] {
  const isThisService = (other: Pick<ServiceReference, 'name' | 'namespace'> | undefined): boolean =>
    other?.name === service.name && other.namespace === service.namespace;
  const ours = { selector: { matchExpressions: [{ key: 'olm.owner', operator: 'Exists' }] } };
  const webhooks = Object.values(WEBHOOK_KINDS).flatMap((kind) =>
    cache.list(kind, ours).flatMap(({ metadata, webhooks: all = [] }): Caller[] => {
      if (all.length === 0 || !all.every(({ clientConfig }) => isThisService(clientConfig.service))) return [];
      const trust = (caBundle: string, client: Client): Promise<KubeObject> =>
        client.patch(kind, metadata, {
          metadata: { resourceVersion: metadata.resourceVersion },
          webhooks: all.map((webhook) => ({ ...webhook, clientConfig: { ...webhook.clientConfig, caBundle } })),
        });
      return [{ bundles: all.map(({ clientConfig }) => clientConfig.caBundle ?? ''), trust }];
    }),
  );
  const apis = cache
    .list(APIService)
    .filter(({ spec }) => isThisService(spec.service))
    .map(({ metadata, spec }): Caller => ({
      bundles: [spec.caBundle ?? ''],
      trust: (caBundle, client) => client.patch(APIService, metadata, { spec: { caBundle } }),
    }));
  const crds = cache.list(CustomResourceDefinition).flatMap(({ metadata, spec }): Caller[] => {
    const clientConfig = spec.conversion?.webhook?.clientConfig;
    const trust = (caBundle: string, client: Client): Promise<KubeObject> =>
      client.patch(CustomResourceDefinition, metadata, {
        spec: { conversion: { webhook: { clientConfig: { caBundle } } } },
      });
    return isThisService(clientConfig?.service) ? [{ bundles: [clientConfig?.caBundle ?? ''], trust }] : [];
  });
  return [...webhooks, ...apis, ...crds];
}

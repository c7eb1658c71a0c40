// The CA bundles of everything through which the API server calls one Service.
import {
  type CacheReader,
  type Client,
  keyOf,
  type KubeObject,
  type ObjectOf,
  type ObjectRef,
} from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { APIService, WEBHOOK_KINDS, type WebhookKind } from '../model/kinds.ts';

export interface Caller {
  /** In base64. */
  bundles: string[];
  trust(bundle: string, client: Client): Promise<KubeObject>;
}

const keysOf = (service: ObjectRef | undefined): string[] => (service ? [keyOf(service)] : []);
const byWebhookService = ({ metadata, webhooks }: ObjectOf<WebhookKind>): string[] =>
  metadata.labels?.['olm.owner'] === undefined ? [] : keysOf(webhooks?.[0]?.clientConfig.service);
const byApiService = ({ spec }: APIService): string[] => keysOf(spec.service);
const byConversionService = ({ spec }: CustomResourceDefinition): string[] =>
  keysOf(spec.conversion?.webhook?.clientConfig?.service);

/**
 * The webhook configurations, APIServices and CRDs that call a Service. Users' own webhook configurations are left
 * alone.
 */
export function callersOf(service: Required<ObjectRef>, cache: CacheReader): Caller[] {
  const key = keyOf(service);
  const webhooks = Object.values(WEBHOOK_KINDS).flatMap((kind) =>
    cache.lookup(kind, byWebhookService, key).flatMap(({ metadata, webhooks: all = [] }): Caller[] => {
      if (!all.every(({ clientConfig }) => keysOf(clientConfig.service).includes(key))) return [];
      const trust = (caBundle: string, client: Client): Promise<KubeObject> =>
        client.patch(kind, metadata, {
          metadata: { resourceVersion: metadata.resourceVersion },
          webhooks: all.map((webhook) => ({ ...webhook, clientConfig: { ...webhook.clientConfig, caBundle } })),
        });
      return [{ bundles: all.map(({ clientConfig }) => clientConfig.caBundle ?? ''), trust }];
    }),
  );
  const apis = cache.lookup(APIService, byApiService, key).map(({ metadata, spec }): Caller => ({
    bundles: [spec.caBundle ?? ''],
    trust: (caBundle, client) => client.patch(APIService, metadata, { spec: { caBundle } }),
  }));
  const crds = cache.lookup(CustomResourceDefinition, byConversionService, key).map(({ metadata, spec }): Caller => {
    const clientConfig = spec.conversion?.webhook?.clientConfig;
    const trust = (caBundle: string, client: Client): Promise<KubeObject> =>
      client.patch(CustomResourceDefinition, metadata, {
        spec: { conversion: { webhook: { clientConfig: { caBundle } } } },
      });
    return { bundles: [clientConfig?.caBundle ?? ''], trust };
  });
  return [...webhooks, ...apis, ...crds];
}

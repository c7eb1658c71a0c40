// The kinds that OLM uses beside its own and the framework's, and the views in which it caches some of them.
import {
  type CacheReader,
  type Cached,
  defineKind,
  type Draft,
  type Filter,
  type Kind,
  type KubeObject,
  metadataOnly,
  type ObjectOf,
  type ObjectRef,
  watch,
  type Watch,
  type WatchOptions,
} from '@ballast/framework';
import {
  APIService as BuiltInAPIService,
  ClusterRole,
  ClusterRoleBinding,
  type LabelSelector,
  MutatingWebhookConfiguration,
  Namespace,
  Role,
  RoleBinding,
  ServiceAccount,
  ValidatingWebhookConfiguration,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, COPIED_FROM } from '@ballast/olm-api';
import { compareText } from './text.ts';

export interface ServiceReference {
  namespace: string;
  name: string;
  path?: string;
  port?: number;
}

interface Webhook {
  name: string;
  clientConfig: { service?: ServiceReference; caBundle?: string };
  namespaceSelector?: LabelSelector;
}

interface ApiServiceSpec {
  group: string;
  version: string;
  service?: ServiceReference;
  caBundle?: string;
  groupPriorityMinimum: number;
  versionPriority: number;
}

type Conditions = { type: string; status: string; message?: string }[];

// These built-in kinds are typed with just the fields that OLM uses, so that both webhook kinds read alike.
const configuration = (kind: Kind): Kind<KubeObject & { webhooks?: Webhook[] }, Draft & { webhooks: Webhook[] }> =>
  defineKind(kind);

export const WEBHOOK_KINDS = {
  ValidatingAdmissionWebhook: configuration(ValidatingWebhookConfiguration),
  MutatingAdmissionWebhook: configuration(MutatingWebhookConfiguration),
};
export type WebhookKind = (typeof WEBHOOK_KINDS)[keyof typeof WEBHOOK_KINDS];

export const APIService = defineKind<
  KubeObject & { spec: ApiServiceSpec; status?: { conditions?: Conditions } },
  Draft & { spec: ApiServiceSpec }
>(BuiltInAPIService);
export type APIService = ObjectOf<typeof APIService>;

/** What registers a CSV's webhooks and APIs with the API server. */
export const REGISTRATIONS: Kind[] = [...Object.values(WEBHOOK_KINDS), APIService];

// A cluster has thousands of these, so only their metadata is cached.
export const NamespaceMetadata = metadataOnly(Namespace, { annotations: false });
export const AccountMetadata = metadataOnly(ServiceAccount, { annotations: false });
export const CsvCopy = metadataOnly(ClusterServiceVersion, { annotations: false });

export const COPIES: Filter = { selector: { matchExpressions: [{ key: COPIED_FROM, operator: 'Exists' }] } };
/** Every use of whole CSVs must have this filter, or all the copies would be cached whole too. */
export const ORIGINALS: Filter = { selector: { matchExpressions: [{ key: COPIED_FROM, operator: 'DoesNotExist' }] } };
export const CACHED_CSVS: Cached = { kind: ClusterServiceVersion, filter: ORIGINALS };

export function watchCsvs(
  map: (csv: ClusterServiceVersion, cache: CacheReader) => readonly ObjectRef[],
  when?: WatchOptions<ClusterServiceVersion>['when'],
): Watch {
  return watch(ClusterServiceVersion, map, { filter: ORIGINALS, when });
}

export function refsOf(objects: readonly KubeObject[]): ObjectRef[] {
  return objects.map(({ metadata }) => metadata);
}

/** By creation time, which has whole seconds, and then by name. */
export function oldestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return compareText(a.creationTimestamp ?? '', b.creationTimestamp ?? '') || compareText(a.name, b.name);
}

/** Bindings first, which is the order for deleting. */
export const RBAC_KINDS = [ClusterRoleBinding, RoleBinding, ClusterRole, Role];

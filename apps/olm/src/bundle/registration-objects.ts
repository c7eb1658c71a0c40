// The objects that tell the API server about a CSV's webhooks and APIs.
import { type CacheReader, type DraftOf, formatSelector, jsonHash, type KubeObject } from '@ballast/framework';
import type { LabelSelector } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { conflictMessage, isHandedOver, ownershipOf } from '../model/adoption.ts';
import { APIService, type ServiceReference, WEBHOOK_KINDS, type WebhookKind } from '../model/kinds.ts';
import { type Membership, type Refusal, targetLabel } from '../model/membership.ts';
import { childMeta, labelledOwner } from '../model/ownership.ts';
import { DEFAULT_PORT } from './endpoint-objects.ts';
import { serviceNameOf } from './mounts.ts';
import type { WebhookDefinition } from './validate-csv.ts';

export const GENERATE_NAME = 'olm.webhook-description-generate-name';

/** The CA bundle of a Deployment, in base64. */
export type CaBundles = (deployment: string | undefined) => string | undefined;

function serviceOf(
  { metadata }: ClusterServiceVersion,
  user: { deploymentName?: string; containerPort?: number },
): ServiceReference {
  return {
    namespace: metadata.namespace,
    name: serviceNameOf(user.deploymentName ?? ''),
    port: user.containerPort || DEFAULT_PORT,
  };
}

export function apiServicesOf(csv: ClusterServiceVersion, bundles: CaBundles): DraftOf<typeof APIService>[] {
  const drafts = (csv.spec.apiservicedefinitions?.owned ?? []).map((api) => {
    const { group, version } = api;
    const spec = {
      group,
      version,
      service: serviceOf(csv, api),
      caBundle: bundles(api.deploymentName),
      groupPriorityMinimum: 2000,
      versionPriority: 15,
    };
    return { metadata: childMeta(csv, `${version}.${group}`), spec };
  });
  return [...new Map(drafts.map((draft) => [draft.metadata.name, draft])).values()];
}

/** One configuration for each admission webhook. Its name lasts across upgrades, so that it is never doubled or absent. */
export function admissionWebhooksOf(
  csv: ClusterServiceVersion,
  membership: Membership,
  bundles: CaBundles,
): { kind: WebhookKind; draft: DraftOf<WebhookKind> }[] {
  return (csv.spec.webhookdefinitions ?? []).flatMap((definition) => {
    const {
      type,
      generateName,
      deploymentName,
      containerPort,
      targetPort,
      webhookPath,
      conversionCRDs,
      reinvocationPolicy,
      ...terms
    } = definition;
    if (type === 'ConversionWebhook') return [];
    const metadata = childMeta(csv, `${generateName}-${jsonHash([csv.metadata.namespace, generateName]).slice(0, 8)}`);
    const labels = {
      ...metadata.labels,
      [GENERATE_NAME]: generateName.slice(0, 63).replace(/[.-]+$/, ''),
      'olm.webhook-description-hash': jsonHash(definition).slice(0, 38),
    };
    const webhook = {
      ...terms,
      ...(type === 'MutatingAdmissionWebhook' && { reinvocationPolicy }),
      name: generateName,
      namespaceSelector: selectorFor(membership),
      clientConfig: {
        service: { ...serviceOf(csv, definition), path: webhookPath },
        caBundle: bundles(deploymentName),
      },
    };
    return [{ kind: WEBHOOK_KINDS[type], draft: { metadata: { ...metadata, labels }, webhooks: [webhook] } }];
  });
}

/** A CRD's `spec.conversion`. */
export function conversionOf(csv: ClusterServiceVersion, definition: WebhookDefinition, bundles: CaBundles): object {
  const service = { ...serviceOf(csv, definition), path: definition.webhookPath || '/' };
  const clientConfig = { service, caBundle: bundles(definition.deploymentName) };
  return {
    strategy: 'Webhook',
    webhook: { clientConfig, conversionReviewVersions: definition.admissionReviewVersions },
  };
}

/** The CRDs that a CSV converts, each with its webhook. */
export function conversionsOf({ spec }: ClusterServiceVersion): [crd: string, definition: WebhookDefinition][] {
  const definitions = spec.webhookdefinitions?.filter(({ type }) => type === 'ConversionWebhook') ?? [];
  return definitions.flatMap((definition) =>
    (definition.conversionCRDs ?? []).map((crd): [string, WebhookDefinition] => [crd, definition]),
  );
}

function selectorFor({ group }: Membership): LabelSelector | undefined {
  const { targetNamespaces = [], selector = {} } = group.spec;
  if (targetNamespaces.length > 0) return { matchLabels: { [targetLabel(group)]: '' } };
  return formatSelector(selector) === '' ? undefined : selector;
}

/**
 * Whether someone else has one of a CSV's APIServices. Taking it would redirect their API. One whose CSV is being
 * replaced, or has gone, can be adopted.
 */
export function apiServiceConflict(csv: ClusterServiceVersion, cache: CacheReader): Refusal | undefined {
  const isFree = (live: KubeObject | undefined): boolean => {
    if (!live || isHandedOver(live, csv)) return true;
    const [ref] = labelledOwner(live);
    if (!ref) return false;
    const owner = cache.get(ClusterServiceVersion, ref);
    const isLeaving = owner?.status?.phase === 'Replacing' || owner?.status?.phase === 'Deleting';
    const isInChain = [csv.metadata.name, csv.spec.replaces].includes(ref.name) || isLeaving;
    return !owner || (ref.namespace === csv.metadata.namespace && isInChain);
  };
  const taken = apiServicesOf(csv, () => undefined)
    .map(({ metadata }) => cache.get(APIService, metadata))
    .find((live) => !isFree(live));
  return taken && { reason: 'OwnerConflict', message: conflictMessage(taken, ownershipOf(taken, csv, cache), csv) };
}

import type { ClusterServiceVersion } from '@ballast/olm-api';
import type { Refusal } from '../model/membership.ts';
import { ownsCrd } from '../model/provided-apis.ts';

export type WebhookDefinition = NonNullable<ClusterServiceVersion['spec']['webhookdefinitions']>[number];

/** What is wrong with a CSV's webhooks, if anything. */
function webhookFault(csv: ClusterServiceVersion): string | undefined {
  const seen = new Set<string>();
  for (const webhook of csv.spec.webhookdefinitions ?? []) {
    const fault = seen.has(webhook.generateName)
      ? 'is listed twice. Give each its own generateName'
      : faultOf(webhook, csv);
    if (fault) return `webhook ${webhook.generateName} ${fault}`;
    seen.add(webhook.generateName);
  }
  return undefined;
}

function faultOf(
  { type, deploymentName, rules = [], conversionCRDs = [] }: WebhookDefinition,
  csv: ClusterServiceVersion,
): string | undefined {
  const { spec } = csv;
  if (!spec.install.spec?.deployments.some(({ name }) => name === deploymentName)) {
    return `names the Deployment "${deploymentName ?? ''}", which the CSV lacks. Correct its deploymentName`;
  }
  const forbidden = rules.map(forbiddenTargetOf).find(Boolean);
  if (forbidden) return `has a rule for ${forbidden}. Narrow it`;
  if (type !== 'ConversionWebhook') return undefined;
  if (spec.installModes?.some((mode) => mode.supported && mode.type !== 'AllNamespaces')) {
    return 'converts a CRD for the whole cluster, so the CSV must support only the install mode AllNamespaces';
  }
  const foreign = conversionCRDs.find((crd) => !ownsCrd(csv, crd));
  if (foreign) return `converts ${foreign}, which the CSV does not own. Add that to its owned CRDs`;
  return conversionCRDs.length > 0 ? undefined : 'converts nothing. List a CRD in conversionCRDs';
}

/** A webhook on these could block OLM's own writes, including the one that removes the webhook. */
function forbiddenTargetOf({
  apiGroups = [],
  resources = [],
}: NonNullable<WebhookDefinition['rules']>[number]): string | undefined {
  if (apiGroups.includes('*')) return 'every API group';
  if (apiGroups.includes('operators.coreos.com')) return "OLM's API group, operators.coreos.com";
  const isOnWebhooks =
    apiGroups.includes('admissionregistration.k8s.io') &&
    resources.some((one) => /^(\*|(mutating|validating)webhookconfigurations?)(\/|$)/i.test(one));
  return isOnWebhooks ? 'webhook configurations' : undefined;
}

/** What is wrong with a CSV in itself. */
export function specRefusal(csv: ClusterServiceVersion): Refusal | undefined {
  const { metadata, spec } = csv;
  if (spec.install.strategy !== 'deployment') {
    return {
      reason: 'InvalidInstallStrategy',
      message: `${metadata.name}: spec.install.strategy must be "deployment".`,
    };
  }
  const fault = webhookFault(csv);
  return fault ? { reason: 'InvalidWebhookDescription', message: `${metadata.name}: ${fault}.` } : undefined;
}

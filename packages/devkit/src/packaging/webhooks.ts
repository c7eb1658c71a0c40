import { type OperatorDefinition, WEBHOOK_CERT_FOLDER, WEBHOOK_PORT } from '@ballast/framework';
import type { Container, Volume } from '@ballast/framework/kinds';
import { ADMISSION_DEFAULTS, type CertificateProvider, secretNameOf, webhookNameOf } from '@ballast/framework/webhook';
import type { ClusterServiceVersion } from '@ballast/olm-api';

type WebhookDefinitions = ClusterServiceVersion['spec']['webhookdefinitions'];

const VOLUME = 'webhook-cert';
const CSV_TYPES = { validating: 'ValidatingAdmissionWebhook', mutating: 'MutatingAdmissionWebhook' } as const;

/** Whether an operator has a conversion webhook. */
export function hasConversionWebhook({ webhooks }: OperatorDefinition): boolean {
  return webhooks.some(({ type }) => type === 'conversion');
}

/** An operator's container and volumes, with what its webhooks need. OLM adds its own mount. */
export function withWebhooks(
  definition: OperatorDefinition,
  certificates: CertificateProvider,
  pod: { container: Container; volumes: Volume[] },
): typeof pod {
  if (definition.webhooks.length === 0) return pod;
  const { args = [], ports = [], volumeMounts = [], readinessProbe } = pod.container;
  // With a conversion webhook, readiness must not wait for the caches: they may need a conversion to sync, and the
  // Service sends calls only to ready pods.
  const httpGet = { path: '/readyz', port: 'webhooks', scheme: 'HTTPS' };
  const container = {
    ...pod.container,
    args: certificates === 'self-made' ? args : [...args, `--webhook-cert-path=${WEBHOOK_CERT_FOLDER}`],
    ports: [...ports, { name: 'webhooks', containerPort: WEBHOOK_PORT }],
    readinessProbe: hasConversionWebhook(definition) ? { ...readinessProbe, httpGet } : readinessProbe,
  };
  if (certificates !== 'cert-manager') return { ...pod, container };
  const mount = { name: VOLUME, mountPath: WEBHOOK_CERT_FOLDER, readOnly: true };
  return {
    container: { ...container, volumeMounts: [...volumeMounts, mount] },
    volumes: [...pod.volumes, { name: VOLUME, secret: { secretName: secretNameOf(definition.name) } }],
  };
}

/** Why an operator gets no bundle, if it gets none. OLM would drop `matchConditions`, and send the requests that they exclude. */
export function bundleObstacleOf({ program, webhooks }: OperatorDefinition): string | undefined {
  const spec = webhooks.find((one) => one.type !== 'conversion' && one.matchConditions?.length);
  if (!spec) return undefined;
  const remedy = 'For OLM, use an objectSelector or a check in the handler instead.';
  return `${program} can have no OLM bundle: its webhook ${spec.id} has matchConditions, which OLM would drop. ${remedy}`;
}

/** A CSV's `webhookdefinitions`. It throws for what OLM would refuse or drop. */
export function webhookDefinitionsOf(definition: OperatorDefinition): WebhookDefinitions {
  const { name, watches, webhooks } = definition;
  if (webhooks.length === 0) return undefined;
  const obstacle = bundleObstacleOf(definition);
  if (obstacle) throw new Error(obstacle);
  if (watches === 'own' && hasConversionWebhook(definition)) {
    throw new Error(
      `${name}: OLM installs a conversion webhook only for all namespaces. Set packaging.watches to "all".`,
    );
  }
  return webhooks.map((spec) => {
    const generateName = webhookNameOf(name, spec);
    const place = { generateName, deploymentName: name, containerPort: 443, targetPort: WEBHOOK_PORT };
    const common = { ...place, webhookPath: `/${spec.id}`, admissionReviewVersions: ['v1'], sideEffects: 'None' };
    if (spec.type === 'conversion') return { type: 'ConversionWebhook', ...common, conversionCRDs: [spec.crd] };
    if (generateName.length > 63) {
      throw new Error(
        `OLM puts "${generateName}" in a label, which takes 63 characters. Give the webhook a shorter name.`,
      );
    }
    const { type, id, namespaceSelector, matchConditions, ...settings } = spec;
    return { type: CSV_TYPES[type], ...common, ...ADMISSION_DEFAULTS, ...settings };
  });
}

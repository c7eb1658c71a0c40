import { manifestOf } from '../core/api/kind.ts';
import { type LabelSelector, Secret, Service } from '../core/api/kinds.ts';
import type { Manifest } from '../core/api/object.ts';
import { isRecord } from '../core/values/json.ts';
import type { OperatorDefinition } from '../operator/definition.ts';
import { grantManifests } from '../operator/rbac.ts';
import { allow } from '../operator/rights.ts';
import { WEBHOOK_PORT, type WebhookSpec } from '../operator/webhooks.ts';
import { caBundleTargetsOf } from './ca-bundles.ts';
import { CONFIGURATIONS, secretNameOf, serviceNameOf, webhookNameOf } from './names.ts';

/** Who provides the certificate. With `mounted`, such as under OLM, that party also sets the CA bundles. */
export type CertificateProvider = 'self-made' | 'cert-manager' | 'mounted';

/** How the API server reaches an operator's webhooks. */
export interface WebhookTarget {
  certificates: CertificateProvider;
  /** The server's address, for an operator that runs outside the cluster. Default: its Service. */
  url?: string;
  /** The authorities of a `mounted` certificate, in PEM. */
  trusted?: string;
}

/** The fields that all our admission webhooks have in common, for a configuration or a CSV's `webhookdefinitions`. */
export const ADMISSION_DEFAULTS = {
  admissionReviewVersions: ['v1'],
  sideEffects: 'NoneOnDryRun',
  matchPolicy: 'Equivalent',
};

const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';

/** An operator's CRDs, with each conversion pointed at its webhook. */
export function wiredCrds(definition: OperatorDefinition, wiring: WebhookTarget): Manifest[] {
  return definition.crds.map((crd) => {
    const spec = definition.webhooks.find((one) => one.type === 'conversion' && one.crd === crd.metadata.name);
    if (!spec || !isRecord(crd.spec)) return crd;
    const webhook = { conversionReviewVersions: ['v1'], clientConfig: clientConfigOf(definition, spec, wiring) };
    return {
      ...crd,
      metadata: { ...crd.metadata, ...injectionOf(definition, wiring) },
      spec: { ...crd.spec, conversion: { strategy: 'Webhook', webhook } },
    };
  });
}

/** The Service, the webhook configurations, and what the certificate needs. With no webhooks there is nothing. */
export function webhookManifests(definition: OperatorDefinition, wiring: WebhookTarget): Manifest[] {
  const { name, namespace, webhooks } = definition;
  if (webhooks.length === 0) return [];
  const service = manifestOf(Service, {
    metadata: { name: serviceNameOf(name), namespace },
    spec: { selector: { name }, ports: [{ name: 'webhooks', port: 443, targetPort: WEBHOOK_PORT }] },
  });
  return [
    ...(wiring.certificates === 'self-made' ? selfSignedRbac(definition) : []),
    ...(wiring.url ? [] : [service]),
    ...configurationsOf(definition, wiring),
    ...(wiring.certificates === 'cert-manager' ? certManagerObjects(definition) : []),
  ];
}

function configurationsOf(definition: OperatorDefinition, wiring: WebhookTarget): Manifest[] {
  const admissions = definition.webhooks.filter((spec) => spec.type !== 'conversion');
  return [...Map.groupBy(admissions, ({ type }) => type)].map(([type, specs]) =>
    manifestOf(CONFIGURATIONS[type], {
      metadata: { name: definition.name, ...injectionOf(definition, wiring) },
      webhooks: specs.map((spec) => {
        const { type, id, ...settings } = spec;
        return {
          name: webhookNameOf(definition.name, spec),
          clientConfig: clientConfigOf(definition, spec, wiring),
          ...ADMISSION_DEFAULTS,
          ...settings,
          namespaceSelector: namespacesOf(definition, spec),
        };
      }),
    }),
  );
}

/** A webhook on Pods or Secrets of its own namespace would keep its own server from starting. */
function namespacesOf(
  { namespace, watches, crds }: OperatorDefinition,
  { rules, namespaceSelector }: Exclude<WebhookSpec, { type: 'conversion' }>,
): LabelSelector | undefined {
  const isOurs = rules.every(({ apiGroups, resources }) =>
    crds.some(({ metadata }) => metadata.name === `${resources.join()}.${apiGroups.join()}`),
  );
  if (isOurs && watches === 'all') return namespaceSelector;
  const home = { key: NAMESPACE_LABEL, operator: watches === 'own' ? 'In' : 'NotIn', values: [namespace] };
  return { ...namespaceSelector, matchExpressions: [...(namespaceSelector?.matchExpressions ?? []), home] };
}

function clientConfigOf({ name, namespace }: OperatorDefinition, { id }: WebhookSpec, wiring: WebhookTarget): object {
  const { url, trusted } = wiring;
  const place = url ? { url: `${url}/${id}` } : { service: { name: serviceNameOf(name), namespace, path: `/${id}` } };
  return { ...place, ...(trusted && { caBundle: Buffer.from(trusted).toString('base64') }) };
}

function injectionOf({ name, namespace }: OperatorDefinition, { certificates }: WebhookTarget): object {
  if (certificates !== 'cert-manager') return {};
  return { annotations: { 'cert-manager.io/inject-ca-from': `${namespace}/${serviceNameOf(name)}` } };
}

function selfSignedRbac({ name, namespace, webhooks }: OperatorDefinition): Manifest[] {
  const targets = caBundleTargetsOf(name, webhooks);
  const bundles = targets.map(({ kind, names }) => allow(kind, ['list', 'patch', 'watch'], { names }).rule);
  const ownSecret = allow(Secret, ['list', 'update', 'watch'], { names: [secretNameOf(name)] }).rule;
  const [role, account] = [serviceNameOf(name), { name, namespace }];
  return [
    ...grantManifests({ name: role }, bundles, account),
    ...grantManifests({ name: role, namespace }, [allow(Secret, ['create']).rule, ownSecret], account),
  ];
}

/**
 * A lasting authority issues the certificate. A self-signed one would change the CA bundle at each renewal, a minute
 * or so before the kubelet updates the mount, and calls would fail in between.
 */
function certManagerObjects({ name: operator, namespace }: OperatorDefinition): Manifest[] {
  const service = serviceNameOf(operator);
  const [root, authority] = [`${service}-root`, `${service}-ca`];
  const object = (kind: string, name: string, spec: object): Manifest => ({
    apiVersion: 'cert-manager.io/v1',
    kind,
    metadata: { name, namespace },
    spec,
  });
  return [
    object('Issuer', root, { selfSigned: {} }),
    object('Certificate', authority, {
      isCA: true,
      commonName: 'webhook-ca',
      duration: '87600h',
      // With one key, certificates stay good when the authority is renewed.
      privateKey: { rotationPolicy: 'Never' },
      secretName: authority,
      issuerRef: { name: root },
    }),
    object('Issuer', authority, { ca: { secretName: authority } }),
    object('Certificate', service, {
      dnsNames: [`${service}.${namespace}.svc`],
      secretName: secretNameOf(operator),
      issuerRef: { name: authority },
    }),
  ];
}

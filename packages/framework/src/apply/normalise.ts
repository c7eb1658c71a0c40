import type { Kind } from '../core/api/kind.ts';
import { type Draft, keyOf } from '../core/api/object.ts';
import { fieldOf, without } from '../core/values/field-paths.ts';
import { fieldsOf, isList, isRecord } from '../core/values/json.ts';

const INJECT_TRUSTED_CA = 'config.openshift.io/inject-trusted-cabundle';
const INJECT_SERVICE_CA = 'service.beta.openshift.io/inject-cabundle';
const TOKEN_TYPE = 'kubernetes.io/service-account-token';

/** Whether this is the core kind of that name. */
export function isCore({ group, kind }: Kind, name: string): boolean {
  return group === '' && kind === name;
}

/** Where a controller or the server fills in a value, if the object leaves it empty. */
export function filledByOthers(kind: Kind, draft: Draft): string[][] {
  const { labels, annotations } = draft.metadata;
  switch (kind.group === '' || kind.group.endsWith('.k8s.io') ? kind.kind : '') {
    case 'ConfigMap':
      return [
        ...(labels?.[INJECT_TRUSTED_CA] === 'true' ? [['data', 'ca-bundle.crt']] : []),
        ...(annotations?.[INJECT_SERVICE_CA] === 'true' ? [['data', 'service-ca.crt']] : []),
      ];
    case 'Secret':
      return fieldOf(draft, ['type']) === TOKEN_TYPE
        ? ['token', 'namespace', 'ca.crt', 'service-ca.crt'].map((key) => ['data', key])
        : [];
    case 'Service':
      return [['spec', 'clusterIP']];
    case 'ServiceAccount':
      return [['secrets'], ['imagePullSecrets']];
    case 'ClusterRole':
      return fieldOf(draft, ['aggregationRule']) ? [['rules']] : [];
    case 'APIService':
      return [['spec', 'caBundle']];
    case 'CustomResourceDefinition':
      return [['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle']];
    case 'MutatingWebhookConfiguration':
    case 'ValidatingWebhookConfiguration':
      return [['webhooks', 'clientConfig', 'caBundle']];
    default:
      return [];
  }
}

/** The body to send for a draft. Empty placeholders are dropped, or we would erase what an injector fills in, in a loop. */
export function normalise<D extends Draft>(kind: Kind, draft: D): D {
  const isEmpty = (value: unknown): boolean => value === '' || value === null || (isList(value) && value.length === 0);
  let body = draft;
  if (isCore(kind, 'Secret')) body = without(foldStringData(body), ['type'], isEmpty);
  if (isCore(kind, 'Service')) body = without(body, ['spec', 'type'], isEmpty);
  if (kind.group === 'apps') body = withAccountAlias(body);
  if (kind.group === 'batch' && kind.kind === 'CronJob') body = withJobAccountAlias(body);
  for (const path of filledByOthers(kind, body)) {
    // An aggregated role's rules are the controller's, whatever the draft says.
    body = without(body, path, path[0] === 'rules' ? undefined : isEmpty);
  }
  return body;
}

/**
 * The server keeps a pod's deprecated `serviceAccount` equal to `serviceAccountName`, and refills either from the other.
 * Unless both are ours, an account could never be taken off.
 */
function withAccountAlias<D extends object>(workload: D): D {
  const spec = fieldsOf(fieldsOf(workload).spec);
  const template = fieldsOf(spec.template);
  const pod = fieldsOf(template.spec);
  if (!pod.serviceAccountName) return workload;
  const aliased = { ...pod, serviceAccount: pod.serviceAccountName };
  return { ...workload, spec: { ...spec, template: { ...template, spec: aliased } } };
}

function withJobAccountAlias<D extends Draft>(cronJob: D): D {
  const spec = fieldsOf(fieldsOf(cronJob).spec);
  const { jobTemplate } = spec;
  return isRecord(jobTemplate)
    ? { ...cronJob, spec: { ...spec, jobTemplate: withAccountAlias(jobTemplate) } }
    : cronJob;
}

/** The server does not track who wrote `stringData`, so its keys would never be removed. */
function foldStringData<D extends Draft>(secret: D): D {
  if (!('stringData' in secret) || !isRecord(secret.stringData)) return secret;
  const data = { ...('data' in secret && isRecord(secret.data) && secret.data) };
  for (const [key, text] of Object.entries(secret.stringData)) {
    const isScalar = typeof text === 'number' || typeof text === 'boolean';
    if (!isScalar && (typeof text !== 'string' || !text.isWellFormed()))
      throw new TypeError(`Secret ${keyOf(secret.metadata)}: stringData.${key} is not valid text. Give it a value.`);
    const encoded = Buffer.from(String(text)).toString('base64');
    if (Object.hasOwn(data, key) && data[key] !== encoded) {
      throw new Error(`Secret ${keyOf(secret.metadata)}: data and stringData disagree about "${key}". Keep one.`);
    }
    data[key] = encoded;
  }
  return { ...secret, data, stringData: undefined };
}
